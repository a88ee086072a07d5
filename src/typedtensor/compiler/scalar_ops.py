"""The operations on scalars of which programs consist: for each, its Python, its LLVM and its derivative."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Partial = Callable[..., Any]


class ScalarOp(NamedTuple):
    """One row of the table."""

    python: str
    """An expression, with a field for each operand."""
    on_floats: str = ""
    """LLVM's instruction, an intrinsic (`llvm.`) or a function of the C library (`c.`), which computes in float64."""
    on_integers: str = ""
    partials: tuple[Partial | None, ...] = ()
    """The derivative by each operand, as a NumPy formula of the result and the operands. None stands for zero."""
    ieee: Callable[..., Any] | None = None
    """For an operation that rounds: the ufunc that gives an infinity or NaN where Python raises."""
    hides_from: int | None = None
    """An infinity or NaN normally travels on to the result. From this operand on it may vanish."""
    has_pole: bool = False
    """Whether NumPy calls an infinite result a division by zero, not an overflow."""
    compares: bool = False
    """Whether the result is a bool."""

    @property
    def is_library_call(self) -> bool:
        return self.on_floats.startswith("c.")


def _library(name: str, ieee: Callable[..., Any], *partials: Partial | None, has_pole: bool = False) -> ScalarOp:
    python = f"{name}({', '.join(['{}'] * len(partials))})"
    return ScalarOp(python, f"c.{name}", "", partials, ieee, hides_from=0, has_pole=has_pole)


def _comparison(python: str, on_floats: str, on_integers: str = "") -> ScalarOp:
    return ScalarOp(python, on_floats, on_integers, hides_from=0, compares=True)


def _power_by_base(_y: Any, x: Any, p: Any) -> Any:
    return p * np.power(x, p - 1 + (p == 0))


def _power_by_exponent(y: Any, x: Any, _p: Any) -> Any:
    return y * np.log(x + (x == 0))


_ERF_SLOPE = 2 / math.sqrt(math.pi)

