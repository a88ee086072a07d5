"""NumPy's elementwise functions on traced values."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from typedtensor.compiler.program import BOOL, FLOAT64, INT64, DType
from typedtensor.compiler.tracing.graph import Nodes, Refusal, apply, current_graph, require
from typedtensor.compiler.tracing.numpy_calls import LOWERINGS, call_numpy, lowers
from typedtensor.compiler.tracing.spellings import COMPARISONS
from typedtensor.compiler.tracing.values import (
    Traced,
    TracedArray,
    TracedNumber,
    as_index,
    as_number,
    as_traced,
    cast,
    from_nodes,
    is_constant,
    require_range,
)

Formula = Callable[..., Nodes]


def _op(name: str) -> Formula:
    return partial(apply, name)


def maximum(x: Nodes, y: Nodes) -> Nodes:
    return apply("select", apply("lt", y, x), x, y)


def minimum(x: Nodes, y: Nodes) -> Nodes:
    return apply("select", apply("lt", x, y), x, y)


def _not(x: Nodes) -> Nodes:
    return apply("xor", x, True)


def _sign(x: Nodes) -> Nodes:
    positive, negative = (cast(side, x.flat[0].dtype) for side in (apply("lt", 0, x), apply("lt", x, 0)))
    return apply("sub", positive, negative)


def _power(base: Nodes, exponent: Nodes) -> Nodes:
    """Common exponents as cheaper operations, else the library's `pow`."""
    first = exponent.flat[0]
    if first.op == "constant" and not exponent.ndim and first.value in _POWERS and not _lacks_slope(first.value):
        return _POWERS[first.value](base)
    return apply("pow", base, exponent)


def _lacks_slope(exponent: float) -> bool:
    """The derivative of `x * sqrt(x)` is NaN at 0."""
    return exponent == 1.5 and current_graph().is_differentiating


def _logaddexp(x: Nodes, y: Nodes) -> Nodes:
    """Both choices go by one comparison, which keeps the derivative right where the operands are equal."""
    is_first = apply("lt", y, x)
    larger, smaller = apply("select", is_first, x, y), apply("select", is_first, y, x)
    return apply("add", larger, apply("log1p", apply("exp", apply("sub", smaller, larger))))


_POWERS: dict[float, Formula] = {
    2: lambda x: apply("mul", x, x),
    1: np.copy,
    0.5: _op("sqrt"),
    -1: lambda x: apply("div", 1, x),
    3: lambda x: apply("mul", apply("mul", x, x), x),
    4: lambda x: _POWERS[2](_POWERS[2](x)),
    1.5: lambda x: apply("mul", x, apply("sqrt", x)),
}


def _division_with_remainder(x: Nodes, y: Nodes) -> tuple[Nodes, Nodes]:
    """Python's `divmod`: the remainder has the sign of `y`, and the quotient is whole and agrees with it."""
    truncated = apply("fmod", x, y)
    is_exact = apply("eq", truncated, 0)
    wraps = apply("and", _not(is_exact), apply("xor", apply("lt", truncated, 0), apply("lt", y, 0)))
    remainder = apply("select", wraps, apply("add", truncated, y), truncated)
    # A zero gets the sign of `y` too. `copysign` would lose the derivative there.
    not_positive = apply("neg", apply("sub", 0, remainder))
    remainder = apply("select", apply("lt", y, 0), not_positive, apply("add", remainder, 0))
    quotient = apply("div", apply("sub", x, truncated), y)
    quotient = apply("rint", apply("select", wraps, apply("sub", quotient, 1), quotient))
    return apply("copysign", quotient, apply("div", x, y)), remainder


