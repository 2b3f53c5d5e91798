-- INFO from the server that holds the ledger. In a cluster the plain command goes to any node.
-- KEYS[1] meta; ARGV: key prefix, section.
return redis.call("INFO", ARGV[2])