OPS: dict[str, ScalarOp] = {
    "add": ScalarOp("{} + {}", "fadd", "add", (lambda y, a, b: 1, lambda y, a, b: 1), np.add),
    "sub": ScalarOp("{} - {}", "fsub", "sub", (lambda y, a, b: 1, lambda y, a, b: -1), np.subtract),
    "mul": ScalarOp("{} * {}", "fmul", "mul", (lambda y, a, b: b, lambda y, a, b: a), np.multiply),
    "div": ScalarOp("{} / {}", "fdiv", "", (lambda y, a, b: 1 / b, lambda y, a, b: -y / b), np.divide, 1, True),
    "neg": ScalarOp("-{}", "fneg", "", (lambda y, x: -1,)),
    "abs": ScalarOp("abs({})", "llvm.fabs", "", (lambda y, x: np.sign(x),)),
    "sqrt": ScalarOp("sqrt({})", "llvm.sqrt", "", (lambda y, x: 0.5 / y,), np.sqrt),
    "copysign": ScalarOp(
        "copysign({}, {})", "llvm.copysign", "", (lambda y, a, b: np.sign(a) * np.sign(y), None), hides_from=1
    ),
    # To the node's dtype. A float that becomes an integer has been found to be in range.
    "convert": ScalarOp("{}", partials=(lambda y, x: 1,), ieee=np.positive),
    # A copy that is never merged with another, so that a derivative can be taken by it alone.
    "variable": ScalarOp("{}", partials=(lambda y, x: 1,)),
    "lt": _comparison("{} < {}", "fcmp olt", "icmp slt"),
    "le": _comparison("{} <= {}", "fcmp ole", "icmp sle"),
    "eq": _comparison("{} == {}", "fcmp oeq", "icmp eq"),
    "ne": _comparison("{} != {}", "fcmp une", "icmp ne"),
    "isnan": _comparison("isnan({})", "fcmp uno"),
    "isfinite": _comparison("isfinite({})", "fcmp one"),
    # The comparison of pivoting, after which both rows travel on.
    "exceeds": ScalarOp("abs({}) > abs({})", "fcmp ogt", compares=True),
    # The same comparison, where it chooses a quick formula over a careful one.
    "outweighs": ScalarOp("abs({}) > abs({})", "fcmp ogt", compares=True),
    "and": ScalarOp("{} & {}", on_integers="and"),
    "or": ScalarOp("{} | {}", on_integers="or"),
    "xor": ScalarOp("{} ^ {}", on_integers="xor"),
    # The divisor of these two is positive, and the distance of a shift is from 0 to 63.
    "truncated_remainder": ScalarOp("truncated_remainder({}, {})", on_integers="srem"),
    "exact_quotient": ScalarOp("{} // {}", on_integers="sdiv"),
    "shift_left": ScalarOp("{} << {}", on_integers="shl"),
    "shift_right": ScalarOp("{} >> {}", on_integers="ashr"),
    # NumPy has computed both values of a `select`, as for `where`. The other value of a `choose` does not count.
    "select": ScalarOp("{1} if {0} else {2}", hides_from=1),
    "choose": ScalarOp("{1} if {0} else {2}"),
    "sin": _library("sin", np.sin, lambda y, x: np.cos(x)),
    "cos": _library("cos", np.cos, lambda y, x: -np.sin(x)),
    "tan": _library("tan", np.tan, lambda y, x: 1 + y * y),
    "asin": _library("asin", np.arcsin, lambda y, x: 1 / np.sqrt((1 - x) * (1 + x))),
    "acos": _library("acos", np.arccos, lambda y, x: -1 / np.sqrt((1 - x) * (1 + x))),
    "atan": _library("atan", np.arctan, lambda y, x: 1 / (1 + x * x)),
    "atan2": _library("atan2", np.arctan2, lambda y, a, b: b / (a * a + b * b), lambda y, a, b: -a / (a * a + b * b)),
    "sinh": _library("sinh", np.sinh, lambda y, x: np.cosh(x)),
    "cosh": _library("cosh", np.cosh, lambda y, x: np.sinh(x)),
    "tanh": _library("tanh", np.tanh, lambda y, x: (1 - y) * (1 + y)),
    "asinh": _library("asinh", np.arcsinh, lambda y, x: 1 / np.hypot(x, 1)),
    "acosh": _library("acosh", np.arccosh, lambda y, x: 1 / (np.sqrt(x - 1) * np.sqrt(x + 1))),
    "atanh": _library("atanh", np.arctanh, lambda y, x: 1 / ((1 - x) * (1 + x)), has_pole=True),
    "exp": _library("exp", np.exp, lambda y, x: y),
    "exp2": _library("exp2", np.exp2, lambda y, x: y * math.log(2)),
    "expm1": _library("expm1", np.expm1, lambda y, x: np.exp(x)),
    "log": _library("log", np.log, lambda y, x: 1 / x, has_pole=True),
    "log2": _library("log2", np.log2, lambda y, x: math.log2(math.e) / x, has_pole=True),
    "log10": _library("log10", np.log10, lambda y, x: math.log10(math.e) / x, has_pole=True),
    "log1p": _library("log1p", np.log1p, lambda y, x: 1 / (1 + x), has_pole=True),
    "pow": _library("pow", np.power, _power_by_base, _power_by_exponent, has_pole=True),
    "cbrt": _library("cbrt", np.cbrt, lambda y, x: 1 / (3 * y * y)),
    "hypot": _library("hypot", np.hypot, lambda y, a, b: a / y, lambda y, a, b: b / y),
    "erf": _library("erf", np.positive, lambda y, x: _ERF_SLOPE * np.exp(-x * x)),
    "erfc": _library("erfc", np.positive, lambda y, x: -_ERF_SLOPE * np.exp(-x * x)),
    "fmod": _library("fmod", np.fmod, lambda y, a, b: 1, lambda y, a, b: np.rint((y - a) / b)),
    **{name: _library(name, getattr(np, name), None) for name in ("floor", "ceil", "trunc", "rint")},
}
