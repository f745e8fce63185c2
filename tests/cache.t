#!/bin/sh
# `nncc cache`, a filled cache on a machine with no tools, and caches on awkward file systems.
. tests/tap.sh

host=$scratch/host
# shellcheck disable=SC2086 # lists of words
$CC ${VARIANT_FLAGS:-} -Iinclude tests/fixtures/jit_host.c "$BUILD/lib/libnncc.a" \
    -ljansson -ldl -pthread -o "$host" || exit 1

umask 022
export NNCC_CACHE="$scratch/cache" CFLAGS=-O0 PATH="${NNCC%/*}:$PATH"
mkdir -p "$scratch/built/specs" "$scratch/built/modules"
cd "$scratch/built" || exit 1
echo 'return 2' >modules/factor.lua
cat >specs/pair.lua <<'END'
local factor = require("factor") * nn.param("gain", 1)
nn.kernel("scale", function() nn.output("y", nn.input("x", "f32", { "n" }) * factor) end)
nn.kernel("shift", function() nn.output("y", nn.input("x", "f32", { "n" }) + factor) end)
END

ok "a cache that is not there can be shown" "$NNCC" cache show
is "as empty" "$stdout" "$NNCC_CACHE: 0 entries, 0 bytes"
ok "and cleared" "$NNCC" cache clear
ok "without making it" test ! -e "$NNCC_CACHE"

fill() { "$NNCC" cache fill specs/pair.lua -I modules "$@"; }
ok "fill" fill -D n=3 -D gain=5 --target generic --cache shipped
is "adds every kernel" "$stdout" "added scale of pair.lua for generic, with n=3, gain=5
added shift of pair.lua for generic, with n=3, gain=5"
run fill -D n=3 -D gain=5 --target generic --cache shipped --kernel shift
is "or the one named, once" "$stdout" "already has shift of pair.lua for generic, with n=3, gain=5"
run fill -D n=4 --cache shipped --kernel scale
native=${stdout##* for } native=${native%%,*}
run "$NNCC" cache show --cache shipped
contains "show counts the entries" "$stdout" "shipped: 3 entries"
contains "and describes them" "$stdout" "scale of pair.lua for $native, with n=4"
run "$NNCC" cache show --cache shipped --json
contains "in JSON too" "$stdout" '"kernel": "scale of pair.lua for '"$native"', with n=4"'

fill -D n=6 --kernel scale >/dev/null
run "$host" compile specs/pair.lua scale 6 -Imodules
is "a host gets the target that the key names" "$stdout" "$native 6"
run "$NNCC" cache show
contains "from the entry that fill made" "$stdout" ": 1 entry,"

# Another machine: other paths, dates and CFLAGS, and neither nncc nor a C compiler.
cp -R "$scratch/built" "$scratch/moved"
cd "$scratch/moved" || exit 1
rm -r "$scratch/built"
elsewhere() { env PATH=/absent CC=absent CFLAGS=-O3 NNCC_CACHE=shipped "$host" cache_only "$@"; }

run elsewhere specs/pair.lua scale 4 -I modules
is "a filled cache serves a machine with no tools" "$stdout" "$native 4"
run elsewhere specs/pair.lua scale 4 -I modules --target "$native"
is "native is the same as the target's name" "$stdout" "$native 4"
run elsewhere specs/pair.lua shift 3 --target=generic -Dgain=5 -I"$PWD/modules"
is "the flags may be spelt and ordered otherwise" "$stdout" "generic 3"
run elsewhere specs/pair.lua scale 5 -I modules
contains "a miss names what is missing" "$stdout" "scale of pair.lua for $native, with n=5"
contains "and the remedy" "$stdout" "nncc cache fill"
# hit_and_miss OPTION...: the statuses of a lookup that is in the cache, and of one with those too.
hit_and_miss() {
    elsewhere specs/pair.lua scale 4 -I modules >/dev/null
    printf '%s ' $?
    elsewhere specs/pair.lua scale 4 -I modules "$@" >/dev/null
    echo $?
}
is "other flags miss" "$(hit_and_miss --check-finite)" "0 1"
is "another target misses" "$(hit_and_miss --target sm_80)" "0 1"
echo 'return 3' >specs/factor.lua
run elsewhere specs/pair.lua scale 4 -I modules
contains "a stale entry is refused" "$stdout" "specs/factor.lua' is not as it was"
rm specs/factor.lua

# mounted OPTIONS COMMAND...: on a new file system, which only the command sees, for the cache.
# shellcheck disable=SC2016 # the inner shell expands them
mounted() {
    unshare -Urm sh -c 'mount -t tmpfs -o mode=700,size=1m none "$NNCC_CACHE" &&
        cp shipped/* "$NNCC_CACHE" && mount -o "remount,$0" "$NNCC_CACHE" && exec "$@"' "$@"
}

if mounted rw true 2>/dev/null; then
    run mounted ro "$host" cache_only specs/pair.lua scale 4 -I modules
    is "a read-only cache gives hits" "$stdout" "$native 4"
    run mounted ro "$host" compile specs/pair.lua scale 5 -I modules
    contains "and explains a miss" "$stdout" "Read-only file system; the cache needs a folder"
    run mounted noexec "$host" compile specs/pair.lua scale 5 -I modules
    contains "noexec is named" "$stdout" "mounted noexec; name another in NNCC_CACHE"
    # shellcheck disable=SC2016
    run mounted rw sh -c 'cat /dev/zero >"$NNCC_CACHE/filler"; exec "$@"' sh \
        "$host" compile specs/pair.lua scale 5 -I modules
    contains "so is a full disk" "$stdout" "No space left on device"
else
    skip "read-only, noexec and full file systems" "mounting is not allowed here"
fi

for entry in shipped/*.entry; do :; done
echo rubbish >"$entry"
run "$NNCC" cache show --cache shipped
contains "show points out damage" "$stdout" "(damaged or partly removed)"
exits "clear refuses a spec" 2 "$NNCC" cache clear specs/pair.lua --cache shipped
exits "or a kernel" 2 "$NNCC" cache clear --kernel scale --cache shipped
echo mine >shipped/notes.entry
ok "clear" "$NNCC" cache clear --cache shipped
is "removes only the cache's own files" "$(ls -A shipped)" notes.entry

exits "an action is needed" 2 "$NNCC" cache
exits "a known one" 2 "$NNCC" cache purge
exits "fill needs a spec" 2 "$NNCC" cache fill
rejects "a right one" "specs/pair.lua:2: error: " fill
exits "and a C compiler" 3 env CC=absent "$NNCC" cache fill specs/pair.lua -I modules -D n=9

done_testing
