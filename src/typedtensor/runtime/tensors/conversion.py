"""From users' data to arrays. Nothing is truncated, wrapped around or reinterpreted on the way."""

import itertools
import numbers
from collections.abc import Iterable, Iterator, Mapping, MappingView, Sequence
from typing import Any

import numpy as np

from typedtensor.runtime.storage import Storage
from typedtensor.runtime.tensors.aliases import NDArray
from typedtensor.runtime.tensors.elements import EXACT_SQUARE, cast_array, cast_objects, common_type, resolve_element
from typedtensor.runtime.tensors.wrapping import boxed, element_class, flat_elements
from typedtensor.shapes.dims import Pattern
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.nesting import nest

_MOST_AXES = 64
_FEW = 16
_FLOAT = np.dtype(float)
_ONLY_FLOATS = frozenset({float}).issuperset
_NESTING = (list, tuple)
_TEXT = (str, bytes, bytearray)
_UNORDERED = (set, frozenset, Mapping)
_NOT_DATA = (*_TEXT, *_UNORDERED, type(None), Iterator, MappingView)
_EXACT_SQUARES = {"e": 2.0**22, "f": 2.0**48, "F": 2.0**48}
"""`EXACT_SQUARE` for the narrower floats."""

PLAIN_SCALARS = frozenset({float, int, bool, complex})


def to_array(data: Any, element: object = None, rank: int | None = None) -> NDArray:
    """An array of `data` that the caller cannot write to. With no `element`, the data decides the element type.

    `rank` matters only for elements that are themselves sequences, where it says where the axes end.
    """
    target = None if element is None else resolve_element(element)
    if (target is None or target is _FLOAT) and _is_few_floats(data):
        return np.array(data)
    if isinstance(data, Storage):
        array = data._array
    elif isinstance(target, type):
        elements, shape = _flatten(data, rank if issubclass(target, Sequence) or target is object else None)
        return cast_objects(elements, target).reshape(shape)
    elif (copy := _copy_of_numbers(data, target)) is not None:
        array = copy
    else:
        elements, shape = _flatten(data, None)
        return _from_data(elements, target).reshape(shape)
    if target is None or array.dtype is target:
        return array
    if isinstance(target, type) or array.dtype.hasobject:
        return cast_objects(flat_elements(array), target).reshape(array.shape)
    return cast_array(array, target)


def to_elements_of(array: NDArray, data: object) -> NDArray:
    """`data` with the element type of `array`, to be copied into an array like it."""
    if not array.dtype.hasobject:
        return data if type(data) is np.ndarray and data.dtype == array.dtype else to_array(data, array.dtype)
    kind = element_class(array)
    if isinstance(data, kind) and not isinstance(data, Storage | np.ndarray | list):
        return boxed(data)
    return to_array(data, kind if issubclass(kind, numbers.Number) and kind not in PLAIN_SCALARS else object)


def to_indices(indices: Any) -> Any:
    """An index, or a tuple of them, with each tensor replaced by its array."""
    if type(indices) is tuple:
        return tuple([index._array if isinstance(index, Storage) else index for index in indices])
    return indices._array if isinstance(indices, Storage) else indices


def from_elements(elements: Sequence[Any], shape: tuple[int, ...], element: object = None) -> NDArray:
    """An array of exactly these elements, such as a callback's results. None of them is looked into."""
    if element is None and _ONLY_FLOATS(map(type, elements)):
        return np.fromiter(elements, _FLOAT, len(elements)).reshape(shape)
    target = common_type(elements) if element is None else resolve_element(element)
    return cast_objects(elements, target).reshape(shape)


