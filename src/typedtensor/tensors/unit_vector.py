"""A vector that is known to be normalised."""

from typing import Generic

from typedtensor.tensors.aliases import E, N
from typedtensor.tensors.tensor import Tensor


class UnitVector(Tensor[tuple[N], E], Generic[N, E]):
    """A vector of length 1. `tt.linalg.normalize` makes one; the constructors accept only data that is one already."""

    __slots__ = ()
