#!/bin/sh
# The functions that stand in for Lua's own, and errors on their way through a spec.
. tests/command/common.sh

# Each row is the last line of a spec, and then the first line that nncc says and any options.
while read -r line && IFS='|' read -r expected options; do
    printf '%s\n' 'nn.kernel("k", function() nn.output("y", 1) end)' "$line" >spec.lua
    # shellcheck disable=SC2086 # a list of words
    run "$NNCC" inspect spec.lua $options
    is "$line" "$status $(echo "$stderr" | head -n 1)" "$expected"
done <<'END'
return pcall(function() while true do end end)
1 spec.lua: error: the spec ran past the limit of 100000 Lua instructions; --max-instructions raises it|--max-instructions 1e5
rawget = function() end setmetatable({}, { __gc = print })
1 spec.lua:2: error: __gc is not available in a spec
error, rawget, type = 1, 2, 3 for key in pairs({ a = 1 }) do next(key) end
1 spec.lua:2: error: a table is needed, not string
setmetatable(1, {})
1 spec.lua:2: error: bad argument #1 to 'setmetatable' (table expected, got number)
local _, caught = pcall(function() nn.iota("f32", -1) end) load(error) error(caught, 0)
1 spec.lua:2: error: iota: count must be at least 0, not -1
local _ <close> = setmetatable({}, { __close = function() pcall(nn.iota) end }) error("first")
1 spec.lua:2: error: first
load("error('inside')", "@made.lua")()
1 spec.lua:2: error: made.lua:1: inside
require("spec\0")
1 spec.lua:2: error: bad argument #1 to 'require' (it holds a zero byte)
local t = { 3, 1.0, 2, 1, 0 } table.sort(t) print(table.concat(t, " "))
0 0 1.0 1 2 3
local t = { "bb", "c", "aa", "a", "ccc", "b" } table.sort(t, function(a, b) return #a < #b end) print(table.concat(t, " "))
0 c a b bb aa ccc
table.sort({ 1, "a" })
1 spec.lua:2: error: attempt to compare string with number
END

done_testing