def to_flat_array(elements: Iterable[Any], element: object = None) -> NDArray:
    """An array of one axis, from elements that are not nested."""
    if isinstance(elements, _TEXT + _UNORDERED):
        raise TypeError(f"Expected elements in order, not {type(elements).__name__}")
    if isinstance(elements, Storage | np.ndarray):
        array = to_array(elements, element)
        if array.ndim != 1:
            raise ShapeError(f"Expected a flat run of elements, not shape {array.shape}")
        return array
    listed = elements if isinstance(elements, list | tuple) else list(elements)
    return _from_data(listed, None) if element is None else cast_objects(listed, resolve_element(element))


def to_operand(value: Any, beside: NDArray | None = None) -> Any:
    """What to hand NumPy for an operand, or `NotImplemented`. Python's scalars stay as they are, and so weak.

    Beside an array of objects, any object is a scalar.
    """
    if isinstance(value, Storage):
        return value._array
    if type(value) in PLAIN_SCALARS or isinstance(value, np.number | np.bool_):
        return value
    if type(value) is np.ndarray and value.dtype.kind in "biufcO":
        return value
    if isinstance(value, np.ndarray | list | tuple | range):
        return to_array(value)
    if isinstance(value, int | float | complex):
        return value
    if isinstance(value, numbers.Number) or (beside is not None and beside.dtype.hasobject):
        return boxed(value)
    return NotImplemented


def to_argument(value: object) -> Any:
    """The same for a function, which has nobody to pass an unknown operand on to."""
    if isinstance(value, Storage):
        return value._array
    operand = to_operand(value)
    if operand is NotImplemented:
        raise TypeError(f"Expected a tensor or a number, not {type(value).__name__}")
    return operand


def _is_few_floats(data: Any) -> bool:
    """The commonest data needs no checks, which would cost more than it does to convert."""
    kind = type(data)
    if kind is not list and kind is not tuple:
        return kind is float
    if not 0 < len(data) <= _FEW:
        return False
    if type(data[0]) is not list:
        return _ONLY_FLOATS(map(type, data))
    width = len(data[0])
    for row in data:
        if type(row) is not list or len(row) != width or width > _FEW or not _ONLY_FLOATS(map(type, row)):
            return False
    return True


def _copy_of_numbers(data: Any, target: np.dtype[Any] | None) -> NDArray | None:
    """NumPy's reading of the data, unless it holds more than plain numbers or NumPy may have changed one."""
    if isinstance(data, np.ndarray):
        _refuse_mask(data)
        dtype = data.dtype
        if dtype.kind not in "biufc":
            return None
        if target is not None and dtype != target:
            return np.asarray(data)  # The conversion will make the copy.
        return np.array(data) if dtype.isnative else np.array(data, dtype.newbyteorder("="))
    is_nested = isinstance(data, _NESTING)
    if _has_odd_rows(data) if is_nested else isinstance(data, _TEXT):
        return None
    try:
        # An object's `__array__` may hand out its own memory even when asked for a copy.
        array = np.array(data) if is_nested else np.asarray(data).copy()
    except ValueError:
        return None
    dtype = array.dtype
    if dtype.kind in "fc":
        bound = _EXACT_SQUARES.get((dtype if target is None else target).char, EXACT_SQUARE)
        # Integers among floats get rounded if they are large. Unlike a ufunc, `vdot` overflows in silence.
        may_be_rounded = is_nested and not float(np.vdot(array, array).real) < bound
        if may_be_rounded and _has_integers(data, array.ndim):
            return None
    elif dtype.kind not in "biu" or (dtype.kind == "u" and dtype.itemsize == 8 and _has_integers(data, array.ndim)):
        return None
    return array if dtype.isnative else array.astype(dtype.newbyteorder("="))


def _has_odd_rows(data: Sequence[Any]) -> bool:
    """Whether NumPy would lose a mask or read bytes as numbers. Elements are not visited, only the rows."""
    depth, first = 0, data
    while isinstance(first, _NESTING) and first:
        depth, first = _deeper(depth), first[0]
    rows = data
    for level in range(depth - (type(first) in PLAIN_SCALARS)):
        rows = [item for row in rows if isinstance(row, _NESTING) for item in row] if level else rows
        for kind in set(map(type, rows)):
            if kind is not list and kind is not np.ndarray and issubclass(kind, bytearray | np.ndarray):
                return True
    return False


