#!/bin/sh
# What a spec may and may not do, and what it is told.
. tests/tap.sh

spec=$scratch/spec.lua
kernel='nn.kernel("k", function() nn.output("y", 1) end)'

# refused DESCRIPTION PLACE MESSAGE [OPTION...]: $spec is refused, and the first line of standard
# error is "PLACE: error: MESSAGE", where "..." stands for any text.
refused() {
    description=$1 expected="$2: error: $3"
    shift 3
    run "$NNCC" inspect "$spec" "$@"
    pattern=$(printf '%s\n' "$expected" | sed 's/[][\\*^$.]/\\&/g; s/\\\.\\\.\\\./.*/g')
    if [ "$status" = 1 ] && printf '%s\n' "$stderr" | head -n 1 | grep -qx -e "$pattern"; then
        pass "$description"
    else
        fail "$description" "exited with $status, and said" "$stderr" "expected 1, and" "$expected"
    fi
}

# prints DESCRIPTION LUA EXPECTED [OPTION...]: a spec that starts with LUA is accepted.
prints() {
    description=$1 expected=$3
    printf '%s\n' "$2" "$kernel" >"$spec"
    shift 3
    run "$NNCC" inspect "$spec" "$@"
    is "$description" "$status $(printf '%s' "$stderr" | tr '\t\n' '  ')" "0 $expected"
}

grep -v '^#\|^$' tests/language/refusals.txt >"$scratch/refusals"
while read -r line && read -r message; do
    cat >"$spec" <<SPEC
nn.kernel("k", function()
  local x, w = nn.input("x", "f32", { 2, 4, 5, 5 }), nn.weight("w", "f32", { 6, 4, 3, 3 })
  local m, v = nn.input("m", "f32", { 2, 3 }), nn.input("v", "f32", { 3 })
  local n, s = nn.input("n", "i32", { 3 }), nn.inout("s", "f32", { 3 })
  $line
  nn.output("y", x)
end)
SPEC
    refused "$line" "$spec:5" "$message"
done <"$scratch/refusals"

# Each row is a whole spec, with \n for a new line; the line at fault; the message; and options.
while IFS='|' read -r text && IFS='|' read -r line message options; do
    printf '%b\n' "$text" >"$spec"
    # shellcheck disable=SC2086 # a list of words
    refused "$message" "$spec${line:+:$line}" "$message" $options
