"""The files that a model was made from, as they were then. They go along when it is pickled."""

import hashlib
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from nncc import _native
from nncc._native import Error
from nncc.argument import AnyPath

Result = TypeVar("Result")
# From a path as it was, to where that file or folder is for now.
Locator: TypeAlias = Callable[[str], str]


def existing_file(path: AnyPath) -> str:
    """Its absolute path, with any links kept."""
    with open(path, "rb"):
        return str(Path(path).absolute())


def digest(path: str) -> str | None:
    return _native.digest(os.fsencode(path))


@dataclass(frozen=True)
class Files:
    # Of files on disk, by absolute path. None stands for one that was looked for and not found.
    digests: Mapping[str, str | None] = field(default_factory=dict)
    # Of those too, after a pickle. A relative path names a file that never had a place on disk.
    contents: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    @classmethod
    def at(cls, *paths: str) -> "Files":
        return cls({path: digest(path) for path in paths})

    def _are_in_place(self) -> bool:
        """Raises an error if they are neither there nor here."""
        is_whole = all(path in self.contents for path, old in self.digests.items() if old)
        for path, old in self.digests.items():
            try:
                if digest(path) == old:
                    continue
            except Error:  # Another machine's user may not be allowed to look.
                if not is_whole:
                    raise
            if is_whole:
                return False
            raise changed(path)
        return True

    def use(self, action: Callable[[Locator], Result]) -> Result:
        """Calls `action` while the files are on disk. Those that have to be written always get the
        same paths, so the JIT finds in its cache what it compiled from them before."""
        in_place = self._are_in_place()

        def is_moved(path: str) -> bool:
            return not (in_place and os.path.isabs(path))

        written = {path: data for path, data in self.contents.items() if is_moved(path)}
        if in_place and not written:
            return action(lambda path: path)

        def act_in(name: bytes) -> Result:
            folder = os.fsdecode(name) + "/"
            for path, data in written.items():
                _write(folder, path, data)
            try:
                return action(lambda path: folder + path if is_moved(path) else path)
            except Error as error:
                raise type(error)(str(error).replace(folder, "")) from None

        return _native.in_work_folder(_cache_key(written), act_in)

    def __reduce__(self) -> tuple[Any, ...]:
        contents = dict(self.contents)
        for path, old in self.digests.items():
            if old and path not in contents:
                contents[path] = Path(path).read_bytes() if os.path.exists(path) else b""
                if digest(path) != old:
                    raise changed(path)
        return Files, (self.digests, contents)


def changed(path: str) -> Error:
    return Error(f"'{path}' has been changed or removed since the model was made from it")


def _cache_key(contents: Mapping[str, bytes]) -> str:
    whole = hashlib.sha256()
    for path, data in sorted(contents.items()):
        whole.update(b"%s\0%d\0" % (os.fsencode(path), len(data)))
        whole.update(data)
    return whole.digest().hex("-", 16)


def _write(folder: str, path: str, data: bytes) -> None:
    if os.path.normpath(path.lstrip("/")).startswith("../"):
        raise Error(f"'{path}' cannot be moved, because its '..' follows a symbolic link")
    os.makedirs(os.path.dirname(folder + path), exist_ok=True)
    Path(folder + path).write_bytes(data)
