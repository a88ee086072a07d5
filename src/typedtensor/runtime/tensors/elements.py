"""Element types, and conversion between them that keeps every value or refuses."""

import functools
import numbers
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn, TypeAlias

import numpy as np

from typedtensor.runtime.storage import Storage, wrap
from typedtensor.runtime.tensors.aliases import AnyTensor, NDArray
from typedtensor.runtime.tensors.wrapping import as_tensor, element_class

Target: TypeAlias = "np.dtype[Any] | type"
"""A numeric dtype, or the class of elements that are stored as objects."""

EXACT_SQUARE = 2.0**106
"""Every integer whose square is below this is also a `float`."""
_PYTHON_DTYPES: dict[object, np.dtype[Any]] = {kind: np.dtype(kind) for kind in (float, int, bool, complex)}


def resolve_element(element: Any) -> Target:
    """How elements of this type are stored. It may be a class, a dtype or a dtype's name."""
    if isinstance(element, type):
        if element in _PYTHON_DTYPES:
            return _PYTHON_DTYPES[element]
        if not issubclass(element, (np.number, np.bool_, np.object_)):
            return element
    elif not isinstance(element, (np.dtype, str)):
        raise TypeError(f"{element!r} is not an element type")
    dtype: np.dtype[Any] = np.dtype(element)
    if dtype.kind == "O":
        return object
    if dtype.kind not in "biufc":
        raise TypeError(f"A tensor cannot hold NumPy's {dtype}; name the class of its elements instead")
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def storage_dtype(element: object) -> np.dtype[Any] | None:
    """The same as a `dtype` argument for NumPy."""
    if element is None:
        return None
    target = resolve_element(element)
    return np.dtype(object) if isinstance(target, type) else target


def common_type(elements: Sequence[object]) -> Target:
    """The type that holds all of these: NumPy's promotion for plain numbers, and `Fraction` for it among those."""
    return _common_type(frozenset(map(type, elements)))


@functools.lru_cache(maxsize=256)
def _common_type(kinds: frozenset[type]) -> Target:
    others = [kind for kind in kinds if not _is_plain_number(kind)]
    if not others:
        return np.result_type(*kinds or [float])
    is_number = len(others) == 1 and issubclass(others[0], numbers.Number) and not issubclass(others[0], int | float)
    return others[0] if is_number else object


def as_gathered(result: Any, operands: Iterable[object]) -> AnyTensor:
    """The tensor of elements picked from `operands`. Integers that land among fractions become fractions.

    NumPy would store them as they are, and dividing them later would bring floats into an exact tensor.
    """
    tensor: AnyTensor = wrap(result) if type(result) is np.ndarray else as_tensor(result)
    array = tensor._array
    if not array.dtype.hasobject:
        return tensor
    target = _common_type(frozenset(map(_class_in, operands)) - {object, type(None)})
    if not (isinstance(target, type) and issubclass(target, numbers.Number)):
        return tensor
    elements = [_as_class(item, target) if isinstance(item, int | np.integer) else item for item in array.flat]
    return as_tensor(np.fromiter(elements, object, array.size).reshape(array.shape))


def _class_in(operand: object) -> type:
    array = operand._array if isinstance(operand, Storage) else operand
    return element_class(array) if isinstance(array, np.ndarray) else type(array)


def _is_plain_number(kind: type) -> bool:
    return kind in _PYTHON_DTYPES or (kind is not np.timedelta64 and issubclass(kind, np.number | np.bool_))


def convert_array(array: NDArray, element: object) -> NDArray:
    """The one conversion that may change values, because it was asked for: `astype`."""
    target = resolve_element(element)
    if not isinstance(target, type):
        return array.astype(target, copy=False)
    elements = [item if isinstance(item, target) else target(item) for item in array.ravel().tolist()]
    return cast_objects(elements, target).reshape(array.shape)


def cast_array(array: NDArray, dtype: np.dtype[Any]) -> NDArray:
    """A numeric array as another dtype. Only floats may be rounded, to narrower floats."""
    source = array.dtype
    if source == dtype:
        return array
    if np.can_cast(source, dtype):
        cast = array.astype(dtype)
        # NumPy calls it safe to make floats of 64-bit integers, which it is only for those below 2**53.
        if (
            source.kind not in "iu"
            or dtype.kind not in "fc"
            or source.itemsize < 8
            or np.vdot(cast, cast).real < EXACT_SQUARE
        ):
            return cast
    if source.kind == "c" and dtype.kind != "c":
        _refuse_first(array.imag != 0, array, dtype)
        return cast_array(array.real.copy(), dtype)
    with np.errstate(all="ignore"):
        cast = array.astype(dtype)
    if not array.size:
        return cast
    if source.kind in "fc" and dtype.kind in "fc":
        _refuse_first(np.isinf(cast) & np.isfinite(array), array, dtype)
    elif source.kind == "f":
        _refuse_first((cast != array) | _out_of_range(array, dtype), array, dtype)
    elif dtype.kind in "biu":
        _refuse_first(cast != array, array, dtype)
    elif max(int(array.max()), -int(array.min())) > _largest_exact_integer(dtype):
        # NumPy would compare a large integer with a float by rounding it; Python compares exactly.
        _refuse_first(cast.astype(object) != array.astype(object), array, dtype)
    return cast


