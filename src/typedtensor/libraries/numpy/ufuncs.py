"""Ufuncs with their methods, the operators that call them, and other functions that work element by element."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Case
from typedtensor.libraries.elements import (
    OBJECT,
    ElementRule,
    Operands,
    counted,
    inexact,
    kind,
    measured,
    promoted,
    real,
    same,
    widened,
)
from typedtensor.libraries.numpy.summaries import by_ufunc
from typedtensor.libraries.outputs import stretched
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes.axes import length, replace_axis, resolve_axis, unchanged
from typedtensor.shapes.broadcasting import broadcast, broadcast_to, update_in_place
from typedtensor.shapes.dims import UNKNOWN, Dims, VariadicDim
from typedtensor.shapes.indexing import IndexItem, Mask, Picks, check_picks, index
from typedtensor.values.kinds import Array, Element, Items, Number, Repeated, Value

UNARY: dict[str, ElementRule | list[ElementRule]] = {
    "sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh asin acos atan asinh acosh atanh": inexact,
    "exp exp2 expm1 log log2 log10 log1p sqrt cbrt deg2rad rad2deg degrees radians fabs rint spacing": inexact,
    "negative positive sign floor ceil trunc invert bitwise_not bitwise_invert": same,
    "square reciprocal conj conjugate": counted,
    "bitwise_count": "uint8",
    "abs absolute": real,
    "isfinite isinf isnan isnat signbit logical_not": "bool",
    "modf": [inexact, inexact],
    "frexp": [inexact, "int32"],
}
BINARY: dict[str, ElementRule | list[ElementRule]] = {
    "add subtract multiply maximum minimum fmax fmin gcd lcm bitwise_and bitwise_or bitwise_xor": promoted,
    "power pow floor_divide mod remainder fmod left_shift right_shift bitwise_left_shift bitwise_right_shift": counted,
    "divide true_divide arctan2 atan2 hypot copysign nextafter heaviside": inexact,
    "ldexp": "floating",
    "logaddexp logaddexp2": inexact,
    "float_power": widened(inexact),
    "equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor": "bool",
    "divmod": [counted, counted],
}
_ARITHMETIC: dict[str, tuple[str, ElementRule]] = {
    "add": ("+", promoted),
    "sub": ("-", promoted),
    "mul": ("*", promoted),
    "truediv": ("/", inexact),
    "floordiv": ("//", counted),
    "mod": ("%", counted),
    "pow": ("**", counted),
    "lshift": ("<<", counted),
    "rshift": (">>", counted),
    "and": ("&", promoted),
    "or": ("|", promoted),
    "xor": ("^", promoted),
}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_OPTIONS = "where: condition?, dtype, casting, order, subok, signature"
_PAIR = "self: array, other: array"


def _elementwise(operation: str, *shapes: Dims | None) -> Dims:
    return broadcast(*(shape for shape in shapes if shape is not None), operation=operation)


def _two_results(operation: str, *shapes: Dims | None) -> Result:
    return [_elementwise(operation, *shapes)] * 2


def _reduce_at(shape: Dims, starts: Picks, axis: int) -> Dims:
    check_picks(starts, shape, resolve_axis(axis, shape))
    return replace_axis(shape, axis, length(starts.shape, "The indices of reduceat"))


def _at(shape: Dims, items: Sequence[IndexItem], operand: Dims = ()) -> None:
    broadcast_to(operand, index(shape, items), "apply {} at a selection of {}")


def _ufunc_rows(name: str, element: ElementRule | list[ElementRule], inputs: str) -> Iterator[tuple[str, AnyRow]]:
    if isinstance(element, list):
        yield name, Row(f"{inputs}, *, out, {_OPTIONS}", partial(_two_results, name), element, out=stretched)
    else:
        yield name, Row(f"{inputs}, out, *, {_OPTIONS}", partial(_elementwise, name), element, out=stretched)


def _binary_methods(name: str, element: ElementRule) -> Iterator[tuple[str, AnyRow]]:
    total = counted if name in ("add", "multiply") else element
    reduction = "array: array, axis: axes? = 0, dtype, out, keepdims: flag = False, initial, where: condition?"
    yield f"{name}.reduce", Row(reduction, by_ufunc, total)
    yield f"{name}.accumulate", Row("array: array, axis: axis = 0, dtype, out", unchanged, total)
    yield f"{name}.reduceat", Row("array: array, indices: picks, axis: axis = 0, dtype, out", _reduce_at, total)
    yield f"{name}.outer", Row("A: array, B: array, *, out, dtype", lambda a, b: a + b, element, out=stretched)
    yield f"{name}.at", Row("a: array, indices: index, b: data", _at, None)


def _all_ufunc_rows() -> Iterator[tuple[str, AnyRow]]:
    unary_at = Row("a: array, indices: index", _at, None)
    for names, element in UNARY.items():
        for name in names.split():
            yield from _ufunc_rows(name, element, "x: array")
            if not isinstance(element, list):
                yield f"{name}.at", unary_at
    for names, element in BINARY.items():
        for name in names.split():
            yield from _ufunc_rows(name, element, "x1: array, x2: array")
            if not isinstance(element, list):
                yield from _binary_methods(name, element)


def _reflected(symbol: str, right: Dims, left: Dims) -> Dims:
    return broadcast(left, right, operation=symbol)


def _in_place(symbol: str, target: Dims, operand: Dims) -> Dims:
    # A scalar cannot be written to, so its name is bound to a new array instead.
    return update_in_place(target, operand, symbol) if target else operand


def _element_in_place(rule: ElementRule, operands: Operands) -> Element:
    target = operands[0]
    if isinstance(target, Array) and any(not isinstance(size, VariadicDim) for size in target.shape):
        return target.element
    result = rule(operands) if callable(rule) else rule
    return result if kind(result) == kind(target.element) else None


def _unless_repeating(multiply: AnyRow, args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """A NumPy integer times a list repeats the list."""
    if len(args) == 2 and isinstance(args[0], Array) and isinstance(args[1], (Items, Repeated)):  # noqa: SIM102
        if all(isinstance(size, VariadicDim) for size in args[0].shape):
            return UNKNOWN
    return multiply(args, kwargs)


def _operator_rows() -> Iterator[tuple[str, AnyRow]]:
    for name, (symbol, element) in _ARITHMETIC.items():
        rows = {
            name: Row(_PAIR, partial(_elementwise, symbol), element),
            f"r{name}": Row(_PAIR, partial(_reflected, symbol), element),
            f"i{name}": Row(
                "self: array, other: data", partial(_in_place, f"{symbol}="), partial(_element_in_place, element)
            ),
        }
        for method, row in rows.items():
            yield f"ndarray.__{method}__", partial(_unless_repeating, row) if name == "mul" else row
    for name, symbol in _COMPARISONS.items():
        yield f"ndarray.__{name}__", Row(_PAIR, partial(_elementwise, symbol), "bool")


def _clip(signature: str) -> Row:
    return Row(f"{signature}, {_OPTIONS}", partial(_elementwise, "clip"), promoted, out=stretched)


def _closeness(operation: str, result: Value = None) -> Row:
    def rule(*shapes: Dims | None) -> Result:
        shape = _elementwise(operation, *shapes)
        return result or shape

    return Row("a: array, b: array, rtol: condition?, atol: condition?, equal_nan", rule, "bool")


def _piecewise(shape: Dims, conditions: Value, case: Case) -> Dims:
    """Each condition in a list of them is a mask of the array."""
    for condition in conditions.items if isinstance(conditions, Items) else ():
        if isinstance(condition, Array) and condition.shape and shape:
            index(shape, [Mask(case.expand(condition.shape))])
    return shape


ROWS: dict[str, AnyRow] = {
    **dict(_all_ufunc_rows()),
    **dict(_operator_rows()),
    "ndarray.__divmod__ ndarray.__rdivmod__": Row(_PAIR, partial(_two_results, "divmod"), counted),
    "ndarray.__neg__ ndarray.__pos__ ndarray.__invert__ ndarray.conj ndarray.conjugate": Row(
        "self: pattern", unchanged
    ),
    "ndarray.__abs__ real imag": Row("val: pattern", unchanged, real),
    "round around ndarray.round": Row(
        "a: pattern, decimals, out", unchanged, lambda xs: None if same(xs) == "bool" else same(xs), out=stretched
    ),
    "fix": Row("x: pattern, out", unchanged, out=stretched),
    "isposinf isneginf": Row("x: pattern, out", unchanged, "bool", out=stretched),
    "isreal iscomplex": Row("x: pattern", unchanged, "bool"),
    "angle": Row("z: pattern, deg", unchanged, measured),
    "sinc i0": Row("x: pattern", unchanged, inexact),
    "nan_to_num": Row("x: pattern, copy, nan, posinf, neginf", unchanged),
    "real_if_close": Row("a: pattern, tol", unchanged, lambda xs: same(xs) if real(xs) == same(xs) else None),
    "emath.sqrt emath.log emath.log2 emath.log10 emath.arccos emath.arcsin emath.arctanh": Row(
        "x: pattern", unchanged, None
    ),
    "emath.logn": Row("n: array, x: array", partial(_elementwise, "logn"), None),
    "emath.power": Row("x: array, p: array", partial(_elementwise, "power"), None),
    "clip": _clip("a: array, a_min: data?, a_max: data?, out, *, min: data?, max: data?"),
    "ndarray.clip": _clip("self: array, min: data?, max: data?, out, *"),
    "isclose": _closeness("isclose"),
    "allclose": _closeness("allclose", Number("bool")),
    "piecewise": Row("x: array, condlist: value, funclist, *args, **kwargs", _piecewise, takes_case=True),
    "unwrap": Row("p: array, discont, axis: axis = -1, *, period", unchanged, None),
    "is_busday": Row("dates: pattern, weekmask, holidays, busdaycal, out", unchanged, "bool"),
    "datetime_as_string": Row("arr: pattern, unit, timezone, casting", unchanged, OBJECT),
    "busday_count": Row(
        "begindates: data, enddates: data, weekmask, holidays, busdaycal, out",
        partial(_elementwise, "busday_count"),
        "int64",
    ),
    "busday_offset": Row(
        "dates: data, offsets: data, roll, weekmask, holidays, busdaycal, out",
        partial(_elementwise, "busday_offset"),
        OBJECT,
    ),
}
