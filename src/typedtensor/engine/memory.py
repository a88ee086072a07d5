"""The state of one path through a program, and what is left of it where paths meet."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable
from typing import Final

from typedtensor.engine.escaping import ANY_ENTRIES, ANY_LIST, Escaping, parts_of
from typedtensor.engine.facts import Facts
from typedtensor.engine.heap import Entry
from typedtensor.source.scopes import ModuleChanges, ScopeInfo
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import (
    LOST,
    TRUE,
    Items,
    OneOf,
    Reference,
    Repeated,
    Untracked,
    Value,
)
from typedtensor.values.objects import (
    ABSENT,
    BORN,
    CONTENT,
    ESCAPED,
    Cell,
    DictObject,
    Entries,
    Function,
    Instance,
    Key,
    ListObject,
    Module,
    Scope,
    Stream,
)
from typedtensor.values.sequences import Sequence

MAX_ITEMS: Final = 512
"""A list or dictionary that grows past this is known only by what its items share."""
_DEEPEST_JOIN: Final = 8


class State:
    """It has no `__init__`, which would be most of the cost of a snapshot."""

    __slots__ = ("facts", "head")
    head: Entry
    facts: Facts


class Memory(Escaping):
    __slots__ = ("_joining", "is_reachable", "partly_bound")

    def __init__(self, info_of: Callable[[ast.AST], ScopeInfo], changes_of: Callable[[Module], ModuleChanges]) -> None:
        super().__init__(info_of, changes_of)
        self.is_reachable = True
        self.partly_bound = 0
        """How often paths have met with a variable known on one and unbound on the other."""
        self._joining: list[tuple[Cell, Cell]] = []

    # States

    def snapshot(self) -> State | None:
        if not self.is_reachable:
            return None
        state = State()
        state.head, state.facts = self.heap.head, self.facts
        return state

    def restore(self, state: State | None) -> None:
        self.is_reachable = state is not None
        if state is not None:
            if state.head is not self.heap.head:
                self.heap.restore(state.head)
            self.facts = state.facts

    def merge(self, other: State | None, widens: bool = False, counts_new: bool = True) -> bool:
        """Make the current state true of another path as well. Says whether that is more general than the other.

        If it `widens`, what differs becomes unknown, so that a loop is sure to settle.
        """
        if other is None:
            return False
        if not self.is_reachable:
            self.restore(other)
            return False
        heap, facts = self.heap, self.facts
        if other.head is heap.head and other.facts is facts:
            return False
        theirs = heap.values_in(other.head)
        one_sided = {
            cell: value is not ABSENT
            for (cell, key), value in theirs.items()
            if key is BORN and (value is not ABSENT) != (BORN in cell.slots)
        }
        for (cell, key), value in theirs.items() if one_sided else ():
            if one_sided.get(cell):
                heap.write(cell, key, value)
        is_changed = is_different = False
        for (cell, key), value in theirs.items():
            mine = cell.slots.get(key, ABSENT)
            if mine is value or cell in one_sided:
                continue
            if isinstance(cell, Scope) and (mine is ABSENT or value is ABSENT):
                joined = value if mine is ABSENT else mine
                self.partly_bound += type(joined) is not Untracked
                is_changed |= counts_new and value is ABSENT and type(joined) is not Untracked
            else:
                if facts is not other.facts:  # After `if n != 3: x = resample(x, 3)`, x has size 3 on both paths.
                    mine, value = (mine, value) if mine == value else (facts.narrow(mine), other.facts.narrow(value))
                joined = TRUE if key is ESCAPED and TRUE in (mine, value) else self._join_slot(key, value, mine)
                is_different = is_different or (type(joined) is not OneOf and mine != value)
                if joined is not value and joined != value:
                    is_changed = True
                    joined = self._widest(key, joined) if widens else joined
            heap.write(cell, key, joined)
        self.facts = self.facts.join(other.facts, is_different)
        return is_changed or (self.facts is not other.facts and self.facts.equalities != other.facts.equalities)

    def add_possibility(self, cell: Cell, key: Hashable, value: Value) -> None:
        """Let a slot hold this value, or what it holds now."""
        old = cell.slots.get(key, ABSENT)
        if old is not value:
            is_unbound = isinstance(cell, Scope) and (old is ABSENT or value is ABSENT)
            joined = (value if old is ABSENT else old) if is_unbound else self._join_slot(key, old, value)
            self.heap.write(cell, key, joined)

    def merge_all(self, states: Iterable[State | None]) -> None:
        for state in states:
            self.merge(state)

    def _join_slot(self, key: Hashable, first: Value, second: Value) -> Value:
        if type(key) is Key and key is not CONTENT:
            return second if first is ABSENT else first
        return self.join(first, second)

    def _widest(self, key: Hashable, value: Value) -> Value:
        if type(key) is Key and key is not CONTENT:
            return value
        self.escape(value)
        if key is CONTENT:
            return ANY_ENTRIES if type(value) is Entries else ANY_LIST
        return OneOf((ABSENT, LOST)) if ABSENT in members_of(value) else LOST

    # Making and changing cells

    def new_list(self, content: Sequence) -> ListObject:
        return self.heap.add(ListObject({CONTENT: content}))

    def new_dict(self, entries: Entries) -> DictObject:
        return self.heap.add(DictObject({CONTENT: entries}))

    def new_stream(self, content: Sequence, is_reusable: bool = False) -> Stream:
        return self.heap.add(Stream(content, is_reusable))

    def update(self, cell: Cell, key: Hashable, value: Value) -> None:
        """Change a list, a dictionary or an attribute, with all that follows for the cells that it may be."""
        if ESCAPED in cell.slots:
            if key is CONTENT:
                self.escape(value)
                return
            if cell.slots[ESCAPED] is TRUE:
                self.expose(cell)
        if key is CONTENT:
            value = self._bounded(value)
        self._assign(cell, key, value, is_certain=not cell.is_many)
        if cell.members or cell.summaries:
            for other in self._aliases(cell):
                self._assign(other, key, value, is_certain=False)

    def _assign(self, cell: Cell, key: Hashable, value: Value, is_certain: bool) -> None:
        self.heap.write(cell, key, value if is_certain else self.join(cell.slots.get(key, ABSENT), value))

    def _bounded(self, content: Value) -> Value:
        if type(content) is Items and len(content.items) > MAX_ITEMS:
            return Repeated(self.item_for(content.items), len(content.items), content.is_list)
        if type(content) is Entries and len(content.known) > MAX_ITEMS:
            values = [*content.known.values(), *(() if content.rest is ABSENT else (content.rest,))]
            return Entries({}, self.item_for(values))
        return content

    # Joins of cells

    def item_for(self, items: Iterable[Value]) -> Value:
        item = self.join_all(items)
        self._mark_many(item, _DEEPEST_JOIN)
        return item

    def _mark_many(self, value: Value, depth: int) -> None:
        if isinstance(value, (ListObject, DictObject, Instance)):
            if value.is_many or value.owner is not self.heap:
                return
            value.is_many = True
        for part in parts_of(value) if depth and not isinstance(value, (Function, Module)) else ():
            self._mark_many(part, depth - 1)

    discard = Escaping.escape

    def common_reference(self, first: Reference, second: Reference) -> Value:
        if isinstance(first, Entries) and isinstance(second, Entries):
            known = {**first.known, **second.known}
            for key, value in known.items():
                if first.known.get(key, ABSENT) is not value or key not in second.known:
                    known[key] = self.join(_entry(first, key), _entry(second, key))
            rests = [rest for rest in (first.rest, second.rest) if rest is not ABSENT]
            return Entries(known, self.item_for(rests) if rests else ABSENT)
        if isinstance(first, Function) and isinstance(second, Function):
            is_same = first.node is second.node and first.scope is second.scope and first.defaults == second.defaults
            return first if is_same else ABSENT
        if isinstance(first, Instance) and isinstance(second, Instance):
            is_alike = first.cls is second.cls and first.cls.kind != "enum" and first.arguments == second.arguments
            return self._summary(first, second) if is_alike else ABSENT
        if isinstance(first, (ListObject, DictObject, Stream)) and isinstance(second, Cell):
            return self._summary(first, second)
        return super().common_reference(first, second)

    def _summary(self, first: Cell, second: Cell) -> Value:
        """A cell that stands for either of two."""
        if (first, second) in self._joining or len(self._joining) >= _DEEPEST_JOIN:
            self.escape(Items((first, second)))
            return LOST
        self._joining.append((first, second))
        keys = dict.fromkeys((*first.slots, *second.slots))
        slots = {key: self._join_slot(key, first.slots.get(key, ABSENT), second.slots.get(key, ABSENT)) for key in keys}
        self._joining.pop()
        summary = first
        if not first.members or first.owner is not self.heap or slots != first.slots:
            summary = self._like(first, second)
            summary.slots = {key: value for key, value in slots.items() if key is not BORN}
            self.heap.add(summary)
        summary.is_many = summary.is_many or first.is_many or second.is_many
        members = summary.members = summary.members if isinstance(summary.members, dict) else {}
        for member in (*(() if first is summary else first.members), *second.members, first, second):
            if member is not summary and member not in members:
                members[member] = None
                self._note_summary(member, summary)
        return summary

    def _note_summary(self, member: Cell, summary: Cell) -> None:
        summaries = member.summaries
        if not isinstance(summaries, list) or summaries[-1].owner is not self.heap:
            # Those that earlier runs made of another module's object are of no more use.
            summaries = member.summaries = [old for old in summaries if old.owner in (self.heap, member.owner)]
        summaries.append(summary)

    @staticmethod
    def _like(first: Cell, second: Cell) -> Cell:
        if isinstance(first, Instance) and isinstance(second, Instance):
            instance = Instance(first.cls, first.is_exact and second.is_exact)
            instance.arguments, instance.made_at = first.arguments, first.made_at
            return instance
        return Stream(ANY_LIST) if isinstance(first, Stream) else type(first)({})


def _entry(entries: Entries, key: Value) -> Value:
    if key in entries.known or entries.rest is ABSENT:
        return entries.known.get(key, ABSENT)
    return OneOf((ABSENT, *members_of(entries.rest)))
