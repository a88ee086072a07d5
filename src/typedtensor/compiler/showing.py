"""The program of a call, as Python source."""

import re
from collections.abc import Callable
from typing import Any

from typedtensor.compiler.errors import UnrollError
from typedtensor.compiler.interpreting import plan_operation
from typedtensor.compiler.python_source import python_source
from typedtensor.compiler.unrolling import Unrolled
from typedtensor.runtime.dispatch.operations import Operation


def show_program(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> str:
    """The straight-line code for `function(*args, **kwargs)`: a tensor operation, or any function that unrolls."""
    if isinstance(function, Operation):
        plan = plan_operation(function, args, kwargs)
    else:
        plan = Unrolled(function).plan(args, kwargs)
    name = getattr(function, "__name__", "kernel")
    if plan.program is None:
        cause = plan.cause.text if plan.cause else "NumPy computes it"
        raise UnrollError(f"This call of {name} has no kernel: {cause}")
    return python_source(plan.program, re.sub(r"\W", "_", name))
