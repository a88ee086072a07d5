"""The record of what a trace has read from outside, and so of when its program may be used again."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from itertools import combinations
from typing import Any, TypeVar

from typedtensor.compiler.plan import Guard, Input, Read, ReadKind, Test, array_of
from typedtensor.compiler.program import DType, Node, ancestors
from typedtensor.compiler.tracing.graph import Nodes, Retrace, TooLarge, current_graph

T = TypeVar("T")

# Checking more than this on every call would cost more than unrolling saves.
_MOST_GUARDS = 1024


class GuardRecorder:
    """Guards and inputs, in an order in which each can be checked once those before it hold.

    What is learnt in one attempt at a trace is kept for the next. `pinned` reads give constants instead of inputs. With
    `compares_identity` the aliasing between objects is guarded as well. With `has_branches` functions run statement by
    statement. `varying` are the arguments that change within one native loop, of which nothing can be a constant.
    """

    def __init__(self, traces_ints: bool, varying: frozenset[int]) -> None:
        self.traces_ints, self._varying = traces_ints, varying
        self.pinned: set[Read] = set()
        self.compares_identity = self.tests_identity_of_bools = self.has_branches = False
        self._reads: dict[tuple[object, ...], Read] = {}
        self.restart()

    def restart(self) -> None:
        """Begin an attempt."""
        self.recorded: dict[object, Guard | Input] = {}
        self.inputs: list[Input] = []
        self.origins: dict[int, tuple[object, Read]] = {}  # by the id of a proxy: itself, and what it stands for
        self._made: dict[tuple[str, int], tuple[object, Any]] = {}
        self._objects: dict[int, tuple[object, Read]] = {}

    def read(self, kind: ReadKind, parent: Read | None, key: Any) -> Read:
        """The one `Read` for this path."""
        identity = (kind, parent, id(key) if kind == "fixed" else (type(key), key))
        return self._reads.setdefault(identity, Read(kind, parent, key))

    def fixed(self, value: object) -> Read:
        return self.read("fixed", None, value)

    def varies(self, read: Read) -> bool:
        return read.argument in self._varying

    def guard(self, read: Read, test: Test, expected: Any) -> None:
        self._record((read, test, expected if test in ("lacks", "differs") else None), Guard(read, test, expected))

    def input(self, read: Read, value: Any, dtype: DType) -> Nodes:
        """The nodes for the elements of `value`, which was found at `read`."""
        graph, array = current_graph(), array_of(value)
        nodes = graph.input(dtype, array.shape)
        self.inputs.append(Input(read, type(value), dtype, array.shape))
        self._record(read, self.inputs[-1])
        if graph.input_values is not None:
            graph.input_values.append(array.ravel().tolist())
        nodes.setflags(write=False)
        return nodes

    def _record(self, key: object, guard: Guard | Input) -> None:
        if len(self.recorded) >= _MOST_GUARDS:
            raise TooLarge(f"it reads more than {_MOST_GUARDS} outside values")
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

    def note_identity_test(self, with_bool: bool = False) -> None:
        """The code asks what proxies cannot see: whether two objects are one, or whether something `is True`."""
        before = self.compares_identity, self.tests_identity_of_bools
        self.compares_identity |= not with_bool
        self.tests_identity_of_bools |= with_bool
        if (self.compares_identity, self.tests_identity_of_bools) != before:
            raise Retrace

    def note_branch(self) -> None:
        if not self.has_branches:
            self.has_branches = True
            raise Retrace

    def pin(self, needed: Iterable[Node], *, arguments_too: bool = True) -> None:
        """Start again with constants for the inputs behind these nodes, unless the caller's data is among them."""
        behind = self._behind(ancestors(needed))
        if all(self._is_setting(source) and (arguments_too or source.read.argument is None) for source in behind):
            self._restart_with(behind)

    def pin_each(self, inputs: Iterable[Node]) -> None:
        """The same for those of these input nodes that are settings."""
        self._restart_with([source for source in self._behind(inputs) if self._is_setting(source)])

    def _behind(self, nodes: Iterable[Node]) -> list[Input]:
        return [self.inputs[index] for index in {node.value.array for node in nodes if node.op == "input"}]

    def _restart_with(self, constants: list[Input]) -> None:
        if constants:
            self.pinned.update(source.read for source in constants)
            raise Retrace

    def _is_setting(self, source: Input) -> bool:
        """Arrays and floats among the arguments change with every call. An attribute's float may not."""
        if source.read.argument is None:
            return True
        is_attribute = any(step.kind == "attribute" for step in source.read.path)
        return not (source.shape or self.varies(source.read)) and (is_attribute or source.dtype.kind != "f")

    def finish(self) -> tuple[Guard | Input, ...]:
        """All the guards of this attempt."""
        for (one, read), (other, other_read) in combinations(self._objects.values(), 2):
            if type(one) is type(other):
                self.guard(read, "differs", other_read)
        return tuple(self.recorded.values())


CURRENT_GUARDS: ContextVar[GuardRecorder] = ContextVar("guards")
current_guards = CURRENT_GUARDS.get
