"""Reading, writing and deleting `base[index]`."""

import ast

from typedtensor.engine import contracts
from typedtensor.engine.dictionaries import is_key, look_up, with_entry
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.layers import is_layer
from typedtensor.engine.rows import apply_method, apply_row
from typedtensor.engine.sequences import as_position, constant_slice, pick
from typedtensor.engine.unknowns import unknown_from
from typedtensor.engine.windows import read_window
from typedtensor.libraries import library_of
from typedtensor.libraries.elements import OBJECT
from typedtensor.shapes.dims import UNKNOWN, Poly, show
from typedtensor.shapes.errors import ShapeIndexError
from typedtensor.values.array_likes import converted, item_like
from typedtensor.values.joins import without
from typedtensor.values.kinds import (
    LOST,
    SOME_INT,
    SOME_TEXT,
    Array,
    External,
    Items,
    Number,
    OneOf,
    Repeated,
    Sizes,
    Slice,
    Untracked,
    Value,
)
from typedtensor.values.objects import (
    ABSENT,
    CONTENT,
    Class,
    DictObject,
    Entries,
    Instance,
    ListObject,
    Range,
    Subscripted,
)
from typedtensor.values.sequences import Sequence, as_kind, as_shape, items_of, length_of, spread


def subscript(frame: Frame, base: Value, index: Value, node: ast.AST) -> Value:
    if type(base) is Array:
        part = apply_method(frame, node, base, "__getitem__", index)
        if type(part) is Array and UNKNOWN in part.shape and type(node) is ast.Subscript:
            return read_window(frame, base, index, node) or part
        return part
    if type(base) is Untracked:
        return unknown_from(base)
    if type(base) is Items or type(base) is Repeated or type(base) is Sizes:
        _check_axis(frame, node, base, index)
        return pick(frame, base, index)
    if type(base) is Range and type(index) is Slice:
        return _part_of_range(base, index)
    if type(base) is ListObject or type(base) is Range:
        item = pick(frame, frame.iterate(base, node), index)
        if type(index) is Slice and isinstance(item, (Items, Repeated)):
            return frame.run.new_list(as_kind(item, True))
        return item
    if type(base) is DictObject:
        found = look_up(frame, base.content, index)
        return LOST if found is ABSENT else without(found, ABSENT)
    if type(base) is Instance:
        found = frame.call_method(base, "__getitem__", node, index)
        frame.layers_picked += is_layer(found) and type(getattr(node, "slice", None)) is not ast.Constant
        return LOST if found is ABSENT else found
    if type(base) is OneOf:
        return frame.for_present(base, lambda member: subscript(frame, member, index, node))
    if type(base) is str or base == SOME_TEXT:
        return _subscript_text(base, index)
    if type(base) is Class and base.kind == "enum":
        return frame.call(External("enum.EnumType.__getitem__"), Call(node, (base, index)))
    if (array := converted(base)) is not None:
        return item_like(array) if type(index) is int else LOST
    if type(base) is External and (library := library_of(base.name)):
        if f"{base.name}.__getitem__" in library.rows and base.name not in library.array_classes:
            return apply_row(frame, node, f"{base.name}.__getitem__", (*base.bound, index))
        if base.name in library.accessors:
            return External(base.name, (*base.bound, index))
    if isinstance(base, (Class, Subscripted)) or (type(base) is External and "()" not in base.name):
        given = index.items if type(index) is Items else (index,)
        return Subscripted(base, tuple(part.content if type(part) is ListObject else part for part in given))
    return LOST


def _part_of_range(whole: Range, index: Slice) -> Range:
    bounds, window = constant_slice(Slice(whole.start, whole.stop, whole.step)), constant_slice(index)
    if bounds is None or window is None:
        return Range(SOME_INT, SOME_INT, SOME_INT)
    part = range(bounds.start, bounds.stop, bounds.step)[window]
    return Range(part.start, part.stop, part.step)


