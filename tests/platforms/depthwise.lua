-- Depthwise layers of bytes, in each way that a row's taps can fall into pairs: an odd or an even
-- number of them, under a stride or a dilation, and cut short by the edges of a narrow image.
nn.kernel("depthwise", function()
  local cases = {
    -- taps, stride, dilation, padding, width
    { 2, 1, 1, 0, 9 }, { 3, 1, 1, 1, 1 }, { 3, 1, 1, 1, 2 }, { 3, 1, 1, 1, 19 }, { 3, 2, 1, 1, 14 },
    { 3, 1, 2, 2, 11 }, { 3, 2, 2, 2, 11 }, { 4, 3, 1, 3, 17 }, { 5, 1, 1, 2, 3 },
    { 5, 2, 1, 2, 21 }, { 7, 1, 1, 3, 12 },
  }
  for i, case in ipairs(cases) do
    local taps, stride, dilation, pad, width = table.unpack(case)
    local x = nn.input("x" .. i, "u8", { 1, 5, 4, width }, { layout = "nhwc" })
    local w = nn.weight("w" .. i, "i8", { 5, 1, taps, taps })
    nn.output("y" .. i, x:conv(w, { groups = 5, stride = stride, dilation = dilation, pad = pad }))
  end
end)
