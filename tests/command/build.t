#!/bin/sh
# nncc build: which files appear, and that none do on failure.
. tests/command/common.sh

body='nn.output("y", nn.relu(nn.input("x", "f32", { 4 })))'
kernel first "$body"
kernel second "$body"

ok "a static library" "$NNCC" build first.lua -o static/deep
is "is named for its spec" "$(listing static/deep)" "first.c first.h libfirst.a"
ok "a shared one, of two specs" \
    "$NNCC" build first.lua second.lua -oshared --emit=shared --name both --prefix my_
is "takes --name" "$(listing shared)" "both.c both.h libboth.so"
run nm -D --defined-only shared/libboth.so
contains "and has the first kernel, after --prefix" "$stdout" " my_first_kernel"
contains "and the second" "$stdout" " my_second_kernel"

cp first.lua 'odd "name".v2.lua'
ok "source needs no compiler" env CC=false "$NNCC" build 'odd "name".v2.lua' --emit source -o source
is "and an odd stem is made safe" "$(listing source)" "odd__name_.v2.c odd__name_.v2.h"
refuses 2 "--name may hold" build first.lua --name a/b
refuses 2 "--emit takes static, shared or source, not 'object'" build first.lua --emit object

without_libclang() { NNCC_LIBCLANG=./absent.so "$NNCC" build first.lua -o source "$@"; }
exits "validation needs libclang" 3 without_libclang
ok "and --no-validate does not" without_libclang --no-validate

exits "a failing compiler" 3 env CC=false "$NNCC" build first.lua -o new/folder
ok "leaves no output folder" test ! -e new
refuses 3 "cannot write 'absent/first.d'" build first.lua -o new/folder --depfile absent/first.d
ok "nor does a failure to write" test ! -e new
cp static/deep/first.c before.c
exits "a failed rebuild" 3 "$NNCC" build first.lua -o static/deep --prefix p_ --depfile absent/d
ok "changes no output" cmp before.c static/deep/first.c
is "and adds none" "$(listing static/deep)" "first.c first.h libfirst.a"

cp first.lua before.lua
refuses 1 "first.lua: error: the file was read, and an output would replace it" \
    build first.lua --emit source -o new --depfile ./first.lua
refuses 1 "choose another --out" run first.lua --out first.lua
ok "a spec is never replaced" cmp before.lua first.lua
kernel wide 'nn.output("w", nn.iota("f32", 100000))'
"$NNCC" run wide.lua --target reference --out loads.bin
kernel loads 'nn.output("y", nn.input("x", "f32", { 100000 }) + nn.load("loads.bin").w)'
refuses 1 "loads.bin: error: the file was read" build loads.lua --target avx2 --emit source --no-validate
ok "and nothing else is written" test ! -e new -a ! -e loads.c

# shellcheck disable=SC2016 # the dollar is part of the name
modules='my $#modules'
mkdir "$modules"
echo 'return 4' >"$modules/size.lua"
kernel sized 'nn.output("y", nn.input("x", "f32", { (require("size")) }))'
ok "--depfile" "$NNCC" build sized.lua "-I$modules" --emit source -o made --depfile sized.d
printf 'include sized.d\nmade/sized.c:\n\t@echo stale\n' >Makefile
touch -t 200001010000 sized.lua "$modules/size.lua"
run make -s made/sized.c
is "Make reads it" "$status:$stdout" "0:"
touch -t 200101010000 made/sized.c
touch "$modules/size.lua"
run make -s made/sized.c
is "and sees a changed module" "$stdout" "stale"
rm "$modules/size.lua"
run make -s made/sized.c
is "or a deleted one" "$status:$stdout" "0:stale"

# shellcheck disable=SC2016 # for the script to expand
printf '#!/bin/sh\nkill -TERM "$PPID"\nexit 1\n' >interrupting
chmod +x interrupting
exits "SIGTERM during a compile ends nncc" 143 env CC=./interrupting "$NNCC" build first.lua -o new
ok "with no output folder" test ! -e new
is "and nothing above left a temporary file" "$(listing temporary)" ""

done_testing
