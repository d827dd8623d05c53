-- Format 1 had its keys under <base>1:<epoch>:. Several workers may migrate them at once, and
-- each step can be repeated.

local function old_epoch()
  local set = flush_key ~= '' and flush_key or base .. '1:flush'
  return not epoch and call('SISMEMBER', set, 'urlcanon:1') == 1 and call('GET', base .. '1:epoch')
end

-- The events of a crawl in format 1, after a 1. An empty list where there is no such crawl.
function ops.old_events()
  local name = old_epoch()
  return name and {1, call('LRANGE', base .. '1:' .. name .. ':events', 0, -1)} or {}
end

-- One step of a scan that moves flags, counts and requests. Returns the next cursor.
function ops.migrate_keys(cursor, pattern, topic)
  epoch = old_epoch()
  if not epoch then return '0' end
  marks = epoch
  local old = base .. '1:' .. epoch .. ':'
  local found = call('SCAN', cursor, 'MATCH', pattern, 'COUNT', 1000)
  for _, key in ipairs(found[2]) do
    local name = key:sub(1, #old) == old and key:sub(#old + 1) or ''
    if name:find('^shelf:') then
      while move_some(key, topic) > 0 do end
    elseif (name == 'counts' or name:find('^m%d+:')) and call('EXISTS', key) == 1 then
      call('HSET', of_marks(name), unpack(call('HGETALL', key)))
      delete(key)
    end
  end
  return found[1]
end

-- The argument is a JSON list of facts, each already encoded.
function ops.finish_migration(facts)
  local name = old_epoch()
  if not name then return end
  begin_epoch(name)
  for _, fact in ipairs(cjson.decode(facts)) do ops.publish(fact) end
  delete(base .. '1:epoch', base .. '1:flush')
  if flush_key ~= '' then call('SREM', flush_key, 'urlcanon:1') end
end
