-- Marks.add for a batch. Returns each entry's old flags, or nil after a flush.
-- KEYS: the epoch's key, the set whose deletion means "flush".
-- ARGV: the epoch, the set's member, the prefix of our keys, the packed entries.
if redis.call('GET', KEYS[1]) ~= ARGV[1] or redis.call('SISMEMBER', KEYS[2], ARGV[2]) == 0 then
  return nil
end

-- Redis packs a hash of up to 128 fields tightly. A full one overflows into the
-- next level, which has eight times as many hashes.
local FULL, LEVELS, COUNTED = 128, 8, 5
local entries, olds = ARGV[4], {}
for at = 1, #entries, 18 do
  local first, field, flags, clear, unless = struct.unpack('>Bc11HHH', entries, at)
  local spread = struct.unpack('>I4', field)
  local key, old
  for level = 0, LEVELS do
    key = ARGV[3] .. level .. ':' .. (first + 256 * (spread % 8 ^ level))
    old = redis.call('HGET', key, field)
    if old or redis.call('HLEN', key) < FULL then
      break
    end
  end
  old = tonumber(old) or 0
  if bit.band(old, unless) == 0 then
    local again = bit.lshift(bit.band(old, flags, COUNTED), 1)
    local new = bit.bor(bit.band(old, bit.bnot(clear)), flags, again)
    if new ~= old then
      redis.call('HSET', key, field, new)
    end
  end
  olds[#olds + 1] = old
end
return olds
