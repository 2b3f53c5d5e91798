-- Moves a record's due time with no ledger entry: a renewed lease, or a poll that found nothing new.
-- KEYS[1] meta; ARGV: key prefix, record id, milliseconds from now, and the lease token or write token held.
-- Returns the new due time, or 0 when the caller's token is no longer the record's.
local prefix, id, token = ARGV[1], ARGV[2], ARGV[4]
local write, lease = string.match(redis.call("GETRANGE", prefix .. "record:" .. id, 0, 99), "^(%S+) %d+ %S+ (%S+)")
if token ~= write and token ~= lease then return 0 end
local time = redis.call("TIME")
local dueAt = time[1] * 1000 + math.floor(time[2] / 1000) + ARGV[3]
redis.call("ZADD", prefix .. "due", "XX", dueAt, id)
return dueAt
