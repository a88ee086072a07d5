"""The memory behind traced arrays: which arrays share it, and what it held at earlier points of a trace.

A traced view is a NumPy view of its source's nodes. Two other ways of sharing need a record. An array that was chosen
by a branch, or by a traced index, is *linked* to each array that it may be. A `reshape` whose source may have any
layout is that source's *twin*: NumPy may have made a view or a copy.
"""

import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Nodes: TypeAlias = np.ndarray[Any, Any]


class Link(NamedTuple):
    """`alias` is a view of `source` if `condition` holds. A source does not keep its aliases alive."""

    alias: weakref.ref[Nodes]
    source: Nodes
    condition: Any
    read: Callable[[Nodes], Nodes]  # from the source, what the alias holds
    written: Callable[[Nodes, Nodes], Nodes]  # from the source and the alias, what the source holds


class Buffer:
    """What is known of the memory that an array of nodes owns."""

    def __init__(self, owner: weakref.ref[Nodes]) -> None:
        self.owner = owner
        self.has_real_layout = False
        self.twins: list[Buffer] = []
        self.sources: list[Link] = []
        self.aliases: list[Buffer] = []
        self.saved: Nodes | None = None  # a copy of the contents, until the next write

    def links(self) -> Iterator[tuple[Link, bool]]:
        """Each link that still matters, and whether this buffer is its alias."""
        yield from ((link, True) for link in self.sources)
        for alias in self.aliases:
            yield from ((link, False) for link in alias.sources if owner_of(link.source) is self.owner())


Contents: TypeAlias = dict[Buffer, Nodes]


def owner_of(nodes: Nodes) -> Nodes:
    while isinstance(nodes.base, np.ndarray):
        nodes = nodes.base
    return nodes


class Memory:
    """The buffers of one trace. A buffer is forgotten when the traced code lets go of its last array."""

    def __init__(self) -> None:
        self._buffers: dict[int, Buffer] = {}
        self._originals: Contents = {}  # for each buffer that has been written to, what it first held

    def buffer(self, nodes: Nodes) -> Buffer:
        owner = owner_of(nodes)
        if (key := id(owner)) not in self._buffers:
            self._buffers[key] = Buffer(weakref.ref(owner, lambda _: self._forget(key)))
        return self._buffers[key]

    def _forget(self, key: int) -> None:
        buffer = self._buffers.pop(key)
        buffer.sources = []
        self._originals.pop(buffer, None)

    def has_real_layout(self, nodes: Nodes) -> bool:
        """Whether the nodes are known to lie in memory as the elements do when the function runs plainly."""
        buffer = self._buffers.get(id(owner_of(nodes)))
        return buffer is not None and buffer.has_real_layout

    def add_twins(self, one: Nodes, other: Nodes) -> None:
        buffers = self.buffer(one), self.buffer(other)
        families = [[buffer, *buffer.twins] for buffer in buffers]
        for family, others in (families, families[::-1]):
            for buffer in family:
                buffer.twins += [twin for twin in others if twin.owner() is not None and twin not in buffer.twins]

    def add_link(
        self,
        alias: Nodes,
        source: Nodes,
        condition: Any,
        read: Callable[[Nodes], Nodes] = lambda source: source,
        written: Callable[[Nodes, Nodes], Nodes] = lambda source, alias: alias,
    ) -> None:
        """`alias` owns its memory."""
        self.buffer(alias).sources.append(Link(weakref.ref(alias), source, condition, read, written))
        if self.buffer(alias) not in (aliases := self.buffer(source).aliases):
            aliases.append(self.buffer(alias))

    def will_change(self, nodes: Nodes) -> Buffer:
        """Call before every write."""
        buffer = self.buffer(nodes)
        if buffer not in self._originals:
            self._originals[buffer] = owner_of(nodes).copy()
        buffer.saved = None
        return buffer

    def save(self) -> Contents:
        """What the buffers that have ever changed now hold."""
        contents = {}
        for buffer in list(self._originals):
            if (owner := buffer.owner()) is not None:
                contents[buffer] = buffer.saved = owner.copy() if buffer.saved is None else buffer.saved
        return contents

    def restore(self, contents: Contents) -> None:
        for buffer, original in list(self._originals.items()):
            owner, wanted = buffer.owner(), contents.get(buffer, original)
            if owner is not None and buffer.saved is not wanted:
                was_writeable = owner.flags.writeable
                owner.setflags(write=True)
                owner[...] = buffer.saved = wanted
                owner.setflags(write=was_writeable)

    def merged(self, one: Contents, other: Contents, choose: Callable[[Nodes, Nodes], Nodes]) -> Contents:
        contents = {}
        for buffer, original in list(self._originals.items()):
            first, second = one.get(buffer, original), other.get(buffer, original)
            contents[buffer] = first if first is second else choose(first, second)
        return contents
