"""What the compiler raises and warns of."""

import functools
import inspect
from collections.abc import Callable
from typing import Any


class UnrollError(TypeError):
    """A function does something that `unroll` cannot compile."""

    __module__ = "typedtensor"


class UnrollWarning(RuntimeWarning):
    """An unrolled function gives the right results, but at the speed of plain Python."""

    __module__ = "typedtensor"


def name_of(function: Callable[..., Any]) -> str:
    """What the user calls a function."""
    if isinstance(function, functools.partial):
        return name_of(function.func)
    return str(getattr(function, "__qualname__", type(function).__qualname__)).rpartition("<locals>.")[2]


def place_of(function: Callable[..., Any]) -> tuple[str, int] | None:
    """The file and first line of a function."""
    if isinstance(function, functools.partial):
        return place_of(function.func)
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code and (code.co_filename, code.co_firstlineno)
