-- Fills a lane's free slots from its backlogs, one import after another, and makes those jobs due.
-- KEYS[1] meta; ARGV: key prefix, lane, slots, and the most downloads that may wait (0 for any number).
-- Returns now, the epoch, then the id and record of each job admitted.
local prefix, lane = ARGV[1], ARGV[2]
local slots, turns = prefix .. "slots:" .. lane, prefix .. "turns:" .. lane
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local meta = redis.call("HMGET", KEYS[1], "epoch", "status")
local reply = { now, meta[1] or "" }

local pauses = redis.call("HMGET", prefix .. "pauses", lane, "storage")
if meta[2] ~= "ready" or pauses[1] or pauses[2] then return reply end
-- Outputs expire, so stop buying while what is bought is not being collected.
if ARGV[4] ~= "0" and redis.call("ZCARD", prefix .. "state:downloading") > tonumber(ARGV[4]) then return reply end

local free = math.min(ARGV[3] - redis.call("SCARD", slots), 500)
while free > 0 do
  local import = redis.call("ZRANGE", turns, 0, 0)[1]
  if not import then break end
  local id = redis.call("ZPOPMIN", prefix .. "backlog:" .. lane .. ":" .. import)[1]
  if id then
    redis.call("ZADD", turns, redis.call("HINCRBY", KEYS[1], "turn", 1), import)
    redis.call("SADD", slots, id)
    redis.call("ZADD", prefix .. "due", now, id)
    reply[#reply + 1] = id
    reply[#reply + 1] = redis.call("GET", prefix .. "record:" .. id)
    free = free - 1
  else
    redis.call("ZREM", turns, import)
  end
end
return reply
