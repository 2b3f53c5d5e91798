-- Starts, keeps or finishes a rebuild. One process rebuilds at a time, under a new epoch.
-- KEYS[1] meta; ARGV: key prefix, move ("start", "keep" or "finish"), the epoch that the caller saw or holds,
-- how long the claim lasts, and for "start" the storage's id, the least epoch that is new, and the server's run id.
-- Returns the caller's epoch, or 0 when another process got there first.
local move, callersEpoch = ARGV[2], ARGV[3]
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local meta = redis.call("HMGET", KEYS[1], "epoch", "status", "claimedUntil")
if (meta[1] or "0") ~= callersEpoch then return 0 end

if move == "start" then
  if meta[2] == "rebuilding" and tonumber(meta[3]) > now then return 0 end
  local epoch = math.max(now, callersEpoch + 1, tonumber(ARGV[6]))
  redis.call("HSET", KEYS[1], "epoch", epoch, "status", "rebuilding", "claimedUntil", now + ARGV[4], "store", ARGV[5],
    "server", ARGV[7])
  return epoch
end

if meta[2] ~= "rebuilding" then return 0 end
redis.call("HSET", KEYS[1], "claimedUntil", now + ARGV[4], "status", move == "finish" and "ready" or "rebuilding")
if move == "finish" then redis.call("HSET", KEYS[1], "hasSlots", 1) end
return tonumber(callersEpoch)
