"""Attributes that are reached by name."""

import ast

from typedtensor.engine.frame import Frame
from typedtensor.engine.stdlib.dicts import or_default
from typedtensor.engine.stdlib.effects import local_variables
from typedtensor.engine.stdlib.signatures import UNREAD, function
from typedtensor.engine.unknowns import unknown_from
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import FALSE, LOST, TRUE, External, OneOf, Untracked, Value
from typedtensor.values.objects import ABSENT, Class, Instance, Module


@function("builtins.getattr")
def _getattr(frame: Frame, node: ast.AST, receiver: Value, name: Value, default: Value = ABSENT, /) -> Value:
    if type(name) is OneOf:
        return frame.either(name.members, lambda member: _getattr(frame, node, receiver, member, default))
    if type(name) is not str:
        return UNREAD
    if default is ABSENT:
        return frame.attribute(receiver, name, node)
    found = frame.find_attribute(receiver, name, node)
    return frame.run.join(found, default) if _may_be_missing(found) else or_default(frame, found, default)


def _may_be_missing(found: Value) -> bool:
    """Whether this is what looking for an attribute gives when the members of its owner are not all known."""
    return isinstance(found, (Untracked, External))


@function("builtins.hasattr")
def _hasattr(frame: Frame, node: ast.AST, receiver: Value, name: Value, /) -> Value:
    found = frame.find_attribute(receiver, name, node) if type(name) is str else LOST
    if found is ABSENT:
        return FALSE
    return unknown_from(receiver) if ABSENT in members_of(found) or _may_be_missing(found) else TRUE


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
