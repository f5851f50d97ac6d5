#!lua flags=allow-oom
-- Puts users whose coupons Postgres has lost back in the journal, with their names and phones if those are still kept.
-- Skips a user who no longer has a place.
local entrants_key, journal_key, committed_key, other_committed_key = unpack(KEYS)
local users = ARGV

for _, user in ipairs(users) do
  local place = redis.call('HGET', entrants_key, user)
  if place then
    local kept = redis.call('HGET', committed_key, user) or redis.call('HGET', other_committed_key, user)
    local no_details = string.sub(place, PLACE_BYTES + 1) == CANNOT_WIN and BARRED or '\0'
    redis.call('HSETNX', journal_key, user, kept or string.sub(place, 1, PLACE_BYTES) .. no_details)
  end
end
return redis.call('HMGET', journal_key, unpack(users))
