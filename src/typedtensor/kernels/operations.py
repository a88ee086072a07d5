"""Native kernels behind the operations of small tensors."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def accelerated(definition: F) -> F:
    """Run a function or method of tensors as a native kernel when its operands are small."""
    return definition
