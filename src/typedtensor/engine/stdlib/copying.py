"""The `copy` module."""

import ast
from typing import Final

from typedtensor.engine.frame import Frame
from typedtensor.engine.members import class_member
from typedtensor.engine.stdlib.signatures import UNREAD, function
from typedtensor.values.kinds import FALSE, LOST, External, Items, OneOf, Repeated, Value
from typedtensor.values.objects import (
    ABSENT,
    BORN,
    ESCAPED,
    Cell,
    DictObject,
    Entries,
    Instance,
    ListObject,
    Partial,
    Stream,
)

_PICKLING_METHODS: Final = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")


def _defines(value: Value, *names: str) -> bool:
    return type(value) is Instance and any(class_member(value.cls, name) is not ABSENT for name in names)


def _is_copied(value: Value) -> bool:
    return isinstance(value, (ListObject, DictObject)) or (type(value) is Instance and value.cls.kind != "enum")


def _duplicate(frame: Frame, cell: Cell) -> Cell:
    """A new cell that holds the same values. No other code has it, but what is unknown of the old one stays so."""
    copy: Cell
    if isinstance(cell, Instance):
        copy = Instance(cell.cls, cell.is_exact)
        copy.arguments, copy.made_at = cell.arguments, cell.made_at
    else:
        copy = type(cell)({})
    copy.slots = {key: value for key, value in cell.slots.items() if key is not BORN and key is not ESCAPED}
    if isinstance(cell, Instance) and ESCAPED in cell.slots:
        copy.slots[ESCAPED] = FALSE
    return frame.run.heap.add(copy)


@function("copy.copy")
def _copy(frame: Frame, node: ast.AST, /, x: Value) -> Value:
    if type(x) is OneOf:
        return frame.either(x.members, lambda member: _copy_or_unknown(frame, node, member))
    if _defines(x, "__copy__"):
        return frame.call_method(x, "__copy__", node)
    if _defines(x, *_PICKLING_METHODS) or type(x) is Stream:
        return UNREAD
    return _duplicate(frame, x) if isinstance(x, Cell) and _is_copied(x) else x


def _copy_or_unknown(frame: Frame, node: ast.AST, value: Value) -> Value:
    copy = _copy(frame, node, value)
    return frame.run.join(value, LOST) if copy is UNREAD else copy


@function("copy.deepcopy")
def _deepcopy(frame: Frame, node: ast.AST, /, x: Value, memo: Value = None) -> Value:
    copies: dict[Cell, Cell] = {}
    unfilled: list[Cell] = []

    def copy_of(value: Value) -> Value:
        if _defines(value, "__deepcopy__", *_PICKLING_METHODS) or type(value) is Stream:
            return LOST
        if isinstance(value, Cell) and _is_copied(value):
            if value not in copies:
                copies[value] = copy = _duplicate(frame, value)
                copy.is_many = value.is_many and value is not x
                unfilled.append(copy)
            return copies[value]
        if type(value) is Items:
            return Items(tuple(map(copy_of, value.items)), value.is_list, value.names, value.cls)
        if type(value) is Repeated:
            return Repeated(copy_of(value.item), value.length, value.is_list)
        if type(value) is Entries:
            return Entries({copy_of(key): copy_of(item) for key, item in value.known.items()}, copy_of(value.rest))
        if type(value) is Partial:
            keywords = tuple((name, copy_of(given)) for name, given in value.keywords)
            return Partial(copy_of(value.function), tuple(map(copy_of, value.args)), keywords)
        if type(value) is External:
            return External(value.name, tuple(map(copy_of, value.bound)))
        if type(value) is OneOf:
            members = tuple(map(copy_of, value.members))
            return frame.run.join_all(members) if LOST in members else OneOf(members)
        return value

    if memo is not None:  # It may hold copies that are shared with the caller's.
        return UNREAD
    result = copy_of(x)
    while unfilled:  # A loop, as a chain of objects may be longer than Python's stack is deep.
        cell = unfilled.pop()
        cell.slots.update({key: copy_of(value) for key, value in cell.slots.items()})
    for original, copy in copies.items():
        copy.members = tuple(copies[member] for member in original.members if member in copies)
        copy.summaries = tuple(copies[summary] for summary in original.summaries if summary in copies)
    return result
