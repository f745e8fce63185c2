import array
import gc
import multiprocessing
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import nncc
import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_allclose, assert_array_equal
from producers import BFLOAT16, CUDA, Hidden, Raw

X = np.arange(6, dtype=np.float32).reshape(2, 3)
SHIFT = np.array([10, 20, 30], np.float32)
W = np.random.default_rng(0).standard_normal((5, 4), np.float32)
X.flags.writeable = False


@pytest.fixture
def scale(library):
    return nncc.load(library, "scale")


@pytest.fixture
def linear(library):
    return nncc.load(library, "linear", weights={"w": W, "unused": X})


def test_a_library_lists_its_kernels(library):
    names = "accumulate channels derived halved layouts linear lookup scale types"
    assert " ".join(nncc.kernels(library)) == names
    with pytest.raises(nncc.Error, match="9 kernels, so name one of them: accumulate, channels"):
        nncc.load(library)
    with pytest.raises(nncc.Error, match="has no kernel 'other'"):
        nncc.load(library, "other")
    with pytest.raises(nncc.Error, match="is not a shared library"):
        nncc.load(__file__)


def test_arguments_go_by_position_or_by_name(scale):
    assert list(scale.inputs) == ["x", "a.b", "gain", "count"]
    for outputs in scale(X, SHIFT, 2, 7), scale(X, count=np.int8(7), gain=2.0, **{"a.b": SHIFT}):
        assert list(outputs) == ["y", "next"]
        assert_array_equal(outputs["y"], 2 * X + SHIFT, strict=True)
        assert_array_equal(outputs["next"], np.array(8, np.int32), strict=True)
        assert outputs["y"].ctypes.data % 64 == 0


@pytest.mark.parametrize(
    "x",
    [
        X.T.copy().T,
        np.repeat(X, 2, axis=1)[:, ::2],
        X[::-1].copy()[::-1],
        np.frombuffer(b"-" + X.tobytes(), np.float32, offset=1).reshape(2, 3),
        X.tolist(),
        memoryview(array.array("f", range(6))).cast("B").cast("f", (2, 3)),
        Hidden(X),
        Hidden(X.T.copy().T),
        Raw(X.ctypes.data - 8, (2, 3), offset=8),
    ],
)
def test_any_form_and_layout_gives_the_same_result(scale, x):
    assert_array_equal(scale(x, SHIFT, 1, 0)["y"], X + SHIFT)


def test_every_type(library):
    model = nncc.load(library, "types")
    given = {name: np.array([0, 1, 5]).astype(each.dtype) for name, each in model.inputs.items()}
    assert given["bf16"].dtype == ml_dtypes.bfloat16
    hidden = {name: Hidden(x) for name, x in given.items() if name != "bf16"}
    hidden["bf16"] = Raw(given["bf16"].ctypes.data, (3,), dtype=BFLOAT16)
    for outputs in model(**given), model(**hidden):
        for name, x in given.items():
            assert_array_equal(outputs[f"flipped_{name}"], x[::-1], strict=True)


def test_declared_layouts(library):
    model = nncc.load(library, "layouts")
    x, row = np.arange(24, dtype=np.float32).reshape(1, 2, 3, 4), np.tile(W[0], (3, 1))
    y = model(x, row)["y"]
    assert_array_equal(y, x + row)
    assert y.transpose(0, 2, 3, 1).flags.c_contiguous
    with pytest.raises(ValueError, match="'row' has different values in elements that"):
        model(x, W[:3])


@pytest.mark.parametrize("wrap", [lambda x: x, Hidden])
def test_a_tensor_that_fits_is_not_copied(scale, wrap):
    x, y = X.copy(), np.zeros_like(X)
    call = scale.bind(wrap(x), SHIFT, 1, 0, y=wrap(y))
    x += 1
    call()
    assert_array_equal(y, X + 1 + SHIFT)
    with pytest.raises(ValueError, match=r"in place, but it has the strides \(1, 2\).* \(3, 1\)"):
        scale.bind(wrap(X.T.copy().T), SHIFT, 1, 0)


