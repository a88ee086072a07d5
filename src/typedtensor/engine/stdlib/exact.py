"""Has Python itself work out a function of its own on numbers and strings that are known."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, Final

from typedtensor.engine.frame import Frame
from typedtensor.engine.stdlib.signatures import raises
from typedtensor.values.kinds import FALSE, LOST, SOME_TEXT, TRUE, External, Items, Number, Value
from typedtensor.values.objects import ABSENT, ListObject
from typedtensor.values.sequences import MAX_SPREAD, from_size

LONGEST_TEXT: Final = 4096
DECIMAL: Final = "decimal.Decimal()"
"""A `Decimal` that is known has its digits bound to this name."""
_DEEPEST: Final = 4


def to_python(value: Value, depth: int = _DEEPEST) -> Any:
    """The Python object that a value is known to be, or `ABSENT`."""
    if value is None or type(value) is int or type(value) is str:
        return value
    if type(value) is Number:
        return ABSENT if value.value is None else value.value
    if type(value) is External and value.name == DECIMAL and value.bound:
        return Decimal(to_python(value.bound[0]))
    content = value.content if type(value) is ListObject else value
    if type(content) is not Items or not depth:
        return ABSENT
    items = [to_python(item, depth - 1) for item in content.items]
    return ABSENT if ABSENT in items else items if content is not value else tuple(items)


def from_python(frame: Frame, known: object) -> Value:
    if known is None:
        return None
    if isinstance(known, bool):
        return TRUE if known else FALSE
    if isinstance(known, int):
        return from_size(known)
    if isinstance(known, (float, complex)):
        return Number("float64" if isinstance(known, float) else "complex128", known)
    if isinstance(known, str):
        return known if len(known) <= LONGEST_TEXT else SOME_TEXT
    if not isinstance(known, (tuple, list)) or len(known) > MAX_SPREAD:
        return LOST
    items = tuple(from_python(frame, item) for item in known)
    return frame.run.new_list(Items(items, is_list=True)) if isinstance(known, list) else Items(items)


def compute(
    frame: Frame, function: Callable[..., object], args: tuple[Value, ...], keywords: Mapping[str, Value] = {}
) -> Value:
    """What a function gives, or `ABSENT` if an argument is not known. The caller sees to it that this is quick."""
    known = [to_python(value) for value in args]
    named = {name: to_python(value) for name, value in keywords.items()}
    if ABSENT in known or ABSENT in named.values():
        return ABSENT
    try:
        return from_python(frame, function(*known, **named))
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return raises(frame)


def exact_or(result: Value, otherwise: Value) -> Value:
    return otherwise if result is ABSENT else result
