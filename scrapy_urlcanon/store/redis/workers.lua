-- Workers join, claim keys, exchange facts, and leave or die.

local function dismiss(worker)
  return_all(worker)
  local claims = call('HGETALL', of_queue('claims'))
  for at = 1, #claims, 2 do
    if claims[at + 1] == worker then call('HDEL', of_queue('claims'), claims[at]) end
  end
  call('HDEL', of_queue('workers'), worker)
  -- A worker that was only cut off can then go on from its last call.
  call('EXPIRE', of_queue('last_call:' .. worker), 3600)
end

-- Dismisses the dead. Returns how many others live, how many are busy, and how many had died.
local function count_others()
  local alive, busy, dead = 0, 0, 0
  local workers = call('HGETALL', of_queue('workers'))
  for at = 1, #workers, 2 do
    if workers[at] ~= me and call('EXISTS', lease_of(workers[at])) == 1 then
      alive, busy = alive + 1, busy + workers[at + 1]
    elseif workers[at] ~= me then
      dismiss(workers[at])
      dead = dead + 1
    end
  end
  return alive, busy, dead
end

-- "before" is the epoch that the worker was in as "old_name", if any. Returns the epoch, whether
-- old keys are left to delete, and the last counts of "before" if a worker closed that crawl.
function ops.join(fresh, rules, before, old_name, was_working)
  call('DEL', lease_of(old_name))
  if not epoch then begin_epoch(fresh) end
  local ended = call('GET', prefix .. 'ended:' .. before)
  if before ~= '' and before ~= epoch and was_working == '1' and not ended then
    -- From here on a page may be marked as seen although requests that it led to were lost.
    call('HSET', root, 'damaged', 1)
  elseif before == '' and count_others() == 0 and call('HDEL', root, 'damaged') == 1 then
    marks = fresh
    call('HSET', root, 'marks', marks)
  end
  call('SADD', of_crawl('rules'), rules)
  call('HSET', of_queue('last_call:' .. me), 'number', 0)
  report_alive(0)
  return {epoch, marks == fresh and 1 or 0, ended and cmsgpack.unpack(ended) or nil}
end

-- Gives back all that this worker holds. Returns 1 unless a worker lives that will call this later.
function ops.begin_closing()
  return_all(me)
  call('HSET', of_queue('last_call:' .. me), 'closing', 1)
  count_others()
  for _, worker in ipairs(call('HKEYS', of_queue('workers'))) do
    if call('HEXISTS', of_queue('last_call:' .. worker), 'closing') == 0 then return 0 end
  end
  return 1
end

function ops.leave()
  dismiss(me)
  call('DEL', lease_of(me))
  call('PEXPIRE', of_queue('last_call:' .. me), lease_ms)
end

function ops.claim(digest)
  return call('HSETNX', of_queue('claims'), digest, me)
end

function ops.unclaim(digest)
  if call('HGET', of_queue('claims'), digest) == me then
    call('HDEL', of_queue('claims'), digest)
  end
end

function ops.publish(fact)
  call('RPUSH', of_crawl('facts'), fact)
end

-- "postponed" is how the topics start whose requests are still to be fetched.
function ops.sync(busy, kind, facts_read, postponed)
  report_alive(busy)
  local _, others_busy, dead = count_others()
  local pending = ops.size(kind) + #find_topics(postponed, 1)
  local facts = call('LRANGE', of_crawl('facts'), facts_read, -1)
  return {others_busy, dead, call('SCARD', of_crawl('rules')), pending, facts}
end

function ops.clear(is_end)
  if epoch and is_end == '1' and count_others() > 0 then
    call('SET', prefix .. 'ended:' .. epoch, cmsgpack.pack(ops.counts()), 'EX', 60)
  end
  delete(root, lease_of(me), base .. '1:epoch', base .. '1:flush')
  if flush_key ~= '' then call('DEL', flush_key) end
end

-- One step of a scan that deletes the keys of past epochs. Returns the next cursor.
function ops.delete_old(cursor, pattern)
  local found = call('SCAN', cursor, 'MATCH', pattern, 'COUNT', 5000)
  for _, key in ipairs(found[2]) do
    local its_format, name = key:match('^(%d+):(%x%x%x%x%x%x):', #base + 1)
    if its_format == '1' or (name and name ~= epoch and name ~= marks) then call('UNLINK', key) end
  end
  return found[1]
end

function ops.format()
  return tonumber(format) or FORMAT
end
