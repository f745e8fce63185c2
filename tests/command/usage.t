#!/bin/sh
# Options, help, diagnostics and limits: what every command shares.
. tests/command/common.sh

kernel scale 'local x = nn.input("x", "f32", { nn.param("n", 2) })
nn.output("y", nn.relu(x, { name = "block.0.act" }))'

run "$NNCC" --version
is "--version" "$stdout" "nncc 0.1.0"
for command in build run verify bench inspect; do
    run "$NNCC" --help
    contains "--help has an example of $command" "$stdout" "$ nncc $command "
    ok "$command --help needs no spec" "$NNCC" $command --help
    for option in $(echo "$stdout" | sed -n 's/^  \(-[^ ]*\).*/\1/p'); do
        grep -q -e "\`${option}[ \`]" "$project/docs/command.md" || lacking="$lacking $option"
    done
done
is "docs/command.md has every option" "${lacking:-}" ""

refuses 2 "nncc: error: a command is needed"
refuses 2 "no command 'biuld'; did you mean 'build'?" biuld scale.lua
refuses 2 "no option '--traget'; did you mean '--target'?" build scale.lua --traget=generic
refuses 2 "no option '-target'; did you mean '--target'?" build scale.lua -target generic
run "$NNCC" build scale.lua --batch=4
lacks "an option that is near none gets no suggestion" "$stderr" "did you mean"
refuses 2 "a command must come before '--target'" --target generic build scale.lua
refuses 2 "--json is for cache show, and not cache fill" cache fill scale.lua --json --cache unused
run "$NNCC" cache show --json --cache "$(printf 'latin\351')"
contains "JSON has a path that is not UTF-8" "$(field folder)" 'latin\\xE9'
refuses 2 "build has no option '--dot'" build scale.lua --dot
refuses 2 "build needs SPEC" build
refuses 2 "run does not expect 'b.lua'" run a.lua b.lua
refuses 2 "--target needs a value" build scale.lua --target
refuses 2 "--json takes no value, not 'yes'" inspect scale.lua --json=yes
refuses 2 "--threads takes a whole number from 1 to 1024, not '0'" verify scale.lua --threads 0
refuses 2 "--tolerance takes a number from 0, not '-1'" verify scale.lua --tolerance -1
refuses 2 "-D takes NAME=VALUE, not 'n'" build scale.lua -Dn
refuses 2 "--set takes LAYER.OPTION=VALUE, not 'act=1'" build scale.lua --set act=1
refuses 2 "no target 'genric'; did you mean 'generic'?" build scale.lua --target genric
refuses 2 "'reference' generates no code" build scale.lua --target reference
refuses 1 "cannot read 'absent.lua'" build absent.lua

for definition in "-Dn=5" "-D n=5" "-D n=3 -D n=5"; do
    # shellcheck disable=SC2086 # a list of words
    run "$NNCC" inspect --json $definition -- scale.lua
    is "$definition" "$(field kernels.0.arguments.0.shape)" "[5]"
done
run "$NNCC" inspect scale.lua --json --set=block.0.act.alpha=0.25
is "--set takes a layer's name with dots" "$(field kernels.0.layers.0.options)" '{"alpha":0.25}'

kernel wrong 'local x = nn.input("x", "f32", { 2 })
	nn.output("y", nn.relu(x, { alfa = 1 }))'
rejects "a wrong spec" "error: " "$NNCC" build wrong.lua
line() { echo "$stderr" | sed -n "$1p"; }
contains "gives the place and the cause" "$(line 1)" "wrong.lua:3: error: relu: "
is "then the line" "$(line 2)" '    3 | nn.output("y", nn.relu(x, { alfa = 1 }))'
contains "then the notes" "$(line 3)" "its options are"

echo 'while true do end' >spin.lua
refuses 1 "1000000 Lua instructions; --max-instructions" build spin.lua --max-instructions 1e6
echo 'local text = ("x"):rep(1 << 24)' >greedy.lua
refuses 1 "1000000 bytes of Lua memory; --max-memory" build greedy.lua --max-memory 1000000
refuses 1 "2 nodes; --max-nodes" build scale.lua --max-nodes 2
echo '("a"):rep(200):find(("a*"):rep(20) .. "b")' >stuck.lua
refuses 1 "stuck.lua: error: the spec ran past the limit of 1 s in Lua; --max-seconds" \
    build stuck.lua --max-seconds 1

if [ -w /dev/full ]; then
    report_to_full_disk() { "$NNCC" inspect scale.lua >/dev/full; }
    exits "a report that cannot be written is a failure" 3 report_to_full_disk
fi

done_testing
