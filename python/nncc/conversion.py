"""What python/native calls when an argument is not simply a NumPy array that fits."""

import numbers
import reprlib
from collections.abc import Collection
from typing import Any, NoReturn

import numpy as np

from nncc._native import Gpu, Kernel
from nncc.argument import DTYPES, ROLES, Argument, Array
from nncc.device import DeviceArray
from nncc.view import HOST, View, view_of_array, view_of_dlpack

ARRAY_TYPE = np.ndarray


def make_argument(
    name: str, role: int, dtype: int, shape: tuple[int, ...], strides: tuple[int, ...], size: int
) -> Argument:
    return Argument(name, ROLES[role], DTYPES[dtype], shape, strides, size)


def allocate_on_gpu(gpu: Gpu, argument: Argument) -> DeviceArray:
    return DeviceArray(gpu, argument)


def required_arguments(kernel: Kernel) -> list[Argument]:
    """Those that a call must be given, in their order."""
    needed = (each for each in kernel.arguments if each.role not in ("weight", "output"))
    return [each for each in needed if each.name not in kernel.ranges]


def _is_written(argument: Argument) -> bool:
    return argument.role in ("inout", "output")


def _from_numbers(argument: Argument, value: Any) -> Array:
    """Python's numbers have no width, so they take the argument's type if it can hold them."""
    given = np.asarray(value)
    kinds = {"b": "b", "i": "biu", "u": "biu"}.get(argument.dtype.kind, "biuf")
    if given.size and given.dtype.kind not in kinds:
        return given
    converted = given.astype(argument.dtype)
    if "f" not in kinds and (changed := given[converted != given]).size:
        raise OverflowError(f"{changed[0]} is outside the range of {argument.dtype}")
    return converted


def locate(argument: Argument, value: Any) -> View:
    try:
        if isinstance(value, np.ndarray):
            return view_of_array(value)
        if hasattr(value, "__dlpack__"):
            return view_of_dlpack(value)
        if isinstance(value, np.generic):
            return view_of_array(np.asarray(value))._replace(is_writable=False)
        if isinstance(value, list | tuple | int | float) and not _is_written(argument):
            return view_of_array(_from_numbers(argument, value))
    except (BufferError, OverflowError, RuntimeError, ValueError) as cause:
        raise ValueError(f"'{argument.name}' cannot be read: {cause}") from cause
    try:
        return view_of_array(np.asarray(memoryview(value)))
    except TypeError:
        raise TypeError(
            f"'{argument.name}' must be a NumPy array or have DLPack, "
            f"but its type is {type(value).__name__}"
        ) from None


def _place(device: int) -> str:
    return "the CPU" if device == HOST else f"GPU {device}"


def _check(kernel: Kernel, argument: Argument, sizes: tuple[int, ...], view: View) -> None:
    """Refuses all that a copy would not mend."""
    start, device = f"'{argument.name}'", kernel.gpu.ordinal if kernel.gpu else HOST
    if view.dtype_name != argument.dtype.name:
        raise TypeError(
            f"{start} has the type {view.dtype_name}, but '{kernel.name}' takes {argument.dtype}"
        )
    if view.shape != argument.shape:
        message = f"{start} has the shape {view.shape}, but '{kernel.name}' takes {argument.shape}"
        values = [
            f"{name} is {size} (its range is {low} to {high})"
            for size, (name, (low, high)) in zip(sizes, kernel.ranges.items())
        ]
        has_sizes = values and argument.role != "weight"
        raise ValueError(f"{message} when {' and '.join(values)}" if has_sizes else message)
    if view.device not in (HOST, device):
        raise ValueError(
            f"{start} is on {_place(view.device)}, but '{kernel.name}' runs on {_place(device)}"
        )
    if _is_written(argument) and not view.is_writable:
        raise ValueError(f"{start} is read-only, but '{kernel.name}' writes to it")
    if _is_written(argument) and view.may_repeat_elements():
        raise ValueError(
            f"{start} has elements that share memory, but '{kernel.name}' writes to it"
        )


def check_apart(kernel: Kernel, position: int, value: Any, other_position: int, other: Any) -> None:
    first, second = kernel.arguments[position], kernel.arguments[other_position]
    if locate(first, value).overlaps(locate(second, other)):
        written = first if _is_written(first) else second
        raise ValueError(
            f"'{first.name}' and '{second.name}' share memory, "
            f"but '{kernel.name}' writes to '{written.name}'"
        )


def _why_copied(kernel: Kernel, argument: Argument, view: View) -> str:
    size = argument.dtype.itemsize
    if kernel.gpu and view.device == HOST:
        return f"it is on the CPU, and '{kernel.name}' runs on {_place(kernel.gpu.ordinal)}"
    if view.address % size or any(stride % size for stride in view.strides):
        return f"its elements are not aligned to {size} bytes"
    strides = tuple(stride // size for stride in view.strides)
    return f"it has the strides {strides}, and '{kernel.name}' takes {argument.strides}"


def copy_to_fit(
    kernel: Kernel, argument: Argument, sizes: tuple[int, ...], value: Any, may_copy: bool
) -> Array | DeviceArray:
    view = locate(argument, value)
    _check(kernel, argument, sizes, view)
    if not may_copy or (_is_written(argument) and view.device != HOST):
        reason = _why_copied(kernel, argument, view)
        raise ValueError(f"'{argument.name}' must be used in place, but {reason}")
    copy = argument.zeros()
    if argument.role != "output":
        copy[...] = given = view.on_host(kernel.gpu)
        if argument.size != copy.nbytes and copy.tobytes() != given.tobytes():
            raise ValueError(
                f"'{argument.name}' has different values in elements that '{kernel.name}' keeps "
                f"in one place, by its strides {argument.strides}"
            )
    return DeviceArray(kernel.gpu, argument, copy) if kernel.gpu else copy


def copy_back(argument: Argument, copy: Array | DeviceArray, value: Any) -> None:
    locate(argument, value).on_host(None)[...] = np.asarray(copy)


def refuse_scalar(argument: Argument, value: object, low: int, high: int) -> NoReturn:
    start, shown = f"'{argument.name}' must be", reprlib.repr(value)
    if argument.dtype.kind == "f":
        raise TypeError(f"{start} a number of the type {argument.dtype}, not {shown}")
    if not isinstance(value, numbers.Integral):
        raise TypeError(f"{start} an integer of the type {argument.dtype}, not {shown}")
    raise ValueError(f"{start} from {low} to {high}, not {shown}")


def refuse_arguments(kernel: Kernel, count: int, named: Collection[str], packs: bool) -> NoReturn:
    """`count` of them came by position."""
    weights = [each.name for each in kernel.arguments if each.role == "weight"]
    wanted = weights if packs else [each.name for each in required_arguments(kernel)]
    start, takes = f"'{kernel.name}'", f"it takes {', '.join(wanted) or 'nothing'}"
    for name in named:
        if all(each.name != name for each in kernel.arguments):
            raise TypeError(f"{start} has no argument '{name}'; {takes}")
        if name in weights and not packs:
            raise TypeError(f"'{name}' is a weight of {start}, so give it to `pack`")
        if name in wanted[:count]:
            raise TypeError(f"{start} got '{name}' both by position and by name")
    if count > len(wanted):
        raise TypeError(f"{start} got {count} arguments by position, but {takes}")
    missing = ", ".join(f"'{name}'" for name in wanted[count:] if name not in named)
    raise TypeError(f"{start} needs {'the weights ' if packs else ''}{missing}")
