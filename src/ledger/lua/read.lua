-- Reads records with their due times, as of one instant.
-- KEYS[1] meta; ARGV[1] key prefix; ARGV[2…] record ids.
-- Returns now, epoch, then for each id its record and its due time ("" where there is none).
local prefix = ARGV[1]
local time = redis.call("TIME")
local reply = { time[1] * 1000 + math.floor(time[2] / 1000), redis.call("HGET", KEYS[1], "epoch") or "" }
for i = 2, #ARGV do
  reply[#reply + 1] = redis.call("GET", prefix .. "record:" .. ARGV[i]) or ""
  reply[#reply + 1] = redis.call("ZSCORE", prefix .. "due", ARGV[i]) or ""
end
return reply
