#!lua
-- Admits a redemption: checks its user for guessing, then leases all of its codes or none.
-- Returns 0 if admitted, 2 if that took a code's last lease, 1 if a code is busy, or minus the
-- milliseconds that the user must wait.
local misses_key = KEYS[1]
-- Two keys follow for each code: its holders, scored by expiry, and what the last holder learnt.
local owner, lease_ms, max_misses = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])

if redis.call('SCARD', misses_key) >= max_misses then
  return -math.max(redis.call('PTTL', misses_key), 1)
end

local now, admitted = now_ms(), 0
for at = 2, #KEYS, 2 do
  local holders_key, hint_key = KEYS[at], KEYS[at + 1]
  -- With no use left, or no limit, there is no race for a lease to spare.
  local uses_left = tonumber(redis.call('HGET', hint_key, 'uses_left')) or 1
  local free = uses_left > 0 and uses_left - redis.call('ZCOUNT', holders_key, now, '+inf') or math.huge
  if free <= 0 and not redis.call('ZSCORE', holders_key, owner) then
    redis.call('HSET', hint_key, 'awaited', 1)
    redis.call('PEXPIRE', hint_key, lease_ms)
    return 1
  elseif free <= 1 then
    admitted = 2
  end
end
for at = 2, #KEYS, 2 do
  redis.call('ZREMRANGEBYSCORE', KEYS[at], '-inf', now - 1)
  redis.call('ZADD', KEYS[at], now + lease_ms, owner)
  redis.call('PEXPIRE', KEYS[at], lease_ms)
  redis.call('PEXPIRE', KEYS[at + 1], lease_ms)
end
return admitted
