-- Does one of the things that the other scripts need, so that a Redis that refuses it is found at start-up.
-- KEYS[1] meta; ARGV: key prefix, what to try ("nothing", "time" or "undeclared").
if ARGV[2] == "time" then redis.call("TIME") end
if ARGV[2] == "undeclared" then redis.call("EXISTS", ARGV[1] .. "due") end
return 1
