#!lua
-- One step of rebuilding a round from Postgres. Only the holder of the token may take a step. The token is stored
-- with the data, so if Redis loses a half-finished rebuild, that rebuild can never mark the round as ready.
local _, state_key, entrants_key, phones_key, _, contenders_key = unpack(KEYS)
local step, token, lease_ms = ARGV[1], ARGV[2], tonumber(ARGV[3])
-- For the step 'load' follow '1' to hide the entrants, and four values for each of them: user, place,
-- 'won' or a contender's score or '', phone hash or ''.
-- For 'finish', the round's new epoch follows.

-- A step that may go on returns the epoch that Redis had.
local READY, NOT_OWNER = -1, -2

local current, now = replication_id(), now_ms()
local state = redis.call('HMGET', state_key, 'ready', 'builder', 'builder_until', 'rank', 'admitted', 'epoch')
if state[1] == current then
  return READY
end
local builder = current .. token
if state[2] ~= builder then
  local other_is_building = state[2] and string.sub(state[2], 1, #current) == current and tonumber(state[3]) > now
  if step ~= 'begin' or other_is_building then
    return NOT_OWNER
  end
end

if step == 'finish' or step == 'abandon' then
  redis.call('HDEL', state_key, 'builder', 'builder_until')
  if step == 'abandon' then
    return NOT_OWNER
  end
  redis.call('HSET', state_key, 'ready', current, 'epoch', ARGV[4])
  return READY
end

local rank, admitted = tonumber(state[4]) or 0, tonumber(state[5]) or 0
local mark = ARGV[4] == '1' and HIDDEN or ''
for at = 5, #ARGV, 4 do
  local user, place, standing, phone = unpack(ARGV, at, at + 3)
  rank = math.max(rank, (struct.unpack('>I4', place)))
  local added = redis.call('HSETNX', entrants_key, user, place .. mark)
  if standing == 'won' then
    admitted = admitted + added
  elseif standing ~= '' then
    admitted = admitted + redis.call('ZADD', contenders_key, 'NX', standing, user)
  end
  if phone ~= '' then
    redis.call('HSETNX', phones_key, mark .. phone, user)
  end
end
redis.call('HSET', state_key, 'builder', builder, 'builder_until', string.format('%.0f', now + lease_ms), 'rank', rank, 'admitted', admitted)
return tonumber(state[6]) or 0
