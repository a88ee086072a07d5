"""Calls of a library that takes the arrays of any other, and so can be given one of which nothing is known."""

import ast

from typedtensor.engine import names
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.rows import call_library
from typedtensor.libraries import has_one_family, likely_family
from typedtensor.libraries.description import Library
from typedtensor.shapes.decide import merge
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, Pattern, product
from typedtensor.shapes.unify import fits, split
from typedtensor.values.kinds import Array, External, History, Items, Untracked, Value
from typedtensor.values.objects import ListObject


def call_on_any_arrays(frame: Frame, library: Library, callee: External, call: Call) -> Value:
    """An unknown operand is taken for an array of the module's library, and a variable learns its shape."""
    assert library.operand_shapes is not None
    shapes = library.operand_shapes(callee.name, call.args, call.keywords) if call.is_plain else []
    count = len(shapes) or bool(call.args)
    operands = [_as_operand(frame, value) for value in call.args[:count]]
    rest = call.args[count:]
    result = call_library(
        frame, library, callee, Call(call.node, (*operands, *rest), call.keywords, call.starred, call.has_more_keywords)
    )
    is_direct = isinstance(call.node, ast.Call) and len(call.node.args) == len(call.args)
    if is_direct and not frame.scope.module.is_model and type(result) is not Untracked:
        assert isinstance(call.node, ast.Call)
        for node, given, operand, shape in zip(call.node.args, call.args, operands, shapes, strict=False):
            if type(node) is ast.Name and type(operand) is Array and names.load(frame, node) is given:
                _teach(frame, node, given, operand, shape)
    return result


def _as_operand(frame: Frame, value: Value) -> Value:
    """Whatever the library accepts is an array, so the only doubt is whose."""
    if type(value) is ListObject and type(value.content) is Items:
        return Items(tuple(_as_array(frame, item) for item in value.content.items), is_list=True)
    if type(value) is Items:
        return Items(tuple(_as_array(frame, item) for item in value.items), value.is_list)
    return _as_array(frame, value)


def _as_array(frame: Frame, value: Value) -> Value:
    is_assumed = type(value) is Array and value.history.is_assumed and value.shape != ()
    if type(value) is not Untracked and not is_assumed:
        return value
    imported = frame.run.changes_of(frame.scope.module).imported
    is_doubtful = not has_one_family(imported)
    if type(value) is Array:
        return Array(value.shape, value.element, value.family, value.history._replace(is_assumed=is_doubtful))
    family = likely_family(imported)
    history = History(frame.run.modules.reshapes, getattr(value, "reasons", ()), is_doubtful)
    return value if family is None else Array(ANY_SHAPE, None, family, history)


def _teach(frame: Frame, node: ast.Name, given: Value, operand: Array, wanted: Pattern) -> None:
    """A variable that was unknown may be a list of arrays, so it is only assumed to be an array."""
    shape = _combined(frame.run.facts.narrow(operand), wanted)
    if shape is not None and shape != operand.shape:
        history = given.history if type(given) is Array else operand.history._replace(is_assumed=True)
        if UNKNOWN not in shape and ANY_AXES not in shape:
            history = history._replace(reasons=())
        names.refine(frame, node, Array(shape, operand.element, operand.family, history))


def _combined(array: Value, wanted: Pattern) -> Pattern | None:
    """What is known of an array's shape once it has fitted another, if that adds to what was known."""
    if type(array) is not Array or not fits(wanted, array.shape):
        return None
    if array.shape == ANY_SHAPE:
        return wanted
    head, run, tail = split(array.shape)
    if run != ANY_AXES or ANY_AXES in wanted:
        return None
    known = (*head, *[UNKNOWN] * (len(wanted) - len(head) - len(tail)), *tail)
    return tuple(merge(product([own]), product([other])) for own, other in zip(known, wanted, strict=True))