def _whole_division(x: Nodes, y: Nodes) -> tuple[Nodes, Nodes]:
    """`divmod` of integers. The processor traps on a divisor of 0, and may on one of -1, even in an arm not taken."""
    dtype, x, y = x.flat[0].dtype, cast(x, INT64), cast(y, INT64)
    is_negative = apply("lt", y, 0)
    if not is_constant(TracedArray(y)) or any(node.value <= 0 for node in y.flat):
        require(apply("ne", y, 0), "it divides by zero")
        for operand in (x, y):
            require_range(operand, INT64)
        x, y = (apply("select", is_negative, apply("sub", 0, operand), operand) for operand in (x, y))
        y = maximum(y, as_traced(1).nodes)
    truncated = apply("truncated_remainder", x, y)
    wraps = apply("lt", truncated, 0)
    quotient = apply("sub", apply("exact_quotient", apply("sub", x, truncated), y), cast(wraps, INT64))
    remainder = apply("select", wraps, apply("add", truncated, y), truncated)
    return cast(quotient, dtype), cast(apply("select", is_negative, apply("sub", 0, remainder), remainder), dtype)


def _whole_power(base: Nodes, exponent: Nodes) -> Nodes:
    count = TracedArray(exponent).concrete("An integer has a traced exponent", "Make the base a float").item()
    if count < 0:
        raise ValueError("integers have no negative powers")
    power = as_traced(np.ones(np.broadcast(base, exponent).shape, base.flat[0].dtype)).nodes
    for bit in bin(count)[2:]:
        power = apply("mul", power, power)
        power = apply("mul", power, base) if bit == "1" else power
    return power


def _shift(op: str, x: Nodes, distance: Nodes) -> Nodes:
    width = 8 * x.flat[0].dtype.itemsize
    require(apply("and", apply("le", 0, distance), apply("lt", distance, width)), "it shifts all the bits out")
    return apply(op, x, apply("and", distance, width - 1))


_SAME_NAME = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p")
_SAME_NAME_TOO = ("sqrt", "cbrt", "hypot", "fmod", "floor", "ceil", "trunc", "rint", "copysign")
_INVERSES = ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")

_ON_NUMBERS: dict[np.ufunc, Formula] = {
    np.add: _op("add"),
    np.subtract: _op("sub"),
    np.multiply: _op("mul"),
    np.positive: np.copy,
    np.conjugate: np.copy,
    np.square: _POWERS[2],
    np.sign: _sign,
    np.maximum: maximum,
    np.minimum: minimum,
    np.fmax: maximum,
    np.fmin: minimum,
    np.less: _op("lt"),
    np.less_equal: _op("le"),
    np.greater: lambda x, y: apply("lt", y, x),
    np.greater_equal: lambda x, y: apply("le", y, x),
    np.equal: _op("eq"),
    np.not_equal: _op("ne"),
}
_ON_FLOATS: dict[np.ufunc, Formula] = {
    **_ON_NUMBERS,
    **{getattr(np, name): _op(name) for name in _SAME_NAME + _SAME_NAME_TOO},
    **{getattr(np, f"arc{name}"): _op(f"a{name}") for name in _INVERSES},
    **dict.fromkeys((np.deg2rad, np.radians), lambda x: apply("mul", x, math.pi / 180)),
    **dict.fromkeys((np.rad2deg, np.degrees), lambda x: apply("mul", x, 180 / math.pi)),
    np.negative: _op("neg"),
    np.divide: _op("div"),
    np.reciprocal: _POWERS[-1],
    np.absolute: _op("abs"),
    np.fabs: _op("abs"),
    np.power: _power,
    np.float_power: _power,
    np.floor_divide: lambda x, y: _division_with_remainder(x, y)[0],
    np.remainder: lambda x, y: _division_with_remainder(x, y)[1],
    np.signbit: lambda x: apply("lt", apply("copysign", 1, x), 0),
    np.logaddexp: _logaddexp,
    np.heaviside: lambda x, y: apply("select", apply("eq", x, 0), y, cast(apply("lt", 0, x), x.flat[0].dtype)),
    np.isfinite: _op("isfinite"),
    np.isnan: _op("isnan"),
    np.isinf: lambda x: _not(apply("or", apply("isfinite", x), apply("isnan", x))),
}
_ON_WHOLE_NUMBERS: dict[np.ufunc, Formula] = {
    **dict.fromkeys((np.floor, np.ceil, np.trunc), _POWERS[1]),
    np.isfinite: lambda x: as_traced(np.ones(x.shape, bool)).nodes,
    **dict.fromkeys((np.isnan, np.isinf), lambda x: as_traced(np.zeros(x.shape, bool)).nodes),
    np.bitwise_and: _op("and"),
    np.bitwise_or: _op("or"),
    np.bitwise_xor: _op("xor"),
}
_ON_INTEGERS: dict[np.ufunc, Formula] = {
    **_ON_NUMBERS,
    **_ON_WHOLE_NUMBERS,
    np.negative: lambda x: apply("sub", 0, x),
    np.absolute: lambda x: apply("select", apply("lt", x, 0), apply("sub", 0, x), x),
    np.invert: lambda x: apply("xor", x, -1),
    np.floor_divide: lambda x, y: _whole_division(x, y)[0],
    np.remainder: lambda x, y: _whole_division(x, y)[1],
    np.power: _whole_power,
    np.left_shift: partial(_shift, "shift_left"),
    np.right_shift: partial(_shift, "shift_right"),
}
_LOGICAL: dict[np.ufunc, Formula] = {
    np.logical_and: _op("and"),
    np.logical_or: _op("or"),
    np.logical_xor: _op("xor"),
    np.logical_not: _not,
}
_ON_BOOLS: dict[np.ufunc, Formula] = {
    **_LOGICAL,
    **_ON_WHOLE_NUMBERS,
    **dict.fromkeys((np.multiply, np.minimum), _op("and")),
    **dict.fromkeys((np.add, np.maximum), _op("or")),
    np.not_equal: _op("xor"),
    np.greater: lambda x, y: apply("and", x, _not(y)),
    np.less: lambda x, y: apply("and", _not(x), y),
    np.greater_equal: lambda x, y: apply("or", x, _not(y)),
    np.less_equal: lambda x, y: apply("or", _not(x), y),
    np.absolute: np.copy,
    np.equal: lambda x, y: _not(apply("xor", x, y)),
    np.invert: _not,
}
_FORMULAS = {"f": _ON_FLOATS, "i": _ON_INTEGERS, "u": _ON_INTEGERS, "b": _ON_BOOLS}


