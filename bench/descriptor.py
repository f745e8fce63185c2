"""Calls a kernel from `nncc build --emit shared` through its descriptor, on NumPy arrays."""

import copy
import ctypes
import math
from collections.abc import Callable, Mapping, Sequence
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np

# In the order of NNCC_F64...; bf16, which NumPy lacks, is its bits.
DTYPES = ("f8", "f4", "f2", "u2", "i8", "i4", "i1", "u1", "?")
INPUT, WEIGHT, INOUT, SCALAR, OUTPUT = range(5)
CACHE_LINE = 64


class Context(ctypes.Structure):
    _fields_ = (
        ("workspace", c_void_p),
        ("workspace_size", c_size_t),
        ("threads", c_int),
        ("parallel", c_void_p),
        ("pool", c_void_p),
        ("stream", c_void_p),
        ("reserved", c_void_p * 4),
    )


class Argument(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("role", c_int32),
        ("dtype", c_int32),
        ("rank", c_int32),
        ("shape", c_int64 * 8),
        ("strides", c_int64 * 8),
        ("size", c_size_t),
    )


Pack = ctypes.CFUNCTYPE(c_int32, POINTER(Context), c_void_p, c_size_t, POINTER(c_void_p))
Call = ctypes.CFUNCTYPE(c_int32, POINTER(Context), c_void_p, POINTER(c_void_p))


class Descriptor(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("target", c_char_p),
        ("arguments", POINTER(Argument)),
        ("argument_count", c_size_t),
        ("workspace_size", c_size_t),
        ("workspace_per_thread", c_size_t),
        ("packed_size", c_size_t),
        ("packed_id", c_uint64),
        ("pack", Pack),
        ("call", Call),
        ("query", c_void_p),
    )


class Range(ctypes.Structure):
    _fields_ = (("argument", c_size_t), ("low", c_int64), ("high", c_int64))


class RangedDescriptor(ctypes.Structure):
    _fields_ = (
        ("kernel", Descriptor),
        ("ranges", POINTER(Range)),
        ("range_count", c_size_t),
        ("describe", ctypes.CFUNCTYPE(c_int32, POINTER(c_int64), c_size_t, POINTER(Argument))),
    )


class Support:
    """The library that make builds from foreign/support.c and peak.c."""

    def __init__(self, folder: Path) -> None:
        self._library = ctypes.CDLL(str(folder.resolve() / "libsupport.so"))
        self._library.peak_operations.restype = ctypes.c_double
        self.parallel = c_void_p.in_dll(self._library, "parallel")
        self.call_nothing = Call(("call_nothing", self._library))

    def peak(self, threads: int) -> tuple[Callable[[], object], float]:
        """The loop of peak.h, and the operations in one call of it."""
        state = (c_int * 2)(self._library.peak_native_lanes(), threads)
        return lambda: self._library.peak_run(state), self._library.peak_operations(state)


def aligned_zeros(shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
    memory = np.zeros(math.prod(shape) * dtype.itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % CACHE_LINE)


def aligned_bytes(size: int) -> np.ndarray:
    return aligned_zeros([size], np.dtype(np.uint8))


def zeros_for(argument: Argument) -> np.ndarray:
    dtype = np.dtype(DTYPES[argument.dtype])
    strides = [stride * dtype.itemsize for stride in argument.strides[: argument.rank]]
    memory = aligned_bytes(argument.size)
    return np.ndarray(argument.shape[: argument.rank], dtype, memory, strides=strides)


def require_success(status: int) -> None:
    if status:
        raise RuntimeError(f"the kernel failed with the status {status}")


def real_arguments(descriptor: Descriptor, tensors: Mapping[str, np.ndarray]) -> list[Argument]:
    """At the values that `tensors` has for the sizes with ranges."""
    arguments: list[Argument] = descriptor.arguments[: descriptor.argument_count]
    if descriptor.size < ctypes.sizeof(RangedDescriptor):
        return arguments
    ranged = RangedDescriptor.from_address(ctypes.addressof(descriptor))
    names = [arguments[each.argument].name.decode() for each in ranged.ranges[: ranged.range_count]]
    sizes = (c_int64 * len(names))(*(int(tensors[name]) for name in names))
    real = [Argument() for _ in arguments]
    for position, argument in enumerate(real):
        require_success(ranged.describe(sizes, position, argument))
    return real


class Kernel:
    """Adds to `tensors` each that the kernel declares and that is missing."""

    def __init__(
        self,
        library: ctypes.CDLL,
        name: str,
        tensors: dict[str, np.ndarray],
        threads: int = 1,
        parallel: c_void_p | None = None,
    ) -> None:
        descriptor = Descriptor.in_dll(library, f"{name}_kernel")
        self.target: str = descriptor.target.decode()
        self._arrays = [
            (argument.role, tensors.setdefault(argument.name.decode(), zeros_for(argument)))
            for argument in real_arguments(descriptor, tensors)
        ]
        self._pointers = (c_void_p * len(self._arrays))(*(a.ctypes.data for _, a in self._arrays))
        size = descriptor.workspace_size + threads * descriptor.workspace_per_thread
        self.workspace = aligned_bytes(size)
        self._context = Context(self.workspace.ctypes.data, size, threads, parallel)
        self._packed = aligned_bytes(descriptor.packed_size)
        self._address = self._packed.ctypes.data if self._packed.size else None
        self._pack, self._call = descriptor.pack, descriptor.call

    def pack(self) -> None:
        """Once the weights are filled in, and before the first call."""
        if self._address:
            size = self._packed.size
            require_success(self._pack(self._context, self._address, size, self._pointers))

    def arrays(self, role: int) -> list[np.ndarray]:
        return [array for its_role, array in self._arrays if its_role == role]

    def idle(self, support: Support) -> "Kernel":
        """Costs Python as much to call, and does nothing."""
        twin = copy.copy(self)
        twin._call = support.call_nothing
        return twin

    def __call__(self) -> None:
        require_success(self._call(self._context, self._address, self._pointers))
