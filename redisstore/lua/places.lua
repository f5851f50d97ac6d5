#!lua flags=no-writes
-- Returns the place of each user, or false if the round is not loaded.
local campaign_key, state_key, entrants_key = unpack(KEYS)
local number = ARGV[1]

if not loaded_round(campaign_key, state_key, number) then
  return false
end
return redis.call('HMGET', entrants_key, unpack(ARGV, 2))
