#!/bin/sh
# Each limit is a refusal that names it, in 2 GB of address space.
. tests/command/common.sh

# A sanitizer reserves terabytes.
# shellcheck disable=SC3045 # every shell in use has it
case ${VARIANT_FLAGS:-} in *-fsanitize*) ;; *) ulimit -v 2000000 ;; esac

# Each row is a kernel's body, and then the message and any options.
while read -r body && IFS='|' read -r message options; do
    kernel spec "$body"
    # shellcheck disable=SC2086 # a list of words
    refuses 1 "$message" inspect spec.lua $options
done <<'END'
local x = nn.input("x", "f32", { 1 }) while true do x = x:relu() end
spec.lua:2: error: relu: the graph is past the limit of 1000000 nodes; --max-nodes raises it
local text = ("x"):rep(1 << 30)
limit of 1073741824 bytes of Lua memory; --max-memory raises it
local row, rows = {}, {} for i = 1, 1e5 do row[i], rows[i] = 1, row end nn.concat(rows)
spec.lua:2: error: the spec ran past the limit of 50000000 bytes|--max-memory 5e7
while true do pcall(function() return nn.absent end) end
spec.lua:2: error: the spec ran past the limit of 10000000 bytes|--max-memory 1e7
load(error) while true do pcall(nn.iota, "f32", -1) end
spec.lua:2: error: the spec ran past the limit of 10000000 bytes|--max-memory 1e7
local last <close> = setmetatable({}, { __close = function() while true do end end }) error()
limit of 100000 Lua instructions|--max-instructions 1e5
local function deeper() return deeper() + 1 end deeper()
spec.lua:2: error: stack overflow
load("local function deeper() return deeper() + 1 end deeper()")()
stack overflow
local x = nn.fill("f32", { 1, 1, 1 }, 1) local function f() x:conv_bias_activation(x, { activation = f }) end f()
C stack overflow
nn.input("x", "f32", { 1 << 30, 1 << 30 })
is too large to address (the limit is 2^62 bytes)
nn.input("x", "f32", { 1, 1, 1, 1, 1, 1, 1, 1, 1 })
has 9 axes; the limit is 8
nn.iota("f32", (1 << 24) + 1):values()
the limit is 16777216 elements
local x = nn.input("x", "f32", { 1 << 59 }) for _ = 1, 4 do x = x:softmax() + x:flip() end nn.output("y", x)
spec.lua:1: error: the kernel's memory is too large to address
END

echo 'pcall(nn.kernel, "k", error)' >spec.lua
refuses 1 "spec.lua:1: error: the body of the kernel 'k' failed, and the spec caught the error" \
    inspect spec.lua

kernel spec '("a"):rep(99):find(("a*"):rep(99) .. "b")'
rejects "a spec is stopped inside a library call, even if nncc's parent blocked the alarm" \
    "--max-seconds raises it" \
    perl -MPOSIX -e 'sigprocmask(SIG_BLOCK, POSIX::SigSet->new(SIGALRM)); exec @ARGV' \
    "$NNCC" inspect spec.lua --max-seconds 1

done_testing
