#!/bin/sh
# nncc tune: its report, its file, and how it stops.
. tests/tuning/common.sh

# It has three candidates on `generic`: two panels, and a reduction.
kernel dense 'local x = nn.input("x", "f32", { nn.param("rows", 2), 4 })
nn.output("y", nn.matmul(x, nn.weight("w", "f32", { 4, 8 })))
if nn.param("twice", false) then nn.output("z", nn.matmul(x, nn.weight("v", "f32", { 4, 7 }))) end'
tune() { "$NNCC" tune dense.lua --target generic "$@"; }

# A compiler that, at the calls whose numbers are in $AT, does $ACT first.
cat >meddler <<END
#!/bin/sh
echo >>"$scratch/calls"
case " \$AT " in *" \$(wc -l <"$scratch/calls") "*) eval "\$ACT" ;; esac
exec $CC "\$@"
END
chmod +x meddler
# meddled AT ACT OPTION...
meddled() {
    meddled_at=$1 meddled_act=$2
    shift 2
    : >calls
    env AT="$meddled_at" ACT="$meddled_act" CC=./meddler "$NNCC" tune dense.lua --target generic "$@"
}

refuses 2 "tune needs --tuning FILE" tune dense.lua
echo nonsense >bad
refuses 1 "bad:1: error: this line has 1 field" tune dense.lua --tuning bad
is "a bad file is left alone" "$(cat bad)" nonsense

printf '%s\r\n' 'sm_80 | B | s | direct | ns=1 later=x # why' '# ours' 'avx2 | A | s | direct' >found
ok "tune" tune --tuning found --json
is "shows no progress in a pipe" "$status$stderr" 0
is "times every candidate" "$(distinct 'steps.0.candidates.*.rank')" "1 2 3"
is "the winner first" "$(field 'steps.0.candidates.*.winner')" '[true,false,false]'
times=$(field 'steps.0.candidates.*.seconds' | tr -d '[]' | tr , '\n')
agree "and then by time" "$times" "$(echo "$times" | LC_ALL=C sort -g)"
winner=$(field steps.0.candidates.0.name | tr -d '"') model=$(field model | tr -d '"')
is "the file is sorted, and has lost nothing" "$(sed 's/ ns=[0-9]* threads=1$//' found)" \
    "# nncc tuning 1
# ours
avx2 | A | s | direct |
generic | $model | matmul f32 2x4/01 * 4x8/packed = 2x8 | $winner |
sm_80 | B | s | direct | ns=1 later=x # why"
agree "a build takes the winner" "$(taken dense.lua --target generic --tuning found)" "$winner"
ok "and prints it" is_printed "$winner" dense.lua --target generic --tuning found
ok "with nothing left to tune" tune --tuning found
contains "all is timed again, as text" "$stdout" "1 step timed on $model"
is "with one entry for the step" "$(grep -c '^generic' found)" 1

# shellcheck disable=SC2016 # for the meddler
exits "an interruption in the last round" 143 meddled 3 'kill $PPID' --tuning partial
contains "keeps what was learned" "$(cat partial)" "untried=1"
is "and leaves nothing behind" "$(listing temporary)$(find . -name '.nncc*')" ""
ok "the next run" meddled 0 : --tuning partial
is "compiles only the winner so far and the last candidate" "$(wc -l <calls)" 2
lacks "and finishes" "$(cat partial)" untried

ok "a slow machine" meddled 1 'sleep 1' --tuning slow --budget 1 --json
contains "spends the budget" "$stderr" "slow: warning: the budget of 1 s ran out"
is "and starts no round past it" "$(field 'steps.0.candidates.*.verdict')" '["timed","untried","untried"]'

# The first round has a candidate for each of two steps. It is spoilt, and so is its first half.
# shellcheck disable=SC2016 # for the meddler
rejects "a wrong candidate fails the command, at its layer" "dense.lua:3: error: with the schedule" \
    meddled '2 3' 'set -- -Dfloat=int "$@"' -D twice=true --tuning checked --json
is "after the rest were timed" "$(field 'steps.*.candidates.*.verdict')" \
    '[["timed","timed","wrong"],["timed","timed","timed"]]'
lacks "and it is not in the file" "$(grep '= 2x8' checked)" \
    "$(field steps.0.candidates.2.name | tr -d '"')"

# As reductions, the second product begins in the first one's step, and the last two share a step.
kernel fused 'local function input(name, dtype) return nn.input(name, dtype, { 1, 2 }) end
local function dense(x, name, rows) return x:linear(nn.weight(name, x:dtype(), { rows, 2 })) end
nn.output("y", dense(dense(input("x", "f32"), "a", 2):relu(), "b", 1))
nn.output("v", dense(input("z", "f32"), "c", 3) + dense(input("h", "f16"), "d", 3):cast("f32"))'
ok "products that fuse" "$NNCC" tune fused.lua --target generic --tuning fused
lacks "do not win by taking no time" "$(cat fused)" " ns=1 "

for rows in 3 4 5; do tune --tuning shared -D rows=$rows >/dev/null & done
wait
is "tunes may share a file" "$(grep -c '^generic' shared)" 3

done_testing
