#!/bin/sh
# nn.scan and nn.cond: their values, and what they refuse.
. tests/tap.sh
. tests/cases.sh

check_cases tests/language/control.lua reference native

# refuses MESSAGE <LUA: in a kernel that has x, an f32[3].
refuses() {
    {
        echo 'nn.kernel("k", function() local x = nn.input("x", "f32", { 3 })'
        cat
        echo 'end)'
    } >"$scratch/spec.lua"
    rejects "refused: $1" "$1" "$NNCC" inspect "$scratch/spec.lua"
}

refuses "scan: the new value of states[1] must" <<'END'
nn.scan({ x }, { x }, function(states) return { nn.concat { states[1], x } } end)
END
refuses "scan: its body takes 1 states, but gives 0" <<'END'
nn.scan({ x }, { x }, function() return {} end)
END
refuses "scan: the sequences have the lengths 3 and 2" <<'END'
nn.scan({}, { x, nn.iota("i64", 2) }, function() return {} end)
END
refuses "spec.lua:4: error: output: it takes a tensor from the body of an nn.scan" <<'END'
local item
nn.scan({}, { x }, function(_, items) item = items[1] return {} end)
nn.output("y", item)
END
refuses "cannot leave that body, or enter another loop" <<'END'
nn.scan({ x }, { x }, function(outer)
  return nn.scan(outer, { x }, function(states) return states end).states
end)
END
refuses "scan: its body has a dropout" <<'END'
local random = nn.input("random", "i64", { 2 })
nn.scan({ x }, { x }, function(states) return { nn.dropout(states[1], random).y } end)
END
refuses "cond: condition must be one bool" <<'END'
nn.cond(nn.gt(x, 0), function() return x end, function() return x end)
END
refuses "scan: its results leave a branch of nn.cond without being returned" <<'END'
local at, kept = nn.input("at", "i64", { 1 })
nn.output("y", nn.cond(nn.gt(at, 0), function()
  kept = nn.scan({ x:gather(at) }, { x }, function(states) return { states[1]:exp() } end).states[1]
  return kept
end, function() return x:gather(at) end))
nn.output("z", kept)
END

done_testing
