from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, final

from nncc.argument import Argument, Outputs

_Result = TypeVar("_Result")
_Sizes: TypeAlias = tuple[int, ...]
_Device: TypeAlias = tuple[int, int]  # DLPack's type and number
_Element: TypeAlias = tuple[int, int, int]  # DLPack's kind, bits and lanes

class Error(RuntimeError): ...
class CompileError(Error): ...

@final
class Gpu:
    ordinal: int
    def allocate(self, size: int, /) -> tuple[int, object]:
        """An address, and what keeps the memory alive."""
    def upload(self, address: int, buffer: object, /) -> None: ...
    def download(self, address: int, buffer: object, /) -> None: ...

@final
class Call:
    def __call__(self) -> Outputs: ...

@final
class Kernel:
    name: str
    target: str
    arguments: tuple[Argument, ...]
    ranges: dict[str, tuple[int, int]]
    gpu: Gpu | None
    workspace_size: int
    def describe(self, *sizes: int) -> tuple[Argument, ...]: ...
    def pack(self, weights: dict[str, Any], /) -> None: ...
    def pack_file(self, path: bytes, /) -> None: ...
    def call(self, positional: tuple[Any, ...], named: dict[str, Any], /) -> Outputs: ...
    def bind(self, positional: tuple[Any, ...], named: dict[str, Any], /) -> Call: ...

def load(path: bytes, kernel: str | None, threads: int, /) -> Kernel: ...
def kernel_names(path: bytes, /) -> list[str]: ...
def compile(
    command: bytes, spec: bytes, flags: tuple[bytes, ...], kernel: str | None, threads: int, /
) -> tuple[Kernel, dict[str, str | None]]:
    """Also gives the digest of each file that was read or looked for, by its path."""

def digest(path: bytes, /) -> str | None:
    """None if there is no such file."""

def in_work_folder(key: str, action: Callable[[bytes], _Result], /) -> _Result:
    """Lends `action` an empty folder in the cache, whose path depends only on the key."""

def read_dlpack(capsule: object, /) -> tuple[int, _Device, _Element, _Sizes, _Sizes | None, bool]:
    """The address, device, type, shape and strides, and whether it may be written."""

def make_dlpack(
    owner: object, address: int, device: _Device, dtype: _Element, shape: _Sizes, strides: _Sizes, /
) -> object: ...
