"""Models: kernels that are ready to call."""

import html
import operator
import os
import re
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

from nncc import _native
from nncc._native import Call, Error, Kernel
from nncc.argument import AnyPath, Argument, Outputs
from nncc.conversion import refuse_scalar, required_arguments
from nncc.files import Files, existing_file
from nncc.source import Library, Parameters, Spec, checked_flags
from nncc.weights import WeightArrays, WeightFile, pack

MOST_THREADS = 1024

Weights: TypeAlias = Mapping[str, Any] | AnyPath
_State: TypeAlias = tuple[Spec | Library, int, WeightFile | WeightArrays | None]


class Model:
    """One kernel, with its workspace, weights and threads. Any number of threads may share it.

    It comes from `nncc.compile`, `nncc.load` or `nncc.from_torch`."""

    def __init__(self, source: Spec | Library, threads: int, weights: Weights | None) -> None:
        if not 1 <= operator.index(threads) <= MOST_THREADS:
            raise ValueError(f"threads must be from 1 to {MOST_THREADS}, not {threads}")
        self.__setstate__((source, threads, None))
        self._open()
        if weights is not None:
            self.pack(weights)

    def __getstate__(self) -> _State:
        return self._source, self._threads, self._weights

    def __setstate__(self, state: _State) -> None:
        """It compiles at its first use, so a process that only passes it on needs no compiler."""
        self._source, self._threads, self._weights = state
        self._kernel: Kernel | None = None
        self._locks: dict[int, threading.Lock] = {}

    @property
    def _lock(self) -> threading.Lock:
        """Each process has its own, since a fork may come while another thread holds it."""
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def _open(self) -> Kernel:
        if self._kernel:
            return self._kernel
        with self._lock:
            if not self._kernel:
                kernel, self._source = self._source.open(self._threads)
                if self._weights:
                    self._weights.pack(kernel)
                self._kernel = kernel
            return self._kernel

    def __call__(self, /, *positional: Any, **named: Any) -> Outputs:
        """Takes the inputs by position or by name, updates the inouts in place, and gives the
        outputs by name. An output or a ranged size may also be passed by its name."""
        return (self._kernel or self._open()).call(positional, named)

    def bind(self, /, *positional: Any, **named: Any) -> Call:
        """Checks a call's arguments and allocates its outputs, once. Each call of the result reads
        what the tensors hold then, and overwrites the same outputs."""
        return self._open().bind(positional, named)

    def pack(self, weights: Weights) -> None:
        """Gives the kernel its weights by name, from a mapping or a safetensors file. Other names
        there are ignored."""
        kernel = self._open()
        with self._lock:
            self._weights = pack(kernel, weights)

    @property
    def name(self) -> str:
        return self._open().name

    @property
    def target(self) -> str:
        return self._open().target

    @property
    def threads(self) -> int:
        return self._threads

    @property
    def workspace_size(self) -> int:
        """In bytes, for each call that is under way."""
        return self._open().workspace_size

    @property
    def ranges(self) -> dict[str, tuple[int, int]]:
        """The lowest and the highest value of each size that has a range."""
        return dict(self._open().ranges)

    @property
    def inputs(self) -> dict[str, Argument]:
        """What a call must be given, in order: inputs, inouts and scalars."""
        return {each.name: each for each in required_arguments(self._open())}

    @property
    def outputs(self) -> dict[str, Argument]:
        return {each.name: each for each in self._open().arguments if each.role == "output"}

    @property
    def weights(self) -> dict[str, Argument]:
        """What `pack` must be given."""
        return {each.name: each for each in self._open().arguments if each.role == "weight"}

    def describe(self, /, **sizes: int) -> dict[str, Argument]:
        """Every argument, for these values of the ranged sizes. Any other is at its highest."""
        kernel = self._open()
        declared = {each.name: each for each in kernel.arguments}
        for name, size in sizes.items():
            if name not in kernel.ranges:
                raise TypeError(f"'{kernel.name}' has no ranged size '{name}'")
            low, high = kernel.ranges[name]
            if not low <= size <= high:
                refuse_scalar(declared[name], size, low, high)
        values = (sizes.get(name, high) for name, (_, high) in kernel.ranges.items())
        return {each.name: each for each in kernel.describe(*values)}

    def _spec(self) -> Spec:
        if isinstance(self._source, Library):
            raise Error(f"'{self._source.path}' is a built library, which does not hold its spec")
        return self._source

    def plan(self) -> str:
        """The layers, and the steps that they became, as `nncc inspect` shows them."""
        return self._spec().run("inspect", self._threads)

    def build(
        self,
        folder: AnyPath,
        *,
        name: str | None = None,
        target: str | None = None,
        emit: Literal["static", "shared", "source"] = "static",
        flags: Sequence[str] = (),
    ) -> Path:
        """Writes NAME.h, NAME.c and the library, as `nncc build` does with this model's options.
        Gives the path of the library, or else of the source. NAME is by default the kernel's."""
        name = name or self.name
        words = [f"--target={target}"] if target else []
        words += ["-o", os.fspath(folder), f"--name={name}", f"--emit={emit}"]
        self._spec().run("build", self._threads, *checked_flags(flags), *words)
        files = {"static": f"lib{name}.a", "shared": f"lib{name}.so", "source": f"{name}.c"}
        return Path(folder, files[emit])

    def __repr__(self) -> str:
        if not self._kernel:
            return f"<nncc.Model of {self._source.path}, not loaded yet>"
        inputs, outputs = (
            ", ".join(map(str, each.values())) for each in (self.inputs, self.outputs)
        )
        ranges = "".join(f", {name}={low}..{high}" for name, (low, high) in self.ranges.items())
        return f"<nncc.Model {self.name}({inputs}) -> ({outputs}), for {self.target}{ranges}>"

    def _repr_html_(self) -> str:
        try:
            plan = self.plan()
        except Error as error:
            plan = f"There is no plan to show: {error}"
        text = html.escape(f"{self!r}\n\n{plan}")
        return f'<pre style="max-height: 40em; overflow: auto">{text}</pre>'


