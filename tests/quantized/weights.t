#!/bin/sh
# Weights that stay narrow, --weight-type and --optimize size.
. tests/tap.sh
. tests/targets.sh

spec=tests/quantized/weights.lua count=$((96 * 256))
export CFLAGS='-Wall -Wextra -Wshadow -Werror'

packed=false
for target in $(compiled_targets); do
    ok "narrow weights are right on $target" "$NNCC" verify $spec --target "$target" -D packed="$packed" --threads 2 -D rows=77 -D depth=200
    packed=$([ "$packed" = true ] && echo false || echo true)
done

integers="types=int8 blocks nibbles"
run "$NNCC" verify $spec -D "$integers" --round-activations
is "rounded activations are right" "$status" 0
schedule() { "$NNCC" inspect $spec --target avx2 --kernel "$@" | grep '^ *chosen'; }
contains "  and are taken" "$(schedule nibbles_by_1 --round-activations)" "rounded rows"
contains "  but not unasked" "$(schedule nibbles_by_1)" "widened"
contains "many rows share an unpacked panel" "$(schedule nibbles_by_21 -D rows=77 -D depth=200)" "unpacked"

# bits FIELD OPTION...: how many of those bits there are for each weight, rounded down.
bits() {
    bits_field=$1
    shift
    bits_size=$("$NNCC" inspect $spec --target avx2 "$@" | sed -n "s/^  $bits_field: \([0-9]*\) bytes/\1/p")
    echo $((8 * ${bits_size:-0} / count))
}
for row in f16:16 bf16:16 int8:8 blocks:8 nibbles:6; do
    type=${row%:*} wanted=${row#*:}
    for kernel in by_1 by_21 tied_by_1 tied_by_21 conv; do
        is "${type}_$kernel takes $wanted bits" "$(bits constants -D types="$type" --kernel "${type}_$kernel")" "$wanted"
        [ "$type" = nibbles ] ||
            is "  and as many in packed" "$(bits packed -D types="$type" -D packed=true --kernel "${type}_$kernel")" "$wanted"
    done
done

packed=false
for row in f16:16 bf16:16 int8:9 int4:5; do
    type=${row%:*} wanted=${row#*:}
    run "$NNCC" verify $spec -D types=f32 -D packed="$packed" --weight-type "$type"
    is "--weight-type $type is right" "$status" 0
    contains "  and verify says what it costs" "$stdout" "f32_by_1: y: narrowing the weights moves it by at most"
    lacks "  which is something" "$stdout" "by at most 0,"
    for kernel in f32_by_1 f32_tied_by_21 f32_conv; do
        is "  $kernel takes $wanted bits" "$(bits constants -D types=f32 --weight-type "$type" --kernel $kernel)" "$wanted"
        is "  and as many in packed" "$(bits packed -D types=f32 -D packed=true --weight-type "$type" --kernel $kernel)" "$wanted"
    done
    packed=$([ "$packed" = true ] && echo false || echo true)
done
# rounded KERNEL OPTION...: a checksum of its results.
rounded() {
    "$NNCC" run tests/quantized/rounding.lua --target reference --in "$scratch/in" --out "$scratch/out" --kernel "$@" &&
        cksum <"$scratch/out"
}
"$NNCC" run tests/quantized/rounding.lua --target reference --kernel arguments --out "$scratch/in"
for type in int8 int4; do
    agree "a build and pack round to $type alike" "$(rounded constant --weight-type $type)" "$(rounded weight --weight-type $type)"
    lacks "  and that changes the table" "$(rounded constant --weight-type $type)" "$(rounded constant)"
done
exits "another type is refused" 2 "$NNCC" inspect $spec --weight-type f8
contains "  and those that there are, are named" "$stderr" "one of f16, bf16, int8, int4"

is "one row reads a tied f32 table where it lies" "$(bits constants -D types=f32 --kernel f32_tied_by_1)" 32
ok "  and is right" "$NNCC" verify $spec -D types=f32 --kernel f32_tied_by_1
is "for size, tied f32 weights are stored once" "$(bits constants -D types=f32 --kernel f32_tied_by_21 --optimize size)" 32
ok "  and are right" "$NNCC" verify $spec -D types=f32 --optimize size
chosen() { "$NNCC" inspect specs/convolution.lua --target avx2 -D size=28x28 "$@" | grep '^ *chosen'; }
contains "filters are transformed for speed" "$(chosen)" winograd
contains "and not for size" "$(chosen --optimize size)" direct

spec=tests/quantized/special_weights.lua count=$((43 * 64))
for kernel in copied product_first; do
    is "$kernel stores its table once" "$(bits constants --kernel $kernel --weight-type f16)" 16
done
is "  and for size, in f32" "$(bits constants --kernel copied --optimize size)" 32
is "a matrix that differs in one weight is stored too" "$(bits constants --kernel nearly_copied --optimize size | awk '{ print ($1 >= 64) }')" 1
is "two matrices of halves stay so when they are joined" "$(bits constants --kernel joined_halves)" $((16 * 96 / 43)) # in 96 lanes
is "an infinity keeps a table from becoming integers" "$(bits constants --kernel infinite_mask --weight-type int8)" 32
is "and what would overflow keeps it from f16" "$(bits constants --kernel large_mask --weight-type f16)" 32
contains "quantized weights are not rounded again" "$("$NNCC" inspect $spec --kernel quantized --weight-type int4)" "summed in i32"
ok "all of those are right" "$NNCC" verify $spec --optimize size

done_testing
