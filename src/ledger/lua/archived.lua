-- Adds a stored segment to the ledger's list, and trims the stream to its last few segments.
-- KEYS[1] meta; ARGV: key prefix, the segment's key, the key it continues, its last entry id, segments to keep.
-- Returns 1, or 0 when another worker archived first or Redis no longer has those entries.
local segments, stream = ARGV[1] .. "segments", ARGV[1] .. "ledger"
if (redis.call("LINDEX", segments, -1) or "") ~= ARGV[3] then return 0 end
if #redis.call("XRANGE", stream, ARGV[4], ARGV[4]) == 0 then return 0 end
redis.call("RPUSH", segments, ARGV[2])

local outgoing = redis.call("LINDEX", segments, -1 - ARGV[5])
if outgoing then
  local last, time = string.match(outgoing, "_((%d+)%-%d+)")
  redis.call("HSET", KEYS[1], "trimmedBefore", time)
  redis.call("XTRIM", stream, "MINID", last)
end
return 1
