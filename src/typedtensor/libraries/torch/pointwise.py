"""Operators, and functions that work element by element."""

from collections.abc import Callable
from functools import partial
from typing import Final

from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.elements import ElementRule
from typedtensor.libraries.torch.elements import COMPLEX_FLOAT, FLOAT, inexact, promoted, real, same
from typedtensor.libraries.torch.row import TorchRow, overloaded
from typedtensor.shapes.axes import require_rank, unchanged
from typedtensor.shapes.broadcasting import broadcast, broadcast_to, update_in_place
from typedtensor.shapes.dims import UNKNOWN, Dims, Pattern
from typedtensor.shapes.nesting import fixed
from typedtensor.shapes.products import matmul
from typedtensor.values.kinds import SOME_BOOL, Array, Items, Repeated, Value

_ONE: Final = "input: tensor"
_TWO: Final = "input: data, other: data"

_UNARY: Final[list[tuple[str, str, ElementRule]]] = [
    (
        "acos acosh arccos arccosh arcsin arcsinh arctan arctanh asin asinh atan atanh cos cosh deg2rad digamma erf "
        "erfc erfinv exp exp2 expm1 i0 lgamma log log10 log1p log2 rad2deg reciprocal rsqrt sigmoid sin sinc sinh sqrt "
        "tan tanh",
        "",
        inexact,
    ),
    ("bitwise_not ceil conj_physical fix floor frac neg negative relu selu sgn sign trunc", "", same),
    ("square", "", lambda operands: "int64" if same(operands) == "bool" else same(operands)),
    ("abs absolute", "", real),
    ("logical_not", "", "bool"),
    ("round", ", *, decimals", same),
    ("logit", ", eps", inexact),
    ("mvlgamma", ", p", inexact),
    ("nan_to_num", ", nan, posinf, neginf", same),
]
"""Names, further parameters and element types. Each also has a form that works in place."""
_BROADCASTING: Final[list[tuple[str, str, ElementRule]]] = [
    ("add sub subtract", f"{_TWO}, *, alpha", promoted),
    (
        "bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor floor_divide fmod gcd lcm mul "
        "multiply remainder",
        _TWO,
        promoted,
    ),
    ("true_divide atan2 arctan2 copysign hypot igamma igammac ldexp nextafter xlogy", _TWO, inexact),
    (
        "eq ne not_equal lt less le less_equal gt greater ge greater_equal logical_and logical_or logical_xor",
        _TWO,
        "bool",
    ),
    ("pow", "input: data, exponent: data", promoted),
    ("float_power", "input: data, exponent: data", inexact),
    ("heaviside", "input: data, values: data", promoted),
    ("lerp", "input: data, end: data, weight: data", same),
    ("addcmul addcdiv", "input: data, tensor1: data, tensor2: data, *, value", promoted),
    ("clamp clip", "input: data, min: data?, max: data?", promoted),
    ("clamp_min", "input: data, min: data", promoted),
    ("clamp_max", "input: data, max: data", promoted),
]
"""The same for functions of several tensors, with all their parameters."""
_OPERATORS: Final[dict[str, tuple[str, ElementRule]]] = {
    "add": ("+", promoted),
    "sub": ("-", promoted),
    "mul": ("*", promoted),
    "truediv": ("/", inexact),
    "floordiv": ("//", promoted),
    "mod": ("%", promoted),
    "pow": ("**", promoted),
    "and": ("&", promoted),
    "or": ("|", promoted),
    "xor": ("^", promoted),
    "lshift": ("<<", promoted),
    "rshift": (">>", promoted),
}
_COMPARISONS: Final = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def _stretch(operation: str, *shapes: Dims | None) -> Dims:
    return broadcast(*(shape for shape in shapes if shape is not None), operation=operation)


def _update(operation: str, target: Dims, *operands: Dims | None) -> Dims:
    for operand in operands:
        broadcast_to(operand or (), target, f"apply {operation} with {{}} to {{}} in place")
    return target


def _broadcasting(names: str, signature: str, element: ElementRule) -> dict[str, AnyRow]:
    return {name: TorchRow(signature, partial(_stretch, name.rpartition(".")[2]), element) for name in names.split()}


