#!/bin/sh
# Runs the commands and specs of README.md and docs/, each page in a folder of its own.
#
#   a block                          is
#   that starts with a comment that  saved under that name, for the commands after it
#     is just a file's name
#   lua                              compiled to C; it is saved as KERNEL.lua if it has no name
#   sh                               run, with stand_in.sh for what would install or take minutes
#   with lines that start with "$ "  run; and if it is `console`, the other lines are the output
. tests/install/common.sh

here=$project/tests/docs
export PREFIX="$scratch/prefix" HOME="$scratch" DOCS_PROJECT="$project" DOCS_RULES="$scratch/rules"
DOCS_MAKE=$(command -v make)
export DOCS_MAKE
install_to "$PREFIX"
make -C "$project" --print-data-base --question FORCE >"$DOCS_RULES"

# The files that pages name without showing them.
mkdir -p stand_ins start/build/bin start/tools start/model
for link in stand_ins/apt-get stand_ins/make stand_ins/micromamba stand_ins/nncc stand_ins/pip \
    stand_ins/sudo start/build/bin/nncc start/tools/setup.sh; do
    ln -s "$here/stand_in.sh" "$link"
done
cd start || exit 1
ln -s "$project/specs" specs
for name in block net model model/block; do cp "$here/block.lua" "$name.lua"; done
cp "$project"/examples/make_and_cmake/*.lua "$project/examples/make_and_cmake/main.c" .
NNCC=$built_nncc
tensors weights.safetensors w f32 1,4 1,2,3,4
tensors x.safetensors x f32 1,4 1,2,3,4
tensors small.safetensors conv.weight f32 1,2,3,3 "$(seq -s , 18)"
printf 'input x f32[batch=1,4]\nRelu x > y\nwant y f32[]\n' |
    "$BUILD/tests/onnx/write" >resnet18.onnx
printf 'input x f32[batch=1,3,8,8]\nRelu x > y\nwant y f32[]\n' |
    "$BUILD/tests/onnx/write" >mobilenet.onnx
PATH=$scratch/stand_ins:$PATH

# split_page PAGE FOLDER: writes each fenced block to FOLDER/LINE.LANGUAGE.
split_page() {
    awk -v folder="$2" '
        /^```/ { file = file ? "" : sprintf("%s/%04d.%s", folder, NR, substr($1, 4)); next }
        file { print >file }' "$1"
}

# check_spec DESCRIPTION FILE
check_spec() {
    if ! grep -q 'nn\.kernel' "$2"; then
        { echo 'require "surroundings" [==[' && cat "$2" && echo ']==]'; } >fragment.lua
        set -- "$1" fragment.lua
    fi
    # shellcheck disable=SC2046 # a list of words: a value for each named size
    ok "$1" nncc build "$2" -I "$here" --emit source --no-validate -o checked \
        $(sed -n 's/.*nn\.input(.*{ "\([a-z]*\)".*/-D\1=2/p' "$2")
}

# check_commands DESCRIPTION FILE: returns 1 if they were skipped.
check_commands() {
    # shellcheck disable=SC2013 # a list of words
    for tool in $(grep -Eow 'cmake|dot|jq|qemu-[a-z0-9_]+|[a-z0-9-]+-gcc' "$2") bash; do
        has "$tool" && continue
        skip "$1" "there is no $tool"
        return 1
    done
    ok "$1" bash -e -o pipefail "$2"
}

# check_block PLACE FILE
check_block() {
    name=$(sed -En '1s,^(--|#|/\*) (Makefile|[A-Za-z_]+\.[a-z]+)( \*/)?$,\2,p' "$2")
    case $2 in
    *.lua) : "${name:=$(sed -n 's/^nn\.kernel("\([a-z_]*\)".*/\1.lua/p' "$2" | sed 1q)}" ;;
    esac
    [ -z "$name" ] || cp "$2" "$name"
    case $2 in
    *.lua) check_spec "$1: the spec" "${name:-$2}" ;;
    *.sh) check_commands "$1: the commands" "$2" ;;
    *. | *.console)
        sed -n 's/^\$ //p' "$2" >typed
        [ -s typed ] && check_commands "$1: the commands" typed || return
        [ "${2##*.}" != console ] || is "$1: their output" "$stdout" "$(grep -v '^\$ ' "$2")"
        ;;
    esac
}

# wrong_mentions PAGE: the commands in its prose that have an unknown target or option.
wrong_mentions() {
    # shellcheck disable=SC2016 # Markdown's backquotes
    grep -Eo '`(make|nncc [a-z]+) [^`]*`' "$1" | tr -d '`' | while read -r mention; do
        case $mention in nncc*) options=--help ;; *) options= ;; esac
        # shellcheck disable=SC2086 # lists of words
        $mention $options >/dev/null 2>&1 || echo "$mention"
    done
}

for page in "$project/README.md" "$project"/docs/*.md; do
    title=${page#"$project/"}
    folder=$scratch/pages/$title
    mkdir -p "$folder.blocks"
    cp -RP "$scratch/start" "$folder"
    cd "$folder" || exit 1
    is "$title: the commands in its prose exist" "$(wrong_mentions "$page")" ""
    split_page "$page" "$folder.blocks"
    for block in "$folder.blocks"/*; do
        [ ! -f "$block" ] || check_block "$title:$(basename "${block%.*}" | sed 's/^0*//')" "$block"
    done
done

done_testing
