#!/bin/sh
# A full disk, a failing compiler or Ctrl-C leaves the outputs as they were, and nothing else.
. tests/command/common.sh
export CFLAGS=-O0

"$BUILD/tests/onnx/write" >net.onnx <<'END'
const x f32[1,8,6,6]
input w f32[8,8,1,1]
const large f32[40000]
Conv x,w > y
want y f32[]
want large f32[]
END
kernel inputs 'nn.output("w", nn.fill("f32", { 8, 8, 1, 1 }, 1))'
"$NNCC" run inputs.lua --target reference --out inputs

# shellcheck disable=SC2016 # for the scripts to expand
{
    answers="case \$* in *-dM*) exec $CC \"\$@\" ;; esac" # for its macros, before it compiles
    printf '#!/bin/sh\nfor last; do :; done\necho partial >"$last"\nexit 1\n' >failing
    printf '#!/bin/sh\n%s\nkill -INT "$PPID"\nexit 130\n' "$answers" >interrupting
    printf '#!/bin/sh\n%s\nkill -"$SIGNAL" "$PPID"\nexec %s "$@"\n' "$answers" "$CC" >signalling
}
chmod +x failing interrupting signalling

# A limit on the size of files stands for a full disk. Messages go through a pipe, which has none.
full_disk() {
    full_disk_said=$( (ulimit -f "$blocks" && exec "$@") 2>&1)
    set -- $?
    echo "$full_disk_said" >&2
    return "$1"
}
failing_compiler() { CC=./failing "$@"; }
# A shell's background jobs ignore the signal, and nncc would respect that.
ctrl_c() { CC=./interrupting perl -e '$SIG{INT} = "DEFAULT"; exec @ARGV' "$@"; }

# The signal reaches nncc alone, so its compiler goes on and succeeds.
signalled() {
    SIGNAL=$signal CC=./signalling perl -e '$SIG{$ENV{SIGNAL}} = "DEFAULT"; exec @ARGV' "$@"
}

state() { listing out && listing temporary && cat out/* | cksum; }

# survives FAULT STATUS ARGUMENT...
survives() {
    fault=$1 expected=$2 before=$(state)
    shift 2
    exits "$fault: $*" "$expected" "$fault" "$NNCC" "$@"
    is "  changes nothing" "$(state)" "$before"
}

# nncc did not write these, so only --force gets as far as the fault.
mkdir out
for file in net.h net.c net.bin libnet.a net.lua net.safetensors results; do
    echo "the old $file" >out/$file
done
awk 'BEGIN { for (i = 0; i < 3000; i++) print "generic | model | step " i " | schedule" }' >out/tuning

# The small files of each command fit, and so are written before the large one fails.
blocks=128
for place in out out/new/folder; do
    survives full_disk 3 build net.onnx --emit source --no-validate -o $place --force
    contains "  and names the file" "$stderr" "cannot write '$place/net."
    survives full_disk 3 import net.onnx -o $place --force
    contains "  and names the file" "$stderr" "cannot write '$place/net.safetensors'"
done
survives full_disk 3 build net.onnx --no-validate -o out --force
survives full_disk 3 run net.onnx --target reference --in inputs --out out/results --force
blocks=0
survives full_disk 3 tune inputs.lua --target generic --tuning out/tuning
survives full_disk 3 tune inputs.lua --target generic --tuning out/new.tuning

for fault_and_status in failing_compiler:3 ctrl_c:130; do
    set -- "${fault_and_status%:*}" "${fault_and_status#*:}"
    survives "$@" build net.onnx --no-validate -o out --force
    survives "$@" run net.onnx --in inputs --out out/results --force
    survives "$@" tune net.onnx --target generic --tuning out/tuning
done

for signal_and_status in HUP:129 INT:130 TERM:143; do
    signal=${signal_and_status%:*}
    survives signalled "${signal_and_status#*:}" build inputs.lua --name net -o out --force
done
survives signalled 143 build inputs.lua -o out/new/folder --depfile out/results --force
survives signalled 143 run inputs.lua --out out/results --force

# An import runs no compiler, so a pipe in place of its weights holds it with the spec staged.
mkdir held && echo old >held/net.lua && mkfifo held/net.safetensors
interrupted_import() {
    perl -e '$SIG{INT} = "DEFAULT"; exec @ARGV' "$NNCC" import net.onnx -o held --force &
    { kill -INT $! && cat >/dev/null; } <held/net.safetensors
    wait $!
}
exits "Ctrl-C ends an import" 130 interrupted_import
is "  with no temporary file" "$(listing held)" "net.lua net.safetensors"
is "  and the spec as it was" "$(cat held/net.lua)" old

done_testing
