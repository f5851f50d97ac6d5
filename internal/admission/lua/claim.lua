#!lua
-- Decides a batch of claims for one round, in the order given.
--
-- Returns false if the round is not seeded. Otherwise, for each claim, a verdict or, where the
-- user has a place that Postgres may lack, the verdict's digit followed by the journal entry.
-- The round's epoch comes last.
local control_key, state_key, entrants_key, phones_key, journal_key = unpack(KEYS)
local number, max_entrants = ARGV[1], tonumber(ARGV[2])
-- Three lists follow: users, the hashes of their phones or '', and their details.
local count = (#ARGV - 2) / 3
local users_at, phones_at, details_at = 2, 2 + count, 2 + 2 * count

local ENTERED, REPEAT, NOT_OPEN, CLOSED, PAUSED, ENDED, SOLD_OUT, PHONE_TAKEN = 0, 1, 2, 3, 4, 5, 6, 7

local round = seeded_round(control_key, state_key, number)
if not round then
  return false
end

local now = now_ms()
local refusal
if round.barred == 'campaign_ended' then
  refusal = ENDED
elseif round.barred == 'campaign_paused' then
  refusal = PAUSED
elseif now < round.opens then
  refusal = NOT_OPEN
elseif now >= round.closes or round.sealed then
  refusal = CLOSED
end

-- take_phone lets a phone's holder through, who may have lost a place that Postgres refused.
local function take_phone(phone, user)
  return phone == '' or redis.call('HSETNX', phones_key, phone, user) == 1 or redis.call('HGET', phones_key, phone) == user
end

local known = redis.call('HMGET', entrants_key, unpack(ARGV, users_at + 1, users_at + count))
local verdicts, entrants, journal, in_batch = {}, {}, {}, {}
for i = 1, count do
  local user = ARGV[users_at + i]
  local wins = round.limit < 0 or round.admitted < round.limit
  if known[i] or in_batch[user] ~= nil then
    local entry = in_batch[user] or redis.call('HGET', journal_key, user)
    verdicts[i] = entry and '1' .. entry or REPEAT
  elseif refusal then
    verdicts[i] = refusal
  elseif round.drop and not wins then
    verdicts[i] = SOLD_OUT
  elseif round.rank >= max_entrants then
    verdicts[i] = CLOSED
  elseif not take_phone(ARGV[phones_at + i], user) then
    verdicts[i] = PHONE_TAKEN
  else
    round.rank = round.rank + 1
    local place = struct.pack('>I4I6', round.rank, now)
    entrants[#entrants + 1] = user
    entrants[#entrants + 1] = place
    in_batch[user], verdicts[i] = false, ENTERED
    if wins then
      local entry = place .. ARGV[details_at + i]
      round.admitted = round.admitted + 1
      journal[#journal + 1] = user
      journal[#journal + 1] = entry
      in_batch[user], verdicts[i] = entry, '0' .. entry
    end
  end
end

if #journal > 0 then
  redis.call('HSET', journal_key, unpack(journal))
end
if #entrants > 0 then
  redis.call('HSET', entrants_key, unpack(entrants))
  redis.call('HSET', state_key, 'rank', round.rank, 'admitted', round.admitted)
end
verdicts[count + 1] = round.epoch
return verdicts
