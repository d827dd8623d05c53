-- Runs a call's operations, each given as its name, its number of arguments and those.
-- The reply is a list that holds the last one's result. It is empty if Redis has forgotten
-- the worker's epoch or any of its earlier calls.

local function run()
  local at, result = 8, nil
  while ARGV[at] do
    local last = at + 1 + ARGV[at + 1]
    result = ops[ARGV[at]](unpack(ARGV, at + 2, last))
    at = last + 1
  end
  return {result or 0}
end

if my_epoch == '' then return run() end
if my_epoch ~= epoch then return {} end

-- A worker numbers its calls. One that comes again, as its reply was lost, gets that reply.
local last_call = of_queue('last_call:' .. me)
local last_number = tonumber(call('HGET', last_call, 'number'))
if not last_number or last_number < call_number - 1 then return {} end
if last_number > call_number - 1 then return cmsgpack.unpack(call('HGET', last_call, 'reply')) end
local reply = run()
call('HSET', last_call, 'number', call_number, 'reply', cmsgpack.pack(reply))
return reply
