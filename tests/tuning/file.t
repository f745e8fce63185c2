#!/bin/sh
# What a build makes of a tuning file. Users commit these lines, so every release must take them.
. tests/tuning/common.sh

kernel layer 'local x = nn.input("x", "f32", { 1, 16, 8, 8 }, { layout = "nhwc" })
local w = nn.weight("w", "f32", { 32, 16, 3, 3 })
nn.output("y", nn.conv(x, w, { pad = 1, algorithm = nn.param("algorithm", "auto") }))'

step='conv f32 1x16x8x8/231 * 32x16x3x3/packed = 1x32x8x8 pad 1x1'
narrow='direct, axis 4, panel 8, packed' wide='direct, axis 4, panel 16, packed'
# entry MODEL SCHEDULE [NOTES [TARGET]]
entry() { echo "${4:-avx2} | $1 | $step | $2 | ${3:-ns=1000 threads=1}"; }
header() { echo '# nncc tuning 1'; }
# gives DESCRIPTION SCHEDULE [OPTION...]: with the file `tuning`, and with no warning.
gives() {
    gives_description=$1 gives_schedule=$2
    shift 2
    is "$gives_description" "$(taken layer.lua --target avx2 --tuning tuning "$@" 2>&1)" "$gives_schedule"
}
estimated=$(taken layer.lua --target avx2)

{ header && entry A "$narrow"; } >one
cp one tuning
gives "an entry decides its step" "$narrow"
ok "and is printed" is_printed "$narrow" layer.lua --target avx2 --tuning tuning
run "$NNCC" inspect layer.lua --target avx2 --tuning tuning --json
is "and inspect says so" "$(field kernels.0.steps.0.tuned_for)" '"A"'

printf '\357\273\277%s\r\n\r\n%s' "$(header)" "$(entry A "$narrow")" >windows
cp windows tuning
gives "with a byte-order mark, CRLF and no last newline" "$narrow"
cat windows windows one >tuning
gives "and with such files joined" "$narrow"
entry A "$narrow" 'ns=5 later=x # why' | sed "s/ | /$(printf '\t|\302\240 ')/g" >tuning
gives "with no header, odd blanks, a comment and a later release's note" "$narrow"

{ entry A "$wide" ns=9 && entry A "$narrow" ns=8 && entry A winograd2 'ns=1 untried=2'; } >tuning
gives "of one model's entries, the fastest finished one counts" "$narrow"
{ entry A "$wide" && entry B "$narrow" && entry C "$narrow"; } >tuning
gives "of several models', the commonest" "$narrow"
gives "unless one is named" "$wide" --tuned-for A
refuses 1 "tuning: error: there is no entry for the model 'D'" \
    inspect layer.lua --tuning tuning --tuned-for D
contains "which lists the models" "$stderr" "A; B; C"
refuses 2 "--tuned-for needs --tuning" inspect layer.lua --tuned-for A
{ entry B "$narrow" && entry A "$wide"; } >tuning
gives "a tie goes to the first by name" "$wide"

{ echo '<<<<<<< HEAD' && entry A "$wide" ns=9 && echo ======= && entry A "$narrow" ns=8 &&
    echo '>>>>>>> theirs'; } >tuning
run taken layer.lua --target avx2 --tuning tuning
is "both sides of a conflict count" "$stdout" "$narrow"
contains "with a warning" "$stderr" "tuning:1: warning: a merge left conflict markers"

{ header && entry A 'fourier, panel 8'; } >tuning
run taken layer.lua --target avx2 --tuning tuning
agree "a stale entry leaves the choice to the estimate" "$stdout" "$estimated"
contains "and is a warning" "$stderr" "tuning:2: warning: this entry is stale"
entry A "$narrow" ns=1 avx512 >tuning
run taken layer.lua --target avx2 --tuning tuning
agree "so does another target's" "$stdout" "$estimated"
contains "since the step has none" "$stderr" "tuning: warning: there is no entry for 1 of 1 steps"
run taken layer.lua --target avx2 --tuning one -D algorithm=winograd3
contains "the spec's algorithm outweighs an entry" "$stdout" winograd3

# source_of FOLDER OPTION...
source_of() { "$NNCC" build layer.lua --emit source --no-validate -o "$@" && cksum <"$1/layer.c"; }
{ entry A "$narrow" && entry A 'direct, axis 4, panel 4, packed' ns=1 generic; } >tuning
both=$(source_of both --target avx2,generic --tuning tuning --depfile list)
contains "the depfile lists the tuning file" "$(cat list)" "
tuning:"
ok "a list's later member may be untuned" source_of first --target avx2,generic --tuning one
is "with no warning" "$status$stderr" 0
ok "but takes its own entries" test "$stdout" != "$both"
sort -r tuning >reversed
agree "whatever the lines' order" "$(source_of other --target avx2,generic --tuning reversed)" "$both"

fill() { "$NNCC" cache fill layer.lua --target generic --tuning tuning --cache cache; }
fill >/dev/null
contains "the JIT keeps its library" "$(fill)" "already has"
entry A 'direct, axis 4, panel 8, packed' ns=1 generic >tuning
contains "until the file changes" "$(fill)" "added"

while IFS='~' read -r line cause; do
    { header && printf '%b\n' "$line"; } >bad
    refuses 1 "bad:2: error: $cause" inspect layer.lua --tuning bad
done <<'END'
hello~this line has 1 field, and an entry is
a | b | c | d | ns=1 | e~this line has 6 fields
a | | c | d~the entry's model is empty
a | b | c | d | fast~a note is NAME=VALUE, unlike 'fast'
a | b | c | d | ns=1.5~'ns=1.5' needs a whole number
a | b\033 | c | d~an entry holds the control character 0x1B
a\0000 | b | c | d~a tuning file is text
# nncc tuning 2~this tuning file is of version 2
END
printf '\377\376#\0' >bad
refuses 1 "bad: error: the tuning file is in UTF-16" inspect layer.lua --tuning bad
refuses 1 "cannot read 'absent'" build layer.lua --tuning absent

done_testing
