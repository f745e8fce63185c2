"""Calls a kernel from `nncc build --emit shared` through its descriptor, on NumPy arrays."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint64, c_void_p

import numpy as np

# In the order of NNCC_F64...; bf16, which NumPy lacks, is its bits.
DTYPES = ("f8", "f4", "f2", "u2", "i8", "i4", "i1", "u1", "?")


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
        ("pack", c_void_p),
        ("call", ctypes.CFUNCTYPE(c_int32, POINTER(Context), c_void_p, POINTER(c_void_p))),
    )


def zeros_for(argument: Argument) -> np.ndarray:
    dtype = np.dtype(DTYPES[argument.dtype])
    strides = [stride * dtype.itemsize for stride in argument.strides[: argument.rank]]
    memory = np.zeros(argument.size, np.uint8)
    return np.ndarray(argument.shape[: argument.rank], dtype, memory, strides=strides)


class Kernel:
    """A kernel with no weights. It adds to `tensors` each that it declares and that is missing."""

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
            tensors.setdefault(argument.name.decode(), zeros_for(argument))
            for argument in descriptor.arguments[: descriptor.argument_count]
        ]
        self._pointers = (c_void_p * len(self._arrays))(*(a.ctypes.data for a in self._arrays))
        size = descriptor.workspace_size + threads * descriptor.workspace_per_thread
        self.workspace = np.zeros(size, np.uint8)
        self._context = Context(self.workspace.ctypes.data, size, threads, parallel)
        self._call = descriptor.call

    def __call__(self) -> None:
        if status := self._call(self._context, None, self._pointers):
            raise RuntimeError(f"the kernel failed with the status {status}")
