"""What a kernel's descriptor says of each of its arguments."""

from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# On a GPU each is a DeviceArray. `Any` spares the code for the CPU a cast at every use.
Outputs: TypeAlias = dict[str, Array | Any]
AnyPath: TypeAlias = str | PathLike[str]
Role: TypeAlias = Literal["input", "weight", "inout", "scalar", "output"]

# Both are in the order of include/nncc/abi.h.
ROLES: tuple[Role, ...] = ("input", "weight", "inout", "scalar", "output")
DTYPES: tuple[np.dtype[Any], ...] = tuple(
    np.dtype(name) for name in ("f8", "f4", "f2", ml_dtypes.bfloat16, "i8", "i4", "i1", "u1", "?")
)
CACHE_LINE = 64


@dataclass(frozen=True)
class Argument:
    """A tensor or a scalar that a kernel declares."""

    name: str
    role: Role
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    size: int  # in bytes, gaps included

    def zeros(self) -> Array:
        """An array that a CPU's kernel takes with no copy. It starts on a cache line."""
        memory = np.zeros(self.size + CACHE_LINE, np.uint8)
        strides = [stride * self.dtype.itemsize for stride in self.strides]
        return np.ndarray(self.shape, self.dtype, memory, -memory.ctypes.data % CACHE_LINE, strides)

    def __str__(self) -> str:
        return f"{self.name}: {self.dtype.name}{list(self.shape) if self.shape else ''}"
