"""Strings. They are worked out when they are known, as they name layers, keys and the axes of a pattern."""

import re
from collections.abc import Callable
from typing import Final

from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.registry import CONSTANTS, models
from typedtensor.engine.stdlib.exact import LONGEST_TEXT, compute
from typedtensor.engine.stdlib.signatures import unless_guarded
from typedtensor.engine.unknowns import verdict_on
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import LOST, SOME_BOOL, SOME_INT, SOME_TEXT, Items, Repeated, Value
from typedtensor.values.objects import ABSENT, ListObject, Stream

_SOME_PARTS: Final = Repeated(SOME_TEXT, UNKNOWN, is_list=True)
_RESULTS: Final[dict[str, Value]] = {
    """capitalize casefold center expandtabs format format_map join ljust lower lstrip removeprefix removesuffix replace
    rjust rstrip strip swapcase title translate upper zfill""": SOME_TEXT,
    """endswith isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric isprintable isspace istitle
    isupper startswith""": SOME_BOOL,
    "count find index rfind rindex": SOME_INT,
    "partition rpartition": Items((SOME_TEXT,) * 3),
    "rsplit split splitlines": _SOME_PARTS,
    "encode maketrans": LOST,
}
"""What each method gives when it cannot be worked out."""


def _is_small(value: Value) -> bool:
    """Whether an argument cannot ask for a long string, as a width does."""
    if isinstance(value, str):
        return len(value) <= LONGEST_TEXT and not re.search(r"\d{5}", value)
    return not isinstance(value, int) or abs(value) <= LONGEST_TEXT


def _model(name: str, real: Callable[..., object], vague: Value, prints: bool) -> None:
    """A function that `prints` its arguments is not worked out for tuples, as a shape may be of a class of its own."""

    @models(name)
    def model(frame: Frame, call: Call) -> Value:
        args = call.args
        if real is str.join and len(args) == 2 and type(args[1]) is Stream:
            args = (args[0], frame.iterate(args[1], call.node))
        is_exact = call.is_plain and all(map(_is_small, call.values))
        if printed := [value for value in call.values if prints and isinstance(value, (Items, ListObject))]:
            return unless_guarded(vague, verdict_on(printed))
        if is_exact:
            result = compute(frame, real, args, call.keywords)
            if result is not ABSENT:
                return result
        return frame.run.new_list(_SOME_PARTS) if vague is _SOME_PARTS else unless_guarded(vague, *call.values)


for _names, _vague in _RESULTS.items():
    for _name in _names.split():
        _model(f"builtins.str.{_name}", getattr(str, _name), _vague, prints=_name == "format")
for _real in (str, repr, ascii, format, chr, bin, hex, oct):
    _model(f"builtins.{_real.__name__}", _real, SOME_TEXT, prints=True)
_model("builtins.ord", ord, SOME_INT, prints=False)

_LOWER: Final = "abcdefghijklmnopqrstuvwxyz"
CONSTANTS.update(
    {
        "string.ascii_lowercase": _LOWER,
        "string.ascii_uppercase": _LOWER.upper(),
        "string.ascii_letters": _LOWER + _LOWER.upper(),
        "string.digits": "0123456789",
    }
)
