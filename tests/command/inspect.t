#!/bin/sh
# nncc inspect, in its three forms. None may need a C compiler.
. tests/command/common.sh
export CC=false

kernel block 'local x = nn.input("x", "f32", { 1, 16, 8, 8 }, { layout = "nhwc" })
local w, b = nn.weight("w", "f32", { 16, 16, 3, 3 }), nn.weight("b", "f32", { 16 })
local y = nn.conv(x, w, { algorithm = "direct", bias = b, pad = 1, name = nn.param("name", "conv") })
nn.output("y", nn.clip(y + x, { min = 0, max = math.huge }), { layout = "nhwc" })'

# has PATH VALUE
has() { is "$1" "$(field "kernels.0.$1")" "$2"; }

ok "--json" "$NNCC" inspect block.lua --json
has 'layers.*.name' '["conv","add#1","clip#2"]'
has 'layers.*.type' '["conv","add","clip"]'
has 'layers.*.trainable_parameters' '[2320,0,0]'
has layers.0.location '"block.lua:4"'
has layers.0.options '{"algorithm":"direct","bias":{"kind":"weight","name":"b"},"pad":1}'
has layers.0.shape '[1,16,8,8]'
has layers.1.inputs '[{"kind":"layer","name":"conv"},{"kind":"input","name":"x"}]'
has 'layers.*.consumers.*.name' '[["add#1"],["clip#2"],["y"]]'
has layers.2.options.max '"inf"'
has arguments.0.strides '[0,1,128,16]'
has 'steps.*.kind' '["product"]'
has steps.0.layers '["conv","add#1","clip#2"]'
has 'steps.0.writes.*.name' '["y"]'
has steps.0.schedules.0.algorithm '"direct"'
has pack_steps.0.writes.0.region '"packed"'

ok "as text" "$NNCC" inspect block.lua
contains "it has the layers" "$stdout" "conv = conv(x, w, b): f32[1, 16, 8, 8]"
contains "their options" "$stdout" "bias = b, pad = 1"
contains "and the steps" "$stdout" "0 product: conv, add#1, clip#2"

odd=$(printf 'a"b\\c\n\377')
ok "a name may hold any bytes" "$NNCC" inspect block.lua --json -D name="$odd"
has layers.0.name '"a\"b\\c\n\\xFF"'
ok "--dot" "$NNCC" inspect block.lua --dot -D name="$odd"
contains "quotes them" "$stdout" 'label = "a\"b\\c\\x0A\\xFF\nconv f32[1, 16, 8, 8]"'
contains "and joins the layers" "$stdout" 'add#1" -> "block: layers layer clip#2"'
refuses 2 "give --json or --dot, not both" inspect block.lua --json --dot

kernel normal 'local x = nn.input("x", "f32", { 2, 4 })
local scale, bias = nn.weight("scale", "f32", { 4 }), nn.weight("bias", "f32", { 4 })
local mean, var = nn.weight("mean", "f32", { 4 }), nn.weight("var", "f32", { 4 })
local y = nn.batch_norm(x, scale, bias, mean, var)
nn.output("y", nn.softmax(y * scale * nn.scalar("gain", "f32")))'
ok "statistics are not trainable, and a shared weight counts once" "$NNCC" inspect normal.lua --json
has 'layers.*.trainable_parameters' '[8,4,0,0]'
has trainable_parameters 8
has layers.2.inputs.1 '{"kind":"scalar","name":"gain"}'

kernel custom 'local x, w = nn.input("x", "f32", { 1, 2, 4 }), nn.weight("w", "f32", { 2, 2, 1 })
nn.output("y", x:conv_bias_activation(w, { activation = nn.tanh, name = "outer" }))'
ok "a function as an activation" "$NNCC" inspect custom.lua --json
has layers.0.inputs '[{"kind":"layer","name":"outer"}]'

kernel looping 'local x = nn.input("x", "f32", { 7, 1, 4 })
local layers = { { w = nn.weight("w", "f32", { 4, 4 }), r = nn.weight("r", "f32", { 4, 4 }) } }
nn.output("y", nn.gather(nn.rnn(x, layers, { cell = "tanh" }).y, nn.input("at", "i32", { 2 })))'
ok "a loop and a lookup" "$NNCC" inspect looping.lua --json
contains "show the loop's count" "$(field 'kernels.0.steps.*.loop')" '{"count":7,"index":0}'
contains "and the check of the indices" "$(field 'kernels.0.steps.*.kind')" '"check"'

done_testing
