"""`re` on short known strings, in which models often spell out their blocks, as in "k3_s2_c16"."""

import re
import warnings
from collections.abc import Callable
from typing import Any, Final

from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.registry import models
from typedtensor.engine.stdlib.exact import compute
from typedtensor.engine.unknowns import verdict_on
from typedtensor.values.kinds import LOST, Value
from typedtensor.values.objects import ABSENT, Function, Partial

_LONGEST: Final = 48
_MOST_CHOICES: Final = 5


def _is_quick(call: Call) -> bool:
    """Whether backtracking is sure to end soon: the strings are short, and the pattern repeats no group."""
    pattern, *texts = call.args
    if type(pattern) is not str or any(type(text) is not str or len(text) > _LONGEST for text in texts):
        return False
    is_repeating_or_verbose = re.search(r"\)[*+{]|\(\?[#a-zA-Z]", pattern)
    return not is_repeating_or_verbose and sum(map(pattern.count, "*+?{|")) <= _MOST_CHOICES


def _model(name: str, real: Callable[..., Any], strings: int) -> None:
    def quietly(*args: str) -> object:
        try:
            with warnings.catch_warnings(action="ignore"):
                return real(*args)
        except re.error as error:
            raise ValueError(error) from error

    @models(name)
    def model(frame: Frame, call: Call) -> Value:
        if call.is_plain and len(call.args) == strings and not call.keywords and _is_quick(call):
            result = compute(frame, quietly, call.args)
            if result is not ABSENT:
                return result
        if any(isinstance(value, (Function, Partial)) for value in call.values):
            return frame.call_unknown(LOST, call)
        return verdict_on(call.values)


_model("re.split", re.split, strings=2)
_model("re.findall", re.findall, strings=2)
_model("re.sub", re.sub, strings=3)
