import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import nncc
import numpy as np
import pytest
from models import save, save_layers
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import save_file

X = np.random.default_rng(1).standard_normal((3, 32), np.float32)
ONES = np.ones(2, np.float32)
DOUBLE = 'nn.kernel("twice", function() nn.output("y", 2 * nn.input("x", "f32", { 2 })) end)'


def cached_libraries():
    """A compile replaces the file, even with the same bytes."""
    return {path: path.stat().st_ino for path in Path(os.environ["NNCC_CACHE"]).glob("*.so")}


def test_an_onnx_file_compiles_once_and_builds_the_same_model(tmp_path):
    wanted = save_layers(tmp_path / "3 layers.onnx")(X)
    model = nncc.compile(tmp_path / "3 layers.onnx", {"batch": (1, 4)}, threads=2)
    assert_allclose(model(x=X)["y"], wanted, atol=1e-5)
    before = cached_libraries()
    nncc.compile(str(tmp_path / "3 layers.onnx"), {"batch": range(1, 5)})
    assert before and cached_libraries() == before

    static = model.build(tmp_path / "out")
    assert static == tmp_path / "out/libmodel_3_layers.a"
    assert static.read_bytes().startswith(b"!<arch>")
    assert "MODEL_3_LAYERS_BATCH_MAX 4" in (tmp_path / "out/model_3_layers.h").read_text()
    built = nncc.load(model.build(tmp_path / "out", name="any", emit="shared", target="generic"))
    assert built.target == "generic"
    assert_allclose(built(X)["y"], wanted, atol=1e-5)
    with pytest.raises(nncc.Error, match="is a built library"):
        built.build(tmp_path)


def test_text_compiles_once_and_leaves_no_file():
    assert_array_equal(nncc.compile(DOUBLE)(ONES)["y"], [2, 2])
    before = cached_libraries()
    nncc.compile(DOUBLE)
    assert before and cached_libraries() == before
    assert {path.suffix for path in Path(os.environ["NNCC_CACHE"]).iterdir()} == {".so", ".entry"}


def test_parameters_of_every_kind_and_the_modules_that_come_with_nncc():
    spec = """
    assert(require("training").sgd and nn.param("on", false) and nn.param("word", "") == "-a b=c")
    assert(table.concat(nn.param("words"), "|") == "007|nil||'|x")
    for _, name in ipairs { "first", "second" } do
      nn.kernel(name, function()
        nn.output(name, nn.fill("f32", nn.param("shape", { 1 }), nn.param("value", 1.5)))
      end)
    end"""
    parameters = {"on": True, "word": "-a b=c", "shape": [np.int64(1), 2], "value": 0.25}
    parameters["words"] = ["007", "nil", "", "'", "x"]
    assert_array_equal(nncc.compile(spec, parameters, kernel="second")()["second"], [[0.25, 0.25]])
    with pytest.raises(nncc.CompileError, match="^'spec.lua' has 2 kernels, so .* first, second$"):
        nncc.compile(spec, parameters)


def test_the_name_of_a_file_is_not_run(tmp_path):
    (path := tmp_path / "nn.kernel(copy).lua").write_text(DOUBLE)
    assert nncc.compile(str(path)).name == "twice"


def test_a_workspace_limit_is_for_the_threads_of_the_model():
    spec = """nn.kernel("conv", function()
      local x, w = nn.input("x", "f32", { 1, 16, 16, 16 }), nn.weight("w", "f32", { 16, 16, 3, 3 })
      nn.output("y", x:conv(w, { pad = 1 }))
    end)"""
    limit = nncc.compile(spec).workspace_size
    assert nncc.compile(spec, threads=64).workspace_size > limit
    assert (
        nncc.compile(spec, threads=64, flags=[f"--workspace-limit={limit}"]).workspace_size <= limit
    )


def test_carried_state_is_updated_in_place_and_is_no_part_of_the_model(tmp_path):
    text = """running (float[2] x, float[2] total) => (float[2] y, float[2] next) {
        next = Add(total, x)
        y = Neg(total)
    }"""
    model = nncc.compile(save(tmp_path / "running.onnx", text), flags=["--carry", "next=total"])
    first, second = (model.inputs["total"].zeros() for _ in range(2))
    assert [model(ONES, first)["y"][0] for _ in range(3)] == [0, -1, -2]
    assert_array_equal(pickle.loads(pickle.dumps(model))(ONES, second)["y"], [0, 0])
    assert_array_equal([first, second], [[3, 3], [1, 1]])
    with pytest.raises(TypeError, match="'total' must be a NumPy array or have DLPack"):
        model(ONES, [0, 0])


