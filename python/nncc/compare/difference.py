"""How far a tensor is from ONNX Runtime's, by the measure of `nncc verify`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nncc.argument import Array

TOLERANCE, HALF_TOLERANCE = 1e-3, 2e-2


def _errors(got: Array, wanted: Array) -> Array:
    got, wanted = got.astype(np.float64), wanted.astype(np.float64)
    finite = wanted[np.isfinite(wanted)]
    with np.errstate(all="ignore"):
        rms = np.sqrt(np.mean(np.square(finite))) if finite.size else 0
        errors = np.abs(got - wanted) / (np.abs(wanted) + rms)
    is_same = (got == wanted) | (np.isnan(got) & np.isnan(wanted))
    return np.where(is_same, 0, np.where(np.isnan(errors), np.inf, errors))


@dataclass(frozen=True)
class Difference:
    is_allowed: bool
    text: str

    @classmethod
    def between(cls, ours: ArrayLike, wanted: Array, tolerance: float | None) -> "Difference":
        got = np.asarray(ours)
        if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
            forms = (f"{each.dtype}{list(each.shape)}" for each in (got, wanted))
            return cls(False, "nncc gives {}, and ONNX Runtime {}".format(*forms))
        if got.dtype.kind in "biu":
            errors = np.asarray(got != wanted)
            is_allowed, text = not errors.any(), f"{errors.sum()} of {got.size} elements differ"
        else:
            if tolerance is None:
                tolerance = HALF_TOLERANCE if got.itemsize == 2 else TOLERANCE
            errors = _errors(got, wanted)
            largest = float(errors.max(initial=0))
            is_allowed = largest <= tolerance
            text = f"largest error {largest:.2g}, of {tolerance:g} allowed"
        if not is_allowed and got.size:
            place = tuple(map(int, np.unravel_index(errors.argmax(), got.shape)))
            text += (
                f"; at {list(place)} nncc has {got[place]!s}, and ONNX Runtime {wanted[place]!s}"
            )
        return cls(is_allowed, text)

    def __str__(self) -> str:
        return self.text
