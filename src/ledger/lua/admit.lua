-- Fills a lane's free seats from its backlogs, one catalog after another, and makes those jobs due.
-- KEYS[1] meta; ARGV: key prefix, lane, seats, and the most downloads that may wait (0 for any number).
-- Returns now, the epoch, then the id and record of each job admitted.
local prefix, lane = ARGV[1], ARGV[2]
local seats, turns = prefix .. "slots:" .. lane, prefix .. "turns:" .. lane
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local meta = redis.call("HMGET", KEYS[1], "epoch", "status")
local reply = { now, meta[1] or "" }

-- A lane is named PROVIDER or PROVIDER.KIND.
local pauses = redis.call("HMGET", prefix .. "pauses", string.match(lane, "^[^.]+"), "storage")
if meta[2] ~= "ready" or pauses[1] or pauses[2] then return reply end
-- Outputs expire, so stop buying while what is bought is not being collected.
if ARGV[4] ~= "0" and redis.call("ZCARD", prefix .. "state:downloading") > tonumber(ARGV[4]) then return reply end

local free = math.min(ARGV[3] - redis.call("SCARD", seats), 500)
if free <= 0 then return reply end
-- A catalog with an open import waits: that may no longer want what is next.
local line = {}
for _, catalog in ipairs(redis.call("ZRANGE", turns, 0, -1)) do
  if redis.call("EXISTS", prefix .. "open:" .. catalog) == 0 then line[#line + 1] = catalog end
end
while free > 0 and #line > 0 do
  local catalog = table.remove(line, 1)
  local id = redis.call("ZPOPMIN", prefix .. "backlog:" .. lane .. ":" .. catalog)[1]
  if id then
    line[#line + 1] = catalog
    redis.call("ZADD", turns, redis.call("HINCRBY", KEYS[1], "turn", 1), catalog)
    redis.call("SADD", seats, id)
    redis.call("ZADD", prefix .. "due", now, id)
    reply[#reply + 1] = id
    reply[#reply + 1] = redis.call("GET", prefix .. "record:" .. id)
    free = free - 1
  else
    redis.call("ZREM", turns, catalog)
  end
end
return reply
