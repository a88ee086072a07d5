"""Attributes that are reached by name."""

import ast
from typing import Final

from typedtensor.engine.frame import Frame
from typedtensor.engine.stdlib.classes import may_be_scalar, standard_classes_of
from typedtensor.engine.stdlib.effects import local_variables
from typedtensor.engine.stdlib.signatures import UNREAD, function
from typedtensor.engine.unknowns import unknown_from
from typedtensor.libraries import find_row
from typedtensor.values.joins import members_of, without
from typedtensor.values.kinds import FALSE, LOST, TRUE, Array, External, OneOf, Untracked, Value
from typedtensor.values.objects import ABSENT, Class, Instance, Module

_NOT_OF_SCALARS: Final = frozenset(("__len__", "__iter__", "__call__", "keys"))
"""What no number has, even if it is one of a library's scalars."""


def _has(receiver: Value, name: str, found: Value) -> bool | None:
    """Whether a value has an attribute, given what looking for it found."""
    if classes := standard_classes_of(receiver):
        if all(name in dir(cls) for cls in classes):
            return True
        if classes[0] in (list, str, range) or classes == (dict,):
            return False
        if classes[0] in (bool, int, float, complex) and name in _NOT_OF_SCALARS:
            return False
    if found is ABSENT or ABSENT in members_of(found):
        return False if found is ABSENT else None
    if type(receiver) is Array:
        is_doubtful = receiver.history.is_assumed or (may_be_scalar(receiver) and name in _NOT_OF_SCALARS)
        return None if is_doubtful or type(found) is Untracked else True
    if type(receiver) is Instance and ABSENT not in members_of(receiver.slots.get(name, ABSENT)):
        return True
    # Looking in something whose members are not all known gives an unknown value, or a name.
    return None if any(isinstance(member, (Untracked, External)) for member in members_of(found)) else True


@function("builtins.getattr")
def _getattr(frame: Frame, node: ast.AST, receiver: Value, name: Value, default: Value = ABSENT, /) -> Value:
    if type(name) is OneOf and all(type(member) is str for member in name.members):
        return frame.either(name.members, lambda member: _getattr(frame, node, receiver, member, default))
    if type(name) is not str:
        return UNREAD
    if default is ABSENT:
        return frame.attribute(receiver, name, node)
    if type(receiver) is OneOf:
        return frame.either(receiver.members, lambda member: _getattr(frame, node, member, name, default))
    found = frame.find_attribute(receiver, name, node)
    has = _has(receiver, name, found)
    if has is False:
        return default
    found = LOST if found is ABSENT else without(found, ABSENT)
    return found if has else frame.run.join(found, default)


@function("builtins.hasattr")
def _hasattr(frame: Frame, node: ast.AST, receiver: Value, name: Value, /) -> Value:
    if type(receiver) is OneOf:
        return frame.either(receiver.members, lambda member: _hasattr(frame, node, member, name))
    if frame.depth and type(receiver) is External and not receiver.bound and find_row(f"{receiver.name}.{name}"):
        return TRUE  # What is there for older versions of the library is checked in the function's own run.
    has = _has(receiver, name, frame.find_attribute(receiver, name, node)) if type(name) is str else None
    return unknown_from(receiver) if has is None else TRUE if has else FALSE


@function("builtins.setattr")
def _setattr(frame: Frame, node: ast.AST, receiver: Value, name: Value, value: Value, /) -> Value:
    if type(name) is str:
        frame.set_attribute(receiver, name, value, node)
        return None
    for owner in members_of(receiver):
        if isinstance(owner, (Class, Module)):
            for key in [key for key in owner.slots if type(key) is str and not key.startswith("__")]:
                frame.run.escape(owner.slots[key])
                frame.run.update(owner, key, LOST)
    return UNREAD


@function("builtins.delattr")
def _delattr(frame: Frame, node: ast.AST, receiver: Value, name: Value, /) -> Value:
    if not isinstance(receiver, (Instance, Class)) or type(name) is not str or name not in receiver.slots:
        return UNREAD
    frame.run.update(receiver, name, ABSENT)
    return None


@function("builtins.vars")
def _vars(frame: Frame, node: ast.AST, receiver: Value = ABSENT, /) -> Value:
    return local_variables(frame, node) if receiver is ABSENT else frame.attribute(receiver, "__dict__", node)