def _deeper(depth: int) -> int:
    if depth == _MOST_AXES:
        raise ShapeError(f"The data is nested more than {_MOST_AXES} deep")
    return depth + 1


def _has_integers(data: Any, rank: int) -> bool:
    if rank and not isinstance(data, Sequence):
        return False
    level: Iterable[Any] = [data]
    for _ in range(rank):
        level = itertools.chain.from_iterable(level)
    return any(issubclass(kind, int | np.integer) for kind in set(map(type, level)))


def _refuse_mask(array: NDArray) -> None:
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        raise ValueError("A tensor has no mask; say what the masked entries become with .filled(...)")


def _from_data(elements: Sequence[Any], target: np.dtype[Any] | None) -> NDArray:
    if target is not None:
        return cast_objects(elements, target)
    kinds = set(map(type, elements))
    has_numbers = any(issubclass(kind, numbers.Number | np.bool_) for kind in kinds)
    for kind in kinds:
        if issubclass(kind, _NOT_DATA) or (has_numbers and not issubclass(kind, numbers.Number | np.bool_)):
            stray = next(element for element in elements if type(element) is kind)
            what = "text" if issubclass(kind, _TEXT) else kind.__name__
            raise TypeError(
                f"Cannot make a tensor of {what} ({stray!r:.40}): expected numbers, or nested lists of them"
            )
    return cast_objects(elements, common_type(elements))


def _flatten(data: Any, rank: int | None) -> tuple[list[Any], tuple[int, ...]]:
    """The elements of nested data in row-major order, and its shape."""
    if isinstance(data, np.ndarray):
        _refuse_mask(data)
        return flat_elements(np.asarray(data)), data.shape
    _check_nesting(data, rank, first_only=True)
    level, shape = [data], list[int]()
    while len(shape) != rank and any(map(_may_nest, set(map(type, level)))):
        rows = [_row(item) for item in level]
        lengths = {None if row is None else len(row) for row in rows}
        if lengths == {None}:
            level = [_unboxed(item) for item in level]
            break
        if len(lengths) > 1:
            _check_nesting(data, rank, first_only=False)
        shape.append(lengths.pop() or 0)
        level = [item for row in rows for item in row or ()]
    return level, tuple(shape)


def _check_nesting(data: Any, rank: int | None, first_only: bool, depth: int = 0) -> Pattern:
    """Raise for data that is ragged or too deep, in the checker's words."""
    if isinstance(data, Storage | np.ndarray):
        array = data._array if isinstance(data, Storage) else data
        return tuple(array.shape)[: None if rank is None else rank - depth]
    row = None if depth == rank else _row(data)
    if row is None:
        return ()
    items = itertools.islice(row, 1 if first_only else None)
    return nest([_check_nesting(item, rank, first_only, _deeper(depth)) for item in items])


def _may_nest(kind: type) -> bool:
    return issubclass(kind, Sequence) or hasattr(kind, "__array__")


def _row(item: Any) -> Sequence[Any] | None:
    """The items along the first axis, or None for an element."""
    if isinstance(item, Sequence):
        return None if isinstance(item, _TEXT) else item
    if isinstance(item, np.generic) or not (isinstance(item, Storage) or hasattr(item, "__array__")):
        return None
    array = item._array if isinstance(item, Storage) else np.asanyarray(item)
    _refuse_mask(array)
    if not array.ndim:
        return None
    return flat_elements(np.asarray(array)) if array.ndim == 1 else list(np.asarray(array))


def _unboxed(item: Any) -> Any:
    array = item._array if isinstance(item, Storage) else item
    return flat_elements(array)[0] if isinstance(array, np.ndarray) and not array.ndim else item
