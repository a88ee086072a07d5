"""Arithmetic on sizes, written as types."""

from typing import Generic

from typedtensor.runtime.tensors.aliases import M, N, S


class Add(int, Generic[M, N]):
    """The dimension `M + N`."""


class Sub(int, Generic[M, N]):
    """The dimension `M - N`."""


class Mul(int, Generic[M, N]):
    """The dimension `M * N`."""


class FloorDiv(int, Generic[M, N]):
    """The dimension `M // N`."""


class Size(int, Generic[S]):
    """The number of elements in the shape `S`, as a dimension."""
