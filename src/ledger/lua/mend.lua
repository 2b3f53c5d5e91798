-- Writes a damaged record anew, unless it has changed since it was read. Indexes and counts never saw the damage.
-- KEYS[1] meta; ARGV: key prefix, the record's id, the SHA-1 of its bytes as they were read, and its new text.
local key = ARGV[1] .. "record:" .. ARGV[2]
if redis.sha1hex(redis.call("GET", key) or "") == ARGV[3] then redis.call("SET", key, ARGV[4]) end
