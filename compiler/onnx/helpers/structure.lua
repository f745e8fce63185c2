-- Control flow and sequences. A sequence is a list of tensors, and never changes once it is made.

---@alias Value nn.Tensor|nn.Tensor[]
---@alias Body fun(states: Value[], items: nn.Tensor[]): Value[], nn.Tensor[], nn.Tensor?
---@alias Scanned { states: Value[], outputs: nn.Tensor[] }

---@param x nn.Tensor
---@param from integer
---@param to integer
---@return nn.Tensor
local function with_axis_moved(x, from, to)
  local order, source, target = {}, place(from, x:rank()), place(to, x:rank())
  if source == target then return x end
  for i = 1, x:rank() do order[i] = i - 1 end
  table.insert(order, target, table.remove(order, source))
  return x:transpose(order)
end

---The slices of x along an axis, each made when it is asked for. `stacked` holds them all.
---@param x nn.Tensor
---@param axis integer
---@return nn.Tensor[]
local function unstack_along(x, axis)
  x = with_axis_moved(x, axis, 0)
  local count = x:dim(0)
  return setmetatable({ stacked = x }, {
    __len = function() return count end,
    __index = function(_, i) return i <= count and pick(x, i - 1, { axis = 0 }) or nil end,
  })
end

---@param list nn.Tensor[]
---@return nn.Tensor[]
local function plain_list(list)
  return table.move(list, 1, #list, 1, {})
end

---@param list nn.Tensor[]
---@param axis integer The result's new one.
---@return nn.Tensor
local function stack_along(list, axis)
  local stacked = rawget(list, "stacked")
  if not stacked then
    if #list == 0 then error("the sequence is empty, so its tensors have no shape") end
    local rows = {}
    for i, x in ipairs(list) do rows[i] = unsqueeze(x, { 0 }) end
    stacked = nn.concat(rows)
  end
  return with_axis_moved(stacked, 0, axis)
end

---@param list nn.Tensor[]
---@param axis integer
---@return nn.Tensor
local function concat_along(list, axis)
  local stacked = rawget(list, "stacked")
  if not stacked or #list == 0 then return nn.concat(plain_list(list), { axis = axis }) end
  local shape = { table.unpack(stacked:shape(), 2) }
  local at = place(axis, #shape)
  shape[at] = shape[at] * #list
  return with_axis_moved(stacked, 0, at - 1):reshape(shape)
end

---@param x nn.Tensor
---@param axis integer
---@param lengths integer|integer[]|nn.Tensor One length serves every piece but perhaps the last.
---@return nn.Tensor[]
local function split_along(x, axis, lengths)
  if type(lengths) == "userdata" then
    lengths = lengths:rank() == 0 and lengths:values()[1] or lengths:values()
  end
  if type(lengths) == "table" then return nn.split(x, { axis = axis, sizes = lengths }) end
  if lengths < 1 then error(("a piece cannot have the length %d"):format(lengths)) end
  local pieces = {}
  for start = 0, x:dim(axis) - 1, lengths do
    local stop = start + math.min(lengths, x:dim(axis))
    pieces[#pieces + 1] = x:slice { axis = axis, start = start, stop = stop }
  end
  return pieces
end

---The place in a Lua list of ONNX's `position`, which may be at most `last`.
---@param list nn.Tensor[]
---@param position integer
---@param last integer
---@return integer
local function sequence_place(list, position, last)
  if position < -#list or position > last then
    error(("position %d is out of range for a sequence of %d"):format(position, #list))
  end
  return (position < 0 and position + #list or position) + 1
end

---@param list nn.Tensor[]
---@param position integer|nn.Tensor
---@return nn.Tensor
local function sequence_at(list, position)
  if type(position) ~= "number" then
    if not position:is_constant() then return stack_along(list, 0):gather(position:reshape {}) end
    position = position:values()[1]
  end
  return list[sequence_place(list, position, #list - 1)]
end

---@param list nn.Tensor[]
---@param x nn.Tensor
---@param position? integer
---@return nn.Tensor[]
local function sequence_insert(list, x, position)
  if not position and rawget(list, "is_hidden") then
    return setmetatable({ before = list, last = x }, getmetatable(list))
  end
  local longer = plain_list(list)
  table.insert(longer, sequence_place(list, position or #list, #list), x)
  return longer
end

---@param list nn.Tensor[]
---@param position? integer
---@return nn.Tensor[]
local function sequence_erase(list, position)
  local shorter = plain_list(list)
  table.remove(shorter, sequence_place(list, position or -1, #list - 1))
  return shorter
end

---@param name string
---@param list nn.Tensor[]
local function output_sequence(name, list)
  for i, x in ipairs(list) do nn.output(("%s.%d"):format(name, i - 1), x) end
end

---@param inputs Value[]
---@param count integer How many outputs the body has.
---@param body Body
---@return { outputs: nn.Tensor[][] }
local function map_sequences(inputs, count, body)
  local outputs = {}
  for k = 1, count do outputs[k] = {} end
  for _, input in ipairs(inputs) do
    if type(input) == "table" and #input ~= #inputs[1] then
      error(("its sequences have the lengths %d and %d"):format(#inputs[1], #input))
    end
  end
  for i = 1, #inputs[1] do
    local items = {}
    for k, input in ipairs(inputs) do items[k] = type(input) == "table" and input[i] or input end
    for k, x in ipairs((select(2, body({}, items)))) do outputs[k][i] = x end
  end
  return { outputs = outputs }
end

---@param condition boolean|nn.Tensor
---@return boolean
local function holds_true(condition)
  if type(condition) == "boolean" then return condition end
  local values = condition:values()
  if #values ~= 1 or condition:dtype() ~= "bool" then
    error(("a condition must be one bool, not %s"):format(condition))
  end
  return values[1]
end

---Calls only the function that the condition chooses, if that is known by now.
---@param condition boolean|nn.Tensor
---@param yes fun(): Value[]
---@param no fun(): Value[]
---@return Value[]
local function branch(condition, yes, no)
  if type(condition) == "boolean" or condition:is_constant() then
    return holds_true(condition) and yes() or no()
  end
  local function plain(values)
    for i, value in ipairs(values) do
      if type(value) == "table" then values[i] = plain_list(value) end
    end
    return values
  end
  return nn.cond(condition, function() return plain(yes()) end, function() return plain(no()) end)
end

---The iterations as one nn.scan, or an error if they cannot be. A state that is a sequence is
---hidden from the body, which may only add one tensor to its end; that makes it a scan output.
---@param states Value[]
---@param sequences nn.Tensor[]
---@param body Body
---@return Scanned
local function rolled_loop(states, sequences, body)
  local function refuse() error("a sequence changes in some other way than by growing") end
  local tensors = {}
  for _, state in ipairs(states) do
    if type(state) ~= "table" then tensors[#tensors + 1] = state end
  end
  local scanned = nn.scan(tensors, sequences, function(current, items)
    local old, carried = {}, {}
    for i, state in ipairs(states) do
      old[i] = type(state) ~= "table" and table.remove(current, 1)
        or setmetatable({ is_hidden = true }, { __len = refuse, __index = refuse })
    end
    local new, outputs = body(old, items)
    for i, state in ipairs(new) do
      if type(state) ~= "table" then
        carried[#carried + 1] = state
      elseif rawget(state, "before") == old[i] then
        outputs[#outputs + 1] = state.last
      else
        refuse()
      end
    end
    return carried, outputs
  end)
  local last = {}
  for i = #states, 1, -1 do
    if type(states[i]) ~= "table" then
      last[i] = table.remove(scanned.states)
    else
      local added, before = unstack_along(table.remove(scanned.outputs), 0), states[i]
      last[i] = #before == 0 and added
        or table.move(added, 1, #added, #before + 1, plain_list(before))
    end
  end
  return { states = last, outputs = scanned.outputs }
end

---A copy of the body for each iteration, until its third result, if it has one, is false.
---@param count integer
---@param states Value[]
---@param sequences? nn.Tensor[] Without any, the one item is the iteration's number.
---@param body Body
---@return Scanned
local function unrolled_loop(count, states, sequences, body)
  local columns, outputs = {}, {}
  for i = 0, count - 1 do
    local items = sequences and {} or { nn.constant("i64", {}, { i }) }
    for k, x in ipairs(sequences or {}) do items[k] = pick(x, i, { axis = 0 }) end
    local row, goes_on
    states, row, goes_on = body(states, items)
    for k, x in ipairs(row) do
      columns[k] = columns[k] or {}
      columns[k][i + 1] = x
    end
    -- A counter is worked out now, and not from the start each time that its value is needed.
    for k, x in ipairs(states) do
      if type(x) ~= "table" and x:is_constant() and product(x:shape()) == 1 then
        states[k] = nn.constant(x:dtype(), x:shape(), x:values())
      end
    end
    if goes_on and not holds_true(goes_on) then break end
  end
  for k, column in ipairs(columns) do outputs[k] = stack_along(column, 0) end
  if count <= 0 then
    local function refuse() error("a loop runs no iteration, so its outputs have no shape") end
    setmetatable(outputs, { __index = refuse })
  end
  return { states = states, outputs = outputs }
end

---@param states Value[]
---@param sequences nn.Tensor[]
---@param options table<string, integer[]> The axis and the direction of each input and output.
---@param body Body
---@return Scanned
local function scan_along(states, sequences, options, body)
  local function option(name, k) return options[name] and options[name][k] or 0 end
  local function directed(x, direction) return direction == 0 and x or x:flip { axes = 0 } end
  local inputs = {}
  for k, x in ipairs(sequences) do
    x = with_axis_moved(x, option("input_axes", k), 0)
    inputs[k] = directed(x, option("input_directions", k))
    if inputs[k]:dim(0) ~= inputs[1]:dim(0) then
      error(("its inputs have the lengths %d and %d"):format(inputs[1]:dim(0), inputs[k]:dim(0)))
    end
  end
  local is_rolled, scanned = pcall(function() return rolled_loop(states, inputs, body) end)
  if not is_rolled then scanned = unrolled_loop(inputs[1]:dim(0), states, inputs, body) end
  for k = 1, #scanned.outputs do
    local x = directed(scanned.outputs[k], option("output_directions", k))
    scanned.outputs[k] = with_axis_moved(x, 0, option("output_axes", k))
  end
  return scanned
end

---The same for each position along a first axis that every tensor has.
---@param states nn.Tensor[]
---@param sequences nn.Tensor[]
---@param options table<string, integer[]>
---@param body Body
---@return Scanned
local function scan_batch(states, sequences, options, body)
  local function row_of(tensors, i)
    local row = {}
    for k, x in ipairs(tensors) do row[k] = pick(x, i, { axis = 0 }) end
    return row
  end
  local all = { states = {}, outputs = {} }
  for i = 0, sequences[1]:dim(0) - 1 do
    local scanned = scan_along(row_of(states, i), row_of(sequences, i), options, body)
    for kind, tensors in pairs(scanned) do
      for k, x in ipairs(tensors) do all[kind][k] = sequence_insert(all[kind][k] or {}, x) end
    end
  end
  for _, columns in pairs(all) do
    for k, column in ipairs(columns) do columns[k] = stack_along(column, 0) end
  end
  return all
end

---The body's one item is the iteration's number.
---@param count integer
---@param states Value[]
---@param body Body
---@return Scanned
local function loop_times(count, states, body)
  local is_rolled, scanned = pcall(function()
    return rolled_loop(states, { nn.iota("i64", math.max(count, 0)) }, body)
  end)
  if is_rolled then return scanned end
  return unrolled_loop(count, states, nil, body)
end

---The same, but the body's third result says whether to go on. nn.scan works out a result that
---depends on constants alone, so ever longer scans of that one find the count.
---@param limit integer
---@param states Value[]
---@param body Body
---@return Scanned
local function loop_while(limit, states, body)
  local function flag_only(current, items)
    local new, _, goes_on = body(current, items)
    return new, { goes_on }
  end
  local is_counted, count = pcall(function()
    local tried = 1
    repeat
      tried = math.max(math.min(32 * tried, limit), 0)
      local flags = rolled_loop(states, { nn.iota("i64", tried) }, flag_only).outputs[1]
      for i, goes_on in ipairs(flags:reshape { tried }:values()) do
        if not goes_on then return i end
      end
    until tried >= limit
    return limit
  end)
  if is_counted then return loop_times(count, states, body) end
  return unrolled_loop(limit, states, nil, body)
end