def _reflected(rule: Callable[[Dims, Dims], Dims]) -> Callable[[Dims, Dims], Dims]:
    return lambda right, left: rule(left, right)


def _divide(name: str) -> AnyRow:
    exact = TorchRow(f"{_TWO}, *, rounding_mode", partial(_stretch, name), inexact)
    rounded = TorchRow(exact.signature, exact.rule, promoted)
    return overloaded(lambda _, kwargs: exact if kwargs.get("rounding_mode") is None else rounded)


def _fill_masked(shape: Dims, mask: Dims, value: Value) -> Dims:
    _fill(shape, value)
    return broadcast(shape, mask, operation="masked_fill")


def _select_masked(shape: Dims, mask: Dims) -> Dims:
    broadcast(shape, mask, operation="masked_select")
    return (UNKNOWN,)


def _fill(shape: Pattern, value: Value) -> Pattern:
    if isinstance(value, Array):
        require_rank(fixed(value.shape) or (), "A value to fill with", 0, 0)
    return shape


def _all_close(first: Dims, second: Dims) -> Value:
    broadcast(first, second, operation="allclose")
    return SOME_BOOL


def _equality(symbol: str) -> AnyRow:
    """A tensor is simply unequal to `None`, a string or a list."""
    row = TorchRow(_TWO, partial(_stretch, symbol), "bool")
    return overloaded(lambda args, _: None if args[-1] is None or isinstance(args[-1], (str, Items, Repeated)) else row)


_WHERE: Final = TorchRow("condition: condition, input: data, other: data", partial(_stretch, "where"), promoted)
NONZERO_TUPLE: Final = TorchRow("condition: data", lambda shape: [(UNKNOWN,)] * (len(shape) or 1), "int64")

