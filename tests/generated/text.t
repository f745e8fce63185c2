#!/bin/sh
# Users' paths and names stay text, in generated code and in the commands that compile it.
. tests/tap.sh
. tests/programs.sh

# shellcheck disable=SC2016 # nothing is to be expanded
awkward='a b "c" '\''d $HOME $(false) \e é ??=*'
folder=$scratch/$awkward
mkdir "$folder" "$folder/temporary"
cp tests/generated/calls.lua "$folder/$awkward.lua"
build() { TMPDIR=$folder/temporary "$NNCC" build "$folder/$awkward.lua" "$@"; }
keeps_promises() {
    compile_program calls -I"$folder" tests/generated/calls.c "$@" && "$scratch/calls"
}

ok "a library is built from, in and to awkward folders" build -o "$folder" --name calls
ok "and its large constants are right" keeps_promises "$folder/libcalls.a"
ok "and so they are when its source is compiled from elsewhere" keeps_promises "$folder/calls.c"
ok "it may take its name from an awkward spec's" build -o "$scratch/named" --emit shared

cat >"$scratch/names.lua" <<'END'
local names = { "*/ int x; /*", "/*", "//", "end\\", "??/", "a\nb\r", "\"", "'", "{", "$(1)", "%s%n",
  "@ error()", "é漢字", "\xff\xfe", "\u{202e}", ("é"):rep(100), ("a, "):rep(50), "f32x8_nothing" }
for byte = 1, 255 do table.insert(names, "x" .. string.char(byte)) end
nn.kernel("named", function()
  for number, name in ipairs(names) do
    nn.output("y" .. number, nn.neg(nn.input("x" .. number, "f32", { 1 }), { name = name }))
  end
end)
END
ok "any text is safe as a layer's name" env CFLAGS="-O0 -Wpedantic $warnings" \
    "$NNCC" build "$scratch/names.lua" -o "$scratch"
contains "and shows in the comments" "$(cat "$scratch/names.c")" "/* neg '_/ int x; /_' (names.lua:6) */"

done_testing
