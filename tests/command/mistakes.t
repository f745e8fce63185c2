#!/bin/sh
# Mistakes that would otherwise give a wrong result, or a message that nobody can act on.
. tests/command/common.sh
export CFLAGS=-O0

# The keys of nn.load's table

tensors weights fc.weight f32 '1, 2' '1, 2' fc.bias f32 1 10
# layer BIAS
layer() {
    kernel layer "local w, x = nn.load('weights'), nn.input('x', 'f32', { 1, 2 })
nn.output('y', nn.linear(x, w['fc.weight'], { bias = $1 }))"
}
layer 'w["fc.bais"]'
refuses 1 "layer.lua:3: error: load: there is no tensor 'fc.bais' in the table of 'weights'; did you mean 'fc.bias'?" \
    inspect layer.lua
contains "and says how to ask" "$stderr" 'rawget(TABLE, "fc.bais")'
layer 'w[unset]'
refuses 1 "this key is a nil value" inspect layer.lua
layer 'rawget(w, "absent")'
ok "rawget asks whether a tensor is there" "$NNCC" inspect layer.lua
kernel walk 'local w = nn.load("weights") w.own = 1
for key in pairs(w) do print(key) end nn.output("y", w.own)'
run "$NNCC" inspect walk.lua
is "pairs visits the table, and a spec may add to it" "$(echo "$stderr" | xargs)" "fc.bias fc.weight own"
perl -e '$header = q({"b":{"dtype":"F8_E4M3","shape":[],"data_offsets":[0,1]}});
    print pack("Q<", length $header), $header, "\0"' >narrow
kernel narrow 'nn.output("y", nn.load("narrow").b or 0)'
refuses 1 "load: tensor 'b' in 'narrow' has the unsupported dtype F8_E4M3" inspect narrow.lua

# --in tensors that name constants

"$BUILD/tests/onnx/write" >net.onnx <<'END'
input x f32[2]
const w f32[2] 1 2
const my%20bias f32[2] 0 0
const scale f32[] 1
const unused f32[2] 0 0
Mul x,w > a
Add a,my%20bias > b
Mul b,scale > y
want y f32[]
END
"$NNCC" import net.onnx -o imported
tensors x x f32 2 '1, 1' unused f32 2 '5, 5'
tensors changed w f32 2 '3, 4'
for command in 'run --out y' verify bench inspect 'tune --tuning tuning'; do
    # shellcheck disable=SC2086 # a list of words
    refuses 1 "changed: error: the tensor 'w' would be ignored: it names an initializer" \
        $command net.onnx --in x --in changed
done
contains "and says what to pass" "$stderr" "pass --weight-arguments"
set -- --target reference --in x --out y
ok "which takes the new values" \
    "$NNCC" run net.onnx --weight-arguments --in imported/net.safetensors --in changed "$@"
tensors wanted y f32 2 '3, 4'
ok "into the result" cmp y wanted
ok "the model's own values are no mistake, where they come last" \
    "$NNCC" run net.onnx --in changed --in imported/net.safetensors "$@"
refuses 1 "'w' would be ignored: it names a constant that is built in from 'imported/net.safetensors'" \
    run imported/net.lua --in changed "$@"
tensors scale scale f32 '' 2
refuses 1 "make it an input with no initializer" inspect net.onnx --weight-arguments --in scale
perl -e '$header = q({"my bias":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}});
    print pack("Q<", length $header), $header, pack "f<2", 1, 1' >bias
refuses 1 "'my bias' would be ignored: it names an initializer" inspect net.onnx --in bias
refuses 1 "that weight's argument is called 'my_bias'" verify net.onnx --weight-arguments --in bias
tensors other fc.bias f32 1 20
ok "a loaded tensor that no kernel uses is no constant of it" "$NNCC" inspect layer.lua --in other

# Pasted characters. Each row is a line of Lua, with Perl's escapes, and the end of its error.

kernel user 'require("pasted")'
while IFS='|' read -r line message; do
    LINE=$line perl -e '$_ = $ENV{LINE}; s/\\x(\w\w)/chr hex $1/ge;
        s/\\u(\w{4})/my $character = chr hex $1; utf8::encode($character); $character/ge;
        print "-- \xE2\x80\x9Cfine\xE2\x80\x9D\r\n$_\n"' >pasted.lua
    refuses 1 "$message" inspect user.lua
    contains "  at its line" "$stderr" "pasted.lua:2: error: "
done <<'END'
local\u00A0a = 1|error: the code holds a no-break space (U+00A0); write a plain space
local a = \u201Cx\u201D|error: the code holds a curly quote (U+201C); write "
local a = \u2018x\u2019|error: the code holds a curly quote (U+2018); write '
local a = "x\u201D|the line holds a curly quote (U+201D); write "
print("x\u201D, "y")|the line holds a curly quote (U+201D); write "
local a = { "\u201C", \u22121 }|error: the code holds a typographic minus sign (U+2212); write -
\u2014 a comment|error: the code holds a dash (U+2014); write - for a minus, or -- for a comment
local a\u200B = 1|error: the code holds a zero-width space (U+200B); delete it
\uFEFFlocal a|error: the code holds a byte-order mark (U+FEFF); delete it
print(1\uFF0C2)|error: the code holds a full-width character (U+FF0C); write ,
local a = \x93x\x94|error: the code holds a curly quote (U+201C); write "
local caf\u00E9|error: the code holds the character U+00E9; outside strings and comments, write ASCII
nn.iota("f32\u200B", 1)|the text holds a zero-width space (U+200B); delete it
nn.input("a\u00A0b", "f32", {})|the text holds a no-break space (U+00A0)
END
cp weights "Ada’s weights"
# shellcheck disable=SC1112 # the curly quotes are meant
kernel named 'nn.output("y", nn.load("Ada’s weights").absent) -- “a comment”'
run "$NNCC" inspect named.lua
lacks "but not one in the name of a file" "$stderr" "U+"

done_testing
