-- These functions are put at the start of every script.

-- now_ms is Redis's own clock, which all nodes share.
local function now_ms()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- replication_id changes whenever Redis may have lost writes: at a restart and at a failover. Data that was stored
-- under another id is not trusted until it has been checked against Postgres.
local function replication_id()
  return string.match(redis.call('INFO', 'replication'), 'master_replid:(%x+)')
end

-- A rebuild restores an event's winners but few of its losers, so the answer "already entered" would reveal a win.
-- Restored places therefore end with this mark, and restored phone hashes start with it. Such a hidden entrant
-- cannot win twice, but is answered like a new one.
local HIDDEN = '~'
-- The place of a user whose phone was restored for someone else ends with this mark. They have a rank, and cannot win.
local CANNOT_WIN = '!!'
local PLACE_BYTES = 10
-- These details stand for a name and a phone in the journal entry of a contender who cannot win.
local BARRED = '\0' .. CANNOT_WIN

-- loaded_round returns a round's rules and state, or nil unless both are known to be current. The fields 'stamp' and
-- 'ready' hold the replication id under which they were checked, and 'barred' is Campaign.ClaimsBlocked.
local function loaded_round(campaign_key, state_key, number)
  local current = replication_id()
  local campaign = redis.call('HMGET', campaign_key, 'stamp', 'kind', 'barred', 'round:' .. number, 'selection')
  local state = redis.call('HMGET', state_key, 'ready', 'rank', 'admitted', 'sealed', 'epoch')
  local campaign_checked_under, round_checked_under = campaign[1], state[1]
  if campaign_checked_under ~= current or round_checked_under ~= current or not campaign[4] then
    return nil
  end
  local opens, closes, limit = string.match(campaign[4], '(%d+) (%d+) (%S+)')
  -- Only a campaign that selects its winners at the closing has this field.
  local waitlist, lot_ms, capped = string.match(campaign[5] or '', '(%d+) (%d+) (%a+)')
  return {
    selects = waitlist ~= nil,
    waitlist = tonumber(waitlist) or 0,
    lot_ms = tonumber(lot_ms) or 0,
    capped = capped == 'true',
    drop = campaign[2] == 'drop',
    blocked = campaign[3],
    opens = tonumber(opens),
    closes = tonumber(closes),
    limit = tonumber(limit),
    rank = tonumber(state[2]) or 0,
    admitted = tonumber(state[3]) or 0,
    epoch = tonumber(state[5]) or 0,
    -- A seal holds for one closing time, so an edit that moves the closing lifts it.
    sealed = state[4] == closes,
  }
end
