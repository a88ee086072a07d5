"""A vector that is known to be normalised."""

from typing import Generic

import numpy as np

from typedtensor.runtime.tensors.aliases import E, N, NDArray
from typedtensor.runtime.tensors.lengths import as_inexact, euclidean
from typedtensor.runtime.tensors.tensor import Tensor


class UnitVector(Tensor[tuple[N], E], Generic[N, E]):
    """A vector of length 1. `tt.linalg.normalize` makes one; the constructors accept only data that is one already."""

    __slots__ = ()
    __module__ = "typedtensor"

    @classmethod
    def _require_invariant(cls, array: NDArray) -> None:
        floats = as_inexact(array)
        length = euclidean(floats)
        if not abs(length - 1) <= np.finfo(floats.dtype).eps ** 0.5:
            raise ValueError(f"A UnitVector has length 1, not {length}; tt.linalg.normalize(...) makes one")
