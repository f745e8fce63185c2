"""Arrays in a GPU's memory."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from nncc import _native
from nncc.argument import DTYPES, Argument, Array
from nncc.view import DLPACK_CPU, DLPACK_CUDA, DLPACK_DTYPES, View


class DeviceArray:
    """An output of a model on a GPU. Models and other libraries take it through DLPack, with no
    copy, and `numpy.asarray` copies it to the host."""

    def __init__(self, gpu: _native.Gpu, argument: Argument, values: Array | None = None) -> None:
        """`values` must be laid out as the argument is."""
        self._gpu, self._argument = gpu, argument
        address, owner = gpu.allocate(argument.size)
        strides = tuple(stride * argument.dtype.itemsize for stride in argument.strides)
        code = DTYPES.index(argument.dtype)
        self._view = View(address, code, argument.shape, strides, gpu.ordinal, True, owner)
        if values is not None and values.size:
            first = values[(slice(1),) * values.ndim + (...,)].reshape(1).view(np.uint8)
            gpu.upload(address, np.lib.stride_tricks.as_strided(first, [argument.size], [1]))

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._argument.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._argument.shape

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("an array on a GPU cannot reach the host without a copy")
        return np.asarray(self._view.on_host(self._gpu), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self._gpu.ordinal

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """A call waits for its work, so there is nothing for `stream` to wait for."""
        device, view = self.__dlpack_device__(), self._view
        if dl_device == (DLPACK_CPU, 0) and copy is not False:
            return np.asarray(self).__dlpack__(max_version=max_version)
        if dl_device not in (None, device):
            raise BufferError(f"the array is on DLPack's device {device}, not on {dl_device}")
        if copy:
            return DeviceArray(self._gpu, self._argument, np.asarray(self)).__dlpack__()
        dtype, strides = DLPACK_DTYPES[view.code], self._argument.strides
        return _native.make_dlpack(view.owner, view.address, device, dtype, view.shape, strides)

    def __reduce__(self) -> tuple[Callable[[Array], Array], tuple[Array]]:
        """It arrives as a NumPy array, since the other process may have no GPU."""
        return np.asarray, (np.asarray(self),)

    def __repr__(self) -> str:
        return f"<nncc.DeviceArray {self._argument} on GPU {self._gpu.ordinal}>"