@pytest.mark.parametrize("wrap", [lambda x: x, Hidden])
@pytest.mark.parametrize("step", [1, 2])
def test_inouts_and_given_outputs_are_written_in_any_layout(library, scale, wrap, step):
    whole = np.ones((2, 3 * step), np.float32)
    part = wrap(whole[:, ::step])
    assert nncc.load(library, "accumulate")(part, X) == {}
    assert_array_equal(whole[:, ::step], X + 1)
    assert scale(X, SHIFT, 1, 0, y=part)["y"] is part
    assert_array_equal(whole[:, ::step], X + SHIFT)
    assert step == 1 or (whole[:, 1::2] == 1).all()


@pytest.mark.parametrize(
    ("changes", "kind", "message"),
    [
        (
            {"x": X.astype(np.float64)},
            TypeError,
            "'x' has the type float64, but 'scale' takes float32",
        ),
        ({"x": X.astype(">f4")}, TypeError, "'x' has the type >f4, but 'scale' takes float32"),
        ({"x": Hidden(X.astype(np.int16))}, TypeError, "'x' has the type int16, but 'scale' takes"),
        ({"x": X.T}, ValueError, "'x' has the shape (3, 2), but 'scale' takes (2, 3)"),
        ({"x": np.ones([1] * 9, np.float32)}, ValueError, "(1, 1, 1, 1, 1, 1, 1, 1, 1), but"),
        ({"x": None}, TypeError, "'x' must be a NumPy array or have DLPack, but its type is None"),
        ({"x": [[1], [2, 3]]}, ValueError, "'x' cannot be read: "),
        (
            {"x": Raw(256, (2, 3), device=(CUDA, 1))},
            ValueError,
            "on GPU 1, but 'scale' runs on the CPU",
        ),
        ({"x": Raw(256, (2, 3), device=(10, 0))}, ValueError, "neither a CPU nor CUDA"),
        ({"gain": "2"}, TypeError, "'gain' must be a number of the type float32, not '2'"),
        ({"count": 1.5}, TypeError, "'count' must be an integer of the type int32, not 1.5"),
        ({"count": 2**31}, ValueError, "from -2147483648 to 2147483647, not 2147483648"),
        ({"y": X}, ValueError, "'y' is read-only, but 'scale' writes to it"),
        ({"y": Hidden(X)}, ValueError, "'y' is read-only"),
        ({"y": as_strided(X.copy(), strides=(0, 4))}, ValueError, "elements that share memory"),
        ({"y": as_strided(X.copy(), strides=(8, 4))}, ValueError, "elements that share memory"),
        ({"y": X.tolist()}, TypeError, "but its type is list"),
        ({"z": X}, TypeError, "'scale' has no argument 'z'; it takes x, a.b, gain, count"),
    ],
)
def test_a_wrong_argument_is_named_with_both_values(scale, changes, kind, message):
    with pytest.raises(kind) as raised:
        scale(**{"x": X, "a.b": SHIFT, "gain": 1, "count": 0} | changes)
    assert message in str(raised.value)


def test_wrong_lists_of_arguments(scale):
    with pytest.raises(TypeError, match="'scale' needs 'a.b', 'count'"):
        scale(X, gain=1)
    with pytest.raises(TypeError, match="got 5 arguments by position, but it takes x, a.b"):
        scale(X, SHIFT, 1, 0, X)
    with pytest.raises(TypeError, match="got 'x' both by position and by name"):
        scale(X, SHIFT, 1, 0, x=X)
    x = X.copy()
    with pytest.raises(ValueError, match="would write to memory that another argument shares"):
        scale(x, SHIFT, 1, 0, y=x)


