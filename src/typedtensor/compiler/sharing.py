"""`jacobian` and `scan` are often given a new closure for each call. Those that have the same code share kernels."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

from typedtensor.runtime.dispatch.entry import Entry


def code_key(function: Callable[..., Any]) -> Hashable:
    """What such functions have in common. It keeps none of their data alive."""
    if isinstance(function, functools.partial):
        return code_key(function.func), *(code_key(argument) for argument in function.args[:1] if callable(argument))
    if isinstance(function, Entry):
        return code_key(function.definition)
    code: Any = getattr(function, "__code__", None)
    cls: Hashable = type(function)  # type: ignore[assignment]
    return (code, code.co_filename) if code else (cls, getattr(function, "__name__", None))