def _subscript_text(text: Value, index: Value) -> Value:
    if type(text) is str:
        if type(index) is Slice and (bounds := constant_slice(index)):
            return text[bounds]
        if type(index) is int and -len(text) <= index < len(text):
            return text[index]
    return SOME_TEXT


def _check_axis(frame: Frame, node: ast.AST, base: Value, index: Value) -> None:
    """`x.shape[2]` of a matrix."""
    is_outside = type(index) is int and type(base) is Items and not -len(base.items) <= index < len(base.items)
    is_shape = is_outside and type(node) is ast.Subscript and getattr(node.value, "attr", "") == "shape"
    if is_shape and (shape := as_shape(base)) is not None:
        error = ShapeIndexError(f"Axis {index} is out of range for {show(shape)}")
        frame.fail(node, error, frozenset(("IndexError",)))
        if frame.run.is_caught(frozenset(("IndexError",))):
            frame.run.is_reachable = False  # Only the handler's path goes on.


def set_item(frame: Frame, base: Value, index: Value, value: Value, node: ast.AST) -> None:
    run = frame.run
    if type(base) is Array:
        apply_method(frame, node, base, "__setitem__", index, value)
        if base.element == OBJECT:
            run.escape(value)
    elif type(base) is ListObject:
        if type(index) is not Slice:
            contracts.check_item(frame, base, value, node)
        run.update(base, CONTENT, _with_item(frame, base.content, as_position(index), value, node))
    elif type(base) is DictObject:
        contracts.check_item(frame, base, value, node, index)
        run.update(base, CONTENT, with_entry(frame, base.content, index, value))
    elif type(base) is Instance:
        frame.call_method(base, "__setitem__", node, index, value)
    elif type(base) is OneOf:
        frame.for_present(base, lambda member: set_item(frame, member, index, value, node))
    else:
        run.escape(base)
        run.escape(value)
        for cell in run.facts.exposed:  # It may be the `__dict__` of one of these.
            if type(cell) is Instance:
                run.escape(cell)


def _with_item(frame: Frame, content: Sequence, index: Value, value: Value, node: ast.AST) -> Sequence:
    known = spread(content)
    items = None if known is None else list(known)
    if type(index) is Slice:
        added, bounds = frame.iterate(value, node), constant_slice(index)
        if items is not None and bounds is not None and bounds.step is None and (new := spread(added)) is not None:
            items[bounds] = new
            return Items(tuple(items), True)
        return Repeated(frame.run.item_for((*items_of(content), *items_of(added))), UNKNOWN, True)
    if type(index) is int and items is not None and -len(items) <= index < len(items):
        items[index] = value
        return Items(tuple(items), True)
    if isinstance(index, (int, Poly, Number, Array)):
        return Repeated(frame.run.item_for((*items_of(content), value)), length_of(content), True)
    frame.run.escape(Items((content, value)))
    return Repeated(LOST, UNKNOWN, True)


def delete_item(frame: Frame, base: Value, index: Value, node: ast.AST) -> None:
    run = frame.run
    if type(base) is ListObject:
        content = base.content
        where = constant_slice(index) if type(index) is Slice else index
        if type(content) is Items and (
            type(where) is slice or (type(where) is int and -len(content.items) <= where < len(content.items))
        ):
            items = list(content.items)
            del items[where]
            run.update(base, CONTENT, Items(tuple(items), True))
        else:
            run.update(base, CONTENT, Repeated(run.item_for(items_of(content)), UNKNOWN, True))
    elif type(base) is DictObject:
        entries = base.content
        if is_key(index):
            known = {key: value for key, value in entries.known.items() if key != index}
        else:
            known = {key: run.join(ABSENT, value) for key, value in entries.known.items()}
        run.update(base, CONTENT, Entries(known, entries.rest))
    elif type(base) is Instance:
        frame.call_method(base, "__delitem__", node, index)
    else:
        run.escape(base)
