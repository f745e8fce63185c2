#!/bin/sh
# examples/train_fashion_mnist on a small made-up data set. `make test-fashion-mnist` has the real.
. tests/tap.sh
. tests/programs.sh

prepare make_example train_fashion_mnist
program=$scratch/examples/train_fashion_mnist/train_fashion_mnist
data=$scratch/data

# images COUNT: noise, with a bright band whose height is the class. Image i has the class i % 10.
images() {
    perl -e 'srand shift; for $image (1 .. shift) {
        print pack "C*", map { rand(100) + 150 * (int($_ / 56) - 2 == $image % 10) } 0 .. 783 }' \
        "$1" "$1"
}
labels() { perl -e 'print pack "C*", map { $_ % 10 } 1 .. shift' "$1"; }
header() { perl -e 'print pack "N*", @ARGV' "$@"; }
images_file() { header 2051 "$1" 28 28 && images "$1"; }
labels_file() { header 2049 "$1" && labels "$1"; }

# Neither count is a multiple of the batch, and only the training files are compressed.
mkdir "$data"
images_file 520 | gzip >"$data/train-images-idx3-ubyte.gz"
labels_file 520 | gzip >"$data/train-labels-idx1-ubyte.gz"
images_file 70 >"$data/t10k-images-idx3-ubyte"
labels_file 70 >"$data/t10k-labels-idx1-ubyte"

train() { "$program" --epochs 4 --threads "$1" --output "$scratch/$1.safetensors" "$data"; }
loss_falls() {
    echo "$1" |
        awk '/loss/ { last = $NF; if (!seen++) first = last } END { exit !(last < first / 10) }'
}

ok "it trains" train 1
report=$stdout
contains "for the epochs that were asked" "$report" "epoch 4/4  step   10/10"
ok "the loss falls tenfold" loss_falls "$report"
contains "it learns the classes" "$report" "test accuracy 100.00% (70 of 70)"
ok "it trains on two threads" train 2
ok "to the same bits" cmp "$scratch/1.safetensors" "$scratch/2.safetensors"

{
    perl -e 'print pack "Q</a", shift' \
        '{"images":{"dtype":"U8","shape":[10,1,28,28],"data_offsets":[0,7840]}}'
    images 10
} >"$scratch/images.safetensors"
ok "nncc run takes the saved weights" "$NNCC" run examples/train_fashion_mnist/fashion_mnist.lua \
    -I specs --kernel predict -D batch=10 --in "$scratch/1.safetensors" \
    --in "$scratch/images.safetensors" --out "$scratch/classes.safetensors"
is "and classifies new images with them" \
    "$(tail -c 80 "$scratch/classes.safetensors" | od -An -v -td8 | xargs)" "1 2 3 4 5 6 7 8 9 0"

# refuses DESCRIPTION FILE MESSAGE COMMAND...: FILE is replaced by the command's output.
refuses() {
    description=$1 file=$scratch/damaged/$2 message=$3
    shift 3
    rm -rf "$scratch/damaged" && cp -R "$data" "$scratch/damaged" && "$@" >"$file"
    exits "$description is refused" 1 "$program" --output "$scratch/unused" "$scratch/damaged"
    contains "by name and cause" "$stderr" "$file$message"
}
with_sizes() { header "$@" && images 70; }
with_label_10() { header 2049 70 && labels 69 && printf '\012'; }
with_wrong_checksum() { labels_file 520 | gzip | perl -0777 -pe 'substr($_, -8, 1) ^= "x"'; }

images=t10k-images-idx3-ubyte labels=t10k-labels-idx1-ubyte
refuses "an empty file" $images " ends inside its header" true
refuses "another kind of file" $images " is not an IDX file of bytes with rank 3" labels_file 70
refuses "a file of no images" $images " holds no items" images_file 0
refuses "another size of image" $images " has images of 14x56, not 28x28" with_sizes 2051 70 14 56
refuses "a cut file" $images " ends after 1 of its 70 items" head -c 1000 "$data/$images"
refuses "a long file" $labels " goes on after its 70 items" cat "$data/$labels" "$data/$labels"
refuses "a wrong count of labels" $labels " has 69 labels for 70 images" labels_file 69
refuses "a label out of range" $labels " has the label 10 at item 69" with_label_10
refuses "a cut archive" train-images-idx3-ubyte.gz ": unexpected end of file" \
    head -c 50000 "$data/train-images-idx3-ubyte.gz"
refuses "a damaged archive" train-labels-idx1-ubyte.gz ": incorrect data check" with_wrong_checksum

exits "a missing folder is refused" 1 "$program" "$scratch/absent"
contains "with advice" "$stderr" "Install Debian's dataset-fashion-mnist"
exits "a failure to save is reported" 1 "$program" --output "$scratch/absent/file" "$data"
contains "with the path" "$stderr" "cannot write $scratch/absent/file"
exits "a count that is not one is a usage error" 2 "$program" --threads 0 "$data"
exits "and so is an unknown option" 2 "$program" --batch 3 "$data"

done_testing
