"""NumPy's elementwise functions on traced values."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from typedtensor.compiler.program import BOOL, DType
from typedtensor.compiler.tracing.graph import Nodes, Refusal, apply, watch
from typedtensor.compiler.tracing.values import (
    LOWERINGS,
    Traced,
    TracedArray,
    TracedNumber,
    as_traced,
    call_numpy,
    cast,
    from_nodes,
    lowers,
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
    """The exponents that NumPy also treats as cheaper operations, else the library's `pow`."""
    first = exponent.flat[0]
    if first.op == "constant" and not exponent.ndim and first.value in _POWERS:
        return _POWERS[first.value](base)
    return apply("pow", base, exponent)


_POWERS: dict[float, Formula] = {
    2: lambda x: apply("mul", x, x),
    1: np.copy,
    0.5: _op("sqrt"),
    -1: lambda x: apply("div", 1, x),
}


def _division_with_remainder(x: Nodes, y: Nodes) -> tuple[Nodes, Nodes]:
    """Python's `divmod`: the remainder has the sign of `y`, and the quotient is whole and agrees with it."""
    truncated = apply("fmod", x, y)
    is_exact = apply("eq", truncated, 0)
    wraps = apply("and", _not(is_exact), apply("xor", apply("lt", truncated, 0), apply("lt", y, 0)))
    remainder = apply("copysign", apply("select", wraps, apply("add", truncated, y), truncated), y)
    quotient = apply("div", apply("sub", x, truncated), y)
    quotient = apply("rint", apply("select", wraps, apply("sub", quotient, 1), quotient))
    return apply("copysign", quotient, apply("div", x, y)), remainder


def _is_finite(x: Nodes, answer: bool) -> Nodes:
    """A kernel's results stand only when its values are finite, so the question has one answer."""
    watch(x)
    return as_traced(np.full(x.shape, answer)).nodes


_SAME_NAME = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p")
_SAME_NAME_TOO = ("sqrt", "cbrt", "hypot", "fmod", "floor", "ceil", "trunc", "rint", "copysign")
_INVERSES = ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")

_ON_NUMBERS: dict[np.ufunc, Formula] = {
    np.add: _op("add"),
    np.subtract: _op("sub"),
    np.multiply: _op("mul"),
    np.negative: _op("neg"),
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
    np.divide: _op("div"),
    np.reciprocal: _POWERS[-1],
    np.absolute: _op("abs"),
    np.fabs: _op("abs"),
    np.power: _power,
    np.float_power: _power,
    np.floor_divide: lambda x, y: _division_with_remainder(x, y)[0],
    np.remainder: lambda x, y: _division_with_remainder(x, y)[1],
    np.signbit: lambda x: apply("lt", apply("copysign", 1, x), 0),
    np.logaddexp: lambda x, y: apply(
        "add", maximum(x, y), apply("log1p", apply("exp", apply("neg", apply("abs", apply("sub", x, y)))))
    ),
    np.isfinite: partial(_is_finite, answer=True),
    np.isnan: partial(_is_finite, answer=False),
    np.isinf: partial(_is_finite, answer=False),
}
_LOGICAL: dict[np.ufunc, Formula] = {
    np.logical_and: _op("and"),
    np.logical_or: _op("or"),
    np.logical_xor: _op("xor"),
    np.logical_not: _not,
}
_ON_BOOLS: dict[np.ufunc, Formula] = {
    **_LOGICAL,
    **dict.fromkeys((np.bitwise_and, np.multiply, np.minimum), _op("and")),
    **dict.fromkeys((np.bitwise_or, np.add, np.maximum), _op("or")),
    **dict.fromkeys((np.bitwise_xor, np.not_equal), _op("xor")),
    np.equal: lambda x, y: _not(apply("xor", x, y)),
    np.invert: _not,
}
_FORMULAS = {"f": _ON_FLOATS, "i": _ON_NUMBERS, "b": _ON_BOOLS}


