#!/bin/sh
# Files as editors, other systems and other tools leave them give what clean ones do.
. tests/command/common.sh

mkdir clean
cat >clean/size.lua <<'END'
return #[[
a
b]]
END
cat >clean/net.lua <<'END'
nn.kernel("net", function()
  local x = nn.input("x", "f32", { 1, require("size"), 2, 2 }, { layout = "nhwc" })
  nn.output("y", (x * 0.5):cast("f16"), { layout = "row_major" })
end)
END
# source_in FOLDER: its code, but for the comments that give lines.
source_in() {
    "$NNCC" build "$1/net.lua" --emit source --no-validate -o "$1" &&
        grep -hv 'net\.lua' "$1/net.h" "$1/net.c" | cksum
}
expected=$(source_in clean)

mkdir saved
while IFS='~' read -r description change; do
    for file in net.lua size.lua; do perl -0777 -pe "$change" clean/$file >saved/$file; done
    agree "$description" "$(source_in saved 2>&1)" "$expected"
done <<'END'
a byte-order mark~s/^/\xEF\xBB\xBF/
a shebang~s/^/#!\/usr\/bin\/env nncc\n/
CRLF~s/\n/\r\n/g
CR alone~s/\n/\r/g
no last newline~s/\n\z//
all of those~s/^/\xEF\xBB\xBF#!nncc\n/; s/\n\z//; s/\n/\r\n/g
other scripts in comments~s/^/-- 畳み込み, свёртка, التفاف\n/
Latin-1 in comments~s/^/-- caf\xE9\n/
long names of types~s/f32/float32/; s/f16/half/
other libraries' names~s/f32/FP32/; s/f16/Float16/; s/nhwc/NHWC/; s/row_major/channels_first/
END

if localedef -i de_DE -f ISO-8859-1 ./german 2>/dev/null; then
    agree "a locale with a decimal comma" \
        "$(export LOCPATH="$scratch" LC_ALL=german && source_in clean 2>/dev/null)" "$expected"
else
    skip "a locale with a decimal comma" "the locales' sources are not installed"
fi

printf '\357\273\277error("first")\n' >marked.lua
run "$NNCC" inspect marked.lua
contains "a quoted line has no byte-order mark" "$stderr" '1 | error("first")'
printf 'local a\rerror("second")\r' >returns.lua
run "$NNCC" inspect returns.lua
contains "and is the right one, where lines end in CR" "$stderr" '2 | error("second")'

kernel copy 'nn.output("y", nn.input("x", "f32", { 1, 3, 1, 2 }))'
for order in LE BE; do
    iconv -t UTF-16$order copy.lua >wide.lua
    refuses 1 "wide.lua: error: the file is UTF-16; save it as UTF-8" inspect wide.lua
    refuses 1 "wide.lua: error: the tuning file is in UTF-16" inspect copy.lua --tuning wide.lua
    refuses 1 "it is text in UTF-16" run copy.lua --in wide.lua --out y
done
while IFS='~' read -r start description; do
    printf '%b' "$start" >other.lua
    refuses 1 "'other.lua' is not a safetensors file: it is $description" \
        run copy.lua --in other.lua --out y
    refuses 1 "other.lua: error: the file is not Lua: it is $description" inspect other.lua
done <<'END'
PK\03\04..........~a zip archive
\0223NUMPY\01.......~a NumPy .npy file
\0200\05\0225.......~a Python pickle
version https://git-lfs.github.com/spec/v1\n~a Git LFS pointer
END

tensors pixels x f32 '1, 1, 2, 3' '1, 2, 3, 4, 5, 6'
refuses 1 "tensor 'x' is f32 [1, 1, 2, 3] in 'pixels', but is declared f32 [1, 3, 1, 2]" \
    run copy.lua --in pixels --out y
contains "with a hint" "$stderr" "the file's shape looks channels-last"

# Metadata that holds any text, no alignment, and beside `x` a type that nncc lacks.
perl -e '$header = q({"__metadata__":{"note":"\u0000\ud83d\ude00"},
    "x":{"data_offsets":[1,25],"shape":[1,3,1,2],"dtype":"F32"},
    "scale":{"dtype":"F8_E4M3","shape":[],"data_offsets":[0,1]}} );
    print pack("Q<", length $header), $header, pack("C f<*", 0, 1 .. 6)' >foreign
tensors wanted y f32 '1, 3, 1, 2' '1, 2, 3, 4, 5, 6'
ok "another writer's tensors are read" "$NNCC" run copy.lua --target reference --in foreign --out y
ok "with their values" cmp y wanted

perl -e '$header = q({"x":{"dtype":"BOOL","shape":[3],"data_offsets":[0,3]}});
    print pack("Q<", length $header), $header, "\0\1\377"' >mask
kernel same 'nn.output("y", nn.eq(nn.input("x", "bool", { 3 }), nn.fill("bool", {}, true)))'
tensors wanted y bool 3 'false, true, true'
"$NNCC" run same.lua --in mask --out y
ok "a bool of 255, as in a mask from an image, is true" cmp y wanted

done_testing
