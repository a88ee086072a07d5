"""Learning an array's unknown sizes from code that measures it, as in `n, d = x.shape` or `assert x.ndim == 2`."""

import ast
from typing import Final

from typedtensor.engine import names
from typedtensor.engine.frame import Frame
from typedtensor.libraries import likely_family
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, Dim, Pattern
from typedtensor.shapes.unify import split
from typedtensor.values.kinds import Array, External, History, Untracked, Value
from typedtensor.values.sequences import as_shape, as_size

_MAX_RANK: Final = 64
_METHODS: Final = {"size": "shape", "dim": "ndim"}
_LEN: Final = External("builtins.len")


def measured_by(frame: Frame, node: ast.AST) -> tuple[ast.expr, str, int | None] | None:
    """What an expression measures, whether by "shape" or by "ndim", and along which axis."""
    axis = None
    if type(node) is ast.Subscript and (axis := _constant(node.slice)) is not None:
        node = node.value
    if type(node) is not ast.Call:
        return (node.value, node.attr, axis) if type(node) is ast.Attribute and node.attr in ("shape", "ndim") else None
    func = node.func
    if type(func) is ast.Name and len(node.args) == 1 and axis is None:
        if type(callee := names.load(frame, func)) is not External or callee != _LEN:
            return None
        inner = measured_by(frame, node.args[0])
        return (inner[0], "ndim", None) if inner and inner[1:] == ("shape", None) else (node.args[0], "len", 0)
    if type(func) is not ast.Attribute or (measure := _METHODS.get(func.attr)) is None or node.keywords:
        return None
    if measure == "shape" and len(node.args) == 1 and axis is None:
        return None if (axis := _constant(node.args[0])) is None else (func.value, measure, axis)
    return None if node.args else (func.value, measure, axis)


def _constant(node: ast.expr) -> int | None:
    if type(node) is ast.UnaryOp and type(node.op) is ast.USub:
        return None if (number := _constant(node.operand)) is None else -number
    return node.value if type(node) is ast.Constant and type(node.value) is int else None


def learn_size(frame: Frame, node: ast.AST, equal: Value) -> None:
    """Note that an expression has this value, if it measures a variable."""
    measured = measured_by(frame, node)
    if measured is None:
        return
    subject, measure, axis = measured
    if not (type(subject) is ast.Name or (type(subject) is ast.Attribute and type(subject.value) is ast.Name)):
        return
    array = frame.evaluate_in(frame.scope, subject)
    if type(array) is Untracked and measure != "len":
        family = likely_family(frame.run.changes_of(frame.scope.module).imported)
        history = History(frame.run.modules.reshapes, array.reasons, is_assumed=True)
        array = array if family is None else Array(ANY_SHAPE, None, family, history)
    if type(array) is Array:
        shape = _learnt(array.shape, measure, axis, as_size(equal), as_shape(equal))
        if shape != array.shape:
            is_vague = UNKNOWN in shape or ANY_AXES in shape
            history = array.history if is_vague else array.history._replace(reasons=())
            names.refine(frame, subject, Array(shape, array.element, array.family, history))


def _learnt(shape: Pattern, measure: str, axis: int | None, size: Dim | None, whole: Pattern | None) -> Pattern:
    head, run, tail = split(shape)
    if measure == "ndim":
        is_possible = run == ANY_AXES and isinstance(size, int) and len(shape) - 1 <= size <= _MAX_RANK
        return (*head, *[UNKNOWN] * (size - len(shape) + 1), *tail) if is_possible and isinstance(size, int) else shape
    if axis is None:
        if whole is None or split(whole)[1] or len(whole) < len(shape) - bool(run) or (run and run.name):
            return shape
        old = (*head, *[UNKNOWN] * (len(whole) - len(shape) + 1), *tail) if run else shape
        filled = tuple(new if known is UNKNOWN else known for known, new in zip(old, whole, strict=False))
        return filled if len(old) == len(whole) else shape
    if size is None or size is UNKNOWN:
        return shape
    if shape == ANY_SHAPE and axis in (0, -1):
        return (size, ANY_AXES) if axis == 0 else (ANY_AXES, size)
    if run == ANY_AXES and axis == len(head) and not tail:
        return (*head, size, run)
    if not -len(tail if run else head) <= axis < len(head) or shape[axis] is not UNKNOWN:
        return shape
    place = axis % len(shape)
    return (*shape[:place], size, *shape[place + 1 :])
