"""NumPy's constants, and the functions that programs use to work out sizes, whose results are followed exactly."""

import contextlib
import math
import operator
from collections.abc import Callable, Mapping

from typedtensor.libraries import AnyRow
from typedtensor.libraries.elements import COMPLEX, OBJECT, kind
from typedtensor.libraries.numpy.constructors import SCALAR_TYPES
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Poly, product
from typedtensor.values.array_likes import is_surely_array
from typedtensor.values.kinds import (
    FALSE,
    SOME_FLOAT,
    SOME_INT,
    TRUE,
    Array,
    Element,
    External,
    Items,
    Number,
    Repeated,
    Value,
)
from typedtensor.values.sequences import as_shape, from_size


def _known(value: Value) -> float | None:
    number = value.value if isinstance(value, Number) and value.element != "bool" else value
    return number if isinstance(number, (int, float)) else None


def _computed(function: Callable[..., float]) -> AnyRow:
    def row(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        numbers = [number for number in map(_known, args) if number is not None]
        if numbers and len(numbers) == len(args) and not kwargs:
            with contextlib.suppress(ArithmeticError, TypeError, ValueError):
                has_float = any(isinstance(number, float) for number in numbers)
                result = function(*(map(float, numbers) if has_float else numbers))
                if isinstance(result, int):
                    return from_size(result)
                return SOME_FLOAT if math.isnan(result) else Number("float64", result)
        return UNKNOWN

    return row


def _rounded(function: Callable[[float], int]) -> AnyRow:
    return _computed(lambda number: type(number)(function(number)))


def _of_sizes(function: Callable[[list[int]], int]) -> AnyRow:
    def row(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        shape = as_shape(args[0]) if len(args) == 1 and not kwargs else None
        sizes = [size for size in shape or () if isinstance(size, int)]
        return from_size(function(sizes)) if shape and len(sizes) == len(shape) else UNKNOWN

    return row


def _product(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    shape = as_shape(args[0]) if len(args) == 1 and not kwargs else None
    return from_size(product(shape)) if shape else UNKNOWN


def _is_scalar(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """An `Array` with no axes may be one of NumPy's scalars, or an array of rank 0."""
    value = args[0] if args else UNKNOWN
    if isinstance(value, (int, Poly, Number, str)):
        return TRUE
    has_items = isinstance(value, (Items, Repeated)) or (isinstance(value, Array) and value.shape not in _NO_AXES)
    return FALSE if has_items or value is None else UNKNOWN


def _is_iterable(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    is_scalar = _is_scalar(args, kwargs)
    if is_scalar is UNKNOWN:
        return UNKNOWN
    return TRUE if isinstance(args[0], str) or (is_scalar == FALSE and args[0] is not None) else FALSE


def _is_complex(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    own_kind = kind(args[0].element) if args and type(args[0]) is Array and is_surely_array(args[0]) else None
    return UNKNOWN if own_kind is None else TRUE if own_kind == COMPLEX else FALSE


_NO_AXES = ((), ANY_SHAPE)

EXACT: dict[str, AnyRow] = {
    "ceil": _rounded(math.ceil),
    "floor": _rounded(math.floor),
    "round around": _rounded(round),
    "trunc": _rounded(math.trunc),
    "rint": _computed(lambda number: float(round(number))),
    "int64 int_ intp": _computed(int),
    "square": _computed(lambda number: number * number),
    "floor_divide": _computed(operator.floordiv),
    "gcd": _computed(lambda first, second: math.gcd(first, second)),
    "lcm": _computed(lambda first, second: math.lcm(first, second)),
    "sqrt": _computed(math.sqrt),
    "log2": _computed(math.log2),
    "abs absolute": _computed(abs),
    "minimum": _computed(lambda first, second: min(first, second)),
    "maximum": _computed(lambda first, second: max(first, second)),
    "mod remainder": _computed(operator.mod),
    "prod": _product,
    "sum": _of_sizes(sum),
    "min amin": _of_sizes(min),
    "max amax": _of_sizes(max),
    "isscalar": _is_scalar,
    "iterable": _is_iterable,
    "iscomplexobj": _is_complex,
}
CONSTANTS: dict[str, Value] = {
    "newaxis": None,
    "pi": Number("float64", math.pi),
    "e": Number("float64", math.e),
    "inf": Number("float64", math.inf),
    "nan euler_gamma": SOME_FLOAT,
    "random._rand": External("numpy.random.RandomState()"),
    "True_": TRUE,
    "False_": FALSE,
    **{
        f"finfo().{name}": SOME_FLOAT
        for name in ("eps", "epsneg", "max", "min", "resolution", "tiny", "smallest_normal")
    },
    "iinfo().min iinfo().max iinfo().bits finfo().bits": SOME_INT,
}
DTYPES: dict[str, Element] = {
    **{names: element for element, names in SCALAR_TYPES.items()},
    "object_ str_ bytes_ datetime64 timedelta64 void": OBJECT,
}
