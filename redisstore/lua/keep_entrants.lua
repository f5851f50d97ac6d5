#!lua
-- Moves an archived round's entrants to a key that no rebuild reads.
local entrants_key, kept_key = unpack(KEYS)
local expires_ms = ARGV[1]

if redis.call('EXISTS', entrants_key) == 1 and redis.call('RENAMENX', entrants_key, kept_key) == 1 then
  redis.call('PEXPIREAT', kept_key, expires_ms)
end
return 1
