"""Iterators and views. Python works out their items late and the engine early, which is the same while nothing that
they read has changed. So each notes its inputs, and its items are unknown once one of those is different.
"""

import ast
import itertools
from collections.abc import Hashable, Iterable
from typing import Final

from typedtensor.engine.memory import State
from typedtensor.engine.run import Run
from typedtensor.values.kinds import External, Items, OneOf, Repeated, Value
from typedtensor.values.objects import (
    ABSENT,
    BORN,
    CONTENT,
    Cell,
    Class,
    Descriptor,
    DictObject,
    Function,
    Import,
    Instance,
    ListObject,
    Module,
    Partial,
    Scope,
    Stream,
)
from typedtensor.values.sequences import ANYTHING, Sequence, items_of

_MOST_INPUTS: Final = 256
"""An iterator that may read more than this is taken to read no more."""


class _Inputs:
    """The slots that some code may read: those that it can reach by the names and attributes that it mentions."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.found: dict[tuple[Cell, Hashable], Value] = {}
        self._waiting: list[Value] = []
        self._seen: set[Cell] = set()
        self._owners: dict[Cell, int] = {}
        """Each with the number of attributes that have been looked for in it."""
        self._attributes: dict[str, None] = dict.fromkeys(("__call__", "__getitem__", "__iter__", "__len__"))

    def add_code(self, node: ast.AST, around: Scope) -> None:
        info = self._run.info_of(node)
        self._attributes.update(dict.fromkeys(info.attributes))
        for name in sorted(info.mentioned - (info.bindings.keys() - info.globals - info.nonlocals)):
            scope = around
            while name not in scope.slots and scope.parent is not None:
                scope = scope.parent
            if name in scope.slots:
                self._read(scope, name)
            elif scope.module.stars:
                self.found[scope, name] = ABSENT
                self._waiting.append(self._run.modules.from_stars(self._run, scope.module, name))

    def add_values(self, values: Iterable[Value]) -> None:
        self._waiting += values
        while self._waiting and len(self.found) < _MOST_INPUTS:
            self._visit(self._waiting.pop())
            for owner, done in self._owners.items() if not self._waiting else ():
                if done == len(self._attributes):
                    continue
                self._owners[owner] = len(self._attributes)
                for name in itertools.islice(self._attributes, done, None):
                    if name in owner.slots:
                        self._read(owner, name)
                    elif type(owner) is Instance and any(name in cls.slots for cls in owner.cls.mro):
                        self.found[owner, name] = ABSENT  # Setting it would hide the member of its class.

    def _read(self, cell: Cell, key: Hashable) -> None:
        if (cell, key) not in self.found:
            self.found[cell, key] = cell.slots[key]
            self._waiting.append(cell.slots[key])

    def _visit(self, value: Value) -> None:
        if isinstance(value, Cell):
            if value not in self._seen:
                self._seen.add(value)
                self._visit_cell(value)
        elif isinstance(value, (Items, Repeated)):
            self._waiting += items_of(value)
        elif type(value) is OneOf or type(value) is External:
            self._waiting += value.members if isinstance(value, OneOf) else value.bound
        elif type(value) is Partial:
            self._waiting += (value.function, *value.args)
        elif type(value) is Import:
            self._waiting.append(self._run.modules.resolve(self._run, value))
        elif type(value) is Descriptor:
            self._waiting.append(value.function)

    def _visit_cell(self, cell: Cell) -> None:
        if type(cell) is Stream:
            self.found.update(cell.inputs)
        elif type(cell) is Function:
            self.add_code(cell.node, cell.scope)
        elif isinstance(cell, (ListObject, DictObject)):
            self._read(cell, CONTENT)
            self._waiting += cell.content.known.values() if type(cell) is DictObject else ()
        elif isinstance(cell, (Instance, Class, Module)):
            self._owners[cell] = 0
            self._waiting += (cell.cls,) if type(cell) is Instance else getattr(cell, "mro", ())


def watch_code(run: Run, stream: Stream, values: Iterable[Value], code: tuple[ast.AST, Scope] | None = None) -> Stream:
    """Note the inputs of an iterator that runs code: functions among these values, or an expression in a scope."""
    inputs = _Inputs(run)
    if code is not None:
        inputs.add_code(*code)
    inputs.add_values(values)
    stream.inputs = inputs.found
    return stream


def watch_containers(stream: Stream, values: Iterable[Value]) -> None:
    """Note the inputs of an iterator that only hands on the items of these."""
    for value in values:
        if type(value) is Stream:
            stream.inputs.update(value.inputs)
        elif isinstance(value, (ListObject, DictObject)):
            stream.inputs[value, CONTENT] = value.content


def is_stale(stream: Stream) -> bool:
    return any(cell.slots.get(key, ABSENT) != value for (cell, key), value in stream.inputs.items())


def items_left(run: Run, stream: Stream) -> Sequence:
    """What an iterator or a view has to give by now."""
    content = stream.slots[CONTENT]
    assert isinstance(content, (Items, Repeated))
    if not (stream.inputs and is_stale(stream)):
        return content
    is_live = stream.is_reusable and stream.owner is run.heap
    return stream.remake() if is_live and stream.remake else give_up(run, content)


def give_up(run: Run, items: Sequence) -> Sequence:
    """Unknown items in place of these, which may still be among them."""
    run.escape(items)
    return ANYTHING


def has_effects(run: Run, before: State, scope: Scope) -> bool:
    """Whether a generator that has this scope has changed anything outside it."""
    changed = run.heap.values_in(before.head)
    older = (cell for cell, _ in changed if (cell, BORN) not in changed and not isinstance(cell, Stream))
    return not all(_is_local(cell, scope) for cell in older)


def _is_local(cell: Cell, scope: Scope) -> bool:
    """Whether a cell is the scope of a generator or of a comprehension in it."""
    return cell is scope or (isinstance(cell, Scope) and cell.parent is not None and _is_local(cell.parent, scope))
