#!/bin/sh
# A library with more than 2 GiB of constants links on x86-64, and is refused elsewhere.
. tests/tap.sh
. tests/programs.sh

[ "$(uname -m)" = x86_64 ] || skip_all "it needs an x86-64"
cd "$scratch" || exit
# A tensor file of zeros, but for its last byte.
count=$((2100 << 20))
header=$(printf '%-120s' "{\"table\":{\"dtype\":\"U8\",\"shape\":[$count],\"data_offsets\":[0,$count]}}")
printf '\170\0\0\0\0\0\0\0%s' "$header" >table.safetensors
truncate -s +$((count - 1)) table.safetensors
printf '\52' >>table.safetensors
cat >huge.lua <<'END'
nn.kernel("huge", function()
  nn.output("y", nn.gather(nn.load("table.safetensors").table, nn.input("at", "i64", { 1 })))
end)
END
cat >main.c <<'END'
#include <stdio.h>
#include "huge.h"
int main(void) {
    static char workspace[HUGE_WORKSPACE_SIZE(1) + 1];
    const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
    uint8_t y = 0;
    return huge(&context, &(int64_t){-1}, &y) || !printf("%d", y);
}
END

for library in static:libhuge.a shared:./libhuge.so; do
    ok "a ${library%:*} library builds" "$NNCC" build huge.lua --target avx2 --emit "${library%:*}"
    ok "and links" compile_program main main.c "${library#*:}" -Wl,-rpath,.
    is "and has its last constant" "$(./main)" 42
    rm -f main libhuge.* huge.bin
done
for target in generic neon; do
    exits "$target refuses them" 1 "$NNCC" build huge.lua --target $target
    contains "and names the way round" "$stderr" --weight-arguments
done

done_testing
