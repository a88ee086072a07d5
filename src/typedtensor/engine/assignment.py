"""Binding values to names, attributes, subscripts and the targets of unpacking."""

import ast
from dataclasses import replace

from typedtensor.engine import names
from typedtensor.engine.frame import Frame
from typedtensor.engine.measuring import learn_size, measured_by
from typedtensor.engine.sequences import item_of, pick
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import SOME_INT, Array, Family, Items, Number, Repeated, Sizes, Slice, Untracked, Value
from typedtensor.values.sequences import ANYTHING, Sequence, as_kind, as_shape, items_of, length_of


def assign(frame: Frame, target: ast.expr, value: Value, source: ast.AST) -> None:
    if type(target) is ast.Name:
        _assign_name(frame, target, value, source)
        return
    if type(target) is ast.Attribute:
        frame.set_attribute(frame.evaluate(target.value), target.attr, value, source)
        if frame.run.observer is not None:
            frame.run.observer.record(frame, target, value, is_target=True)
    elif type(target) is ast.Subscript:
        frame.set_item(frame.evaluate(target.value), frame.evaluate(target.slice), value, target)
    elif isinstance(target, (ast.Tuple, ast.List)):
        _unpack(frame, target, value, source)


def _assign_name(frame: Frame, target: ast.Name, value: Value, source: ast.AST) -> Value:
    is_unknown = type(value) is Untracked and type(source) in (ast.Subscript, ast.Call)
    is_integer = type(value) is Number and value == SOME_INT
    measured = measured_by(frame, source) if is_unknown or is_integer else None
    if (measured and measured[2] is not None) or (is_integer and type(source) is not ast.AugAssign):
        value = frame.run.new_size(target.id)
        learn_size(frame, source, value)
    elif type(source) is ast.Subscript and type(value) is Array and value.shape[:1] == (UNKNOWN,):
        value = _with_counted_rows(frame, target.id, value, source.slice)
    value = names.store(frame, target.id, value, source)
    if frame.run.observer is not None:
        frame.run.observer.record(frame, target, value, is_target=True)
    return value


def _with_counted_rows(frame: Frame, name: str, selected: Array, index: ast.expr) -> Array:
    """How many rows a mask selects depends on the data, but it is one size from then on."""
    index = index.elts[0] if type(index) is ast.Tuple and index.elts else index
    mask = frame.scope.slots.get(index.id) if type(index) is ast.Name else None
    is_test = type(index) is ast.Compare or isinstance(getattr(index, "op", None), (ast.Invert, ast.BitAnd, ast.BitOr))
    if not is_test and not (type(mask) is Array and mask.element == "bool"):
        return selected
    return replace(selected, shape=(frame.run.new_size(f"len({name})"), *selected.shape[1:]))


def _unpack(frame: Frame, target: ast.Tuple | ast.List, value: Value, source: ast.AST) -> None:
    star = next((place for place, item in enumerate(target.elts) if type(item) is ast.Starred), None)
    count = len(target.elts)
    is_shape = type(value) is not Array and (measured := measured_by(frame, source)) and measured[1:] == ("shape", None)
    if is_shape and type(value) is Untracked:
        value = Sizes(ANY_SHAPE)
    sequence = value if type(value) is Sizes else frame.iterate(value, source)
    if not isinstance(sequence, Sizes) and not _has_room(sequence, count, star):
        _report_count(frame, source, value, sequence, count, star, bool(is_shape))
        sequence = ANYTHING
    if type(sequence) is Sizes and star is None and ANY_AXES in sequence.shape and len(sequence.shape) <= count + 1:
        run = sequence.shape.index(ANY_AXES)
        known = [pick(frame, sequence, place if place < run else place - count) for place in range(count)]
        sequence = Items(tuple(known))
    parts: list[Value] = []
    for place, item in enumerate(target.elts):
        if type(item) is ast.Starred:
            rest = pick(frame, sequence, Slice(place, place - count + 1 or None, None))
            rest = frame.run.new_list(as_kind(rest, True)) if isinstance(rest, (Items, Repeated)) else rest
            assign(frame, item.value, rest, item)
            continue
        part = pick(frame, sequence, place if star is None or place < star else place - count)
        if type(item) is ast.Name:
            is_spelled_out = type(source) is ast.Tuple and len(source.elts) == count
            part = _assign_name(frame, item, part, source.elts[place] if is_spelled_out else item)  # type: ignore[attr-defined]
        else:
            assign(frame, item, part, source)
        parts.append(part)
    if is_shape and star is None:
        learn_size(frame, source, Items(tuple(parts)))


def _has_room(sequence: Sequence, count: int, star: int | None) -> bool:
    length = length_of(sequence)
    return not differ(length, count) if star is None else not isinstance(length, int) or length >= count - 1


def _report_count(
    frame: Frame, source: ast.AST, value: Value, sequence: Sequence, count: int, star: int | None, is_shape: bool
) -> None:
    wanted = f"{count} name{'s' * (count != 1)}" if star is None else f"at least {count - 1} names"
    shape = as_shape(value) if is_shape else None
    if type(value) is Array and value.family is Family.ELEMS:
        message = f"Cannot unpack {length_of(sequence)} elements into {wanted}"
    elif type(value) is Array and not value.history.is_assumed:
        message = f"Cannot unpack {show(value.shape)} into {wanted}: axis 0 has size {length_of(sequence)}"
    elif shape is not None:
        message = f"Cannot unpack the shape {show(shape)} into {wanted}"
    elif type(source) is ast.Call and type(item_of(frame, sequence)) is Array:
        if all(getattr(item, "shape", None) == ANY_SHAPE for item in items_of(sequence)):
            return  # The count may come from a loose hint, such as `tuple[Tensor]` for any number of them.
        message = f"Cannot unpack {length_of(sequence)} results into {wanted}"
    else:
        return
    raised = frozenset(("ValueError",))
    frame.fail(source, ShapeError(message), raised)
    if shape is not None and frame.run.is_caught(raised):
        frame.run.is_reachable = False  # Only the handler's path goes on.
