"""The program under construction, and the signals that end a trace early."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from math import prod
from types import FrameType
from typing import Any

import numpy as np

from typedtensor.compiler.builder import Builder, with_site
from typedtensor.compiler.checks import assemble
from typedtensor.compiler.evaluation import Evaluation
from typedtensor.compiler.limits import LEAST_LOOPED, MOST_ARRAY_ELEMENTS, MOST_NODES, NODES_PER_OPERATION
from typedtensor.compiler.program import BOOL, FLOAT64, INT64, Cause, DType, Node, Output, Place, Program, Site, Slot
from typedtensor.compiler.scalar_ops import OPS
from typedtensor.compiler.subroutines import arrays
from typedtensor.compiler.subroutines.subroutine import Subroutine
from typedtensor.compiler.tracing.memory import Memory
from typedtensor.compiler.tracing.paths import Paths

Nodes = np.ndarray[Any, Any]  # an object array of `Node`, all of one dtype

_MOST_PARTS = 1_000_000


class Abort(BaseException):
    """Ends a trace, or one path of it. Traced code cannot hide one: the graph remembers it past a bare `except`."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        graph = current_graph()
        graph.abort = graph.abort or self


class Retrace(Abort):
    """The trace has learnt something that it needed to know from its start."""


class RunPlainly(Abort):
    """The code is fine, but the plain function has to run it. The message says why."""


class TooLarge(RunPlainly):
    """The same for the whole call, whichever path was being traced."""


class TraceError(Abort):
    """Something failed, and only the plain function can tell whether the fault is the caller's."""


class Refusal(Abort):
    """The code does what a kernel cannot. `at` is the file and line to blame, if that is not the line being run."""

    def __init__(self, problem: str, way_out: str, at: Place | None = None) -> None:
        super().__init__(f"{problem}. {way_out}")
        self.at = at


