"""Layers: objects that a library arranges in trees. `libraries/intrinsics.pyi` says how they are told."""

import ast
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from typedtensor.engine.members import class_member
from typedtensor.source.scopes import nodes_in, parameters_of, statements_in, targets_of
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import LOST, SOME_BOOL, SOME_TEXT, Items, OneOf, Untracked, Value
from typedtensor.values.objects import ABSENT, ESCAPED, DictObject, Function, Instance, ListObject, Module

LISTED: Final = "_listed"
NAMED: Final = "_named"
MODE: Final = "training"
_EDITS: Final = ("add_module", "append", "clear", "extend", "insert", "pop", "register_", "update")


class Child(NamedTuple):
    name: Value
    value: Value
    is_certain: bool = True
    """False if it may be missing, may be no layer, or may stand for any number of them."""


def is_layer(value: Value) -> bool:
    return type(value) is Instance and any("_is_layer" in cls.slots for cls in reversed(value.cls.mro))


def holds_layer(value: Value, depth: int = 2) -> bool:
    """Whether a value is a layer, or a tuple with one in it."""
    if type(value) is not Items:
        return is_layer(value)
    return any(map(is_layer, value.items)) or (depth > 0 and any(holds_layer(item, depth - 1) for item in value.items))


def _may_be_layer(value: Value) -> bool:
    if type(value) is Instance:
        return is_layer(value) or class_member(value.cls, "_is_layer") is not ABSENT or not value.is_exact
    return type(value) is Untracked and not value.hint


def children_of(layer: Instance) -> list[Child]:
    found: dict[Value, Child] = {}
    listed = layer.slots.get(LISTED, ABSENT)
    if type(listed) is ListObject and type(content := listed.content) is Items:
        found = {str(place): Child(str(place), item) for place, item in enumerate(content.items)}
    elif type(listed) is ListObject and not isinstance(content := listed.content, Items):
        found[SOME_TEXT] = Child(SOME_TEXT, content.item, False)
    if type(named := layer.slots.get(NAMED)) is DictObject:
        for key, value in (*named.content.known.items(), (SOME_TEXT, named.content.rest)):
            if any(map(_may_be_layer, members_of(value))):
                found[key] = Child(key, value, key is not SOME_TEXT and ABSENT not in members_of(value))
    for name, value in layer.slots.items():
        if type(name) is not str:
            continue
        if type(value) is Instance and is_layer(value):
            found[name] = Child(name, value)
        elif type(value) in (Instance, Untracked, OneOf) and any(map(_may_be_layer, members_of(value))):
            found[name] = Child(name, value, type(value) is OneOf and all(map(is_layer, value.members)))
    if ESCAPED in layer.slots or not layer.is_exact:
        found[None] = Child(SOME_TEXT, LOST, False)
    return list(found.values())


def walk(layer: Child, upwards: bool, seen: set[Instance]) -> Iterator[Child]:
    """A layer and those below it, with dotted names."""
    for member in members_of(layer.value):
        is_certain = layer.is_certain and member is layer.value
        if type(member) is not Instance or not is_layer(member):
            yield from [Child(SOME_TEXT, member, False)] if _may_be_layer(member) else ()
        elif member not in seen:
            seen.add(member)
            own = [Child(layer.name, member, is_certain)]
            yield from () if upwards else own
            for name, value, is_there in children_of(member):
                is_named = type(layer.name) is str and type(name) is str
                path = f"{layer.name}.{name}".lstrip(".") if is_named else SOME_TEXT
                yield from walk(Child(path, value, is_certain and is_there), upwards, seen)
            yield from own if upwards else ()


def _altered(statements: Iterable[ast.AST | None]) -> Iterator[ast.AST]:
    """All the parts of the expressions whose layers some statements rearrange."""
    for statement in filter(None, statements):
        parts = [target.value for target in targets_of(statement) if isinstance(target, (ast.Attribute, ast.Subscript))]
        method = getattr(getattr(statement, "value", None), "func", None)
        parts += [method.value] if type(method) is ast.Attribute and method.attr.startswith(_EDITS) else []
        yield from (node for part in parts for node in nodes_in(part))


def altered_by(statements: Iterable[ast.AST]) -> set[str]:
    """The attributes whose layers are rearranged, as by `self.blocks.append(block)` or `self.stem.stride = 1`."""
    return {node.attr for node in _altered(statements) if type(node) is ast.Attribute}


def only_switch_modes(statements: list[ast.AST | None], value: Value, module: Module) -> bool:
    """Whether statements that may change a global layer are like `model.eval()`, and leave its shapes alone."""
    layers = members_of(value)
    if not all(map(is_layer, layers)) or not isinstance(first := layers[0], Instance):
        return False
    base = next(cls for cls in first.cls.mro if "_is_layer" in cls.slots)
    for statement in statements:
        callee = getattr(statement.value, "func", None) if type(statement) is ast.Expr else None
        if type(callee) is ast.Attribute:
            if callee.attr not in base.slots or callee.attr.startswith((*_EDITS, "apply")):
                return False
        elif type(callee) is not ast.Name or not (callee.id == "print" or _spares_layers(module.slots.get(callee.id))):
            return False
    return True


def _spares_layers(function: Value) -> bool:
    if type(function) is not Function or isinstance(function.node, ast.Lambda):
        return False
    altered = {getattr(node, "id", "") for node in _altered(statements_in(function.node.body))}
    return altered.isdisjoint(parameter.arg for parameter in parameters_of(function.node))


def layers_with_known_mode(value: Value) -> list[Instance]:
    """A layer and those below it, if it has been put in a mode."""
    if all(getattr(member, "slots", {}).get(MODE, SOME_BOOL) == SOME_BOOL for member in members_of(value)):
        return []
    return [child.value for child in walk(Child("", value), False, set()) if type(child.value) is Instance]
