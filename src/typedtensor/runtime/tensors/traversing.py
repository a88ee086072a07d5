"""The methods of `Tensor` that visit its elements as Python objects."""

from __future__ import annotations

import functools
import operator
import struct
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, overload

import numpy as np

from typedtensor.runtime.storage import Prepared, Storage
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
    compile_kernel,
    slot_for,
    subtensor_source,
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

    def elems(self) -> Elems[Any, E]:
        """All the elements."""
        return self.subtensor_elems()

    def subtensor_elems(self, first: Int = _ABSENT, /, *rest: Int) -> Elems[Any, E]:
        """The elements of the subtensor `self[first, *rest]`."""
        # A float equals an integer as a key, and must not be mistaken for it.
        if (prepared := self._items) is not None and first.__class__ is int and not rest:
            try:
                return prepared[3][first]
            except KeyError:
                pass
        index = () if first is _ABSENT else (first, *rest)
        try:
            return _subtensor_elems(self, index)
        except REFUSALS as error:
            explain(error, "Tensor.subtensor_elems", self, *index)
            raise

    def zip(self, other: Tensor[S, T], /) -> Elems[Any, tuple[E, T]]:
        """The pairs of elements at the same positions. The shapes must be equal."""
        xs, slot, shape, _ = self._items or _prepare(self)
        try:
            ys, _, other_shape, _ = other._items or _prepare(other)
        except (AttributeError, TypeError, ValueError):  # Other classes have an `_items` too.
            raise not_a_tensor("Tensor.zip", other) from None
        if shape != other_shape:
            if not isinstance(other, Storage):
                raise not_a_tensor("Tensor.zip", other)
            check("Tensor.zip", self, other)
        pairs: Elems[Any, tuple[E, T]] = ZIP.kernels[slot](xs, ys)
        return pairs

    def zip_with(self, other: Tensor[S, T], f: Callable[[E, T], U], /) -> Tensor[S, U]:
        """The tensor of `f(x, y)` for the elements at the same positions. The shapes must be equal."""
        xs, slot, shape, _ = self._items or _prepare(self)
        if not isinstance(other, Storage):
            raise not_a_tensor("Tensor.zip_with", other)
        ys, _, other_shape, _ = other._items or _prepare(other)
        if shape != other_shape:
            check("Tensor.zip_with", self, other, f)
        return as_tensor(from_elements(ZIP_WITH.kernels[slot](xs, ys, f), shape))

    def map(self, f: Callable[[E], T], /) -> Tensor[S, T]:
        """The tensor of `f(x)`, which is called once for each element, in order."""
        xs, slot, shape, _ = self._items or _prepare(self)
        return as_tensor(from_elements(MAP.kernels[slot](xs, f), shape))

    @overload
    def foldr(self, f: Callable[[E, E], E], /) -> E: ...
    @overload
    def foldr(self, f: Callable[[E, T], T], /, z: T) -> T: ...
    def foldr(self, f: Any, /, z: Any = _ABSENT) -> Any:
        """`f(x0, f(x1, ... z))`. Without `z`, the last element takes its place."""
        xs, slot, _, _ = self._items or _prepare(self)
        if z is _ABSENT:
            if not xs:
                check("Tensor.foldr", self, f)
            xs, z, slot = xs[:-1], xs[-1], slot_for(len(xs) - 1)
        return FOLDR.kernels[slot](xs, f, z)

    @overload
    def foldl(self, f: Callable[[E, E], E], /) -> E: ...
    @overload
    def foldl(self, f: Callable[[T, E], T], /, z: T) -> T: ...
    def foldl(self, f: Any, /, z: Any = _ABSENT) -> Any:
        """`f(f(z, x0), x1) ...`. Without `z`, the first element takes its place."""
        xs, slot, _, _ = self._items or _prepare(self)
        if z is _ABSENT:
            if not xs:
                check("Tensor.foldl", self, f)
            xs, z, slot = xs[1:], xs[0], slot_for(len(xs) - 1)
        return FOLDL.kernels[slot](xs, f, z)

    def fold_map(self, f: Callable[[E], T], /, monoid: Monoid[T]) -> T:
        """`combine(f(x0), combine(f(x1), ... empty))`, worked out from the last element to the first."""
        xs, slot, _, _ = self._items or _prepare(self)
        total: T = FOLD_MAP.kernels[slot](xs, f, monoid.empty, monoid.combine)
        return total


def _prepare(tensor: Storage) -> Prepared:
    """What a traversal needs of a tensor. A small one keeps it for the next."""
    array = tensor._array
    size = array.size
    if size > MOST_UNROLLED:
        return _sequence(array), slot_for(size), array.shape, {}
    tensor._items = flat_elements(array), size, array.shape, {}
    return tensor._items


def _sequence(array: NDArray) -> Sequence[Any]:
    """The elements of a large array. A memoryview makes each as it is visited, so they need never exist all at once."""
    if array.size and array.dtype.char in _PLAIN_CODES:
        return array.ravel().data
    return flat_elements(array)


def _subtensor_elems(tensor: Storage, index: tuple[Int, ...]) -> Elems[Any, Any]:
    if tensor._items is None and tensor._array.size > MOST_UNROLLED:
        return many_elems(_subtensor(tensor._array, index).ravel())
    xs, _, shape, kept = tensor._items or _prepare(tensor)
    elems = _subtensor_kernel(shape, *index)(xs)
    if len(index) == 1:
        kept[index[0]] = elems
    return elems


def many_elems(flat: NDArray) -> Elems[Any, Any]:
    code = flat.dtype.char
    # `unpack` makes a tuple at once, where `tolist` would take one more copy.
    return Elems(struct.unpack(f"{flat.size}{code}", flat.data) if code in _PLAIN_CODES else flat_elements(flat))


@functools.lru_cache(maxsize=1024, typed=True)
def _subtensor_kernel(shape: tuple[int, ...], *index: Int) -> Callable[[Sequence[Any]], Elems[Any, Any]]:
    return compile_kernel(subtensor_source(shape, checked_positions(shape, index)))


def checked_positions(shape: tuple[int, ...], index: Sequence[Int]) -> list[int]:
    """The index as plain integers, if it names a subtensor."""
    _subtensor(np.empty(shape, "V0"), index)
    return [operator.index(position) for position in index]


def _subtensor(array: NDArray, index: Sequence[Int]) -> NDArray:
    positions: Any = (*map(operator.index, index), ...)
    subtensor: NDArray = array[positions]
    return subtensor
