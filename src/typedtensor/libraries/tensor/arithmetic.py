"""Operators, and functions of each element."""

import functools
from collections.abc import Callable, Mapping

from typedtensor.libraries import AnyRow
from typedtensor.libraries.elements import ElementRule
from typedtensor.libraries.tensor import promotion
from typedtensor.libraries.tensor.promotion import divided, floored, integral, promoted, transcendental
from typedtensor.libraries.tensor.row import ElementRow, TensorRow, as_element, is_tensor
from typedtensor.shapes.axes import unchanged
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.dims import Dims
from typedtensor.shapes.products import matmul
from typedtensor.values.kinds import Array, Value

_UNARY: dict[str, ElementRule] = {
    "negative positive bitwise_invert": promoted,
    "sign ceil floor trunc": promotion.rounded,
    "square conj": integral,
    "reciprocal": divided,
    "abs real imag": promotion.magnitude,
    "acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2 sin sinh sqrt tan tanh": transcendental,
    "isfinite isinf isnan signbit": "bool",
    "logical_not": promotion.logical,
}
_BINARY: dict[str, ElementRule] = {
    "add subtract multiply maximum minimum bitwise_and bitwise_or bitwise_xor": promoted,
    "remainder bitwise_left_shift bitwise_right_shift": integral,
    "floor_divide": floored,
    "divide": divided,
    "atan2 copysign hypot logaddexp nextafter": transcendental,
    "equal not_equal less less_equal greater greater_equal": "bool",
    "logical_and logical_or logical_xor": promotion.logical,
}
_OPERATORS: dict[str, tuple[str, ElementRule]] = {
    "add": ("+", promoted),
    "sub": ("-", promoted),
    "mul": ("*", promoted),
    "truediv": ("/", divided),
    "floordiv": ("//", floored),
    "mod": ("%", integral),
    "and": ("&", promoted),
    "or": ("|", promoted),
    "xor": ("^", promoted),
    "lshift": ("<<", integral),
    "rshift": (">>", integral),
}
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}


def _broadcasting(operation: str) -> Callable[..., Dims]:
    """The rule for operands of which some may be left out."""
    return lambda *shapes: broadcast(*(shape for shape in shapes if shape is not None), operation=operation)


def _of_numbers_too(row: AnyRow) -> AnyRow:
    """Given only numbers, a function of each element returns a number."""

    def function(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        result = row(args, kwargs)
        has_tensor = any(map(is_tensor, (*args, *kwargs.values())))
        is_number = isinstance(result, Array) and not result.shape and not has_tensor
        return as_element(result) if is_number else result

    return function


def _reflected(row: AnyRow) -> AnyRow:
    return lambda args, kwargs: row(args[::-1], kwargs)


def _operator(name: str, row: AnyRow) -> dict[str, AnyRow]:
    return {f"Tensor.__{name}__": row, f"Tensor.__r{name}__": _reflected(row)}


def _power(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """NumPy computes `x ** 2` as `square(x)`, whose element type is another for booleans."""
    return _SQUARE(args[:1], kwargs) if args[1:] == (2,) else _POWER(args, kwargs)


def _raising(operation: str) -> AnyRow:
    """A negative power of integers is a float."""
    whole, fractional = (TensorRow(_TWO, _broadcasting(operation), element) for element in (integral, divided))

    def power(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        is_negative = len(args) == 2 and isinstance(args[1], int) and args[1] < 0
        return (fractional if is_negative else whole)(args, kwargs)

    return power


_TWO = "x1: array, x2: array"
_CLOSE = f"{_TWO}, *, rtol, atol, equal_nan"
_POWER = _raising("**")
_CLIP = TensorRow("self: data, min: data?, max: data?", _broadcasting("clip"), promoted)
_SQUARE = TensorRow("x: pattern", unchanged, integral)
_both = functools.partial(broadcast, operation="divmod")

ROWS: dict[str, AnyRow] = {
    "Tensor.__neg__ Tensor.__pos__ Tensor.__invert__ Tensor.conj": TensorRow("self: pattern", unchanged),
    "Tensor.__abs__": TensorRow("self: pattern", unchanged, promotion.magnitude),
    "round Tensor.round": TensorRow("self: pattern, decimals", unchanged),
    "astype Tensor.astype": TensorRow("self: pattern, dtype", unchanged),
    "Tensor.clip": _CLIP,
    "clip": _of_numbers_too(_CLIP),
    "where": _of_numbers_too(TensorRow("condition: condition, x1: data, x2: data", _broadcasting("where"), promoted)),
    "pow": _of_numbers_too(_raising("pow")),
    "isclose": TensorRow(_CLOSE, _broadcasting("isclose"), "bool"),
    "allclose": ElementRow(_CLOSE, lambda *shapes: _broadcasting("allclose")(*shapes)[:0], "bool"),
    "Tensor.__pow__": _power,
    "Tensor.__rpow__": _reflected(_POWER),
    **_operator("matmul", ElementRow(_TWO, matmul, promoted)),
    **_operator("divmod", TensorRow(_TWO, lambda *shapes: [_both(*shapes)] * 2, floored)),
}
for _names, _element in _UNARY.items():
    ROWS[_names] = _of_numbers_too(TensorRow("x: pattern", unchanged, _element))
for _names, _element in _BINARY.items():
    ROWS |= {name: _of_numbers_too(TensorRow(_TWO, _broadcasting(name), _element)) for name in _names.split()}
for _name, (_symbol, _element) in _OPERATORS.items():
    ROWS |= _operator(_name, TensorRow(_TWO, _broadcasting(_symbol), _element))
for _name, _symbol in _COMPARISONS.items():
    ROWS[f"Tensor.__{_name}__"] = TensorRow(_TWO, _broadcasting(_symbol), "bool")
