-- Once loaded, notes which operators a spec calls by name, and the types of their results.
local census = {}

local called, types = {}, {}

for name, operator in pairs(nn) do
  called[name] = false
  nn[name] = function(...) -- luacheck: ignore 122
    called[name] = true
    local result = operator(...)
    if type(result) == "userdata" then
      types[tostring(result):match("%w+")] = true
    end
    return result
  end
end

-- `exempt` holds names with spaces between.
function census.require_operators_except(exempt)
  for name in exempt:gmatch("%S+") do
    called[name] = true
  end
  local missing = {}
  for name, was_called in pairs(called) do
    missing[#missing + 1] = not was_called and name or nil
  end
  assert(#missing == 0, "never called: " .. table.concat(missing, ", "))
end

function census.require_types(names)
  for name in names:gmatch("%S+") do
    assert(types[name], "no tensor is " .. name)
  end
end

return census
