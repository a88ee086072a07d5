"""Marks on the compiler's own functions, for what a trace does when traced code calls one."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def traced_as(form: Callable[..., Any]) -> Callable[[F], F]:
    """A trace calls `form` in the function's place, outside the sandbox and with the traced values as they are."""

    def mark(function: F) -> F:
        vars(function)["traced_form"] = form
        return function

    return mark


def traced_as_is(function: F) -> F:
    """The function itself deals with traced values."""
    return traced_as(function)(function)
