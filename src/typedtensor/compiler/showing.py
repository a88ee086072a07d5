"""The program of a call, as Python source."""

import re
from collections.abc import Callable
from typing import Any

from typedtensor.compiler.errors import UnrollError
from typedtensor.compiler.python_source import python_source
from typedtensor.compiler.unrolling import Unrolled


def show_program(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> str:
    """The straight-line code for `function(*args, **kwargs)`: a tensor operation, or any function that unrolls."""
    plan = Unrolled(function).plan(args, kwargs)
    name = getattr(function, "__name__", "kernel")
    if plan.program is None:
        raise UnrollError(f"This call of {name} has no kernel: {plan.cause and plan.cause.text}")
    return python_source(plan.program, re.sub(r"\W", "_", name))
