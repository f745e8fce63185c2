#!/bin/sh
# Fused attention and its caches. tests/language/attention.lua checks its meaning.
. tests/tap.sh
. tests/targets.sh

export CFLAGS='-O0 -Wall -Wextra -Wshadow -Werror'
forms=tests/attention/forms.lua caches=tests/attention/caches.lua

# shellcheck disable=SC2046 # a list of words
for target in $(in_turn 2 $(compiled_targets)); do
    ok "every form is right on $target" "$NNCC" verify $forms --target "$target" --threads 3
done
for target in $(tuned_targets 0); do
    ok "and so are caches" "$NNCC" verify $caches -D tokens=1..30 -D past=0..50 --target "$target" --threads 2
done

# steps SPEC OPTION...: the kind of each step.
steps() { "$NNCC" inspect "$@" --target avx2 | sed -n 's/^    [0-9]* \([a-z]*\): .*/\1/p' | paste -sd ' ' -; }
for kernel in plain causal masked token padded capped traced; do
    is "$kernel is one step" "$(steps $forms --kernel $kernel)" attention
done

# bytes SPEC OPTION...: the largest workspace of its kernels, for one thread.
bytes() {
    "$NNCC" inspect "$@" --target avx2 |
        awk '/^  workspace:/ && $2 + $5 > most { most = $2 + $5 } END { print most }'
}
for kernel in causal padded capped; do
    agree "the workspace of $kernel does not grow with the length" \
        "$(bytes $forms --kernel $kernel -D queries=4800 -D keys=4800)" "$(bytes $forms --kernel $kernel -D queries=480 -D keys=480)"
done
agree "no cache is copied" "$(bytes $caches -D tokens=1 -D room=8192 -D past=0..8191)" \
    "$(bytes $caches -D tokens=1 -D room=1024 -D past=0..1023)"
is "kernels that share a cache that grows agree on its strides" \
    "$("$NNCC" inspect $caches -D tokens=1..30 -D past=0..50 | sed -n 's/.*inout *keys: f32.*strides //p' | uniq -c | xargs)" \
    "3 [1280, 16, 1]"
rejects "a cache of a fixed size cannot grow" "it can grow only along an axis whose size has a range" \
    "$NNCC" inspect $caches -D tokens=1 -D past=5

cat >"$scratch/window.lua" <<'END'
nn.kernel("window", function()
  local cache, new = nn.inout("cache", "f32", { 2, "past" }), nn.input("x", "f32", { 2, "tokens" })
  nn.update(cache, nn.concat({ cache, new }, { axis = 1 }):slice { start = -15, axis = 1 })
end)
END
set -- "$scratch/window.lua" -D tokens=1..4 --target generic
ok "a cache may be cut to a sliding window" "$NNCC" verify "$@" -D past=0..15
rejects "  but not below its old length" "'cache' may be shorter along axis 1" "$NNCC" inspect "$@" -D past=0..16

done_testing
