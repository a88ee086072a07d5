"""The methods of `Tensor` that visit its elements as Python objects."""

from __future__ import annotations

import functools
import operator
import struct
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, NoReturn, overload

import numpy as np

from typedtensor.kernels.traversals import (
    FOLD_MAP,
    FOLDL,
    FOLDR,
    MAP,
    MOST_UNROLLED,
    ZIP,
    ZIP_WITH,
    compile_kernel,
    subtensor_source,
)
from typedtensor.tensors.aliases import E, Int, NDArray, S, T, U
from typedtensor.tensors.conversion import from_elements
from typedtensor.tensors.elems import Elems
from typedtensor.tensors.explaining import REFUSALS, check, explain, not_a_tensor
from typedtensor.tensors.monoid import Monoid
from typedtensor.tensors.storage import Storage
from typedtensor.tensors.wrapping import as_tensor, flat_elements

if TYPE_CHECKING:
    from typedtensor.tensors.tensor import Tensor

_ABSENT = object()
_PLAIN_CODES = "dlq?"
"""The dtypes of `float`, `int` and `bool`, which `struct` and `memoryview` know by the same letters."""
_MOST_KEPT = 32
"""How many subtensors' elements a small tensor keeps."""


class Traversals(Storage, Generic[S, E]):
    """The part of `Tensor` that visits elements, always in row-major order."""

    __slots__ = ()

    def elems(self) -> Elems[Any, E]:
        """All the elements."""
        return self.subtensor_elems()

    def subtensor_elems(self, *index: Int) -> Elems[Any, E]:
        """The elements of the subtensor `self[*index]`."""
        try:
            # A float equals an integer as a key, and must not be mistaken for it.
            if self._items and index in self._items and type(sum(index)) is int:
                kept: Elems[Any, E] = self._items[index]
                return kept
            return _subtensor_elems(self, index)
        except REFUSALS as error:
            explain(error, "Tensor.subtensor_elems", self, *index)
            raise

    def zip(self, other: Tensor[S, T], /) -> Elems[Any, tuple[E, T]]:
        """The pairs of elements at the same positions. The shapes must be equal."""
        if not isinstance(other, Storage) or self._array.shape != other._array.shape:
            _refuse_partner("Tensor.zip", self, other)
        xs = self._items[None] if self._items else _items_of(self)
        pairs: Elems[Any, tuple[E, T]] = ZIP[len(xs)](xs, other._items[None] if other._items else _items_of(other))
        return pairs

    def zip_with(self, other: Tensor[S, T], f: Callable[[E, T], U], /) -> Tensor[S, U]:
        """The tensor of `f(x, y)` for the elements at the same positions. The shapes must be equal."""
        if not isinstance(other, Storage) or self._array.shape != other._array.shape:
            _refuse_partner("Tensor.zip_with", self, other, f)
        xs = self._items[None] if self._items else _items_of(self)
        results = ZIP_WITH[len(xs)](xs, other._items[None] if other._items else _items_of(other), f)
        return as_tensor(from_elements(results, self._array.shape))

    def map(self, f: Callable[[E], T], /) -> Tensor[S, T]:
        """The tensor of `f(x)`, which is called once for each element, in order."""
        xs = self._items[None] if self._items else _items_of(self)
        return as_tensor(from_elements(MAP[len(xs)](xs, f), self._array.shape))

    @overload
    def foldr(self, f: Callable[[E, E], E], /) -> E: ...
    @overload
    def foldr(self, f: Callable[[E, T], T], /, z: T) -> T: ...
    def foldr(self, f: Any, /, z: Any = _ABSENT) -> Any:
        """`f(x0, f(x1, ... z))`. Without `z`, the last element takes its place."""
        xs = self._items[None] if self._items else _items_of(self)
        if z is _ABSENT:
            if not xs:
                check("Tensor.foldr", self, f)
            xs, z = xs[:-1], xs[-1]
        return FOLDR[len(xs)](xs, f, z)

    @overload
    def foldl(self, f: Callable[[E, E], E], /) -> E: ...
    @overload
    def foldl(self, f: Callable[[T, E], T], /, z: T) -> T: ...
    def foldl(self, f: Any, /, z: Any = _ABSENT) -> Any:
        """`f(f(z, x0), x1) ...`. Without `z`, the first element takes its place."""
        xs = self._items[None] if self._items else _items_of(self)
        if z is _ABSENT:
            if not xs:
                check("Tensor.foldl", self, f)
            xs, z = xs[1:], xs[0]
        return FOLDL[len(xs)](xs, f, z)

    def fold_map(self, f: Callable[[E], T], /, monoid: Monoid[T]) -> T:
        """`combine(f(x0), combine(f(x1), ... empty))`, worked out from the last element to the first."""
        xs = self._items[None] if self._items else _items_of(self)
        total: T = FOLD_MAP[len(xs)](xs, f, monoid.empty, monoid.combine)
        return total


def _items_of(tensor: Storage) -> Sequence[Any]:
    """The elements as Python objects. A small tensor keeps them, under the key None, for the next traversal."""
    array = tensor._array
    if array.size > MOST_UNROLLED:
        return _sequence(array)
    items = flat_elements(array)
    tensor._items = {None: items}
    return items


def _sequence(array: NDArray) -> Sequence[Any]:
    """The elements of a large array. A memoryview makes each as it is visited, so they need never exist all at once."""
    if array.size and array.dtype.char in _PLAIN_CODES:
        return array.ravel().data
    return flat_elements(array)


def _subtensor_elems(tensor: Storage, index: tuple[Int, ...]) -> Elems[Any, Any]:
    array = tensor._array
    if array.size > MOST_UNROLLED:
        return many_elems(_subtensor(array, index).ravel())
    kernel = _subtensor_kernel(array.shape, *index)
    elems = kernel(tensor._items[None] if tensor._items else _items_of(tensor))
    if tensor._items and len(tensor._items) < _MOST_KEPT:
        tensor._items[index] = elems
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


def _refuse_partner(name: str, tensor: Storage, other: object, *more: object) -> NoReturn:
    if isinstance(other, Storage):
        check(name, tensor, other, *more)
    raise not_a_tensor(name, other)
