"""`decimal` on known numbers, with which programs round a size in a way that `round` does not."""

import ast
import decimal
from typing import Final

from typedtensor.engine.frame import Frame
from typedtensor.engine.registry import CONSTANTS
from typedtensor.engine.stdlib.exact import DECIMAL, to_python
from typedtensor.engine.stdlib.signatures import UNREAD, function
from typedtensor.values.kinds import External, Value

_MOST_DIGITS: Final = 20
"""Before the point. `int` would spend minutes on "1e99999999"."""
_ROUNDINGS: Final = tuple(name for name in dir(decimal) if name.startswith("ROUND_"))


def _as_value(number: decimal.Decimal) -> Value:
    is_size = number.is_finite() and abs(number.adjusted()) < _MOST_DIGITS
    return External(DECIMAL, (str(number),)) if is_size else UNREAD


@function("decimal.Decimal")
def _decimal(frame: Frame, node: ast.AST, /, value: Value) -> Value:
    try:
        return _as_value(decimal.Decimal(to_python(value)))
    except (ArithmeticError, TypeError, ValueError):
        return UNREAD


@function("decimal.Decimal.quantize")
def _quantize(frame: Frame, node: ast.AST, number: Value, /, exp: Value, rounding: Value) -> Value:
    """Without `rounding`, the result is up to a context that is not followed."""
    if type(rounding) is not str or rounding not in _ROUNDINGS:
        return UNREAD
    try:
        return _as_value(decimal.Decimal.quantize(to_python(number), to_python(exp), rounding))
    except (ArithmeticError, TypeError):
        return UNREAD


@function("decimal.Decimal.to_integral_value", "decimal.Decimal.to_integral")
def _to_integral(frame: Frame, node: ast.AST, number: Value, /, rounding: Value) -> Value:
    return _quantize(frame, node, number, 1, rounding)


CONSTANTS.update({f"decimal.{name}": name for name in _ROUNDINGS})
