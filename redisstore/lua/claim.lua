#!lua
-- Decides a batch of claims for one round, in the order given. Returns false if the round is not loaded.
-- Otherwise returns a decision for each claim, the round's epoch, and 1 if the round is a full event whose journal
-- has earlier winners. A decision is a number or, for a winner or a contender who is in the journal, that number's digit
-- followed by the journal entry.
local campaign_key, state_key, entrants_key, phones_key, journal_key, contenders_key, contended_key = unpack(KEYS)
local number, max_entrants, has_phones, packed_details = ARGV[1], tonumber(ARGV[2]), ARGV[3] == '1', ARGV[4]
-- refusals has a byte for each claim: the decision that it gets if its user is new, or 0. tickets has the first six
-- bytes of each user's ticket. Either is '' if no claim has one.
local refusals, tickets = ARGV[5], ARGV[6]
-- The users follow.
local users_at = 6
local count = #ARGV - users_at

local ENTERED, REPEAT, NOT_OPEN, CLOSED, PAUSED, ENDED, SOLD_OUT, PHONE_TAKEN = 0, 1, 2, 3, 4, 5, 6, 7

local round = loaded_round(campaign_key, state_key, number)
if not round then
  return false
end

local now = now_ms()
local refusal
if round.blocked == 'campaign_ended' then
  refusal = ENDED
elseif round.blocked == 'campaign_paused' then
  refusal = PAUSED
elseif now < round.opens then
  refusal = NOT_OPEN
elseif now >= round.closes or round.sealed then
  refusal = CLOSED
end

-- details_of returns a claim's phone hash or '', and its name and phone. Most claims need neither, so they come
-- packed in one string that is read only as far as needed.
local claims_read, read_at, last_phone, last_details = 0, 1, nil, nil
local function details_of(i)
  while claims_read < i do
    last_phone, last_details, read_at = struct.unpack('>Bc0Hc0', packed_details, read_at)
    claims_read = claims_read + 1
  end
  return last_phone, last_details
end

-- take_phone also returns true if this user already holds the phone, since their earlier place may have been released.
local function take_phone(user, phone)
  return phone == '' or redis.call('HSETNX', phones_key, phone, user) == 1 or redis.call('HGET', phones_key, phone) == user
end

-- phone_may_win is false if a rebuild restored this phone for another user.
local function phone_may_win(user, phone)
  return phone == '' or (redis.call('HGET', phones_key, HIDDEN .. phone) or user) == user
end

local rank, admitted, limit, pack = round.rank, round.admitted, round.limit, struct.pack
-- room is how many entrants can end up with a place or on the waitlist, or -1.
local room = limit < 0 and limit or limit + round.waitlist

-- Contenders are scored by their tickets or, after the lot, by their ranks: see claim_admit.go. A score is good enough
-- if it is no worse than that of the last one there is room for.
local BY_ARRIVAL, TAKES_NO_PLACE = 2 ^ 48, 2 ^ 52
local good_enough

-- contends reports whether a new entrant could still win, and if so adds them to the contenders. One who may turn out
-- unable to win pushes nobody out: they are barred, have no ticket, or may reach the win cap in an earlier round.
local function contends(i, user)
  local in_lot = now < round.opens + round.lot_ms
  local score = not in_lot and BY_ARRIVAL + rank or tickets == '' and 0 or struct.unpack('>I6', tickets, 6 * i - 5)
  if not good_enough then
    good_enough = room >= 0 and tonumber(redis.call('ZRANGE', contenders_key, room - 1, room - 1, 'WITHSCORES')[2]) or math.huge
  end
  if score > good_enough then
    return false
  end
  local contended_before = round.capped and redis.call('SADD', contended_key, user) == 0
  if contended_before or in_lot and tickets == '' or not phone_may_win(user, details_of(i)) then
    score = TAKES_NO_PLACE
  end
  redis.call('ZADD', contenders_key, string.format('%.0f', score), user)
  good_enough = nil
  return true
end

local known = redis.call('HMGET', entrants_key, unpack(ARGV, users_at + 1))
local decisions, in_batch = {}, {}
local entrants, entrants_end, journal, journal_end = {}, 0, {}, 0
for i = 1, count do
  local user = ARGV[users_at + i]
  local wins = limit < 0 or admitted < limit
  -- A hidden entrant (see HIDDEN) gets the same answers as a new one.
  local hidden = known[i] and #known[i] == PLACE_BYTES + #HIDDEN
  if known[i] and not hidden or in_batch[user] ~= nil then
    local entry = in_batch[user] or redis.call('HGET', journal_key, user)
    decisions[i] = entry and '1' .. entry or REPEAT
  elseif refusal then
    decisions[i] = refusal
  elseif refusals ~= '' and string.byte(refusals, i) > 0 then
    decisions[i] = string.byte(refusals, i)
  elseif not wins and round.drop then
    decisions[i] = SOLD_OUT
  elseif rank >= max_entrants then
    decisions[i] = CLOSED
  elseif has_phones and not take_phone(user, details_of(i)) then
    decisions[i] = PHONE_TAKEN
  elseif hidden then
    entrants_end = entrants_end + 2
    entrants[entrants_end - 1], entrants[entrants_end] = user, string.sub(known[i], 1, PLACE_BYTES)
    in_batch[user], decisions[i] = false, ENTERED
  else
    rank, entrants_end = rank + 1, entrants_end + 2
    local place = pack('>I4I6', rank, now)
    entrants[entrants_end - 1], entrants[entrants_end] = user, place
    in_batch[user], decisions[i] = false, ENTERED
    if round.selects then
      wins = contends(i, user)
    end
    local barred = wins and has_phones and not phone_may_win(user, details_of(i))
    if barred then
      entrants[entrants_end] = place .. CANNOT_WIN
    end
    -- A barred contender is recorded, so that the lot's public record can account for their ticket.
    if wins and (round.selects or not barred) then
      local _, details = details_of(i)
      local entry = place .. (barred and BARRED or details)
      admitted, journal_end = admitted + 1, journal_end + 2
      journal[journal_end - 1], journal[journal_end] = user, entry
      in_batch[user], decisions[i] = entry, '0' .. entry
    end
  end
end

decisions[count + 1] = round.epoch
decisions[count + 2] = not round.drop and room >= 0 and admitted >= room and redis.call('EXISTS', journal_key) or 0
if journal_end > 0 then
  redis.call('HSET', journal_key, unpack(journal))
end
if entrants_end > 0 then
  redis.call('HSET', entrants_key, unpack(entrants))
  redis.call('HSET', state_key, 'rank', rank, 'admitted', admitted)
end
return decisions
