"""Enumerations. Each member is an instance with a `name` and a `value`."""

import ast
from typing import Final

from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.members import class_member
from typedtensor.engine.stdlib.exact import to_python
from typedtensor.engine.stdlib.signatures import UNREAD, function, raises
from typedtensor.values.kinds import LOST, External, Items, Value
from typedtensor.values.objects import ABSENT, Class, Descriptor, Entries, Function, Instance

_MEMBERS: Final = "<members>"
"""The slot of an enumeration that holds its members, without aliases, if they are all known."""
_AUTO: Final = External("enum.auto()")
_FLAGS: Final = frozenset(("enum.Flag", "enum.IntFlag"))

function("enum.auto")(lambda frame, node, /: _AUTO)


def _next_value(cls: Class, name: str, earlier: list[Value]) -> Value:
    """What `auto()` stands for."""
    if class_member(cls, "_generate_next_value_") is not ABSENT:
        return LOST
    if "enum.StrEnum" in cls.foreign_bases:
        return name.lower()
    numbers = [value for value in earlier if type(value) is int]
    if len(numbers) < len(earlier) or "builtins.str" in cls.foreign_bases:
        return LOST
    highest = max(numbers, default=0)
    return highest + 1 if _FLAGS.isdisjoint(cls.foreign_bases) else 1 << highest.bit_length()


@function(
    *(f"enum.{base}.__init_subclass__" for base in ("Enum", "IntEnum", "StrEnum", "Flag", "IntFlag")), receiver=Class
)
def _make_members(frame: Frame, node: ast.AST, cls: Class, /, **options: Value) -> None:
    if "__members__" in cls.slots:
        return
    run, cls.kind = frame.run, "enum"
    is_custom = class_member(cls, "__new__") is not ABSENT
    by_name: dict[Value, Value] = {}
    members: list[Instance] = []
    for name, value in list(cls.slots.items()):
        if type(name) is not str or name.startswith("__") or (name.startswith("_") and name.endswith("_")):
            continue
        if isinstance(value, (Function, Descriptor, Class)):
            continue
        value = _next_value(cls, name, [one.slots["value"] for one in members]) if value == _AUTO else value
        known = ABSENT if is_custom else to_python(value)
        member = next((one for one in members if known is not ABSENT and to_python(one.slots["value"]) == known), None)
        if member is None:
            member, held = Instance(cls, is_exact=not is_custom), LOST if is_custom else value
            member.slots.update({"name": name, "_name_": name, "value": held, "_value_": held})
            members.append(run.heap.add(member))
            if type(initialise := class_member(cls, "__init__")) is Function:
                frame.call(initialise, Call(node, (member, *(value.items if type(value) is Items else (value,)))))
        by_name[name] = member
        run.heap.write(cls, name, member)
    run.heap.write(cls, "__members__", run.new_dict(Entries(by_name)))
    if _FLAGS.isdisjoint(cls.foreign_bases):  # Flags combine into further members.
        run.heap.write(cls, _MEMBERS, Items(tuple(members)))


def _members(cls: Class) -> list[Instance]:
    held = cls.slots.get(_MEMBERS)
    return [member for member in held.items if isinstance(member, Instance)] if isinstance(held, Items) else []


@function("enum.EnumType.__call__", receiver=Class)
def _by_value(frame: Frame, node: ast.AST, cls: Class, /, value: Value) -> Value:
    if type(value) is Instance and value.cls is cls:
        return value
    known = to_python(value)
    for member in _members(cls) if known is not ABSENT else ():
        if to_python(member.slots["value"]) == known:
            return member
    return LOST


@function("enum.EnumType.__getitem__", receiver=Class)
def _by_name(frame: Frame, node: ast.AST, cls: Class, name: Value, /) -> Value:
    if type(name) is not str:
        return LOST
    member = cls.slots.get(name)
    return member if type(member) is Instance else raises(frame)


@function("enum.EnumType.__iter__", receiver=Class)
def _in_order(frame: Frame, node: ast.AST, cls: Class, /) -> Value:
    members = _members(cls)
    return frame.run.new_stream(Items(tuple(members))) if members else UNREAD
