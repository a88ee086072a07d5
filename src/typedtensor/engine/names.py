"""Reading and binding variables."""

import ast
import builtins
from typing import Final

from typedtensor.engine import contracts
from typedtensor.engine.frame import Frame
from typedtensor.values.joins import without
from typedtensor.values.kinds import LOST, External, OneOf, Value
from typedtensor.values.objects import ABSENT, ESCAPED, Class, Function, Import, Instance, Module, Scope, is_immutable

COMPREHENSIONS: Final = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_BUILTINS: Final[dict[str, Value]] = {name: External(f"builtins.{name}") for name in (*dir(builtins), "exit", "quit")}
_BUILTINS["Ellipsis"] = ...
_UNCHANGING: Final = frozenset((Function, Class, Module, External, Import))


def load(frame: Frame, node: ast.Name) -> Value:
    value = frame.scope.slots.get(name := node.id, ABSENT)
    if value is ABSENT:
        value = _load_outer(frame, name)
    if type(value) is Import:
        value = value.described or frame.run.modules.resolve(frame.run, value)
    elif type(value) is OneOf:
        value = _resolved(frame, value)
    facts = frame.run.facts
    return facts.narrow(value) if facts.equalities or facts.reshapes else value


def _resolved(frame: Frame, value: Value) -> Value:
    run = frame.run
    if type(value) is OneOf:
        if Import not in map(type, value.members):
            return without(value, ABSENT)
        return run.join_all(_resolved(frame, member) for member in value.members if member is not ABSENT)
    return run.modules.resolve(run, value) if type(value) is Import else value


def _load_outer(frame: Frame, name: str) -> Value:
    run, info, scope = frame.run, frame.info, frame.scope
    if type(scope.parent) is Module and scope.node is info.node and name not in info.bindings:
        value = scope.parent.slots.get(name, ABSENT)
        if type(value) in _UNCHANGING:
            return value
        if value is ABSENT and not scope.parent.stars:
            return LOST if name in run.info_of(scope.parent.node).bindings else _BUILTINS.get(name, LOST)
    scope = scope.module if name in info.globals else scope
    while (value := scope.slots.get(name, ABSENT)) is ABSENT:
        if scope.parent is None:
            value = run.modules.from_stars(run, scope.module, name) if scope.module.stars else ABSENT
            if value is ABSENT:
                is_unbound = scope is not frame.scope and name in run.info_of(scope.node).bindings
                return LOST if is_unbound else _BUILTINS.get(name, LOST)
            break
        if type(scope.node) is not ast.ClassDef:
            own = info if scope.node is info.node else run.info_of(scope.node)
            if name in own.bindings and name not in own.nonlocals and name not in own.globals:
                return LOST  # It is a local variable that this path has not assigned.
        scope = scope.parent
    if scope.owner is not run.heap and type(scope) is not Module and name in run.info_of(scope.node).nonlocals_inside:  # noqa: SIM102
        if (scope, name) not in run.heap.originals:
            run.escape(value)
            return LOST  # A closure that was made before this run may have been called any number of times.
    if scope is not frame.scope and not (type(value) in _UNCHANGING and type(scope) is Module):
        run.impurities += not (scope.owner is not run.heap and is_immutable(value))
        if type(scope) is Module:
            run.members_read[scope, name] = None
    return value


def store(frame: Frame, name: str, value: Value, node: ast.AST, is_walrus: bool = False) -> Value:
    """Bind a name, and give what it then holds."""
    run, scope, info = frame.run, frame.scope, frame.info
    if info.is_plain and scope.node is info.node:
        run.heap.write(scope, name, value)
        return value
    while is_walrus and isinstance(scope.node, COMPREHENSIONS) and scope.parent is not None:
        scope = scope.parent
    if scope.node is info.node:
        if name in info.globals:
            scope = scope.module
            run.expose(scope)
        elif name in info.nonlocals:
            scope = _owner(frame, scope, name)
        if scope.node is not info.node:
            run.impurities += 1
            run.pure_calls.clear()
        annotation = (info if scope.node is info.node else run.info_of(scope.node)).annotations.get(name)
        if annotation is not None and type(scope.node) is not ast.ClassDef:
            value = contracts.assign_variable(frame, name, annotation, value, node)
    if type(scope) is Module and type(scope.slots.get(name)) in _UNCHANGING:
        run.pure_calls.clear()
    held = value
    if type(scope) is Module and scope.stars and name not in scope.slots and (frame.undecided or frame.is_in_loop):
        starred = run.modules.from_stars(run, scope, name)  # Other paths still have this.
        held = value if starred is ABSENT or starred is LOST else run.join(starred, value)
    run.heap.write(scope, name, held)
    return value


def _owner(frame: Frame, scope: Scope, name: str) -> Scope:
    """The scope that a `nonlocal` name belongs to."""
    while scope.parent is not None:
        scope = scope.parent
        info = frame.run.info_of(scope.node)
        if (name in scope.slots or name in info.bindings) and name not in info.nonlocals:
            break
    return scope


def refine(frame: Frame, node: ast.expr, value: Value) -> None:
    """Replace the value of a variable, or of a variable's attribute, by what the code has shown it to be."""
    if type(node) is ast.NamedExpr:
        node = node.target
    if type(node) is ast.Attribute and type(node.value) is ast.Name:
        owner = load(frame, node.value)
        if type(owner) is Instance and node.attr in owner.slots and not owner.is_many:
            if ESCAPED in owner.slots:
                frame.run.expose(owner)
            frame.run.heap.write(owner, node.attr, value)
    elif type(node) is ast.Name:
        scope: Scope | None = frame.scope
        while scope is not None and node.id not in scope.slots:
            scope = scope.parent
        if scope is not None and (type(scope) is not Module or scope is frame.scope):
            frame.run.heap.write(scope, node.id, value)
