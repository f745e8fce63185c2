"""The weights that a model was last given, which it must pack again after a pickle."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nncc._native import Kernel
from nncc.argument import AnyPath, Array
from nncc.conversion import locate
from nncc.files import Files, existing_file


@dataclass(frozen=True)
class WeightFile:
    path: str
    files: Files

    def pack(self, kernel: Kernel) -> None:
        self.files.use(lambda locate: kernel.pack_file(os.fsencode(locate(self.path))))


@dataclass(frozen=True)
class WeightArrays:
    arrays: dict[str, Array]

    def pack(self, kernel: Kernel) -> None:
        kernel.pack(self.arrays)


def _is_frozen(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.flags.owndata and not value.flags.writeable


def pack(kernel: Kernel, weights: Mapping[str, Any] | AnyPath) -> WeightFile | WeightArrays:
    """Packs them, and gives a record that later changes to the caller's arrays do not reach."""
    if isinstance(weights, str | os.PathLike):
        path = existing_file(weights)
        file = WeightFile(path, Files.at(path))
        file.pack(kernel)
        return file
    declared = {each.name: each for each in kernel.arguments if each.role == "weight"}
    if weights and not declared:
        raise TypeError(
            f"'{kernel.name}' takes no weights; an ONNX model needs the flag --weight-arguments"
        )
    given = {name: weights[name] for name in declared if name in weights}
    kernel.pack(given)
    for name, value in given.items():
        if not _is_frozen(value):
            given[name] = locate(declared[name], value).on_host(kernel.gpu).copy()
    return WeightArrays(given)
