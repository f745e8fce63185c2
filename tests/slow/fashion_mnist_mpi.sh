#!/bin/sh
# examples/train_fashion_mnist under `mpirun -n 2`, on the real data.
. tests/tap.sh
. tests/programs.sh

# Open MPI's names for what MPICH allows anyway.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
alone=$scratch/examples/train_fashion_mnist/train_fashion_mnist
shared=$scratch/examples/train_fashion_mnist_mpi/train_fashion_mnist_mpi

# The program compares the ranks' weights at each report, and fails if they differ.
prepare make_example train_fashion_mnist_mpi
ok "it trains on two ranks, whose weights stay identical" \
    mpirun -n 2 "$shared" --output "$scratch/two.safetensors"
correct=$(echo "$stdout" | sed -n 's/^test accuracy .* (\([0-9]*\) of 10000)$/\1/p')
echo "# two ranks: $correct of 10000 test images are right" >&2
ok "and gets at least 89% of the test images right" test "$correct" -ge 8900

# Training amplifies rounding, so the rest takes only 10 steps.
few=$scratch/few
mkdir "$few"
for part in train t10k; do
    for file in images-idx3-ubyte:16:784 labels-idx1-ubyte:8:1; do
        name=$part-${file%%:*}
        gzip -dc "/usr/share/datasets/fashion-mnist/$name.gz" | perl -0777 -sne '
            (undef, $header, $item) = split /:/, $file;
            substr($_, 4, 4) = pack "N", 500;
            print substr $_, 0, $header + 500 * $item' -- -file="$file" >"$few/$name"
    done
done

run mpirun -n 1 "$shared" --epochs 1 --output "$scratch/unused" "$few" : \
    -n 1 "$shared" --epochs 2 --output "$scratch/unused" "$few"
contains "ranks that learn at different rates are caught" "$stderr" "the ranks 0 and 1 have different"

# largest_difference FILE FILE: of their floats, in billionths.
largest_difference() {
    perl -0777 -e '@sides = map { open F, $_ or die; [unpack "f<*", (unpack "Q</a a*", <F>)[1]] } @ARGV;
        die "the sizes differ" unless @{$sides[0]} && @{$sides[0]} == @{$sides[1]};
        for (0 .. $#{$sides[0]}) { $gap = abs $sides[0][$_] - $sides[1][$_];
            die "a NaN" if $gap != $gap; $most = $gap if $gap > $most }
        printf "%d", 1e9 * $most' "$@"
}

first_loss() { echo "$stdout" | awk '/loss/ { print $NF; exit }'; }

export TRAIN_SPEC_FLAGS='-D plain=true --no-validate' CFLAGS=-O0
prepare make_example train_fashion_mnist
prepare make_example train_fashion_mnist_mpi
ok "with no batch norm or dropout, one process trains on batches of 50" \
    "$alone" --epochs 1 --output "$scratch/alone.safetensors" "$few"
loss=$(first_loss)
for ranks in 1 2; do
    ok "and mpirun -n $ranks on $ranks x 25" \
        mpirun -n $ranks "$shared" --epochs 1 --output "$scratch/$ranks.safetensors" "$few"
done
ok "two ranks report the loss of one process" \
    awk -v a="$loss" -v b="$(first_loss)" 'BEGIN { exit !(a > 0 && a - b < 2e-4 && b - a < 2e-4) }'
difference=$(largest_difference "$scratch/alone.safetensors" "$scratch/2.safetensors")
echo "# two ranks and one process differ by $difference billionths" >&2
ok "and their weights match its own to 1e-5" test "$difference" -lt 10000
ok "unlike those of one rank, with half the batch" \
    test "$(largest_difference "$scratch/alone.safetensors" "$scratch/1.safetensors")" -gt 1000000

done_testing
