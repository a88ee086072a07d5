"""Models of the functions that have no source to follow: Python's own, and those of its standard library."""

from collections.abc import Callable
from typing import Final, TypeAlias, TypeVar

from typedtensor.engine.frame import Call, Frame
from typedtensor.values.kinds import Value

Model: TypeAlias = Callable[[Frame, Call], Value]
"""A method's receiver is its first argument. A model that cannot read a call hands it to `frame.call_unknown`."""
M = TypeVar("M", bound=Model)

INTRINSICS: Final = "<intrinsics>"
"""The prefix of what only libraries' models can call."""
MODELS: Final[dict[str, Model]] = {}
CONSTANTS: Final[dict[str, Value]] = {}
"""Such as "math.pi"."""
HARMLESS: Final[set[str]] = set()
"""Modules, classes and functions with no model that change no argument, and call none of the user's code."""


def models(*names: str) -> Callable[[M], M]:
    """Make a function the meaning of calls to these, such as "builtins.len" or "builtins.list.append"."""

    def register(model: M) -> M:
        MODELS.update(dict.fromkeys(names, model))
        return model

    return register
