-- Writes records, their ledger entries, indexes and counts: all or nothing. Lua cannot roll back, so every check comes
-- before the first write, and that includes whatever would make a later command fail.
-- A record is "<write token> <revision> <entry id> <lease token> <json>". The random write token is the fence:
-- a revision can repeat after Redis is restored from an older copy, and a token cannot.
-- KEYS[1] meta; ARGV[1] key prefix; ARGV[2] JSON:
--   format      the format of the entries
--   token       this write's token
--   seen        the last epoch and entry that the caller was told of
--   rebuilding  the epoch that the caller is rebuilding, if it is
--   expect      [id, write token] pairs; "" for a record that must not exist. Those to be written come first
--   reserve     the provider of a send, and its ceilings: [most, key, field…], each for the sum of some counters
--   commands    [command, key, arguments…] for indexes and counts
-- ARGV[3…], four for each record: "<revision> <lease token> <previous entry>", its JSON, the entry's cause, and its
-- patch ("" where the patch is the whole record). With "" for its JSON, the record is deleted.
-- Returns an outcome: "ok" with the epoch and the entry ids, "lost", "conflict", "paused" or "over_ceiling".
local prefix, request = ARGV[1], cjson.decode(ARGV[2])
local stream, written = prefix .. "ledger", (#ARGV - 2) / 4

local function head(id)
  return string.match(redis.call("GETRANGE", prefix .. "record:" .. id, 0, 79), "^(%S+) %d+ (%S+)")
end

local meta = redis.call("HMGET", KEYS[1], "epoch", "status", "trimmedBefore")
local epoch = tonumber(meta[1])
if not epoch then return { "lost" } end

-- The client resends a call whose reply was lost.
if head(request.expect[1][1]) == request.token then
  local reply = { "ok", meta[1] }
  for i = 1, written do reply[i + 2] = select(2, head(request.expect[i][1])) or reply[3] end
  return reply
end

if meta[2] ~= "ready" and request.rebuilding ~= epoch then return { "lost" } end

local seen = request.seen
if seen and seen.epoch >= epoch then
  local trimmed = tonumber(string.match(seen.entry, "%d+")) <= tonumber(meta[3] or 0)
  if seen.epoch > epoch or (not trimmed and #redis.call("XRANGE", stream, seen.entry, seen.entry) == 0) then
    redis.call("HSET", KEYS[1], "status", "lost")
    return { "lost" }
  end
end

for _, expected in ipairs(request.expect) do
  if (head(expected[1]) or "") ~= expected[2] then return { "conflict" } end
end

local reserve = request.reserve
if reserve then
  local pauses = reserve.provider and redis.call("HMGET", prefix .. "pauses", reserve.provider, "storage") or {}
  if pauses[1] or pauses[2] then return { "paused" } end
  for _, ceiling in ipairs(reserve.ceilings) do
    local sum = 0
    for i = 2, #ceiling, 2 do sum = sum + tonumber(redis.call("HGET", prefix .. ceiling[i], ceiling[i + 1]) or 0) end
    if sum > ceiling[1] then return { "over_ceiling" } end
  end
end

-- A command's first letter is its key's type. `unpack` fails at about 8,000 values.
local TYPES, checked = { H = "hash", S = "set", Z = "zset" }, {}
for _, command in ipairs(request.commands) do
  command[2] = prefix .. command[2]
  if #command > 4000 then return redis.error_reply(command[1] .. " " .. command[2] .. " has too many arguments") end
  local needed = TYPES[string.sub(command[1], 1, 1)]
  if needed and not checked[command[2]] then
    local found = redis.call("TYPE", command[2]).ok
    if found ~= needed and found ~= "none" then return redis.error_reply(command[2] .. " is not a " .. needed) end
    checked[command[2]] = true
  end
end

local reply = { "ok", meta[1] }
for i = 1, written do
  local id, about, json, cause, patch = request.expect[i][1], unpack(ARGV, 4 * i - 1, 4 * i + 2)
  local revision, lease, previous = string.match(about, "^(%d+) (%S+) (%S*)")
  local entry = redis.call("XADD", stream, "*", "v", request.format, "record", id, "previous", previous,
    "cause", cause, "patch", patch == "" and json or patch)
  if json == "" then
    redis.call("DEL", prefix .. "record:" .. id)
  else
    redis.call("SET", prefix .. "record:" .. id, request.token .. " " .. revision .. " " .. entry .. " " .. lease .. " " .. json)
  end
  reply[i + 2] = entry
end
for _, command in ipairs(request.commands) do redis.call(unpack(command)) end
return reply
