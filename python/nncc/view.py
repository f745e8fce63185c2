"""Where the elements of an array are, whichever library it belongs to."""

import math
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from nncc import _native
from nncc.argument import DTYPES, Array

HOST = -1  # in place of a GPU's ordinal
FOREIGN = -1  # in place of a position in DTYPES

# DLPack's numbers for devices and for kinds of element.
DLPACK_CPU, DLPACK_CUDA, DLPACK_PINNED, DLPACK_MANAGED = 1, 2, 3, 13
DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
DLPACK_DTYPES = tuple(
    (kind, 8 * dtype.itemsize, 1)
    for dtype in DTYPES
    for kind, name in DLPACK_KINDS.items()
    if dtype.name.startswith(name)
)
DEFAULT_STREAM = 1  # CUDA's legacy one, on which sessions run

_NUMPY_CODES = {dtype: code for code, dtype in enumerate(DTYPES)}
_DLPACK_CODES = {dtype: code for code, dtype in enumerate(DLPACK_DTYPES)}


class View(NamedTuple):
    """python/native/tensor.c reads the fields in this order."""

    address: int
    code: int  # the type's position in DTYPES
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    device: int
    is_writable: bool
    owner: Any  # an array or a capsule, which keeps the memory alive

    @property
    def dtype_name(self) -> str:
        if self.code != FOREIGN:
            return DTYPES[self.code].name
        if isinstance(self.owner, np.ndarray):
            return str(self.owner.dtype)
        kind, bits, lanes = _native.read_dlpack(self.owner)[2]
        name = f"{DLPACK_KINDS[kind]}{bits}" if kind in DLPACK_KINDS else f"DLPack's type {kind}"
        return name if lanes == 1 else f"{name}x{lanes}"

    def span(self) -> tuple[int, int]:
        """Its first byte's offset from `address`, and its size in bytes with the gaps."""
        if 0 in self.shape:
            return 0, 0
        reaches = [(size - 1) * stride for size, stride in zip(self.shape, self.strides)]
        first = sum(min(reach, 0) for reach in reaches)
        return first, sum(map(abs, reaches)) + DTYPES[self.code].itemsize

    def _in_place(self) -> Array:
        """It must have elements. On a GPU, only their addresses may be used."""
        first, size = self.span()
        data = self.address + first, not self.is_writable
        interface = {"version": 3, "typestr": "|u1", "shape": (size,), "data": data}
        memory = np.asarray(SimpleNamespace(__array_interface__=interface, owner=self.owner))
        return np.ndarray(self.shape, DTYPES[self.code], memory, -first, self.strides)

    def on_host(self, gpu: _native.Gpu | None) -> Array:
        """The same memory if it is the host's, and else a copy."""
        first, size = self.span()
        if self.device == HOST and size:
            return self._in_place()
        memory = np.empty(size, np.uint8)
        if gpu and size:
            gpu.download(self.address + first, memory)
        return np.ndarray(self.shape, DTYPES[self.code], memory, -first, self.strides)

    def overlaps(self, other: "View") -> bool:
        """Both must have elements."""
        return self.device == other.device and np.shares_memory(self._in_place(), other._in_place())

    def may_repeat_elements(self) -> bool:
        """Unless each axis steps over all that the finer ones reach, as in any slice of an array."""
        reach = DTYPES[self.code].itemsize
        for stride, size in sorted(zip(map(abs, self.strides), self.shape)):
            if size > 1 and stride < reach:
                return 0 not in self.shape
            reach += (size - 1) * stride
        return False


def view_of_array(array: Array) -> View:
    code, is_writable = _NUMPY_CODES.get(array.dtype, FOREIGN), array.flags.writeable
    return View(array.ctypes.data, code, array.shape, array.strides, HOST, is_writable, array)


def view_of_dlpack(tensor: Any) -> View:
    """Work that is pending on a CUDA tensor comes before anything later on the default stream."""
    if hasattr(tensor, "is_neg") and tensor.is_neg():  # PyTorch would export it without its sign.
        raise BufferError("its negation is pending; pass `tensor.resolve_neg()`")
    is_on_gpu = tensor.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_MANAGED)
    stream = DEFAULT_STREAM if is_on_gpu else None
    try:
        capsule = tensor.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # which is how a producer says that it is older than DLPack 1
        capsule = tensor.__dlpack__(stream=stream) if is_on_gpu else tensor.__dlpack__()
    address, (place, ordinal), dtype, shape, strides, is_writable = _native.read_dlpack(capsule)
    if place not in (DLPACK_CPU, DLPACK_PINNED, DLPACK_CUDA, DLPACK_MANAGED):
        raise BufferError(f"its device has DLPack's type {place}, which is neither a CPU nor CUDA")
    if strides is None:
        strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    in_bytes = tuple([stride * dtype[1] // 8 for stride in strides])
    device = ordinal if place in (DLPACK_CUDA, DLPACK_MANAGED) else HOST
    code = _DLPACK_CODES.get(dtype, FOREIGN)
    return View(address, code, shape, in_bytes, device, is_writable, capsule)
