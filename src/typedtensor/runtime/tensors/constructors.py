"""Tensors of data: `tensor(data)`, and for a type `Block(data)`, `.from_flat(xs)` and `.unzip(pairs)`."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Sized
from typing import TYPE_CHECKING, Any, overload

from typedtensor.runtime.dispatch.routines import with_routine
from typedtensor.runtime.storage import Storage, tensor_class, wrap
from typedtensor.runtime.tensors.aliases import AnyTensor, ElementType, NDArray, T
from typedtensor.runtime.tensors.conversion import to_array, to_flat_array
from typedtensor.runtime.tensors.declarations import Declaration, read_declaration
from typedtensor.runtime.tensors.traversal_kernels import UNZIP, slot_for
from typedtensor.runtime.tensors.wrapping import as_tensor, compact
from typedtensor.shapes.declaring import fill_declared, fit_declared, overfilled
from typedtensor.shapes.dims import Pattern, product, show
from typedtensor.shapes.errors import ShapeError

if TYPE_CHECKING:
    from typedtensor.runtime.tensors.tensor import Tensor


@overload
def tensor(data: object, /, *, dtype: type[T]) -> Tensor[Any, T]: ...
@overload
def tensor(data: object, /, *, dtype: ElementType | None = None) -> AnyTensor: ...
@with_routine("constructing.tensor")
def tensor(data: object, /, *, dtype: Any = None) -> AnyTensor:
    """A tensor of nested lists, an array or a number. The data is copied, and refused if it would have to change."""
    array = to_array(data, dtype)
    return as_tensor(array if isinstance(data, Storage) else compact(array))


asarray = tensor


def from_nested(annotation: object, data: object) -> Any:
    declared = _declaration(annotation)
    if declared.element is float:
        made = tensor(data, dtype=float)  # which native code may do
        array = made._array
        if array.shape == declared.shape and declared.cls is tensor_class():
            return made
    else:
        array = to_array(data, declared.element, declared.rank)
    if array.shape != declared.shape:
        array = array.reshape(_fitted(declared, array.shape))
    return _made(declared, array)


def from_flat(annotation: object, elements: Iterable[Any]) -> Any:
    declared = _declaration(annotation)
    return _from_flat(declared, elements if isinstance(elements, Sized) else _listed(declared, elements))


def from_pairs(annotation: object, pairs: Iterable[tuple[Any, Any]]) -> tuple[Any, Any]:
    declared = _declaration(annotation)
    listed = _listed(declared, pairs)
    firsts, seconds = UNZIP.kernels[slot_for(len(listed))](listed)
    return _from_flat(declared, firsts), _from_flat(declared, seconds)


@functools.lru_cache(maxsize=1024)
def _declaration(annotation: object) -> Declaration:
    declared = read_declaration(annotation)
    assert declared is not None
    return declared


@functools.lru_cache(maxsize=1024)
def _fitted(declared: Declaration, shape: tuple[int, ...]) -> tuple[int, ...]:
    return _sizes(fit_declared(declared.shape, shape))


def _listed(declared: Declaration, items: Iterable[Any]) -> list[Any]:
    """The items. An endless iterator is read only until it is certain to have too many."""
    size = product(declared.shape)
    if isinstance(items, Sized) or not isinstance(size, int):
        return list(items)
    listed = list(itertools.islice(items, size + 1))
    if len(listed) > size:
        raise overfilled(declared.shape)
    return listed


def _from_flat(declared: Declaration, elements: Any) -> Any:
    # The count comes first, so that a huge range is refused before it is spelled out.
    shape = _sizes(fill_declared(declared.shape, len(elements)))
    return _made(declared, to_flat_array(elements, declared.element).reshape(shape))


def _sizes(shape: Pattern) -> tuple[int, ...]:
    sizes = tuple(size for size in shape if isinstance(size, int))
    if len(sizes) != len(shape):
        raise ShapeError(f"Cannot fill {show(shape)}: the number of elements settles only one unknown size")
    return sizes


def _made(declared: Declaration, array: NDArray) -> Any:
    cls: Any = declared.cls
    cls._require_invariant(array)
    return wrap(array, cls)
