#!lua flags=allow-oom
-- Raises some counts, given as pairs of a name and a number, and returns the same pairs for all counts as they were.
-- It runs even when memory is full, since it adds only a few bytes.
local before = redis.call('ZRANGE', KEYS[1], 0, -1, 'WITHSCORES')
for i = 1, #ARGV, 2 do
  redis.call('ZADD', KEYS[1], 'GT', ARGV[i + 1], ARGV[i])
end
return before
