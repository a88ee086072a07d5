"""The record of what a trace has read from outside, and so of when its program may be used again."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from itertools import combinations
from typing import Any, TypeVar

from typedtensor.compiler.plan import Guard, Input, Read, ReadKind, Test
from typedtensor.compiler.program import DType, Node, ancestors
from typedtensor.compiler.tracing.graph import Abort, Nodes, RunPlainly, current_graph

T = TypeVar("T")

# Checking more than this on every call would cost more than unrolling saves.
_MOST_GUARDS = 1024


class Retrace(Abort):
    """The trace has learnt something that it needed to know from its start."""


class GuardRecorder:
    """Guards and inputs, in an order in which each can be checked once those before it hold.

    What is learnt in one attempt at a trace is kept for the next: `pinned` reads give constants instead of inputs, and
    with `compares_identity` the aliasing between objects is guarded as well.
    """

    def __init__(self) -> None:
        self.pinned: set[Read] = set()
        self.compares_identity = False
        self.tests_identity_of_bools = False
        self._reads: dict[tuple[object, ...], Read] = {}
        self.restart()

    def restart(self) -> None:
        """Begin an attempt."""
        self.recorded: dict[object, Guard | Input] = {}
        self.origins: dict[int, tuple[object, Read]] = {}  # by the id of a proxy: itself, and what it stands for
        self._made: dict[tuple[str, int], tuple[object, Any]] = {}
        self._objects: dict[int, tuple[object, Read]] = {}

    def read(self, kind: ReadKind, parent: Read | None, key: Any) -> Read:
        """The one `Read` for this path."""
        identity = (kind, parent, id(key) if kind == "fixed" else (type(key), key))
        return self._reads.setdefault(identity, Read(kind, parent, key))

    def fixed(self, value: object) -> Read:
        return self.read("fixed", None, value)

    def guard(self, read: Read, test: Test, expected: Any) -> None:
        self._record((read, test, expected if test in ("lacks", "differs") else None), Guard(read, test, expected))

    def input(self, read: Read, cls: type, dtype: DType, shape: tuple[int, ...]) -> Nodes:
        """The nodes for the elements found at `read`."""
        nodes = current_graph().input(dtype, shape)
        self._record(read, Input(read, cls, dtype, shape))
        nodes.setflags(write=False)
        return nodes

    def _record(self, key: object, guard: Guard | Input) -> None:
        if len(self.recorded) >= _MOST_GUARDS:
            raise RunPlainly("the function reads too many outside values")
        self.recorded.setdefault(key, guard)

    def once(self, purpose: str, subject: object, make: Callable[[], T]) -> T:
        """`make()`, or what it gave earlier in this attempt for the same subject."""
        key = (purpose, id(subject))
        if key not in self._made:
            self._made[key] = (subject, make())
        made: T = self._made[key][1]
        return made

    def first_read(self, value: object, read: Read) -> Read:
        """Where this very object was first found, if the code can tell it from an equal one."""
        if not self.compares_identity:
            return read
        _, first = self._objects.setdefault(id(value), (value, read))
        if first is not read:
            self.guard(read, "same", first)
        return first

    def note_identity_test(self, with_bool: bool) -> None:
        """The code has an `is`, which proxies cannot see: between objects, or with True or False."""
        before = self.compares_identity, self.tests_identity_of_bools
        self.compares_identity |= not with_bool
        self.tests_identity_of_bools |= with_bool
        if (self.compares_identity, self.tests_identity_of_bools) != before:
            raise Retrace

    def pin(self, needed: Iterable[Node]) -> bool:
        """Make constants of the inputs behind these nodes. False if the caller's own data is among them."""
        inputs = [guard for guard in self.recorded.values() if isinstance(guard, Input)]
        behind = [inputs[index] for index in {node.value.input for node in ancestors(needed) if node.op == "input"}]
        if not behind or any(map(_is_data, behind)):
            return False
        self.pinned.update(source.read for source in behind)
        return True

    def finish(self) -> tuple[Guard | Input, ...]:
        """All the guards of this attempt."""
        for (one, read), (other, other_read) in combinations(self._objects.values(), 2):
            if type(one) is type(other):
                self.guard(read, "differs", other_read)
        return tuple(self.recorded.values())


def _is_data(source: Input) -> bool:
    """Arguments change with every call. A number in an attribute, like a global, is more likely a setting."""
    path = source.read.path
    return path[0].kind == "argument" and (bool(source.shape) or all(step.kind != "attribute" for step in path))


CURRENT_GUARDS: ContextVar[GuardRecorder] = ContextVar("guards")
current_guards = CURRENT_GUARDS.get
