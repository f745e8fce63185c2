#!/bin/sh
# Libraries for a list of targets, which pick one at run time.
. tests/tap.sh
. tests/targets.sh
. tests/programs.sh

all=avx512,avx2,generic
members() {
    members_command=$1
    shift
    ${emulator:-} "$NNCC" "$members_command" tests/generated/members.lua -D n=1 "$@"
}
source_for() {
    members build --target "$1" --emit source --no-validate -o "$scratch/$1" &&
        cat "$scratch/$1/members".[ch]
}
refuses() {
    exits "the list $1 is refused" 2 source_for "$1"
    contains "with its cause" "$stderr" "$2"
}

ok "a list builds" source_for $all
echo "$stdout" >"$scratch/all"
agree "order and repeats do not matter" \
    "$(source_for generic,avx2,avx512,avx2)" "$(cat "$scratch/all")"
contains "and the library names its members" "$(cat "$scratch/all")" ".target = \"$all\""
agree "neon always runs, so it needs no fallback" "$(source_for neon,generic)" "$(source_for neon)"
refuses avx2,neon "both 'avx2', which is for x86_64, and 'neon', which is for aarch64"
refuses avx2,sm_80 "cannot hold 'sm_80'"
refuses native,generic "cannot hold 'native'"
refuses avx2, "cannot hold ''"
refuses avx2,generik "did you mean 'generic'?"

for target in avx512 avx2 generic; do source_for $target; done >"$scratch/each"
for size in workspace_size workspace_per_thread packed_size; do
    sizes_in() { sed -n "s/^ *\.$size = \([0-9]*\),/\1/p" "$scratch/$1" | uniq; }
    largest=$(sizes_in each | sort -n | tail -n 1)
    is "$size is the largest of the members'" "$(sizes_in all)" "${largest:-none}"
done

if [ "$(uname -m)" != x86_64 ] || ! has_tools qemu-x86_64; then
    skip "running on older processors" "it needs an x86-64 with qemu-x86_64"
    done_testing
fi

# on CPU COMMAND...: without qemu's warnings about features that it lacks.
on() { qemu-x86_64 -cpu "$@" 2>/dev/null; }
# With no VARIANT_FLAGS, since sanitizers do not run under qemu.
build_calls() {
    prepare "$NNCC" build tests/generated/calls.lua -o "$scratch" --target "$@"
    for program in $programs; do
        VARIANT_FLAGS='' prepare compile_program "$program" "tests/generated/$program.c" \
            "$scratch/libcalls.a"
    done
}

programs="calls dispatch"
CFLAGS="-Wpedantic $warnings" build_calls $all
ok "the calls keep their promises here" "$scratch/calls"
for cpu in Haswell Nehalem; do
    ok "and on $cpu" on $cpu "$scratch/calls"
    is "which packs" "$(on $cpu "$scratch/dispatch" pack "$scratch/$cpu")" ok
done
# Which weights a processor takes shows which member it has picked.
takes() { for made in Haswell Nehalem; do on "$1" "$scratch/dispatch" call "$scratch/$made"; done; }
is "Haswell picks avx2, and refuses what generic packed" "$(takes Haswell | xargs)" "ok foreign"
for cpu in Nehalem SandyBridge Haswell,-fma Haswell,-f16c Haswell,-avx2 Haswell,-xsave; do
    is "$cpu picks generic" "$(takes $cpu | xargs)" "foreign ok"
done
case $(compiled_targets | xargs) in
*avx512) is "this processor picks avx512" "$("$scratch/dispatch" call "$scratch/Haswell")" foreign ;;
*) skip "this processor picks avx512" "it has none" ;;
esac

programs=dispatch
build_calls avx512,avx2 --kernel layers
is "with no fallback, a newer processor packs" \
    "$(on Haswell "$scratch/dispatch" pack "$scratch/packed")" ok
for action in call pack; do
    is "and an older one refuses to $action" \
        "$(on Nehalem "$scratch/dispatch" $action "$scratch/packed")" unsupported
done

ok "verify takes a list" members verify --target $all --threads 2
prepare compile_program host -Iinclude tests/fixtures/jit_host.c "$BUILD/lib/libnncc.a" \
    -ljansson -ldl -fopenmp
is "and so does the JIT" "$(NNCC_CACHE=$scratch/cache PATH=$(dirname "$NNCC"):$PATH \
    "$scratch/host" compile tests/generated/members.lua block 2 --target generic,avx2)" \
    "avx2,generic 2"

if [ -n "${VARIANT_FLAGS:-}" ]; then
    skip "the command on an older processor" "sanitizers do not run under qemu"
    done_testing
fi
emulator="qemu-x86_64 -cpu Haswell"
ok "the 16-lane code is right without AVX-512" members verify --target avx512_on_avx2
emulator=
cat >"$scratch/cosine.lua" <<'END'
nn.kernel("cosine", function() nn.output("y", nn.cos(nn.input("x", "f32", { 100 }))) end)
END
ok "and builds with no warning about its wide vectors" env CFLAGS='-Wall -Wextra -Werror' \
    "$NNCC" build "$scratch/cosine.lua" --target avx512_on_avx2 -o "$scratch/cosine"
steps() { members bench --json --target "$1" | grep '"target"\|"kind"\|"bytes"'; }
generic_steps=$(steps generic)
emulator="qemu-x86_64 -cpu Nehalem"
is "bench names and times the member that runs" "$(steps $all)" "${generic_steps:-none}"
exits "if none does, that is the system's failure" 3 members bench --target avx512,avx2
contains "which names the list" "$stderr" "cannot run the target 'avx512,avx2'"

done_testing
