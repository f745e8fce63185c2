#!/bin/sh
# Generated headers and libraries, as a user's build meets them.
. tests/tap.sh
. tests/targets.sh
. tests/programs.sh

strict='-Wall -Wextra -Wpedantic -Wshadow -Werror'
build() { "$NNCC" build tests/generated/calls.lua -o "$scratch" "$@"; }

for target in $(compiled_targets); do
    prepare build --target "$target"
    prepare compile_program calls tests/generated/calls.c "$scratch/libcalls.a"
    ok "the calls keep their promises on $target" "$scratch/calls"
    # shellcheck disable=SC2086 # a list of words
    ok "and the source compiles elsewhere, with no warning and no flag for the processor" \
        $CC -std=c11 -O2 $strict -I"$scratch" -c "$scratch/calls.c" -o "$scratch/calls.o"
done

exports=$(nm -g --defined-only "$scratch/libcalls.a" | awk 'NF == 3 { print $3 }' |
    sed 's/_[0-9a-f]\{16\}$//' | grep -vx layers_constants | LC_ALL=C sort -u)
is "all that is exported starts with a kernel's name" "$exports" "$(printf '%s\n' \
    layers layers_kernel layers_pack other other_kernel other_pack \
    pick pick_kernel plain plain_kernel weave weave_kernel)"

prepare build --target generic --emit source
portable=$(cat "$scratch/calls.h" "$scratch/calls.c" | grep -v '^#include' | $CC -E -P -undef -)
lacks "for another compiler than gcc and clang, generic source has no assembly" "$portable" asm
lacks "no attribute" "$portable" __attribute__
lacks "and no vector extension" "$(cat "$scratch/calls.c")" vector_size
first=$(cat "$scratch/calls.c" "$scratch/calls.h" | cksum)
prepare build --target generic --emit source
second=$(cat "$scratch/calls.c" "$scratch/calls.h" | cksum)
is "the same spec gives the same bytes" "$second" "$first"

prepare build --target generic --name second --prefix second_
prepare build --target generic
cat >"$scratch/both.c" <<'END'
#include "calls.h"
#include "second.h"
#include "nncc/runtime.h"
int main(void) {
    const float x[5] = {1, 2, 3, 4, 5};
    float y[3], z[3];
    return plain(NULL, x, NULL, y) || second_plain(NULL, x, NULL, z) || y[2] != 5 || z[1] != 3;
}
END
both() { "$@" -Iinclude -I"$scratch" "$scratch/both.c" -x none "$scratch/libcalls.a" \
    "$scratch/libsecond.a" -o "$scratch/both" && "$scratch/both"; }
# shellcheck disable=SC2086 # lists of words
ok "two libraries and the runtime's header meet in one C program" both $CC -std=c11 $strict
if command -v c++ >/dev/null; then
    # shellcheck disable=SC2086 # a list of words
    ok "and in C++" both c++ -std=c++11 $strict -x c++
else
    skip "and in C++" "no C++ compiler"
fi

for name in class errno printf y0 nncc_run uint8_t 2nd f32x8_add SIZE_MAX FP_NAN EINVAL; do
    echo "nn.kernel('$name', function() nn.output('y', 1) end)" >"$scratch/name.lua"
    exits "a kernel cannot be called $name" 1 \
        "$NNCC" build "$scratch/name.lua" -o "$scratch" --emit source
done
cat >"$scratch/clash.lua" <<'END'
for _, name in ipairs { "a", "a_kernel" } do nn.kernel(name, function() nn.output("y", 1) end) end
END
exits "nor after another's descriptor" 1 "$NNCC" build "$scratch/clash.lua" -o "$scratch"
cat >"$scratch/awkward.lua" <<'END'
nn.kernel("awkward", function()
  local sum = 0
  local names = "context packed NULL errno int a.b a_b A.B 0 - size_t nncc_ok f32x8 awkward_kernel"
  for name in names:gmatch("%S+") do
    sum = nn.add(sum, nn.weight(name, "f32", { 2 }), { name = "*/ ??/ \\\n" .. name })
  end
  nn.output("arguments", sum)
end)
END
ok "tensors and layers may have any names" "$NNCC" build "$scratch/awkward.lua" -o "$scratch"

done_testing
