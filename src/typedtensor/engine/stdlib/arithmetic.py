"""Numbers: the built-in conversions and functions, `math`, and the functions that give a number of their own."""

import ast
import math
import sys
from collections.abc import Callable
from typing import Final

from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.registry import CONSTANTS, models
from typedtensor.engine.stdlib.exact import compute, exact_or
from typedtensor.engine.stdlib.signatures import UNREAD, function, unless_guarded
from typedtensor.engine.unknowns import unknown_from
from typedtensor.shapes.dims import Poly, maximum
from typedtensor.values.kinds import (
    FALSE,
    LOST,
    SOME_BOOL,
    SOME_FLOAT,
    SOME_INT,
    TRUE,
    Array,
    Items,
    Number,
    OneOf,
    Untracked,
    Value,
)
from typedtensor.values.objects import ABSENT, Instance
from typedtensor.values.sequences import as_size, from_size

_LARGEST_COUNT: Final = 1000
"""Factorials and the like are not worked out for more than this."""
_NUMERIC_ENUMS: Final = frozenset(("enum.IntEnum", "enum.IntFlag"))
_GROW_FAST: Final = frozenset(("factorial", "comb", "perm"))


def _conversion(name: str, real: Callable[..., object], method: str, vague: Value) -> None:
    """A function that gives a Python number, and asks an array or an instance for it through a special method."""

    @function(name)
    def model(frame: Frame, node: ast.AST, /, *args: Value, **keywords: Value) -> Value:
        value = args[0] if len(args) == 1 else LOST
        if type(value) is OneOf:
            return frame.either(value.members, lambda member: model(frame, node, member, **keywords))
        if type(value) is Instance and not _NUMERIC_ENUMS.isdisjoint(value.cls.foreign_bases):
            return model(frame, node, frame.attribute(value, "value", node))
        if type(value) is Poly and vague is SOME_INT:
            return value
        if isinstance(value, (Array, Instance)):
            result = frame.call_method(value, method, node)
            is_sound = as_size(result) is not None if vague is SOME_INT else type(result) is Number
            return result if is_sound and type(value) is Instance else vague
        return exact_or(compute(frame, real, args, keywords), unless_guarded(vague, *args))


_conversion("builtins.int", int, "__int__", SOME_INT)
_conversion("builtins.float", float, "__float__", SOME_FLOAT)
_conversion("builtins.complex", complex, "__complex__", Number("complex128"))
_conversion("operator.index", lambda value: range(value).stop, "__index__", SOME_INT)
for _real in (math.ceil, math.floor, math.trunc):
    _conversion(f"math.{_real.__name__}", _real, "__float__", SOME_INT)


@function("builtins.bool", "operator.truth")
def _bool(frame: Frame, node: ast.AST, value: Value = FALSE, /) -> Value:
    if (truth := frame.truth(value, node)) is not None:
        return TRUE if truth else FALSE
    if type(value) is Array:
        return Array((), "bool", history=value.history)
    return value if value == SOME_BOOL else unknown_from(value)


@function("builtins.abs", "operator.abs")
def _abs(frame: Frame, node: ast.AST, value: Value, /) -> Value:
    if type(value) is Poly:
        return from_size(maximum(value, -value))
    if isinstance(value, (Array, Instance)):
        return exact_or(frame.call_method(value, "__abs__", node), UNREAD)
    vague: Value = unknown_from(value)
    if type(value) is Number and isinstance(value.element, str):
        vague = Number(
            {"complex128": "float64", "complex64": "float32", "bool": "int64"}.get(value.element, value.element)
        )
    return exact_or(compute(frame, abs, (value,)), vague)


@function("builtins.round")
def _round(frame: Frame, node: ast.AST, /, number: Value, ndigits: Value = None) -> Value:
    if type(number) is Instance or (type(ndigits) is int and abs(ndigits) > _LARGEST_COUNT):
        return UNREAD
    if type(number) is Poly and ndigits is None:
        return number
    vague: Value = unknown_from(number)
    if isinstance(number, (int, Poly, Number)):
        vague = SOME_INT if ndigits is None or as_size(number) is not None else SOME_FLOAT
    elif type(number) is Array and number.shape == ():
        vague = SOME_INT if ndigits is None else number
    return exact_or(compute(frame, round, (number, ndigits)), vague)