def formula(ufunc: np.ufunc, dtype: DType) -> Formula:
    """What a ufunc does with nodes of this dtype."""
    if ufunc not in _FORMULAS.get(dtype.kind, ()):
        raise Refusal(f"numpy.{ufunc.__name__} is not supported on traced {dtype} values", "Compute in floats")
    return _FORMULAS[dtype.kind][ufunc]


def common_dtype(*operands: Traced) -> DType:
    """NumPy's promotion, in which Python's numbers adapt to the arrays beside them."""
    return np.result_type(*(x.real_type() if isinstance(x, TracedNumber) else x.dtype for x in operands))


def _elementwise(ufunc: np.ufunc, *values: Any, dtype: Any = None) -> Any:
    # Real arrays and scalars may have dtypes that nodes cannot, such as float16, until they are promoted.
    operands: list[Any] = [x if isinstance(x, np.ndarray | np.generic) else as_traced(x) for x in values]
    common = common_dtype(*operands) if dtype is None else np.dtype(dtype)
    if ufunc in COMPARISONS.values() and common.kind in "iu":
        common = INT64  # NumPy compares with any Python integer, whether or not it fits.
    working = BOOL if ufunc in _LOGICAL else ufunc.resolve_dtypes((common,) * ufunc.nin + (None,))[0]
    nodes = [_as_operand(x, working) if isinstance(x, Traced) else as_traced(x.astype(working)).nodes for x in operands]
    result = formula(ufunc, working)(*nodes)
    if working.kind in "iu" and not result.ndim and ufunc in _MAY_OVERFLOW:  # Scalars do not wrap around in silence.
        require_range(_MAY_OVERFLOW[ufunc](*(cast(operand, FLOAT64) for operand in nodes)), working)
    return from_nodes(result[()])


_MAY_OVERFLOW: dict[np.ufunc, Formula] = {
    **{f: _ON_FLOATS[f] for f in (np.add, np.subtract, np.multiply, np.negative, np.absolute, np.power)},
    np.left_shift: lambda x, distance: apply("mul", x, apply("exp2", distance)),
}