@pytest.mark.parametrize("wrap", [lambda x: x, Hidden])
def test_tensors_may_be_interleaved_but_not_overlap(library, wrap):
    """`left` is copied, and the others have gaps, so the kernel itself would notice nothing."""
    channels, sound, x = nncc.load(library, "channels"), X.flatten(), np.ones(6, np.float32)[::2]
    even, odd = wrap(sound[::2]), wrap(sound[1::2])
    for tensors, message in (
        ((even, even, x), "'left' and 'right' share memory, but 'channels' writes to 'left'"),
        ((wrap(sound[2::-1]), odd, x), "'left' and 'right' share memory"),
        ((even, odd, odd), "'right' and 'x' share memory, but 'channels' writes to 'right'"),
        ((wrap(sound[:3]), x, odd), "'x' and 'left' share memory, but 'channels' writes to 'left'"),
    ):
        with pytest.raises(ValueError, match=message):
            channels(*tensors)
    channels(even, odd, x)
    assert_array_equal(sound, [1, -1, 3, -3, 5, -5])


def test_numbers_that_do_not_fit_their_type_are_refused(library):
    model = nncc.load(library, "types")
    zeros = {name: each.zeros() for name, each in model.inputs.items()}
    assert_array_equal(model(**zeros | {"i8": [-128, True, 127]})["flipped_i8"], [127, 1, -128])
    for name, numbers in ("i8", [0, 0, 128]), ("u8", [0, 0, np.array(-1)]), ("i64", [2**63] * 3):
        with pytest.raises(ValueError, match=f"'{name}' cannot be read: {numbers[2]} is outside"):
            model(**zeros | {name: numbers})


def test_indices(library):
    lookup = nncc.load(library, "lookup")
    assert_array_equal(lookup(X.T, [2, 0])["y"], X.T[[2, 0]])
    with pytest.raises(TypeError, match="'ids' has the type float64, but 'lookup' takes int64"):
        lookup(X.T, [0.5, 0])
    with pytest.raises(nncc.Error, match="'lookup'.*out of range"):
        lookup(X.T, [3, 0])


def test_sizes_come_from_shapes(linear):
    assert linear.ranges == {"rows": (1, 8)}
    assert linear.outputs["y"].shape == (8, 5)
    assert linear.describe(rows=3)["y"].shape == (3, 5)
    for rows in range(1, 9):
        x = np.random.default_rng(rows).standard_normal((rows, 4), np.float32)
        assert_allclose(linear(x)["y"], np.maximum(x @ W.T, 0), atol=1e-5, strict=True)
    for rows, nearest in (0, 1), (9, 8):
        message = rf"\({rows}, 4\), but 'linear' takes \({nearest}, 4\) when .*range is 1 to 8"
        with pytest.raises(ValueError, match=message):
            linear(np.ones((rows, 4), np.float32))
    with pytest.raises(ValueError, match=r"'x' has the shape \(4,\)"):
        linear(W[0])
    with pytest.raises(ValueError, match=r"\(5, 4\), but 'linear' takes \(2, 4\) when rows is 2"):
        linear(W, rows=2)
    with pytest.raises(ValueError, match="'rows' must be from 1 to 8, not 9"):
        linear(W, rows=9)


def test_sizes_come_from_expressions(library):
    derived, halved = nncc.load(library, "derived"), nncc.load(library, "halved")
    for rows in 1, 3, 8:
        for past in range(6):
            joined, x = np.ones(2 * past + rows, np.float32), np.ones(rows, np.float32)
            assert_array_equal(derived(joined, x)["y"], np.full(past, joined.sum()), strict=True)
    with pytest.raises(ValueError, match=r"'joined' has the shape \(4,\)"):
        derived(W[0], SHIFT)
    with pytest.raises(TypeError, match="the size 'rows', which could be from 5 to 6"):
        halved(SHIFT)
    assert_array_equal(halved(SHIFT, rows=5)["y"], [60] * 5)
    assert_array_equal(halved(SHIFT, y=np.zeros(6, np.float32))["y"], [60] * 6)