done <<ROWS
local unused
|the spec defines no kernel; see nn.kernel
nn.kernel("k", function() end)
1|kernel: 'k' has no nn.output and no nn.update
$kernel\n$kernel
2|kernel: there are two kernels named 'k'
$kernel
|there is no kernel named 'other', only k|--kernel other
nn.input("x", "f32", {})
1|input: it belongs inside the body of an nn.kernel
nn.kernel("a", function() X = nn.input("x", "f32", {}) nn.output("y", X) end)\nnn.relu(X)
2|the tensor from $spec:1 belongs to another kernel
nn.param("size", 1)\n$kernel
|-D sets 'sise', which is not a parameter of the spec; did you mean 'size'?|-D sise=2
nn.relu(1, { name = "a", alpha = 2 })
1|tanh: there is no option 'alpha'|--set a.activation=tanh
nn.kernel("k", function() nn.output("y", nn.relu(1, { name = "a" })) end)
|--set must call the layer 'b' by its name in the spec|--set a.name=b --set b.alpha=2
nn.param("size", 1)
1|param: -D size=2.5 is not a whole number, or a range such as 1..512|-D size=2.5
nn.param("rate", 0.5)
1|param: -D rate=fast is not a number|-D rate=fast
nn.param("bias", true)
1|param: -D bias=2 is not true or false|-D bias=2
nn.param("pad", { 1 })
1|param: -D pad={1 is not a list such as {1,2}|-D pad={1
\nwhile true do end
2|... limit of 100000 Lua instructions; --max-instructions raises it|--max-instructions 100000
while true do pcall(function() while true do end end) end
1|... limit of 100000 Lua instructions; --max-instructions raises it|--max-instructions 100000
while true do xpcall(error, function() while true do end end) end
1|... limit of 100000 Lua instructions; --max-instructions raises it|--max-instructions 100000
local text = ("x"):rep(1 << 24)
|... limit of 1000000 bytes of Lua memory; --max-memory raises it|--max-memory 1000000
local x = nn.iota("f32", 3) while x:dim(0) > 1 do end
1|... limit of 1000000 bytes of memory in calls of nn; --max-memory raises it|--max-memory 1000000
local x = 1 while true do x = nn.relu(x) end
1|relu: the graph is past the limit of 100 nodes; --max-nodes raises it|--max-nodes 100
("a"):rep(99):find(("a*"):rep(99) .. "b")
|the spec ran past the limit of 1 s in Lua; --max-seconds raises it|--max-seconds 1
\0357\0273\0277\nerror("after a byte-order mark")
2|after a byte-order mark
#!/usr/bin/env nncc\nerror("after a shebang")
2|after a shebang
#!/usr/bin/env nncc\r\n\r\nerror("with CRLF")\r
3|with CRLF
\0377\0376n\0000n\0000
|the file is UTF-16; save it as UTF-8
\0033Lua
|attempt to load a binary chunk (mode is 't')
ROWS

prints "the sandbox lacks all that reaches outside" \
    'print(io, os, debug, package, coroutine, dofile, loadfile, collectgarbage, string.dump)' \
    "nil nil nil nil nil nil nil nil nil"
prints "and has the rest" 'print(utf8.char(65), table.pack().n, load("return 3")())' "A 0 3"
prints "a refusal can be caught" 'print(pcall(nn.iota, "i32", -1))' \
    "false $spec:1: iota: count must be at least 0, not -1"
prints "or handled" 'print(xpcall(error, string.upper, "a", 0)) print(xpcall(type, print, 1))' \
    "false A true number"
prints "a function added to nn is a method" \
    'function nn.twice(x) return 2 * x end print(nn.iota("f16", 3):twice())' "f16[3]"
prints "pairs visits numbers and then strings, in order" \
    'for key in pairs({ 1, 2, z = 1, b = 1, [-1] = 1, ab = 1, Z = 1 }) do print(key) end' \
    "-1 1 2 Z ab b z"
prints "a key may be cleared on the way" \
    'local t = { a = 1, b = 1, c = 1 } for key in pairs(t) do t[key], t.b = nil print(key) end' \
    "a c"
prints "and walks may nest" \
    'local t = { a = 1, b = 1 } for i in pairs(t) do for j in pairs(t) do print(i .. j) end end' \
    "aa ab ba bb"
prints "even inside one that clears its keys" \
    'local t = { a = 1, b = 1, c = 1 } for key in pairs(t) do t[key] = nil print((next(t))) end' \
    "b c nil"

parameters='print(nn.param("a", 1), nn.param("b", 0.5), nn.param("c", "x"), nn.param("d", false))'
prints "parameters have defaults" "$parameters" "1 0.5 x false"
prints "and are read as their types" "$parameters" "1000 2.0 007 true" \
    -D a=5 -D a=1e3 -D b=2 -D c=007 -D d=1
prints "a parameter may be a list" 'print(nn.param("pad")[2][1])' "2" -D 'pad={1, {2, 3}}'

mkdir "$scratch/library" "$scratch/library/nested"
echo 'print("loaded") return "beside"' >"$scratch/module.lua"
echo 'return "included"' | tee "$scratch/library/module.lua" >"$scratch/library/nested/deep.lua"
prints "require looks beside the spec first, and loads once" \
    'print(require("module"), require("module"))' "loaded beside beside" -I "$scratch/library"
prints "and then in the -I folders" 'print(require("nested.deep"))' included -I "$scratch/library"
echo 'require("../module")' >"$scratch/library/climb.lua"
spec=$scratch/library/climb.lua
rm "$scratch/library/module.lua"
refused "it does not climb out of them" "$spec:1" "require: there is no module '../module'..."
spec=$scratch/spec.lua
echo 'require("module")' | tee "$spec" >"$scratch/module.lua"
refused "a cycle is refused" "$scratch/module.lua:1" "module 'module' requires itself, or failed before"

printf '%s\n' '' 'return function() nn.iota("i32", -1) end' >"$scratch/module.lua"
printf '%s\n' 'nn.kernel("k", function()' '  require("module")()' 'end)' >"$spec"
refused "a fault in a module is at its line" "$scratch/module.lua:2" "iota: ..."
contains "which is quoted" "$stderr" '2 | return function() nn.iota("i32", -1) end'
contains "with its caller" "$stderr" "called from $spec:2"

# The random kernels use math.random, pairs and every pass of the planner.
for copy in first second; do
    ok "the $copy build succeeds" "$NNCC" build tests/property/random.lua --emit source \
        --no-validate -o "$scratch/$copy"
done
ok "and they have the same bytes" diff -r "$scratch/first" "$scratch/second"

done_testing
