"""Tests of `sys.version_info` that come out the same in every Python 3 that is still in use."""

import ast
from collections.abc import Callable
from typing import Any, Final

from typedtensor.values.kinds import Items, Value

_OLDEST: Final = (3, 7)


def compare_version(node: ast.AST, relation: Callable[[Any, Any], bool], other: Value) -> bool | None:
    """The outcome of a comparison whose left side may be the version, its first two numbers, or its major number."""
    if type(node) is not ast.Compare or len(node.ops) != 1 or "version_info" not in _names(node.left):
        return None
    part = ast.unparse(node.left).rpartition("version_info")[2]
    if part in ("[0]", ".major"):
        return relation(_OLDEST[0], other) if type(other) is int else None
    numbers = tuple(number for number in other.items if type(number) is int) if type(other) is Items else ()
    is_older = type(other) is Items and len(numbers) == len(other.items) and numbers < _OLDEST
    return relation(_OLDEST, numbers) if is_older and part in ("", "[:2]", "[0:2]", "[:3]") else None


def _names(node: ast.AST) -> list[str]:
    return [getattr(part, field, "") for part in (node, getattr(node, "value", None)) for field in ("id", "attr")]
