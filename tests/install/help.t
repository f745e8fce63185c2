#!/bin/sh
# The help, the man page and the completion agree with the command's tables; and colour and
# progress stay on terminals.
. tests/command/common.sh

commands=$(sed -n 's/^    {"\([a-z]*\)", command_.*/\1/p' "$project/compiler/cli/commands.c")
options=$(sed -n 's/^    {"\(-[^"]*\)", .*/\1/p' "$project/compiler/driver/options.c")
contains "the tables are read" "$(echo "$commands $options" | xargs)" "import cache -o --name"
manual=$(sed 's/\\-/-/g' "$BUILD/packaging/nncc.1")

for command in $commands; do
    example=$("$NNCC" "$command" --help | sed -n 's/^  \$ //p')
    contains "$command --help has an example" "$example" "nncc $command "
    contains "  as in the overview" "$("$NNCC" --help)" "$ $example"
    contains "  and the man page" "$manual" "$ $example"
    words=${example#nncc }
    # shellcheck disable=SC2086 # a list of words
    ok "  with options that it takes" "$NNCC" ${words%%|*} --help
done
is "the man page has every option" \
    "$(echo "$manual" | sed -n 's/^\.B \(-[^ ]*\).*/\1/p' | sort -u)" "$(echo "$options" | sort)"
contains "and says which commands take one" "$(echo "$manual" | grep -A 3 '^\.B --seed')" \
    "For verify, bench, tune."
if command -v groff >/dev/null; then
    run groff -man -Tutf8 -ww -z "$BUILD/packaging/nncc.1"
    is "groff takes it with no warning" "$status$stderr" 0
else
    skip "groff takes it with no warning" "there is no groff"
fi

# completions WORD...: for the last of them.
completions() {
    # shellcheck disable=SC2016 # for bash
    bash -c '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _nncc "$1" "${@: -1}" "${@: -2:1}"; IFS=" "; echo "${COMPREPLY[*]}"' \
        "$project/packaging/bash/nncc" "$NNCC" "$@"
}
touch "a b.lua" a.onnx a.txt
is "bash completes the commands" "$(completions "")" "--help --version $(echo "$commands" | xargs)"
is "a command's own options" "$(completions run --o) $(completions build --o)" \
    "--out --outputs --optimize --outputs --optimize"
is "specs" "$(completions build --nvrtc a)" "a b.lua a.onnx"
is "models" "$(completions import a)" a.onnx
is "files" "$(completions run --in a.t)" a.txt
is "folders" "$(completions build -o "")" temporary
is "no file for a number" "$(completions run --thr) $(completions run --threads "")" "--threads "
is "targets, in a list too" "$(completions build --target = avx2,gen)" avx2,generic
is "the kinds of output" "$(completions build --emit s)" "static shared source"
is "and the cache's actions" "$(completions cache "")" "show clear fill"

escape=$(printf '\033')
export TERM=xterm CFLAGS=-O0
unset NO_COLOR
kernel product 'local x = nn.input("x", "f32", { 2, 4 })
nn.output("y", x:linear(nn.weight("w", "f32", { 4, 4 })))'
run "$NNCC" build absent.lua
lacks "no colour in a file" "$stderr" "$escape"
run "$NNCC" tune product.lua --target generic --budget 1 --tuning plain.tuning
lacks "nor progress" "$stdout$stderr" "$escape"
if command -v script >/dev/null; then
    on_terminal() { NNCC=$NNCC script -qc "$1 \"\$NNCC\" $2" /dev/null </dev/null; }
    contains "colour on a terminal" "$(on_terminal "" "build absent.lua")" "${escape}[1;31merror:"
    contains "but not with NO_COLOR" "$(on_terminal NO_COLOR=1 "build absent.lua")" ": error: "
    contains "or on a dumb one" "$(on_terminal TERM=dumb "build absent.lua")" ": error: "
    contains "progress on a terminal" \
        "$(on_terminal "" "tune product.lua --target generic --budget 1 --tuning shown.tuning")" \
        "${escape}[Ktuning "
else
    skip "colour and progress on a terminal" "there is no script"
fi

done_testing