def _as_operand(value: Traced, dtype: DType) -> Nodes:
    """A Python integer has to fit the integers beside it."""
    if type(value) is TracedNumber and dtype.kind in "iu" and not np.can_cast(value.dtype, dtype):
        require_range(value.nodes, dtype)
    return cast(value.nodes, dtype)


LOWERINGS.update({ufunc: partial(_elementwise, ufunc) for ufunc in (*_ON_FLOATS, *_ON_INTEGERS, *_ON_BOOLS)})


_OUTER_ADAPTS_NUMBERS = np.add.outer(np.ones(1, np.float32), 1.0).dtype == np.float32  # It depends on the version.


@lowers(np.ufunc.outer)
def _outer(ufunc: np.ufunc, a: Any, b: Any, /) -> Any:
    left, right = (as_traced(x) if _OUTER_ADAPTS_NUMBERS else TracedArray(as_traced(x).nodes) for x in (a, b))
    return call_numpy(ufunc, left[(..., *[None] * right.ndim)] if left.ndim else left, right)


@lowers(np.where)
def where(condition: Any, x: Any = None, y: Any = None, /) -> Traced:
    if x is None:
        current_graph().pin(as_traced(condition).nodes.flat)
        raise Refusal("The size of np.where(condition) depends on traced values", "Use np.where(condition, x, y)")
    choices = as_traced(x), as_traced(y)
    dtype = common_dtype(*choices)
    return TracedArray(
        apply("select", cast(as_traced(condition).nodes, BOOL), *(cast(c.nodes, dtype) for c in choices))
    )


@lowers(np.clip)
def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = a_min if min is None else min, a_max if max is None else max
    clipped: Any = TracedArray(as_traced(a).nodes.copy())
    for is_beyond, bound in ((np.less, low), (np.greater, high)):
        if bound is not None:
            clipped = where(call_numpy(is_beyond, clipped, bound), bound, clipped)
    return clipped[()]


@lowers(np.round, np.around)
def _round(a: Any, decimals: int = 0) -> Any:
    decimals = as_index(decimals)
    a, scale = TracedArray(as_traced(a).nodes), 10.0 ** abs(decimals)
    if a.dtype.kind in "iu" and decimals >= 0:
        return call_numpy(np.positive, a)
    if a.dtype.kind != "f":
        raise TypeError("only floats can be rounded")
    return call_numpy(np.rint, a * scale) / scale if decimals >= 0 else call_numpy(np.rint, a / scale) * scale


@lowers(np.sinc)
def _sinc(x: Any) -> Any:
    angle = call_numpy(np.multiply, x, np.pi)
    angle = where(angle, angle, np.finfo(angle.dtype).eps)
    return call_numpy(np.sin, angle) / angle


@lowers(np.isclose)
def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    b = call_numpy(np.multiply, b, 1.0)
    is_near = call_numpy(np.less_equal, abs(call_numpy(np.subtract, a, b)), atol + rtol * abs(b))
    return is_near & call_numpy(np.isfinite, b)


@lowers(np.allclose)
def _allclose(*args: Any, **kwargs: Any) -> Any:
    return as_traced(_isclose(*args, **kwargs)).all().item()


@lowers(np.nan_to_num)
def _nan_to_num(x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    numbers = TracedArray(as_traced(x).nodes.copy())
    if numbers.dtype.kind != "f":
        return numbers[()]
    largest, is_nan = np.finfo(numbers.dtype).max, call_numpy(np.isnan, numbers)
    signs: Any = where(is_nan, 0.0, numbers)
    limits = where(signs > 0, largest if posinf is None else posinf, -largest if neginf is None else neginf)
    replacements = where(is_nan, nan, limits).astype(numbers.dtype)
    return where(call_numpy(np.isfinite, numbers), numbers, replacements)[()]


@lowers(np.select)
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = call_numpy(np.where, condition, choice, default)
    return default


@lowers(np.array_equal)
def _array_equal(a1: Any, a2: Any) -> Any:
    left, right = as_traced(a1), as_traced(a2)
    return left.shape == right.shape and as_number(call_numpy(np.all, call_numpy(np.equal, left, right)))
