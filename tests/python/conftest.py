"""The tests use whichever nncc is installed. `make test-python` runs them on fresh installs."""

import nncc
import pytest

# The tests of calls share one library, since compiling takes most of their time.
KERNELS = """
local function input(name, shape, memory) return nn.input(name, "f32", shape, memory) end
local bodies = {}

function bodies.scale()
  local x, shift = input("x", { 2, 3 }), input("a.b", { 3 })
  nn.output("y", x * nn.scalar("gain", "f32") + shift)
  nn.output("next", nn.fill("i32", {}, 1) + nn.scalar("count", "i32"))
end

function bodies.types()
  for _, dtype in ipairs { "f64", "f32", "f16", "bf16", "i64", "i32", "i8", "u8", "bool" } do
    nn.output("flipped_" .. dtype, nn.input(dtype, dtype, { 3 }):slice { axis = 0, step = -1 })
  end
end

function bodies.layouts()
  local last = { layout = "nhwc" }
  nn.output("y", input("x", { 1, 2, 3, 4 }, last) + input("row", { 3, 4 }, { strides = { 0, 1 } }), last)
end

function bodies.accumulate()
  local total = nn.inout("total", "f32", { 2, 3 })
  nn.update(total, total + input("x", { 2, 3 }))
end

function bodies.channels()
  local left, right = nn.inout("left", "f32", { 3 }), nn.inout("right", "f32", { 3 }, { strides = { 2 } })
  nn.update(left, left + input("x", { 3 }, { strides = { 2 } }))
  nn.update(right, -right)
end

function bodies.linear()
  nn.output("y", input("x", { "rows", 4 }):linear(nn.weight("w", "f32", { 5, 4 })):relu())
end

function bodies.lookup()
  nn.output("y", nn.gather(input("table", { 3, 2 }), nn.input("ids", "i64", { 2 })))
end

function bodies.derived()
  local rows, past = nn.param("rows"), nn.param("past")
  local joined = input("joined", { 2 * past + rows })
  input("x", { rows })
  nn.output("y", nn.fill("f32", { past }, 1) * joined:sum())
end

function bodies.halved()
  local rows = nn.param("rows")
  nn.output("y", nn.fill("f32", { rows }, 1) * input("x", { (rows + 1) // 2 }):sum())
end

for name, body in pairs(bodies) do nn.kernel(name, body) end
"""


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NNCC_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("CFLAGS", "-O0")
        yield


@pytest.fixture(scope="session")
def build_kernels(tmp_path_factory):
    def build(*flags):
        folder = tmp_path_factory.mktemp("kernels")
        (folder / "all.lua").write_text(KERNELS)
        words = ["-Drows=1..8", "-Dpast=0..5", "--emit=shared", "--no-validate", *flags]
        nncc.command.run("build", str(folder / "all.lua"), "-o", str(folder), *words)
        return folder / "liball.so"

    return build


@pytest.fixture(scope="session")
def library(build_kernels):
    return build_kernels()
