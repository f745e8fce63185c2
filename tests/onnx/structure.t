#!/bin/sh
# Loops stay loops in generated code. models.t checks the values of the same cases.
. tests/tap.sh

cases=$PWD/tests/onnx/structure.txt
cd "$scratch" || exit 1

awk -v RS= '/^# rolled/ { print >("case" NR ".txt") }' "$cases"
for case in case*.txt; do
    sed 's/steps=//' "$case" | "$BUILD/tests/onnx/write" >"${case%.txt}.onnx"
    run "$NNCC" inspect "${case%.txt}.onnx"
    contains "$(sed -n '1s/^# //p' "$case")" "$stdout" " times"
done

"$BUILD/tests/onnx/write" >long.onnx <<'END'
input x f32[steps=1,4]
input start f32[4]
const w f32[4,4]
const yes bool[] 1
const zero i64[1] 0
const one i64[1] 1
graph step i,on,n,h,list > more,n1,next,longer
  SequenceAt rows,i > row
  MatMul h,w > turned
  Add turned,row > sum
  Tanh sum > next
  SequenceInsert list,next > longer
  Add n,one > n1
  Less n1,steps > more
end
Shape x > steps end=1
SplitToSequence x > rows keepdims=0
SequenceEmpty > none
Loop ,yes,zero,start,none > ,,all body=^step
ConcatFromSequence all > y axis=0 new_axis=1
want y f32[]
END
ok "20,000 iterations need only a small graph" \
    "$NNCC" inspect long.onnx -D steps=20000 --max-nodes 2000
contains "with a loop" "$stdout" "20000 times"
ok "a loop is imported" "$NNCC" import long.onnx
ok "and its spec compiles to what the reference computes" \
    env CFLAGS=-O0 "$NNCC" verify long.lua -D steps=9

done_testing
