"""Everything that can change, with a journal that can bring back any earlier state of it.

Cells hold their current values, so a read is one dictionary lookup. Each write adds an entry to a tree, and a
state is just one of those. Going to another state undoes and redoes the entries between the two.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Final, TypeAlias, TypeVar

from typedtensor.values.kinds import TRUE, Value
from typedtensor.values.objects import ABSENT, BORN, Cell

Slot: TypeAlias = tuple[Cell, Hashable]
Entry: TypeAlias = tuple[Any, int, Cell, Hashable, Value, Value]
"""The entry before, the number of entries before, the cell, the key, and the old and the new value."""

C = TypeVar("C", bound=Cell)

_ROOT: Final[Entry] = (None, 0, Cell({}), None, None, None)


class Heap:
    __slots__ = ("head", "is_closed", "originals", "trail")

    def __init__(self) -> None:
        self.head, self.is_closed = _ROOT, False
        self.originals: dict[Slot, Value] = {}
        """What the slots of other heaps' cells held before this one wrote to them."""
        self.trail: list[Entry] | None = None
        """Inside a `try`, every write that has been made, on any path."""

    def add(self, cell: C) -> C:
        """Bring a new cell into being on the current path."""
        cell.owner = self
        self.write(cell, BORN, TRUE)
        return cell

    def write(self, cell: Cell, key: Hashable, value: Value) -> None:
        slots = cell.slots
        old = slots.get(key, ABSENT)
        if old is value:
            return
        if cell.owner is not self:
            self.originals.setdefault((cell, key), old)
        head = self.head
        self.head = head = (head, head[1] + 1, cell, key, old, value)
        if value is ABSENT:
            del slots[key]
        else:
            slots[key] = value
        if self.trail is not None:
            self.trail.append(head)

    def restore(self, target: Entry) -> None:
        undone, redone = self._route(target)
        for _, _, cell, key, old, _ in undone:
            _put(cell, key, old)
        for _, _, cell, key, _, new in reversed(redone):
            _put(cell, key, new)
        self.head = target

    def values_in(self, other: Entry) -> dict[Slot, Value]:
        """What another state holds in each slot where it may differ from the current one."""
        undone, redone = self._route(other)
        values = {}
        for _, _, cell, key, old, _ in undone:
            if not cell.is_finished:
                values[cell, key] = old
        for _, _, cell, key, _, new in reversed(redone):
            if not cell.is_finished:
                values[cell, key] = new
        return values

    def withdraw(self) -> dict[Slot, Value]:
        """Leave other heaps' cells as they were found, and give what had been written to them."""
        written = {(cell, key): cell.slots.get(key, ABSENT) for cell, key in self.originals}
        for (cell, key), value in self.originals.items():
            _put(cell, key, value)
        return written

    def close(self) -> None:
        """Keep the current state for good, and free the journal."""
        self.head, self.originals, self.is_closed = _ROOT, {}, True

    @contextmanager
    def withdrawn(self) -> Iterator[None]:
        written = self.withdraw()
        try:
            yield
        finally:
            for (cell, key), value in written.items():
                _put(cell, key, value)

    def _route(self, target: Entry) -> tuple[list[Entry], list[Entry]]:
        """The entries from the head, and from the target, back to the last one that they share."""
        mine, theirs = self.head, target
        undone, redone = [], []
        while mine is not theirs:
            if mine[1] >= theirs[1]:
                undone.append(mine)
                mine = mine[0]
            else:
                redone.append(theirs)
                theirs = theirs[0]
        return undone, redone


def _put(cell: Cell, key: Hashable, value: Value) -> None:
    if value is ABSENT:
        cell.slots.pop(key, None)
    else:
        cell.slots[key] = value
