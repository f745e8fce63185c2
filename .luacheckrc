std = "lua54"
max_line_length = 100
read_globals = { "nn" }

-- The annotations for editors define `nn`, with functions that have no body.
files["specs/nn.lua"] = { globals = { "nn" }, unused = false, unused_args = false }

-- ONNX's helpers are copied into imported specs, after those that they call from basics.lua.
files["compiler/onnx/helpers"] = {
  unused = false,
  read_globals = {
    "product", "single", "unless_empty", "place", "axes_from", "squeeze", "unsqueeze", "pick",
  },
}
