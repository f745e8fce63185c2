"""common.sh sets GPU_TARGET, and puts the simulator on the library path if there is no GPU."""

import ctypes
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import nncc
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from producers import CUDA, Managed, Raw, capsule_pointer

TARGET = os.environ.get("GPU_TARGET", "")
X = np.arange(6, dtype=np.float32).reshape(2, 3)
pytestmark = pytest.mark.skipif(not TARGET, reason="GPU_TARGET is not set")


@pytest.fixture(scope="module")
def library(build_kernels):
    return build_kernels(f"--target={TARGET}", "--nvrtc")


@pytest.fixture(scope="module")
def driver():
    """With the primary context current, as another CUDA library would leave it."""
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxPushCurrent_v2(context) == 0
    yield driver
    assert driver.cuCtxPopCurrent_v2(ctypes.byref(context)) == 0


def upload(driver, array, shape=None, strides=None, ordinal=0):
    address, size = ctypes.c_void_p(), ctypes.c_size_t(array.nbytes)
    assert driver.cuMemAlloc_v2(ctypes.byref(address), size) == 0
    assert driver.cuMemcpyHtoD_v2(address, array.tobytes(), size) == 0
    return Raw(address.value, shape or array.shape, strides, device=(CUDA, ordinal))


def download(driver, managed):
    array = np.empty(managed.shape[: managed.rank], np.float32)
    ends = ctypes.c_void_p(array.ctypes.data), ctypes.c_void_p(managed.data + managed.offset)
    assert driver.cuMemcpyDtoH_v2(*ends, ctypes.c_size_t(array.nbytes)) == 0
    return array


def test_cuda_tensors_are_used_in_place(library, driver):
    accumulate, total, x = nncc.load(library, "accumulate"), upload(driver, X), upload(driver, X)
    accumulate(total, x)
    accumulate.bind(total, x)()
    assert_array_equal(download(driver, total.managed), 3 * X)
    assert set(x.streams) == {1}


def test_outputs_stay_on_the_gpu(library, driver):
    scale = nncc.load(library, "scale")
    first = scale(upload(driver, X), [1, 1, 1], 2, 7)
    y = scale(first["y"], [0, 0, 0], 3, 0)["y"]
    assert isinstance(y, nncc.DeviceArray) and y.__dlpack_device__() == (CUDA, 0)
    assert np.asarray(first["next"]) == 8
    for copy in np.asarray(y), np.from_dlpack(y, device="cpu"), pickle.loads(pickle.dumps(y)):
        assert_array_equal(copy, 6 * X + 3, strict=True)

    capsule = y.__dlpack__(stream=1, max_version=(1, 0))
    del y, scale
    managed = Managed.from_address(capsule_pointer(capsule, b"dltensor"))
    assert [*managed.device, *managed.dtype, *managed.strides[:2]] == [CUDA, 0, 2, 32, 3, 1]
    assert_array_equal(download(driver, managed), 6 * X + 3)


def test_other_layouts_and_the_host_are_copied(library, driver):
    accumulate, total = nncc.load(library, "accumulate"), X.copy()
    transposed = upload(driver, X.T, (2, 3), (1, 2))
    accumulate(total, transposed)
    assert_array_equal(total, 2 * X)
    with pytest.raises(ValueError, match=r"'total' must be used in place.* strides \(1, 2\)"):
        accumulate(transposed, X)
    with pytest.raises(ValueError, match="'x' is on GPU 1, but 'accumulate' runs on GPU 0"):
        accumulate(total, upload(driver, X, ordinal=1))
    x = np.arange(24, dtype=np.float32).reshape(1, 2, 3, 4)
    assert_array_equal(nncc.load(library, "layouts")(x, np.ones((3, 4), "f"))["y"], x + 1)


def test_weights_ranges_threads_and_pickles(library, driver):
    w = np.random.default_rng(0).standard_normal((5, 4), np.float32)
    linear = nncc.load(library, "linear", weights={"w": upload(driver, w)})
    for model in linear, pickle.loads(pickle.dumps(linear)):
        with ThreadPoolExecutor(3) as pool:
            for rows, outputs in enumerate(pool.map(model, (w[:n] for n in range(1, 6))), 1):
                assert_allclose(outputs["y"], np.maximum(w[:rows] @ w.T, 0), atol=1e-2)


def test_the_jit_and_a_failure_on_the_device():
    spec = """nn.kernel("lookup", function()
      nn.output("y", nn.gather(nn.input("table", "f32", { 2, 3 }), nn.input("id", "i64", {})))
    end)"""
    lookup = nncc.compile(spec, target=TARGET)
    assert_array_equal(lookup(X, 1)["y"], X[1])
    with pytest.raises(nncc.Error, match="out of range"):
        lookup(X, 2)
