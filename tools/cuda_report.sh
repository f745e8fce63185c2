#!/bin/sh
# cuda_report.sh BUILD BATCH: for each distinct product of ResNet-50, checks its results on the
# simulator and prints what can be known of its kernel without a GPU. It fails if a row misses.
# docs/cuda.md has the columns.
set -eu

build=$1 batch=$2 limit=1.25 target=sm_80 misses=0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The window, stride, input size, channels and filters, with the stride on the 3 x 3 layers.
convolutions='7,2,224,3,64 1,1,56,64,64 3,1,56,64,64 1,1,56,64,256 1,1,56,256,64
1,1,56,256,128 3,2,56,128,128 1,2,56,256,512 1,1,28,128,512 1,1,28,512,128 3,1,28,128,128
1,1,28,512,256 3,2,28,256,256 1,2,28,512,1024 1,1,14,256,1024 1,1,14,1024,256 3,1,14,256,256
1,1,14,1024,512 3,2,14,512,512 1,2,14,1024,2048 1,1,7,512,2048 1,1,7,2048,512 3,1,7,512,512'

# ratio KERNEL UNIT: the count over the ideal, in the kernel's first loop and in any other that copies
# slices. Those are all but its epilogue.
ratio() {
    awk -F '\t' -v kernel="$1" -v unit="$2" '
        $2 == kernel && $4 != "-" {
            split($4, loops, "/")
            if (!seen++ || $5 ~ /^cp\.async/) is_main[loops[1]] = 1
            if ($6 == unit) { counts[loops[1]] += $8; ideals[loops[1]] += $9 }
        }
        END {
            for (loop in is_main) { count += counts[loop]; ideal += ideals[loop] }
            if (ideal) printf "%.2f", count / ideal; else printf "-"
        }' "$work/counts"
}

# row NAME DTYPE SPEC OPTION...
row() {
    name=$1 dtype=$2
    shift 2
    set -- "$@" -D dtype="$dtype" --target $target --no-validate
    rm -rf "$work/counts" "$work/kept" && mkdir "$work/kept"
    # nvcc keeps the machine code of the very kernels that are checked.
    LD_LIBRARY_PATH="$build/gpusim" GPUSIM_COUNTS="$work/counts" \
        NVCC="${NVCC:-nvcc} --keep --keep-dir $work/kept" \
        "$build/bin/nncc" verify "$@" >"$work/checks" || { cat "$work/checks"; exit 1; }
    "$build/bin/nncc" build "$@" --emit source --name layer -o "$work"

    # Each kernel follows a comment, one line of which describes its loops.
    heading=$(sed -En '/\* Loops: (.* tiles|untiled|sliding)/,$p' "$work/layer.cu")
    kernel=$(echo "$heading" | grep -oE -m 1 'nncc_[a-z]+_[0-9]+')
    description=$(echo "$heading" | sed -n '1s/.*Loops: \([^,]*\).*/\1/p')
    cuobjdump -res-usage "$work"/kept/*.cubin >"$work/usage"
    registers=$(sed -n "/ $kernel:/ { n; s/.*REG:\([0-9]*\).*/\1/p; }" "$work/usage")
    # What is spilt goes on the stack. All of the layer's kernels count.
    spills=$(sed -n 's/.*STACK:\([0-9]*\).*/\1/p' "$work/usage" | sort -n | tail -n 1)
    cuobjdump -sass -fun "$kernel" "$work"/kept/*.cubin >"$work/instructions"
    hmma=$(grep -c HMMA "$work/instructions" || true)
    sectors=$(ratio "$kernel" sectors) wavefronts=$(ratio "$kernel" wavefronts)

    # A figure that could not be found is a miss too. Only tiles use shared memory in their loop.
    verdict=$(awk -v dtype="$dtype" -v kernel="$kernel" -v spills="$spills" -v hmma="$hmma" \
        -v sectors="$sectors" -v wavefronts="$wavefronts" -v limit=$limit '
        function near_ideal(ratio) { return ratio != "-" && ratio <= limit }
        BEGIN {
            if (spills != "0" || (dtype == "f16" && !hmma) || !near_ideal(sectors) ||
                (kernel ~ /tiles/ && !near_ideal(wavefronts))) print "yes"
        }')
    [ -z "$verdict" ] || misses=$((misses + 1))
    echo "| $name | $dtype | $description | $registers | $spills | $hmma | $sectors |" \
        "$wavefronts | $verdict |"
}

echo "Batch $batch, channels-last, $target. Sectors and wavefronts are the simulator's model."
echo
echo "| layer | type | kernel | registers | spills | HMMA | sectors | wavefronts | misses |"
echo "| --- | --- | --- | --- | --- | --- | --- | --- | --- |"
for type in f32 f16; do
    for layer in $convolutions; do
        IFS=, read -r window stride size channels filters <<END
$layer
END
        row "${window}x$window/$stride, ${size}x$size, $channels to $filters" $type \
            specs/convolution.lua -D batch="$batch" -D window="$window" -D stride="$stride" \
            -D size="${size}x$size" -D channels="$channels" -D filters="$filters" \
            -D pad=$((window / 2))
    done
    row "classifier, 2048 to 1000" $type specs/matmul.lua -D rows="$batch" -D depth=2048 \
        -D columns=1000
done
echo
echo "Rows that spill, lack HMMA in f16, or exceed $limit times the ideal: $misses."
[ $misses = 0 ]
