#!/bin/sh
# A program runs the model that it was compiled for, or fails to build.
# shellcheck disable=SC2086 # lists of words
. tests/tap.sh
. tests/targets.sh
. tests/programs.sh

cd "$scratch" || exit
cat >model.lua <<'END'
nn.kernel("model", function()
  local values = {}
  for i = 1, 5000 do values[i] = i * nn.param("scale", 1) end
  nn.output("y", nn.gather(nn.constant("f32", { #values }, values), nn.input("at", "i64", { 1 })))
end)
END
cat >caller.c <<'END'
#include "model.h"
int CALLER(void) {
    static char workspace[MODEL_WORKSPACE_SIZE(1) + 1];
    const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
    float y = 0;
    const nncc_status status = model(&context, &(int64_t){9}, &y);
    return status ? -status : (int)y;
}
END
cat >main.c <<'END'
#include <stdio.h>
int a(void), b(void);
int main(void) { return printf("%d %d\n", a(), b()) < 0; }
END
sed 's/b()/a()/' main.c >alone.c
# build NAME SCALE OPTION...
build() {
    name=$1 scale=$2
    shift 2
    prepare "$NNCC" build model.lua -D scale="$scale" --no-validate -o "$name" "$@"
    prepare $CC -I"$name" -DCALLER="$name" -c caller.c -o "$name.o"
}
link() { $CC "$@" -lm -o program; }
results() { link "$@" && ./program; }

(export CFLAGS=-flto && build a 1)
is "a library that is built with -flto links" "$(results alone.c a.o a/libmodel.a 2>&1)" "10 10"
build a 1
build b 2
exits "two archives with one kernel's name do not" 1 link main.c a.o b.o a/libmodel.a b/libmodel.a
exits "nor does another model's archive" 1 link alone.c a.o b/libmodel.a
{ echo '-- A comment moves the lines.' && cat model.lua; } >moved.lua
prepare "$NNCC" build moved.lua --name model --no-validate -o moved
is "but the same model's does, from any file" "$(results alone.c a.o moved/libmodel.a)" "10 10"

build a 1 --emit shared
mkdir b2 && sed 's/model\.h/second.h/' caller.c >b2/caller.c
prepare "$NNCC" build model.lua -D scale=2 --name second --emit shared --no-validate -o b2
is "two shared libraries each run their own" \
    "$(results main.c a.o -DCALLER=b b2/caller.c a/libmodel.so b2/libsecond.so -Wl,-rpath,a:b2)" "10 20"

# Unlike the host's, this kernel needs no workspace.
echo 'nn.kernel("model", function() nn.output("y", -nn.input("x", "f32", { 1 })) end)' >module.lua
prepare "$NNCC" build module.lua --emit shared --no-validate
cat >host.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
#include "a/model.h"
int a(void);
int main(void) {
    const nncc_kernel *other = dlsym(dlopen("./libmodule.so", RTLD_NOW), "model_kernel");
    float y = 0;
    return other->call(NULL, NULL, (void *[]){&(float){3}, &y}) || !printf("%d %g", a(), y);
}
END
is "and so do a host and its module" "$(results -rdynamic host.c a.o a/libmodel.a -ldl)" "10 -3"

printf '#include "%s/model.h"\n' a a >twice.c
echo 'int main(void) { return MODEL_WORKSPACE_SIZE(1) == 1; }' >>twice.c
ok "a header may be included twice, and needs no library for its macros" results twice.c
run link twice.c -include b/model.h
contains "but not beside another with its kernel's name" "$stderr" "declares a different kernel model"

compilers=$(for compiler in gcc clang; do if has_tools $compiler; then echo $compiler; fi; done)
if [ -s a/model.bin ]; then
    is "the constants end in their signature" "$(tail -c 16 a/model.bin)" "nncc constants 1"
    complaint="this model.bin was not generated with this model.c"
    for compiler in $compilers; do
        run $compiler -Ia -Ib -c b/model.c
        contains "$compiler refuses another model's constants" "$stderr" "$complaint"
        cp b/model.bin .
        run $compiler -Ia -c a/model.c
        contains "and stale ones in the working folder" "$stderr" "$complaint"
        cp a/model.bin .
        [ $compiler = gcc ] && partition="-flto=2 -flto-partition=max" || partition=
        is "the source links under its -flto" \
            "$(CC=$compiler results -O2 -flto $partition alone.c -DCALLER=a -Ia caller.c a/model.c)" \
            "10 10"
    done
    { cat b/model.bin && head -c 65536 /dev/zero; } | head -c "$(wc -c <a/model.bin)" >model.bin
    is "other constants of the right length give NNCC_ERROR_COMPILE" "$(results alone.c a.o a/model.c)" "-8 -8"
else
    skip "constants in a file" "this processor's target has none"
fi

build a 1 --target generic
build b 2 --target generic
prepare $CC -U__ELF__ -c a/model.c -o portable.o
is "a library from a compiler with no assembler names links" "$(results alone.c a.o portable.o)" "10 10"
contains "and has the plain names too" "$(nm portable.o | xargs) " " model_kernel "
portably() { results -U__ELF__ alone.c -DCALLER=a -Ia caller.c "$@"; }
is "so does a program from such a compiler" "$(portably a/libmodel.a)" "10 10"
exits "but not with another model" 1 portably b/libmodel.a

done_testing