def formula(ufunc: np.ufunc, dtype: DType) -> Formula:
    """What a ufunc does with nodes of this dtype."""
    if ufunc not in _FORMULAS.get(dtype.kind, ()):
        raise Refusal(f"numpy.{ufunc.__name__} is not supported on traced {dtype} values", "Compute in floats")
    return _FORMULAS[dtype.kind][ufunc]


def common_dtype(*operands: Traced) -> DType:
    """NumPy's promotion, in which Python's numbers adapt to the arrays beside them."""
    return np.result_type(*(x.real_type() if isinstance(x, TracedNumber) else x.dtype for x in operands))


def _elementwise(ufunc: np.ufunc, *values: Any, dtype: Any = None) -> Any:
    if len(values) > ufunc.nin:
        return call_numpy(ufunc, *values[: ufunc.nin], out=values[ufunc.nin])
    # Real arrays and scalars may have dtypes that nodes cannot, such as int32, until they are promoted.
    operands: list[Any] = [x if isinstance(x, np.ndarray | np.generic) else as_traced(x) for x in values]
    common = common_dtype(*operands) if dtype is None else np.dtype(dtype)
    working = BOOL if ufunc in _LOGICAL else ufunc.resolve_dtypes((common,) * ufunc.nin + (None,))[0]
    operands = [x if isinstance(x, Traced) else as_traced(x.astype(working)) for x in operands]
    result = formula(ufunc, working)(*(cast(operand.nodes, working) for operand in operands))
    return from_nodes(_laid_out_like(operands, result)[()])


def _laid_out_like(operands: list[Traced], result: Nodes) -> Nodes:
    """NumPy keeps its operands' order in memory, and that decides whether a later `reshape` copies or makes a view."""
    if result.ndim < 2 or all(operand.nodes.flags.c_contiguous for operand in operands):
        return result
    laid_out = np.empty_like(np.equal(operands[0].nodes, operands[-1].nodes), object)
    laid_out[...] = result
    return laid_out


LOWERINGS.update({ufunc: partial(_elementwise, ufunc) for ufunc in (*_ON_FLOATS, *_ON_BOOLS)})


@lowers(np.ufunc.outer)
def _outer(ufunc: np.ufunc, a: Any, b: Any, /) -> Any:
    left, right = TracedArray(as_traced(a).nodes), TracedArray(as_traced(b).nodes)
    return call_numpy(ufunc, left.reshape(left.shape + (1,) * right.ndim), right)


@lowers(np.where)
def where(condition: Any, x: Any = None, y: Any = None, /) -> Traced:
    if x is None:
        raise Refusal("The size of np.where(condition) depends on traced values", "Use np.where(condition, x, y)")
    choices = as_traced(x), as_traced(y)
    dtype = common_dtype(*choices)
    return TracedArray(
        apply("select", cast(as_traced(condition).nodes, BOOL), *(cast(c.nodes, dtype) for c in choices))
    )


@lowers(np.clip)
def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    clipped = call_numpy(np.positive, a)
    for ufunc, bound in ((np.maximum, a_min), (np.maximum, min), (np.minimum, a_max), (np.minimum, max)):
        if bound is not None:
            clipped = call_numpy(ufunc, clipped, bound)
    return clipped


@lowers(np.round, np.around)
def _round(a: Any, decimals: int = 0) -> Any:
    a, scale = as_traced(a), 10.0 ** abs(decimals)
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
    return call_numpy(np.less_equal, abs(call_numpy(np.subtract, a, b)), atol + rtol * abs(as_traced(b)))


@lowers(np.allclose)
def _allclose(*args: Any, **kwargs: Any) -> Any:
    return as_traced(_isclose(*args, **kwargs)).all().item()


@lowers(np.nan_to_num)
def _nan_to_num(x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    watch(as_traced(x).nodes)
    return call_numpy(np.positive, x)
