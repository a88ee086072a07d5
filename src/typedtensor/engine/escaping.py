"""What becomes of objects and variables that code which is not followed can reach."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Final

from typedtensor.engine.facts import NO_FACTS
from typedtensor.engine.heap import Heap
from typedtensor.engine.layers import MODE, layers_with_known_mode, only_switch_modes
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.source.scopes import ModuleChanges, ScopeInfo, nodes_in
from typedtensor.values.joins import Joiner
from typedtensor.values.kinds import (
    FALSE,
    LOST,
    SOME_BOOL,
    TRUE,
    External,
    Items,
    OneOf,
    Repeated,
    Untracked,
    Value,
)
from typedtensor.values.objects import (
    BORN,
    CONTENT,
    ESCAPED,
    Cell,
    Class,
    DictObject,
    Entries,
    Function,
    Instance,
    ListObject,
    Module,
    Partial,
    Scope,
    Stream,
    Super,
)
from typedtensor.values.sequences import items_of

_MOST_EXPOSED: Final = 16
ANY_LIST: Final = Repeated(LOST, UNKNOWN, is_list=True)
ANY_ENTRIES: Final = Entries({}, LOST)


class Escaping(Joiner):
    __slots__ = ("changes_of", "facts", "heap", "info_of")

    def __init__(self, info_of: Callable[[ast.AST], ScopeInfo], changes_of: Callable[[Module], ModuleChanges]) -> None:
        self.info_of, self.changes_of = info_of, changes_of
        self.heap = Heap()
        self.facts = NO_FACTS

    def _aliases(self, cell: Cell) -> list[Cell]:
        # What an earlier run made of a module's objects is no part of this one.
        summaries = (
            summary
            for member in (cell, *cell.members)
            for summary in member.summaries
            if summary.owner is self.heap or summary.owner is member.owner
        )
        others = dict.fromkeys(itertools.chain(cell.members, summaries))
        return [other for other in others if other is not cell and BORN in other.slots]

    def escape(self, value: Value, is_kept: bool = True) -> None:
        """Make unknown whatever can be changed through a value. Unless it `is_kept`, that happens only now."""
        if type(value) not in _MAY_CHANGE or (type(value) is External and not value.bound):
            return
        waiting = [value]
        seen: set[Cell] = set()
        while waiting:
            if type(part := waiting.pop()) not in _MAY_CHANGE:
                continue
            if isinstance(part, Cell):
                if part in seen or (part.slots.get(ESCAPED) is TRUE and part not in self.facts.exposed):
                    continue
                seen.add(part)
            if isinstance(part, Function):
                waiting += self._release_closure(part)
            elif isinstance(part, Class):
                waiting += self._release_members(
                    part, self.changes_of(part.scope.module).changed_members.get(part.name, {})
                )
                waiting += _closures_of(part)
            elif isinstance(part, (ListObject, DictObject, Stream, Instance)):
                if not isinstance(part, Instance) or part.cls.kind != "enum":
                    waiting += parts_of(part)
                    waiting += _closures_of(part.cls) if isinstance(part, Instance) else ()
                    waiting += self._aliases(part) if part.members or part.summaries else ()
                    self._clear(part, is_kept or part is not value)
            else:
                waiting += parts_of(part)

    def _clear(self, cell: Cell, is_kept: bool) -> None:
        for key, value in list(cell.slots.items()):
            if key is CONTENT:
                self.heap.write(cell, key, ANY_ENTRIES if type(value) is Entries else ANY_LIST)
            elif type(key) is str and type(value) is not Untracked:
                self.heap.write(cell, key, LOST)
        if cell.slots.get(ESCAPED) is not TRUE:
            self.heap.write(cell, ESCAPED, TRUE if is_kept else FALSE)

    def _release_closure(self, function: Function) -> list[Value]:
        """Forget the variables that a function may assign, and give what else it can reach."""
        reached = list(function.defaults.values())
        if type(function.node) is ast.Lambda:  # What other functions change is in the module's `changes_of`.
            methods = (part.func for part in nodes_in(function.node) if type(part) is ast.Call)
            owners = (getattr(method.value, "id", "") for method in methods if type(method) is ast.Attribute)
            values = map(function.scope.module.slots.get, owners)
            reached += [value for value in values if isinstance(value, (ListObject, DictObject))]
        if type(function.scope) is Module:
            return reached
        info = self.info_of(function.node)
        for name in info.mentioned:
            scope: Scope | None = function.scope
            while scope is not None and name not in scope.slots:
                scope = scope.parent
            if (
                scope is not None
                and type(scope) is not Module
                and (name in info.nonlocals or name not in info.bindings)
            ):
                reached.append(scope.slots[name])
                if name in info.nonlocals:
                    self.heap.write(scope, name, LOST)
                    self.expose(function)
        return reached

    def _release_members(self, owner: Cell, changed: Mapping[str, bool]) -> list[Value]:
        """Forget the members that functions may assign, and give those that they may change."""
        reached = []
        for name, is_assigned in changed.items():
            for holder in getattr(owner, "mro", (owner,)):
                value = holder.slots.get(name, LOST)
                if type(value) is not Untracked:
                    reached += [value] if type(value) is not Function else []
                    if is_assigned:
                        self.heap.write(owner, name, LOST)
                    break
        return reached

    def expose(self, cell: Cell) -> None:
        """Note that any call that is not followed may change a cell."""
        if cell not in self.facts.exposed:
            if len(self.facts.exposed) >= _MOST_EXPOSED:
                self.run_unknown_code()
            self.facts = self.facts.with_exposed((*self.facts.exposed, cell))

    def run_unknown_code(self) -> None:
        """Forget what code that is not followed can reach without being handed it."""
        for cell in self.facts.exposed:
            if isinstance(cell, Module):
                self.forget_changing_globals(cell)
            else:
                self.escape(cell)
        lasting = tuple(cell for cell in self.facts.exposed if not isinstance(cell, Instance))[-_MOST_EXPOSED // 2 :]
        if lasting != self.facts.exposed:
            self.facts = self.facts.with_exposed(lasting)

    def forget_changing_globals(self, module: Module) -> None:
        changes = self.changes_of(module)
        for name in changes.changing:
            value = module.slots.get(name, LOST)
            if name not in changes.rebound and only_switch_modes(changes.mutations[name], value, module):
                for layer in layers_with_known_mode(value):
                    self.heap.write(layer, MODE, SOME_BOOL)
            elif type(value) is not Function and type(value) in _LEAD_TO_CELLS:
                self.escape(value)
            if name in changes.rebound and type(value) is not Untracked:
                self.heap.write(module, name, LOST)
        for name, members in changes.changed_members.items():
            if isinstance(owner := module.slots.get(name), (Class, Function)):
                self.escape(Items(tuple(self._release_members(owner, members))))


_LEAD_TO_CELLS: Final = frozenset(
    (ListObject, DictObject, Stream, Instance, Function, Items, Repeated, OneOf, Entries, Partial, Super, External)
)
_MAY_CHANGE: Final = _LEAD_TO_CELLS | {Class}


def _closures_of(cls: Class) -> list[Function]:
    """The methods that can reach the variables of a function around their class."""
    return [method for owner in cls.mro if type(owner.scope) is not Module for method in owner.methods]


def parts_of(value: Value) -> Iterable[Value]:
    """The values that one holds."""
    if isinstance(value, (ListObject, DictObject, Stream, Instance)):
        return list(value.slots.values())
    if isinstance(value, (Items, Repeated)):
        return items_of(value)
    if isinstance(value, Entries):
        return (*value.known.values(), value.rest)
    if isinstance(value, Partial):
        return (value.function, *value.args, *(given for _, given in value.keywords))
    if isinstance(value, OneOf):
        return value.members
    return value.bound if isinstance(value, External) else (value.receiver,) if isinstance(value, Super) else ()
