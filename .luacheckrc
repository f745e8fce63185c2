std = "lua54"
max_line_length = 100
read_globals = { "nn" }

-- The annotations for editors define `nn`, with functions that have no body.
files["specs/nn.lua"] = { globals = { "nn" }, unused = false, unused_args = false }