@function("builtins.pow")
def _pow(frame: Frame, node: ast.AST, /, base: Value, exp: Value, mod: Value = None) -> Value:
    if mod is None:
        return frame.operate("**", base, exp, node)
    return exact_or(compute(frame, pow, (base, exp, mod)), UNREAD)


@function("builtins.divmod")
def _divmod(frame: Frame, node: ast.AST, dividend: Value, divisor: Value, /) -> Value:
    if Instance in (type(dividend), type(divisor)):
        return UNREAD
    quotient = frame.operate("//", dividend, divisor, node)
    is_lost = type(quotient) is Untracked  # If the shapes do not fit, that is one mistake.
    return Items((quotient, quotient if is_lost else frame.operate("%", dividend, divisor, node)))


def _numeric(name: str, real: Callable[..., object] | None, vague: Value) -> None:
    """A function that is worked out if there is a `real` one and its arguments are known, and is else `vague`."""
    grows_fast = name.rpartition(".")[2] in _GROW_FAST

    @models(name)
    def model(frame: Frame, call: Call) -> Value:
        is_large = grows_fast and any(type(value) is int and value > _LARGEST_COUNT for value in call.args)
        is_exact = real is not None and call.is_plain and not is_large
        result = compute(frame, real, call.args, call.keywords) if real and is_exact else ABSENT
        return exact_or(result, unless_guarded(vague, *call.values))


_MATH: Final[dict[str, Value]] = {
    """acos acosh asin asinh atan atan2 atanh cbrt copysign cos cosh degrees dist erf erfc exp exp2 expm1 fabs fmod fsum
    gamma hypot ldexp lgamma log log10 log1p log2 nextafter pow radians remainder sin sinh sqrt tan
    tanh ulp""": SOME_FLOAT,
    "comb factorial gcd isqrt lcm perm": SOME_INT,
    "isclose isfinite isinf isnan": SOME_BOOL,
    "frexp": Items((SOME_FLOAT, SOME_INT)),
    "modf": Items((SOME_FLOAT, SOME_FLOAT)),
}
_DRAWN: Final[dict[str, Value]] = {
    """random.betavariate random.expovariate random.gammavariate random.gauss random.lognormvariate random.normalvariate
    random.paretovariate random.random random.triangular random.vonmisesvariate random.weibullvariate time.monotonic
    time.perf_counter time.process_time time.time timeit.default_timer""": SOME_FLOAT,
    """builtins.hash builtins.id random.getrandbits random.randint random.randrange time.monotonic_ns
    time.perf_counter_ns time.time_ns""": SOME_INT,
}

for _names, _vague in _MATH.items():
    for _name in _names.split():
        _numeric(f"math.{_name}", getattr(math, _name), _vague)
for _names, _vague in _DRAWN.items():
    for _name in _names.split():
        _numeric(_name, None, _vague)
for _class in ("int", "float"):
    _numeric(f"builtins.{_class}.is_integer", lambda number: number == int(number), SOME_BOOL)
_numeric("builtins.int.bit_length", int.bit_length, SOME_INT)
_numeric("builtins.int.bit_count", int.bit_count, SOME_INT)


@function("random.uniform")
def _uniform(frame: Frame, node: ast.AST, /, a: Value, b: Value) -> Value:
    """It is `a + (b - a) * random()`, and so an array for arrays."""
    return frame.operate("+", frame.operate("*", a, SOME_FLOAT, node), b, node)


CONSTANTS.update({f"math.{name}": Number("float64", getattr(math, name)) for name in ("pi", "e", "tau", "inf")})
CONSTANTS.update({"math.nan": SOME_FLOAT, "sys.maxsize": SOME_INT})
CONSTANTS.update(
    {f"sys.float_info.{name}": Number("float64", getattr(sys.float_info, name)) for name in ("epsilon", "max", "min")}
)
