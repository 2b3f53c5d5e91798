-- Books the next submit time of a provider, over all workers.
-- KEYS[1] meta; ARGV: key prefix, provider, milliseconds between submits.
-- Returns how many milliseconds the caller must wait.
local key = ARGV[1] .. "pace"
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local turn = math.max(now, tonumber(redis.call("HGET", key, ARGV[2]) or 0))
redis.call("HSET", key, ARGV[2], turn + ARGV[3])
return turn - now