def test_a_diagnostic_is_the_text_of_the_exception(tmp_path):
    spec = tmp_path / "wrong.lua"
    spec.write_text(DOUBLE.replace("2 * ", "\nnn.rellu"))
    command = subprocess.run(
        [sys.executable, "-m", "nncc", "inspect", spec], capture_output=True, check=False
    )
    for source, path in (spec, str(spec)), (spec.read_text(), "spec.lua"):
        with pytest.raises(nncc.CompileError) as raised:
            nncc.compile(source)
        assert str(raised.value).startswith(f"{path}:2: error: ")
        assert str(raised.value) == command.stderr.decode().replace(str(spec), path).rstrip()
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"source": "cnn.onnx"}, FileNotFoundError, "cnn.onnx"),
        ({"parameters": {"n": (1, 2, 3)}}, TypeError, "the parameter 'n' must be"),
        ({"parameters": {"n": ["1,2"]}}, ValueError, "has '1,2', but a string in a list cannot"),
        ({"parameters": {"n": 1}}, nncc.CompileError, "'n', which is not a parameter"),
        ({"threads": 0}, ValueError, "threads must be from 1 to 1024, not 0"),
        ({"target": "z80"}, nncc.CompileError, "z80"),
        ({"flags": "--check-finite"}, TypeError, "a list of words"),
        ({"flags": ["-Ilib"]}, ValueError, "`include=`"),
    ],
)
def test_mistakes(options, kind, message):
    with pytest.raises(kind, match=message):
        nncc.compile(**{"source": DOUBLE} | options)


def test_a_notebook_shows_the_plan(library):
    model = nncc.compile(DOUBLE)
    assert repr(model).startswith("<nncc.Model twice(x: float32[2]) -> (y: float32[2]), for ")
    assert model.plan().startswith("kernel twice (spec.lua:1)")
    assert "writes    y: 2 x f32" in model._repr_html_() and "<nncc" not in model._repr_html_()
    assert "is a built library" in nncc.load(library, "scale")._repr_html_()


def elsewhere(tmp_path, model, *inputs):
    """Gives `y` from another process with another cache, once the folder `files` is gone."""
    (tmp_path / "sent").write_bytes(pickle.dumps((model, inputs)))
    shutil.rmtree(tmp_path / "files", ignore_errors=True)
    script = """if True:
        import pickle, sys
        model, inputs = pickle.load(open("sent", "rb"))
        model(*inputs)
        pickle.dump(pickle.loads(pickle.dumps(model))(*inputs)["y"], sys.stdout.buffer)"""
    environment = os.environ | {"NNCC_CACHE": str(tmp_path / "cache")}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    return pickle.loads(output)


@pytest.fixture
def files(tmp_path):
    (tmp_path / "files").mkdir()
    return tmp_path / "files"


def test_a_pickle_hits_the_cache_or_carries_the_model_and_its_data(tmp_path, files):
    wanted = save_layers(files / "layers.onnx", external=True)(X)
    model = nncc.compile(files / "layers.onnx", {"batch": 3})
    before = cached_libraries()
    assert_allclose(pickle.loads(pickle.dumps(model))(X)["y"], wanted, atol=1e-5)
    assert cached_libraries() == before
    assert_allclose(elsewhere(tmp_path, model, X), wanted, atol=1e-5)
    assert len(list((tmp_path / "cache").glob("*.entry"))) == 1


def test_a_pickle_carries_modules_constants_and_weights(tmp_path, files, monkeypatch):
    monkeypatch.chdir(files)
    for folder in "specs", "modules":
        Path(folder).mkdir()
    Path("modules/factor.lua").write_text("return 3")
    Path("tuning").write_text("# nncc tuning 1\n")
    save_file({"offset": 10 * ONES}, "offset.safetensors")
    save_file({"w": 100 * ONES}, "w.safetensors")
    Path("specs/sum.lua").write_text("""nn.kernel("sum", function()
      local x, w = nn.input("x", "f32", { 2 }), nn.weight("w", "f32", { 2 })
      nn.output("y", x * require "factor" + nn.load("../offset.safetensors").offset + w)
    end)""")
    options = {"include": ["modules"], "tuning": "tuning", "weights": "w.safetensors"}
    model = nncc.compile("specs/sum.lua", **options)
    monkeypatch.chdir(tmp_path)
    assert_array_equal(elsewhere(tmp_path, model, ONES), [113, 113])


def test_a_pickle_carries_a_library_and_the_weights_as_they_were_packed(tmp_path, files, library):
    w = np.ones((5, 4), np.float32)
    model = nncc.load(shutil.copy(library, files), "linear", weights={"w": w})
    w *= 2
    assert_array_equal(elsewhere(tmp_path, model, w[:1]), [[8] * 5])


def test_an_edit_never_reaches_a_model_unnoticed(tmp_path):
    wanted = save_layers(tmp_path / "layers.onnx")(X)
    model = nncc.compile(tmp_path / "layers.onnx", {"batch": 3})
    saved = pickle.dumps(model)
    newer = save_layers(tmp_path / "layers.onnx", seed=1)(X)
    for action in lambda: pickle.dumps(model), lambda: model.build(tmp_path / "out"):
        with pytest.raises(nncc.Error, match="layers.onnx' has been changed or removed since"):
            action()
    for old in model, pickle.loads(saved):
        assert_allclose(old(X)["y"], wanted, atol=1e-5)
    assert_allclose(nncc.compile(tmp_path / "layers.onnx", {"batch": 3})(X)["y"], newer, atol=1e-5)


def test_a_file_that_is_loaded_by_its_absolute_path_must_be_the_same(tmp_path):
    save_file({"y": ONES}, path := tmp_path / "y.safetensors")
    model = nncc.compile(f'nn.kernel("k", function() nn.output("y", nn.load([[{path}]]).y) end)')
    saved = pickle.dumps(model)
    assert_array_equal(pickle.loads(saved)()["y"], ONES)
    save_file({"y": 2 * ONES}, path)
    with pytest.raises(nncc.Error, match="y.safetensors' has been changed"):
        pickle.loads(saved)()