def test_weights(library, linear, scale):
    with pytest.raises(nncc.Error, match="'linear' has no weights yet"):
        nncc.load(library, "linear")(W)
    with pytest.raises(TypeError, match="'w' is a weight of 'linear', so give it to `pack`"):
        linear(W, w=W)
    with pytest.raises(TypeError, match="'linear' needs the weights 'w'"):
        linear.pack({"v": W})
    with pytest.raises(TypeError, match="'scale' takes no weights"):
        scale.pack({"w": W})
    with pytest.raises(
        ValueError, match=r"'w' has the shape \(4, 5\), but 'linear' takes \(5, 4\)$"
    ):
        linear.pack({"w": W.T})
    assert_allclose(linear(W)["y"], np.maximum(W @ W.T, 0), atol=1e-5)
    linear.pack({"w": Hidden(-W)})
    assert_allclose(linear(W)["y"], np.maximum(-W @ W.T, 0), atol=1e-5)


def test_a_call_keeps_its_tensors_and_its_kernel_alive_and_no_more(library):
    x = X.copy()
    watch, call = weakref.ref(x), nncc.load(library, "scale").bind(x, SHIFT, 1, 0)
    del x
    gc.collect()
    assert_array_equal(call()["y"], X + SHIFT)
    del call
    assert watch() is None


def test_calls_leak_nothing(scale):
    def call_in_every_way():
        scale(X, SHIFT, 1, 0)
        scale(Hidden(X.T.copy().T), [1, 2, 3], 1, 0, y=np.zeros((3, 2), np.float32).T)
        scale.bind(X, SHIFT, 1, 0)()
        for wrong in (X.T, SHIFT, 1, 0), (X, SHIFT, 1, 0.5), (X,):
            with pytest.raises((TypeError, ValueError)):
                scale(*wrong)

    def count_after(rounds):
        for _ in range(rounds):
            call_in_every_way()
        gc.collect()
        return sys.getallocatedblocks(), sys.getrefcount(X)

    (blocks, references), (later_blocks, later_references) = count_after(500), count_after(1000)
    assert later_references == references
    assert later_blocks - blocks < 500


CHAIN = """nn.kernel("chain", function()
  local x, w = nn.input("x", "f32", { 64, 64 }), nn.weight("w", "f32", { 64, 64 })
  nn.output("y", x:linear(w):tanh():linear(w):tanh():linear(w))
end)"""


def test_threads_share_a_model_while_it_gets_new_weights():
    random = np.random.default_rng(0)
    weights, inputs = (random.standard_normal((n, 64, 64), np.float32) / 8 for n in (2, 4))
    model, answers = nncc.compile(CHAIN, threads=2), []
    for w in weights:
        model.pack({"w": w})
        answers.append([model(x)["y"].tobytes() for x in inputs])

    def work(turn):
        if turn % 7 == 0:
            model.pack({"w": weights[turn % 2]})
        return model(inputs[turn % 4])["y"].tobytes() in [each[turn % 4] for each in answers]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(200)))


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_forked_child_uses_a_model_that_another_thread_was_packing():
    w, has_started, may_finish = np.eye(64, dtype="f"), threading.Event(), threading.Event()
    model = nncc.compile(CHAIN, threads=2, weights={"w": w})
    wanted = model(w)["y"]

    class SlowWeights(dict):
        def __getitem__(self, name):
            has_started.set()
            may_finish.wait()
            return w

    def in_child():
        assert_array_equal(model(w)["y"], wanted)
        model.pack({"w": -w})
        assert_allclose(model(w)["y"], -wanted, atol=1e-6)

    packer = threading.Thread(target=model.pack, args=[SlowWeights(w=w)])
    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    packer.start()
    has_started.wait()
    child.start()
    may_finish.set()
    packer.join()
    child.join(60)
    assert child.exitcode == 0


def test_a_call_releases_the_gil():
    """With no switch on a timer, the other thread can run only while a call has let it."""
    call = nncc.compile(CHAIN, weights={"w": np.eye(64, dtype="f")}).bind(np.eye(64, dtype="f"))
    may_start, seen, interval = threading.Event(), [], sys.getswitchinterval()
    other = threading.Thread(target=lambda: may_start.wait() and seen.append(True))
    sys.setswitchinterval(1000)
    try:
        other.start()
        may_start.set()
        ran_meanwhile = any(call() and seen for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        other.join()
    assert ran_meanwhile