def _out_of_range(floats: NDArray, dtype: np.dtype[Any]) -> Any:
    """Some processors saturate, and the largest int64 then compares equal to the float just past it."""
    return dtype.kind != "b" and floats >= np.float64(np.iinfo(dtype).max + 1)


def cast_objects(elements: Sequence[Any], target: Target) -> NDArray:
    """Python objects as a flat array of the target type."""
    kinds = set(map(type, elements))
    if isinstance(target, type):
        if any(issubclass(kind, np.ndarray) for kind in kinds):
            raise TypeError("An ndarray is mutable and cannot be an element; tt.tensor(...) of it can")
        if not all(issubclass(kind, target) for kind in kinds):
            elements = [_as_class(element, target) for element in elements]
        return np.fromiter(elements, object, len(elements))
    if all(map(_is_plain_number, kinds)):
        try:
            array = np.fromiter(elements, _common_type(frozenset(kinds)), len(elements))
            if len(kinds) == 1 or not _may_round_integers(array, target):
                return cast_array(array, target)
        except OverflowError:
            pass  # The loop below finds the integer at fault, if it is one for the target.
    with np.errstate(all="ignore"):
        return np.fromiter((_as_number(element, target) for element in elements), target, len(elements))


def _may_round_integers(mixed: NDArray, target: np.dtype[Any]) -> bool:
    """Whether some of these numbers are so large that, had they been integers, they might have changed as floats."""
    if mixed.dtype.kind not in "fc":
        return False
    limit = min(_largest_exact_integer(dtype) for dtype in (mixed.dtype, target) if dtype.kind in "fc")
    return bool((np.isfinite(mixed) & (abs(mixed.real) >= limit)).any())


def _largest_exact_integer(floats: np.dtype[Any]) -> int:
    return 1 << (np.finfo(floats).nmant + 1)


def _as_class(element: Any, target: type) -> object:
    if isinstance(element, target):
        return element
    if not (isinstance(element, numbers.Number | np.bool_) and issubclass(target, numbers.Number)):
        _refuse_kind(element, target)
    number = element.item() if isinstance(element, np.generic) else element
    make: Any = target
    try:
        converted = make(number)
    except (TypeError, ValueError, ArithmeticError):
        _refuse(number, target)
    return converted if converted == number else _refuse(number, target)


def _as_number(element: Any, dtype: np.dtype[Any]) -> object:
    if not isinstance(element, numbers.Number | np.bool_) or isinstance(element, np.timedelta64):
        _refuse_kind(element, dtype)
    number: Any = element.item() if isinstance(element, np.generic) else element
    if isinstance(number, complex) and dtype.kind != "c":
        number = _refuse(number, dtype) if number.imag else number.real
    try:
        stored = dtype.type(number if dtype.kind not in "iu" else int(number))
    except (TypeError, ValueError, ArithmeticError):
        _refuse(number, dtype)
    if isinstance(number, float | complex) and dtype.kind in "fc":
        kept = not np.isinf(stored) or not np.isfinite(number)
    else:
        kept = stored.item() == number
    return stored if kept else _refuse(number, dtype)


def _refuse_first(changed: NDArray, array: NDArray, dtype: np.dtype[Any]) -> None:
    if changed.any():
        _refuse(array[changed].item(0), dtype)


def _refuse(number: object, target: Target) -> NoReturn:
    is_huge = isinstance(number, int) and number.bit_length() > 128
    shown = f"an integer of {number.bit_length()} bits" if isinstance(number, int) and is_huge else repr(number)
    overflows = isinstance(number, int) and not isinstance(target, type) and target.kind in "iu"
    reason = f": it is out of range for {target}" if overflows else " without changing it"
    raise ValueError(f"Cannot store {shown} in a tensor of {_name(target)}{reason}")


def _refuse_kind(element: object, target: Target) -> NoReturn:
    what = "text" if isinstance(element, str | bytes | bytearray) else type(element).__name__
    raise TypeError(f"Cannot store {what} ({element!r:.40}) in a tensor of {_name(target)}")


def _name(target: Target) -> str:
    return (target if isinstance(target, type) else element_class(np.empty(0, target))).__name__
