"""The methods of `Tensor` that visit its elements as Python objects."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, overload

import numpy as np

from typedtensor.runtime.dispatch.routines import by_elements, with_routine
from typedtensor.runtime.storage import Storage
from typedtensor.runtime.tensors.aliases import E, Int, NDArray, S, T, U
from typedtensor.runtime.tensors.conversion import from_elements
from typedtensor.runtime.tensors.elems import Elems
from typedtensor.runtime.tensors.explaining import REFUSALS, check, explain, not_a_tensor
from typedtensor.runtime.tensors.monoid import Monoid
from typedtensor.runtime.tensors.traversal_kernels import (
    FOLD_MAP,
    FOLDL,
    FOLDR,
    MAP,
    MOST_UNROLLED,
    ZIP,
    ZIP_WITH,
    slot_for,
)
from typedtensor.runtime.tensors.wrapping import as_tensor, flat_elements

if TYPE_CHECKING:
    from typedtensor.runtime.tensors.tensor import Tensor

_ABSENT: Any = object()
_PLAIN_CODES = "dlq?"
"""The dtypes of `float`, `int` and `bool`, which `struct` and `memoryview` know by the same letters."""


class Traversals(Storage, Generic[S, E]):
    """The part of `Tensor` that visits elements, always in row-major order."""

    __slots__ = ()

    @with_routine("traversing.elems", by_elements)
    def elems(self) -> Elems[Any, E]:
        """All the elements."""
        return self.subtensor_elems()

    @with_routine("traversing.subtensor_elems", by_elements)
    def subtensor_elems(self, first: Int = _ABSENT, /, *rest: Int) -> Elems[Any, E]:
        """The elements of the subtensor `self[first, *rest]`."""
        index = () if first is _ABSENT else (first, *rest)
        try:
            return all_elems(_subtensor(self._array, index).ravel())
        except REFUSALS as error:
            explain(error, "Tensor.subtensor_elems", self, *index)
            raise

    @with_routine("traversing.zip_tensors", by_elements)
    def zip(self, other: Tensor[S, T], /) -> Elems[Any, tuple[E, T]]:
        """The pairs of elements at the same positions. The shapes must be equal."""
        if not isinstance(other, Storage):
            raise not_a_tensor("Tensor.zip", other)
        first, second = self._array, other._array
        if first.shape != second.shape:
            check("Tensor.zip", self, other)
        pairs: Elems[Any, tuple[E, T]] = ZIP.kernels[slot_for(first.size)](_elements(first), _elements(second))
        return pairs

    def zip_with(self, other: Tensor[S, T], f: Callable[[E, T], U], /) -> Tensor[S, U]:
        """The tensor of `f(x, y)` for the elements at the same positions. The shapes must be equal."""
        if not isinstance(other, Storage):
            raise not_a_tensor("Tensor.zip_with", other)
        first, second = self._array, other._array
        if first.shape != second.shape:
            check("Tensor.zip_with", self, other, f)
        results = ZIP_WITH.kernels[slot_for(first.size)](_elements(first), _elements(second), f)
        return as_tensor(from_elements(results, first.shape))

    def map(self, f: Callable[[E], T], /) -> Tensor[S, T]:
        """The tensor of `f(x)`, which is called once for each element, in order."""
        array = self._array
        return as_tensor(from_elements(MAP.kernels[slot_for(array.size)](_elements(array), f), array.shape))

    @overload
    def foldr(self, f: Callable[[E, E], E], /) -> E: ...
    @overload
    def foldr(self, f: Callable[[E, T], T], /, z: T) -> T: ...
    @with_routine("traversing.foldr", by_elements)
    def foldr(self, f: Any, /, z: Any = _ABSENT) -> Any:
        """`f(x0, f(x1, ... z))`. Without `z`, the last element takes its place."""
        xs = _elements(self._array)
        if z is _ABSENT:
            if not xs:
                check("Tensor.foldr", self, f)
            xs, z = xs[:-1], xs[-1]
        return FOLDR.kernels[slot_for(len(xs))](xs, f, z)

    @overload
    def foldl(self, f: Callable[[E, E], E], /) -> E: ...
    @overload
    def foldl(self, f: Callable[[T, E], T], /, z: T) -> T: ...
    @with_routine("traversing.foldl", by_elements)
    def foldl(self, f: Any, /, z: Any = _ABSENT) -> Any:
        """`f(f(z, x0), x1) ...`. Without `z`, the first element takes its place."""
        xs = _elements(self._array)
        if z is _ABSENT:
            if not xs:
                check("Tensor.foldl", self, f)
            xs, z = xs[1:], xs[0]
        return FOLDL.kernels[slot_for(len(xs))](xs, f, z)

    @with_routine("traversing.fold_map", by_elements)
    def fold_map(self, f: Callable[[E], T], /, monoid: Monoid[T]) -> T:
        """`combine(f(x0), combine(f(x1), ... empty))`, worked out from the last element to the first."""
        xs = _elements(self._array)
        total: T = FOLD_MAP.kernels[slot_for(len(xs))](xs, f, monoid.empty, monoid.combine)
        return total


def _elements(array: NDArray) -> Sequence[Any]:
    """For a large array a memoryview makes each element as it is visited, so they need never exist all at once."""
    if array.size > MOST_UNROLLED and array.dtype.char in _PLAIN_CODES:
        return array.ravel().data
    return flat_elements(array)


def all_elems(flat: NDArray) -> Elems[Any, Any]:
    code = flat.dtype.char
    if flat.size > MOST_UNROLLED and code in _PLAIN_CODES:
        # `unpack` makes a tuple at once, where `tolist` would take one more copy.
        return Elems(struct.unpack(f"{flat.size}{code}", flat.data))
    return Elems(flat_elements(flat))


def checked_positions(shape: tuple[int, ...], index: Sequence[Int]) -> list[int]:
    """The index as plain integers, if it names a subtensor."""
    _subtensor(np.empty(shape, "V0"), index)
    return [operator.index(position) for position in index]


def _subtensor(array: NDArray, index: Sequence[Int]) -> NDArray:
    positions: Any = (*map(operator.index, index), ...)
    subtensor: NDArray = array[positions]
    return subtensor
