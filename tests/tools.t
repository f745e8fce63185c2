#!/bin/sh
# The scripts that build and check the project.
. tests/tap.sh

# layers STATUS FILE HEADER: a tree in which FILE includes HEADER.
layers() {
    rm -rf "$scratch/tree"
    mkdir -p "$scratch/tree/include" "$scratch/tree/runtime" "$scratch/tree/compiler" \
        "$scratch/tree/${2%/*}"
    echo "#include \"$3\"" >"$scratch/tree/$2"
    exits "layers: $2 with $3 gives $1" "$1" tools/check_layers.sh "$scratch/tree"
}
layers 0 compiler/plan/pass.c graph/node.h
layers 0 runtime/module.c system/files.h
layers 1 runtime/system/files.c base/text.h
layers 1 compiler/cuda/step.c cpu/step.h
layers 1 compiler/new/file.c base/text.h
layers 0 compiler/cpu/dense/price.c cpu/tile/tile.h
layers 1 compiler/cpu/dense/price.c cpu/depthwise/depthwise.h
layers 1 compiler/plan/simplify/pass.c plan/steps/build.h
layers 1 compiler/graph/node.c plan/plan.h
is "layers: the message" "$stderr" \
    "compiler/graph/node.c:1: error: graph/ may not include plan/plan.h"
layers 0 compiler/cpu/first.c cpu/second.h
echo '#include "cpu/first.h"' >"$scratch/tree/compiler/cpu/second.c"
exits "layers: a circle of files" 1 tools/check_layers.sh "$scratch/tree"
contains "  is named" "$stderr" "cpu/second"

printf 'a "quote", \\, ??/ and \303\251\n\n' >"$scratch/text.in"
: >"$scratch/empty.in"
tools/embed.sh "$scratch/empty.in" "$scratch/text.in" >"$scratch/embedded.c"
cat >>"$scratch/embedded.c" <<'END'
#include <stdio.h>
int main(void) {
    for (const EmbeddedFile *file = embedded_files; file->path; file++) fputs(file->text, stdout);
}
END
# shellcheck disable=SC2086 # a list of words
$CC -std=c11 -Icompiler "$scratch/embedded.c" -o "$scratch/embedded" &&
    "$scratch/embedded" >"$scratch/text.out"
ok "embed: texts come back byte for byte" cmp "$scratch/text.in" "$scratch/text.out"

# A system that lacks Jansson until its pretend package manager has run.
mkdir "$scratch/bin"
cat >"$scratch/bin/bare-cc" <<END
#!/bin/sh
[ -e "$scratch/installed" ] || ! grep -q jansson
END
cat >"$scratch/bin/apt-get" <<END
#!/bin/sh
[ "\$1" = update ] || echo "\$@" >"$scratch/installed"
END
printf '#!/bin/sh\nexec "$@"\n' >"$scratch/bin/sudo"
chmod +x "$scratch"/bin/*
bare() { env PATH="$scratch/bin:$PATH" CC=bare-cc "$@"; }

exits "setup: plain make stops where a package is missing" 2 bare make BUILD="$scratch/build"
contains "setup: and names it" "$stderr" "by their Debian names: libjansson-dev"
ok "setup: and installs nothing" test ! -e "$scratch/installed"
ok "setup: the script installs" bare tools/setup.sh test
is "setup: and says what" "$stdout" "Installing missing packages: libjansson-dev"
contains "setup: and asks for that" "$(cat "$scratch/installed")" " libjansson-dev"
run bare tools/setup.sh test
is "setup: then there is nothing to do" "$status$stdout" 0
exits "setup: an unknown group is refused" 2 tools/setup.sh everything

done_testing