def _is_lua(text: str) -> bool:
    """A file's name is never run, whatever it looks like."""
    return bool(re.search(r"\n|\bnn\.kernel\s*\(", text)) and not os.path.lexists(text)


def compile(
    source: AnyPath,
    parameters: Parameters | None = None,
    *,
    kernel: str | None = None,
    threads: int = 1,
    target: str = "native",
    weights: Weights | None = None,
    include: Sequence[AnyPath] = (),
    tuning: AnyPath | None = None,
    flags: Sequence[str] = (),
) -> Model:
    """Compiles an ONNX file, a spec's file or a spec's text, or finds it in the JIT's cache.

    `parameters` are as for `-D`, and a pair (low, high) is a range. `kernel` chooses among several.
    `weights` go to `Model.pack`. `include` and `tuning` are `-I` and `--tuning`, and `flags` are
    any other options of `nncc build`."""
    if isinstance(source, str) and _is_lua(source):
        path, contents = "spec.lua", {"spec.lua": source.encode()}
    else:
        path, contents = existing_file(os.fspath(source)), {}
    spec = Spec.of(path, contents, parameters, kernel, target, include, tuning, flags)
    return Model(spec, threads, weights)


def load(
    library: AnyPath, kernel: str | None = None, *, threads: int = 1, weights: Weights | None = None
) -> Model:
    """Opens a library from `nncc build --emit shared`. `kernel` chooses among several."""
    path = existing_file(os.fspath(library))
    return Model(Library(path, kernel, Files.at(path)), threads, weights)


def kernels(library: AnyPath) -> list[str]:
    """The names of a shared library's kernels, sorted."""
    return _native.kernel_names(os.fsencode(existing_file(os.fspath(library))))
