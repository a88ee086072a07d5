"""The program of a call, as Python source."""

import re
from collections.abc import Callable
from typing import Any

from typedtensor.compiler.errors import UnrollError
from typedtensor.compiler.python_source import python_source
from typedtensor.compiler.unrolling import Unrolled


def show_program(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> str:
    """The straight-line code for `function(*args, **kwargs)`: a tensor operation, or any function that unrolls."""
    program = Unrolled(function).plan(args, kwargs).program
    name = getattr(function, "__name__", "kernel")
    if program is None:
        raise UnrollError(f"This call of {name} has no kernel: its arrays are too large, or do not hold floats")
    return python_source(program, re.sub(r"\W", "_", name))
