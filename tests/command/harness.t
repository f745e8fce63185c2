#!/bin/sh
# run and verify catch a kernel that breaks the interface's rules. A stand-in for the C compiler
# gives them one.
. tests/command/common.sh

kernel faulty 'local x, w = nn.input("x", "f32", { 4 }), nn.weight("w", "f32", { 4 })
nn.output("y", x + w, { strides = { 2 } })'
tensors inputs x f32 4 '1, 2, 3, 4' w f32 4 '1, 1, 1, 1'
# shellcheck disable=SC2086 # a list of words
$CC -shared -fPIC -I"$project/include" "$project/tests/command/faulty_kernel.c" -o faulty.so
cat >substitute <<END
#!/bin/sh
while [ "\$1" != -o ]; do shift; done
cp "$scratch/faulty.so" "\$2"
END
chmod +x substitute
export CC=./substitute FAULT=none

ok "with no fault the stand-in passes" "$NNCC" verify faulty.lua --in inputs --threads 2

while read -r FAULT cause; do
    refuses 1 "faulty.lua:1: error: faulty: $cause" run faulty.lua --in inputs --out got
done <<'END'
reads_past_input the kernel touched byte 1 past the end of 'x'
writes_input the kernel touched 'x', which it may only read
writes_packed the kernel touched the packed weights, which it may only read
keeps_weights the kernel touched 'w', which had been freed
writes_gap the kernel wrote to a gap between the elements of 'y'
writes_before_output the kernel wrote to byte 4 before the start of 'y'
writes_past_workspace the kernel wrote to byte 1 past the end of the workspace
needs_alignment the workspace is missing or too small
crashes the kernel crashed
END
ok "none of those wrote a result" test ! -e got
is "or left a temporary file" "$(listing temporary)" ""

verify() { "$NNCC" verify faulty.lua --in inputs --no-validate "$@"; }

FAULT=reads_before_input
rejects "verify guards the start too" "byte 4 before the start of 'x'" verify
for FAULT in skips_element reads_workspace; do
    rejects "verify fails a kernel that $FAULT" "checks failed" verify
    contains "by its poison" "$stdout" "# element [0] is nan, and the reference has 2"
done

FAULT=is_inexact
rejects "an inexact result fails" "checks failed" verify
contains "in TAP" "$stdout" "not ok 1 - faulty: y: largest error 0.0015, of 0.0001 allowed"
rejects "and with --json" "checks failed" verify --json
is "names the element" "$(field ok) $(field checks.0.element)" "false [1]"
ok "--tolerance allows it" verify --tolerance 0.002

FAULT=depends_on_threads
rejects "a last bit that depends on the threads fails" "checks failed" verify --threads 2
contains "though it is accurate" "$stdout" "
ok 1 "
contains "in a check of its own" "$stdout" "not ok 2 - faulty: y: the same bits on 2 threads"

done_testing
