-- Runs before each spec, and replaces the functions of Lua's that could vary from run to run or
-- escape a limit. All that it uses later is in locals, since a spec may assign to any global.
local tensor_number = ...
local error, load, next, pairs, pcall = error, load, next, pairs, pcall
local rawequal, rawget, setmetatable, type = rawequal, rawget, setmetatable, type
local randomseed, sort = math.randomseed, table.sort

_G.collectgarbage, _G.dofile, _G.loadfile, _G.warn, _G.string.dump = nil, nil, nil, nil, nil

-- Lua seeds its string hash afresh each run, so keys are visited in an order of our own.
local ranks = { number = 1, string = 2, boolean = 3, userdata = 4 }
local last_rank = 5

local function before(a, b)
  local kind, other = type(a), type(b)
  if kind ~= other then return (ranks[kind] or last_rank) < (ranks[other] or last_rank) end
  if kind == "number" or kind == "string" then return a < b end
  if kind == "boolean" then return b and not a end
  return kind == "userdata" and tensor_number(a) < tensor_number(b)
end

-- For each table that has been walked, a ring that leads from `edge` through its keys and back.
local rings, edge = setmetatable({}, { __mode = "k" }), {}

-- A cleared key keeps its link, for a walk that the new one may be nested in.
local function link_keys(t)
  local keys = {}
  for key in next, t do keys[#keys + 1] = key end
  sort(keys, before)
  local ring, previous = rings[t] or {}, edge
  for i = 1, #keys do ring[previous], previous = keys[i], keys[i] end
  ring[previous] = edge
  rings[t] = ring
  return ring
end

local function sorted_next(t, key)
  if type(t) ~= "table" then error("a table is needed, not " .. type(t), 2) end
  local ring = rings[t]
  if key == nil or not ring or ring[key] == nil then ring = link_keys(t) end
  if key == nil then key = edge end
  repeat
    key = ring[key]
    if key == nil or rawequal(key, edge) then return nil end
  until rawget(t, key) ~= nil
  return key, rawget(t, key)
end

_G.next = sorted_next

function _G.pairs(t)
  local step, state, first = pairs(t)
  return step == next and sorted_next or step, state, first
end

-- With no argument, Lua's own takes the time.
function _G.math.randomseed(first, second) return randomseed(first or 0, second) end
randomseed(0)

-- Lua does not check the code in a binary chunk.
function _G.load(chunk, name, _, ...) return load(chunk, name, "t", ...) end

-- A finalizer would run outside the instruction count.
function _G.setmetatable(t, meta)
  if type(meta) == "table" and rawget(meta, "__gc") ~= nil then
    error("__gc is not available in a spec", 2)
  end
  return setmetatable(t, meta)
end

-- So would a message handler that the count itself set off, so it runs after the call.
local function handled(handler, succeeded, ...)
  if succeeded then return true, ... end
  return false, (handler((...)))
end

function _G.xpcall(f, handler, ...) return handled(handler, pcall(f, ...)) end
