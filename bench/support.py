"""The loops that must run in C, from the library that make builds of foreign/support.c and peak.c."""

import ctypes
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np


class Support:
    def __init__(self, folder: Path) -> None:
        self._library = ctypes.CDLL(str(folder.resolve() / "libsupport.so"))
        self._library.peak_operations.restype = ctypes.c_double

    def peak(self, threads: int) -> tuple[Callable[[], object], float]:
        """The loop of peak.h, and the operations in one call of it."""
        state = (ctypes.c_int * 2)(self._library.peak_native_lanes(), threads)
        return lambda: self._library.peak_run(state), self._library.peak_operations(state)

    def calls_from_c(
        self, library: Path, name: str, arguments: Sequence[np.ndarray], count: int
    ) -> Callable[[], int]:
        """Calls a small kernel so many times, and gives its status. Keep `arguments` alive."""
        kernel = ctypes.byref(ctypes.c_char.in_dll(ctypes.CDLL(str(library)), f"{name}_kernel"))
        pointers = (ctypes.c_void_p * len(arguments))(*(each.ctypes.data for each in arguments))
        return lambda: self._library.call_repeatedly(kernel, pointers, count)
