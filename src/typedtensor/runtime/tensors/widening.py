"""Integer tensors that are used as float ones.

To a type checker a `bool` is an `int`, an `int` a `float` and a `float` a `complex`, so it passes
`up: Vector[L[3], float] = tt.tensor([0, 0, 1])`. Where NumPy would then refuse or truncate, the elements are widened.
"""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from typedtensor.runtime.tensors.aliases import NDArray
from typedtensor.runtime.tensors.conversion import to_array, to_elements_of
from typedtensor.runtime.tensors.elements import cast_array

_BOOL, _INT, _FLOAT, _COMPLEX = np.dtype(bool), np.dtype(int), np.dtype(float), np.dtype(complex)
_WIDER: Final[dict[tuple[str, str], np.dtype[Any]]] = {
    **dict.fromkeys([("b", "f"), ("i", "f")], _FLOAT),
    **dict.fromkeys([("b", "c"), ("i", "c"), ("f", "c")], _COMPLEX),
}
"""By the kinds of a tensor and of the values written to it."""


def may_widen(array: NDArray) -> bool:
    """Whether the elements are Python's `bool`, `int` or `float`. No checker takes NumPy's other types for wider."""
    return array.dtype in (_FLOAT, _INT, _BOOL)


def to_written(array: NDArray, data: object) -> NDArray:
    """`data` in the element type that a copy of `array` has once `data` is written to it."""
    if not may_widen(array):
        return to_elements_of(array, data)
    try:
        values = data if type(data) is np.ndarray and data.dtype == array.dtype else to_array(data)
    except (TypeError, ValueError):
        return to_elements_of(array, data)  # It takes integers past 64 bits as floats, and words its errors better.
    kinds = array.dtype.kind, values.dtype.kind
    if kinds in _WIDER and values.size:
        return cast_array(values, _WIDER[kinds])
    if kinds in (("b", "i"), ("b", "u")) and ((values != 0) & (values != 1)).any():
        return cast_array(values, _INT)
    return to_elements_of(array, values)


def reciprocal(x: Any) -> Any:
    """`1 / x`. NumPy's own function truncates the reciprocal of an integer to 0."""
    return np.divide(1, x) if np.asarray(x).dtype.kind in "biu" else np.reciprocal(x)


def allowing_negative_exponents(power: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """`power`, giving floats for an integer to a negative integer, as Python does. NumPy refuses that."""

    def compute(base: Any, exponent: Any) -> Any:
        try:
            return power(base, exponent)
        except ValueError:
            if np.result_type(base, exponent).kind != "i":
                raise
        return power(np.asarray(base, float), exponent)

    return compute
