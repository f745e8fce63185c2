"""What a model's kernel comes from: a spec with its options, or a library that is already built."""

import numbers
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from nncc import _native, command
from nncc._native import Kernel
from nncc.argument import AnyPath
from nncc.files import Files, Locator, changed, existing_file

Parameters: TypeAlias = Mapping[str, int | float | str | tuple[int, int] | range | list[Any]]


def _value_text(name: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, numbers.Real | str):
        return str(value)
    if isinstance(value, list):
        return "{" + ",".join(_item_text(name, item) for item in value) + "}"
    raise TypeError(
        f"the parameter '{name}' must be a number, a string, a list or a range (low, high), "
        f"not {value!r}"
    )


def _item_text(name: str, item: object) -> str:
    """In quotes, a string is not read as a number or a boolean. But they do not hide a separator."""
    if not isinstance(item, str):
        return _value_text(name, item)
    if not set(item).isdisjoint(", {}"):
        raise ValueError(
            f"the parameter '{name}' has {item!r}, but a string in a list cannot hold a comma, "
            "a space or a brace"
        )
    return f'"{item}"'


def _definition(name: str, value: object) -> str:
    if not name or "=" in name:
        raise ValueError(f"'{name}' cannot be a parameter's name")
    match value:
        case range(step=1):
            return f"-D{name}={value.start}..{value.stop - 1}"
        case tuple([numbers.Integral() as low, numbers.Integral() as high]):
            return f"-D{name}={low}..{high}"
    return f"-D{name}={_value_text(name, value)}"


def checked_flags(flags: Sequence[str]) -> tuple[str, ...]:
    if isinstance(flags, str):
        raise TypeError(f"flags must be a list of words, such as {flags.split()}, not a string")
    return tuple(flags)


@dataclass(frozen=True)
class Spec:
    path: str
    kernel: str | None
    flags: tuple[str, ...]  # with no paths among them
    include: tuple[str, ...]
    tuning: str | None
    files: Files
    is_complete: bool = field(default=False, repr=False)  # whether `files` has all that nncc reads

    @classmethod
    def of(
        cls,
        path: str,
        contents: Mapping[str, bytes],
        parameters: Parameters | None,
        kernel: str | None = None,
        target: str = "native",
        include: Sequence[AnyPath] = (),
        tuning: AnyPath | None = None,
        flags: Sequence[str] = (),
    ) -> "Spec":
        """`contents` has the files that are not on disk, by relative paths."""
        for flag in checked_flags(flags):
            for option, keyword in (("-I", "include"), ("--tuning", "tuning")):
                if flag.startswith(option):
                    raise ValueError(f"pass `{keyword}=` in place of the flag {option}")
        if isinstance(include, str | os.PathLike):
            raise TypeError(f"include must be a list of folders, such as [{include!r}]")
        definitions = (_definition(*each) for each in (parameters or {}).items())
        tuning = None if tuning is None else existing_file(tuning)
        return cls(
            path,
            kernel,
            (f"--target={target}", *sorted(definitions), *flags),
            tuple(str(Path(folder).absolute()) for folder in include),
            tuning,
            replace(Files.at(tuning) if tuning else Files(), contents=contents),
        )

    def _options(self, locate: Locator, threads: int) -> list[str]:
        words = [*self.flags, *(f"-I{locate(folder)}" for folder in self.include)]
        if self.tuning:
            words.append(f"--tuning={locate(self.tuning)}")
        # Only then does the code depend on it. Otherwise one entry of the cache serves any number.
        if any(flag.startswith("--workspace-limit") for flag in self.flags):
            words.insert(0, f"--threads={threads}")
        return words

    def open(self, threads: int) -> tuple[Kernel, "Spec"]:
        """Also gives this spec with the files that nncc read."""

        def compile_at(locate: Locator) -> tuple[Kernel, dict[str, str | None]]:
            flags = tuple(map(os.fsencode, self._options(locate, threads)))
            words = os.fsencode(command.COMMAND), os.fsencode(locate(self.path))
            kernel, digests = _native.compile(*words, flags, self.kernel, threads)
            not_users = tuple(filter(None, (locate(""), f"{command.OWN_MODULES}/")))
            return kernel, {p: d for p, d in digests.items() if not p.startswith(not_users)}

        kernel, digests = self.files.use(compile_at)
        if not self.is_complete:
            files = replace(
                self.files, digests=dict(sorted(digests.items())) | {**self.files.digests}
            )
            return kernel, replace(self, files=files, is_complete=True)
        # A file that the spec names by its absolute path is read there, whatever came along.
        for path, digest in digests.items():
            if digest and digest != self.files.digests.get(path):
                raise changed(path)
        return kernel, self

    def run(self, action: str, threads: int, *flags: str) -> str:
        """Runs a command of nncc's on the spec. `flags` override its own."""
        kernel = [f"--kernel={self.kernel}"] if self.kernel else []

        def run_at(locate: Locator) -> str:
            words = locate(self.path), *kernel, *self._options(locate, threads), *flags
            return command.run(action, *words).replace(locate(""), "")

        return self.files.use(run_at)


@dataclass(frozen=True)
class Library:
    path: str
    kernel: str | None
    files: Files

    def open(self, threads: int) -> tuple[Kernel, "Library"]:
        def load_at(locate: Locator) -> Kernel:
            return _native.load(os.fsencode(locate(self.path)), self.kernel, threads)

        return self.files.use(load_at), self