class Graph:
    """The nodes of one attempt at a trace, and what must hold for their values to stand."""

    def __init__(self, limit: int, pin: Callable[[Iterable[Node]], None], paths: Paths) -> None:
        self.builder, self.memory, self.paths = Builder(), Memory(), paths
        self.pin = pin
        """Start again with constants for the inputs behind some nodes, if these are all settings and not data."""
        self.abort: Abort | None = None
        self.is_operation = False  # one of typedtensor's own, as against an unrolled function
        self.uses_loops = True  # for large arrays, in place of one node for each element
        self.is_differentiating = self.has_derivatives = self.has_mixed_scalars = False
        self.compares_identity = self.tests_identity_of_bools = False
        self.merged_objects: dict[int, object] = {}  # by their ids, if the code compares identities
        self.numpy_calls = self.call_depth = self.variable_count = 0
        self._sites: tuple[Site, ...] = ()
        self.room = self._limit = limit
        self.input_values: list[list[Any]] | None = None
        """If the trace is for one call only, and follows its data: the elements of each input."""
        self._evaluation: Evaluation | None = None
        self._operations, self._parts = 0.0, 0
        self._input_sizes: list[int] = []
        self._results: dict[Node, list[Nodes]] = {}
        self._kept: list[Node] = []
        self._required: dict[Node, Cause] = {}

    def sites(self) -> tuple[Site, ...]:
        """Where the traced code is."""
        if self._sites:
            return self._sites
        ignored = frozenset(kind for kind, action in np.geterr().items() if action == "ignore")
        return (Site(self.paths.current, ignored, user_place()),)

    @contextmanager
    def at_sites(self, sites: tuple[Site, ...]) -> Iterator[None]:
        """Add steps that belong to an earlier one, and are part of no call of NumPy by the traced code."""
        before, self._sites = self._sites, sites
        self.call_depth += 1
        try:
            with np.errstate(all="ignore"):
                yield
        finally:
            self._sites = before
            self.call_depth -= 1

    def variables(self, values: Nodes) -> Nodes:
        """Read-only copies that are distinct from all other nodes, and from one another."""
        sites, first = self.sites(), self.variable_count
        self.variable_count += values.size
        copies = [
            self.builder.row("variable", x.dtype, [(x,)], sites, at)[0] for at, x in enumerate(values.flat, first)
        ]
        for copy in copies:
            copy.row = copies[0].row
        nodes = as_nodes(copies, values.shape)
        nodes.setflags(write=False)
        return nodes

    @property
    def fullness(self) -> float:
        """How much of the largest program has been used."""
        return max(
            1 - (self.room - len(self.builder.steps)) / self._limit,
            self._operations * NODES_PER_OPERATION / self._limit,
        )

    def check_size(self, size: int) -> None:
        """Give up before making `size` more nodes than there is room for."""
        is_long = self._operations * NODES_PER_OPERATION > max(self._limit, MOST_NODES) or self._parts > _MOST_PARTS
        if is_long or size > self.room - len(self.builder.steps):
            raise TooLarge("its program would be too long to repay compiling it")

    def input(self, dtype: DType, shape: tuple[int, ...]) -> Nodes:
        """The nodes of the program's next input."""
        index, size = len(self._input_sizes), prod(shape)
        self.room -= size if self.is_operation else 0
        self._parts += size
        self.check_size(0)
        self._input_sizes.append(size)
        return as_nodes([Node("input", dtype, (), slot) for slot in _slots(index, size)], shape)

    def constants(self, array: np.ndarray[Any, Any]) -> Nodes:
        """The nodes of a concrete array."""
        check_elements(array.size)
        constant, dtype = self.builder.constant, array.dtype
        if array.size < LEAST_LOOPED:
            return as_nodes([constant(dtype, value) for value in array.ravel().tolist()], array.shape)
        bits, positions = np.unique(array.ravel().view(f"u{dtype.itemsize}"), return_inverse=True)
        distinct = as_nodes([constant(dtype, value) for value in bits.view(dtype).tolist()], bits.shape)
        nodes: Nodes = distinct[positions].reshape(array.shape)
        return nodes

    def apply(self, op: str, operands: Sequence[Nodes], dtype: DType) -> Nodes:
        """One operation on each element of the broadcast operands."""
        broadcast = np.broadcast(*operands)
        size, shape, sites = broadcast.size, broadcast.shape, self.sites()
        loop = arrays.ELEMENTWISE.get(op)
        if loop and size >= LEAST_LOOPED and dtype == FLOAT64 and self.uses_loops and not sites[0].ignored:
            spread = [np.broadcast_to(operand, shape) for operand in operands]
            return self.call(loop, spread, [(dtype, shape)], [size], "it meets NaN, or an error of arithmetic")[0]
        self.check_size(size)
        length, before, nodes = _row_length(operands, shape), len(self.builder.steps), []
        for _ in range(size // length):
            nodes += self.builder.row(op, dtype, itertools.islice(broadcast, length), sites)
        if not self._sites:  # A replay makes no new nodes, but it too has to come to an end.
            self._operations += 1 if len(self.builder.steps) > before else 0.1
        return as_nodes(nodes, shape)

    def call(
        self,
        function: Callable[..., bool],
        operands: Sequence[Nodes],
        results: Sequence[tuple[DType, tuple[int, ...]]],
        sizes: Sequence[int],
        if_it_fails: str,
        scratch: int = 0,
    ) -> list[Nodes]:
        """The results of a subroutine, which have these dtypes and shapes."""
        lengths = tuple((dtype, prod(shape)) for dtype, shape in results)
        check_elements(max(length for _, length in lengths))
        self._operations += 1
        self.check_size(1)
        subroutine = Subroutine(function, tuple(sizes), tuple(operand.size for operand in operands), lengths, scratch)
        elements = tuple(itertools.chain.from_iterable(operand.ravel().tolist() for operand in operands))
        (call,) = self.builder.row("call", BOOL, [elements], self.sites(), subroutine)
        if call not in self._results:
            self._parts += sum(length for _, length in lengths)
            source = (call,)
            self._results[call] = [
                as_nodes([Node("part", dtype, source, slot) for slot in _slots(index, length)], (length,))
                for index, (dtype, length) in enumerate(lengths)
            ]
        self.require([call], if_it_fails)
        return [nodes.reshape(shape).copy() for nodes, (_, shape) in zip(self._results[call], results, strict=True)]

    def results_of(self, call: Node) -> list[Nodes]:
        """The flat results of a call."""
        return self._results[call]

    def require(self, conditions: Iterable[Node], otherwise: str | Cause) -> None:
        """Leave a call that takes the current path to the plain function, unless all the conditions hold."""
        if self._sites:  # A derivative stands whenever its step does.
            return
        builder, cause = self.builder, Cause(otherwise, user_place()) if isinstance(otherwise, str) else otherwise
        is_elsewhere = builder.negation(builder.is_taken(self.paths.current))
        for condition in conditions:
            if (holds := builder.logic("or", is_elsewhere, condition)) is not builder.true:
                self._required.setdefault(holds, cause)

    def keep(self, nodes: Iterable[Node]) -> None:
        """Look for errors in these steps even if nothing uses them, and whatever `np.errstate` says."""
        site = self.sites()[0]._replace(ignored=frozenset())
        for node in nodes:
            node.sites = node.sites and with_site(node.sites, site)
            self._kept.append(node)

    def evaluation(self) -> Evaluation:
        """The values of all nodes so far, for a trace that has `input_values`."""
        assert self.input_values is not None
        if self._evaluation is None:
            self._evaluation = Evaluation(self.input_values)
        self._evaluation.run(itertools.islice(self.builder.steps.values(), len(self._evaluation), None))
        return self._evaluation

    def finish(self, outputs: Sequence[Output]) -> Program:
        """The program that computes `outputs`."""
        return assemble(self.builder, self._input_sizes, outputs, self._kept, self._required)


_MOST_SHARING = 8
_SLOTS: dict[int, list[Slot]] = {}


def _slots(array: int, length: int) -> list[Slot]:
    """Making a `Slot` takes longer than making its node, so the first few arrays of all programs share theirs."""
    if array >= _MOST_SHARING:
        return [Slot(array, position) for position in range(length)]
    if len(_SLOTS.get(array, ())) < length:
        _SLOTS[array] = [Slot(array, position) for position in range(2 * length)]
    return _SLOTS[array][:length]


def check_elements(size: int) -> None:
    """Give up on an array of this size, unless a program can hold it."""
    if not size:
        raise RunPlainly("an array is empty")
    if size > 4 * MOST_ARRAY_ELEMENTS:
        raise TooLarge(f"an array has {size:,} elements, which NumPy handles as fast")


def _row_length(operands: Sequence[Nodes], shape: tuple[int, ...]) -> int:
    """The last axis, along which products work too. Whole inputs lie in one run of memory, and need no breaks."""
    wide = [nodes for nodes in operands if nodes.size > 1]
    if all(nodes.shape == shape and nodes.flags.c_contiguous and nodes.flat[0].op == "input" for nodes in wide):
        return prod(shape)
    return next(size for size in reversed(shape) if size > 1)


def is_library_frame(frame: FrameType) -> bool | None:
    """For a frame of traced code, whether that is typedtensor's own. None for any other frame."""
    return getattr(frame.f_globals, "is_library", None)


def user_place() -> Place | None:
    """The line of the user's code that is being traced."""
    frame: FrameType | None = sys._getframe(1)
    while frame and (type(frame.f_globals) is dict or is_library_frame(frame)):
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else None


_current: ContextVar[Graph] = ContextVar("graph")
current_graph = _current.get


def is_tracing() -> bool:
    return _current.get(None) is not None


@contextmanager
def recording(graph: Graph) -> Iterator[None]:
    """Make `graph` the one that this thread's traced values add to. The caller's `np.errstate` is no part of it."""
    token = _current.set(graph)
    try:
        with np.errstate(all="call", call=_report_by_plain_function):
            yield
    finally:
        _current.reset(token)


def _report_by_plain_function(problem: str, _flags: int) -> None:
    if problem != "underflow":
        raise RunPlainly(f"NumPy has to report {problem}")


def first_node(nodes: Nodes) -> Node:
    node: Node = nodes.flat[0]
    return node


def as_nodes(nodes: list[Node], shape: tuple[int, ...]) -> Nodes:
    """Arrange nodes as an array."""
    return np.fromiter(nodes, object, len(nodes)).reshape(shape)


def apply(op: str, *operands: Nodes | Node | float, dtype: DType | None = None) -> Nodes:
    """Add an operation to the current graph. Numbers, and the result, take the dtype of the last array."""
    graph = current_graph()
    given = [np.asarray(operand) for operand in operands]
    common = next(array.flat[0].dtype for array in reversed(given) if array.dtype == object)
    if common.kind in "iu" and common != INT64 and op not in ("convert", "select", "choose"):
        wide = apply(op, *(apply("convert", x, dtype=INT64) if x.dtype == object else x for x in given))
        return wide if OPS[op].compares else apply("convert", wide, dtype=common)
    given = [array if array.dtype == object else graph.constants(array.astype(common)) for array in given]
    return graph.apply(op, given, dtype if dtype is not None else BOOL if OPS[op].compares else common)


def require(condition: Nodes, otherwise: str) -> None:
    """Leave the call to the plain definition unless the condition holds throughout. `otherwise` is the cause."""
    current_graph().require(condition.flat, otherwise)


def keep(values: Nodes) -> None:
    """Have Python or NumPy report what goes wrong in computing the values, even if nothing uses them."""
    current_graph().keep(values.flat)