SHARED: dict[str, AnyRow] = {
    **{
        name + suffix: TorchRow(_ONE + more, unchanged, same if suffix else element)
        for names, more, element in _UNARY
        for name in names.split()
        for suffix in ("", "_")
    },
    **{name: row for entry in _BROADCASTING for name, row in _broadcasting(*entry).items()},
    **{
        f"{name}_": TorchRow(signature, partial(_update, f"{name}_"))
        for names, signature, _ in _BROADCASTING
        for name in names.split()
    },
    **_broadcasting("maximum minimum fmax fmin", _TWO, promoted),
    **_broadcasting("logaddexp logaddexp2", _TWO, inexact),
    **_broadcasting("isclose", f"{_TWO}, rtol, atol, equal_nan", "bool"),
    "div": _divide("div"),
    "divide": _divide("divide"),
    "div_ divide_": TorchRow(f"{_TWO}, *, rounding_mode", partial(_update, "div_")),
    "positive conj resolve_conj resolve_neg": TorchRow(_ONE, unchanged),
    "angle": TorchRow(_ONE, unchanged, FLOAT),
    "isfinite isinf isnan isneginf isposinf isreal signbit": TorchRow(_ONE, unchanged, "bool"),
    "hardshrink": TorchRow(f"{_ONE}, lambd", unchanged),
    "frexp": TorchRow("input: data", lambda shape: [shape, shape], [FLOAT, "int32"], names=("mantissa", "exponent")),
    "masked_fill": TorchRow("input: data, mask: condition, value: value", _fill_masked),
    "masked_scatter": TorchRow("input: data, mask: condition, source", partial(_stretch, "masked_scatter")),
    "masked_select": TorchRow("input: data, mask: condition", _select_masked),
    "allclose": TorchRow(f"{_TWO}, rtol, atol, equal_nan", _all_close),
    "equal is_same_size": TorchRow("input, other", lambda: SOME_BOOL),
    "fill fill_": TorchRow(f"{_ONE}, value: value", _fill),
    "zero_": TorchRow(_ONE, unchanged),
    "bernoulli": TorchRow(f"{_ONE}, p", unchanged),
}
FUNCTIONS: dict[str, AnyRow] = {
    "where": overloaded(lambda args, kwargs: NONZERO_TUPLE if len(args) + len(kwargs) == 1 else _WHERE),
    **_broadcasting("rsub", f"{_TWO}, *, alpha", promoted),
    **_broadcasting("complex", "real: data, imag: data", COMPLEX_FLOAT),
    **_broadcasting("polar", "abs: data, angle: data", COMPLEX_FLOAT),
    **_broadcasting("binomial", "count: data, prob: data", FLOAT),
    "real imag": TorchRow(_ONE, unchanged, real),
    "poisson": TorchRow(f"{_ONE}, generator", unchanged),
    "celu celu_": TorchRow(f"{_ONE}, alpha", unchanged),
    "threshold threshold_": TorchRow(f"{_ONE}, threshold, value", unchanged),
    "dropout dropout_ alpha_dropout feature_dropout": TorchRow(f"{_ONE}, p, train", unchanged),
    "polygamma special.polygamma": TorchRow(f"n, {_ONE}", unchanged, inexact),
    "isin": TorchRow("elements: pattern, test_elements, *, assume_unique, invert", unchanged, "bool"),
    "bucketize": TorchRow(
        f"{_ONE}, boundaries: data, *, out_int32, right",
        lambda shape, boundaries: require_rank(boundaries, "The boundaries of bucketize", 1, 1) and shape,
        "integer",
    ),
    **{
        f"special.{name}": TorchRow(f"{_ONE}, eps, *, p, decimals", unchanged, inexact)
        for name in """airy_ai bessel_j0 bessel_j1 bessel_y0 bessel_y1 digamma entr erf erfc erfcx erfinv exp2 expit
        expm1 gammaln i0 i0e i1 i1e log1p log_ndtr logit modified_bessel_i0 modified_bessel_i1 modified_bessel_k0
        modified_bessel_k1 multigammaln ndtr ndtri psi round scaled_modified_bessel_k0 scaled_modified_bessel_k1 sinc
        spherical_bessel_j0""".split()  # noqa: SIM905
    },
    **_broadcasting("special.gammainc special.gammaincc special.xlog1py special.xlogy special.zeta", _TWO, inexact),
    **_broadcasting(
        " ".join(
            [
                *(f"special.{shift}chebyshev_polynomial_{kind}" for shift in ("", "shifted_") for kind in "tuvw"),
                "special.hermite_polynomial_h special.hermite_polynomial_he",
                "special.laguerre_polynomial_l special.legendre_polynomial_p",
            ]
        ),
        "input: data, n: data",
        FLOAT,
    ),
}
METHODS: dict[str, AnyRow] = {
    **{
        f"__{name}__": TorchRow(_TWO, partial(_stretch, symbol), element)
        for name, (symbol, element) in _OPERATORS.items()
    },
    **{
        f"__r{name}__": TorchRow(_TWO, _reflected(partial(_stretch, symbol)), element)
        for name, (symbol, element) in _OPERATORS.items()
    },
    **{
        f"__i{name}__": TorchRow(_TWO, partial(update_in_place, operation=f"{symbol}="))
        for name, (symbol, _) in _OPERATORS.items()
    },
    **{f"__{name}__": TorchRow(_TWO, partial(_stretch, symbol), "bool") for name, symbol in _COMPARISONS.items()},
    "__rdiv__": TorchRow(_TWO, _reflected(partial(_stretch, "/")), inexact),
    "__eq__": _equality("=="),
    "__ne__": _equality("!="),
    "__matmul__": TorchRow(_TWO, matmul, promoted),
    "__rmatmul__": TorchRow(_TWO, _reflected(matmul), promoted),
    "__neg__ __pos__ __invert__": TorchRow(_ONE, unchanged),
    "__abs__": TorchRow(_ONE, unchanged, real),
    "where": TorchRow("input: data, condition: condition, other: data", partial(_stretch, "where"), promoted),
    "polygamma polygamma_": TorchRow(f"{_ONE}, n", unchanged, inexact),
    "masked_fill_": TorchRow("input: data, mask: condition, value", partial(_update, "masked_fill_")),
    "masked_scatter_": TorchRow("input: data, mask: condition, source", partial(_update, "masked_scatter_")),
    "copy_": TorchRow(
        "input: data, src: data, non_blocking", lambda target, source: broadcast_to(source, target, "copy {} into {}")
    ),
    "uniform_ normal_ bernoulli_ cauchy_ exponential_ geometric_ log_normal_ random_ fill_diagonal_ apply_": (
        TorchRow(f"{_ONE}, *args, **kwargs", unchanged)
    ),
}
