"""A `try` that only asks whether a value has a length or a shape, when the answer is known to be yes."""

import ast
from typing import Final

from typedtensor.engine import names
from typedtensor.engine.frame import Frame
from typedtensor.values.array_likes import is_surely_array
from typedtensor.values.kinds import Array, External, Items, Value
from typedtensor.values.objects import ListObject

_OF_SEQUENCES: Final = (External("builtins.len"), External("builtins.iter"))


def cannot_raise(frame: Frame, body: list[ast.stmt]) -> bool:
    """For `len(x)`, `iter(x)`, `x.ndim`, `x.shape`, `x.shape[1]` or `n, d = x.shape`, alone in a body."""
    statement = body[0]
    if len(body) != 1 or not isinstance(statement, (ast.Assign, ast.Expr, ast.Return)):
        return False
    question, axes = statement.value, 0
    target = statement.targets[0] if type(statement) is ast.Assign and len(statement.targets) == 1 else None
    is_unpacked = type(statement) is ast.Assign and type(target) is not ast.Name
    if type(question) is ast.Call and type(question.func) is ast.Name and len(question.args) == 1:
        subject = _variable(frame, question.args[0])
        is_sequence = type(subject) in (ListObject, Items) or is_surely_array(subject)
        return is_sequence and not is_unpacked and names.load(frame, question.func) in _OF_SEQUENCES
    if type(question) is ast.Subscript and type(axis := getattr(question.slice, "value", None)) is int:
        question, axes = question.value, axis + 1
    if type(question) is not ast.Attribute or question.attr not in (("shape",) if axes else ("shape", "ndim")):
        return False
    array = _variable(frame, question.value)
    if type(array) is not Array or not is_surely_array(array) or len(array.shape) < axes:
        return False
    if not is_unpacked:
        return True
    is_whole = question.attr == "shape" and not axes
    return is_whole and [type(part) for part in getattr(target, "elts", ())] == [ast.Name] * len(array.shape)


def _variable(frame: Frame, node: ast.expr) -> Value:
    return names.load(frame, node) if type(node) is ast.Name else None
