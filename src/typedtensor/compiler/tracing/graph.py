"""The program under construction, and the signals that end a trace early."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from math import prod
from typing import Any

import numpy as np

from typedtensor.compiler.program import BOOL, DType, Node, Output, Program, Slot, assemble

Nodes = np.ndarray[Any, Any]  # an object array of `Node`, all of one dtype

_COMPARISONS = {"lt", "le", "eq", "ne", "exceeds"}
# Compile time follows the number of instructions, and an operation on scalars takes as many as one on a whole row.
_MOST_OPERATIONS = 4000


class Abort(BaseException):
    """Ends a trace. Traced code cannot hide one: the graph remembers it, even past a bare `except`."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        graph = current_graph()
        graph.abort = graph.abort or self


class RunPlainly(Abort):
    """The call is too large, or of a kind that gains nothing: it runs as the plain function."""


class TraceError(Abort):
    """Something failed, and only the plain function can tell whether the fault is the caller's."""


class Refusal(Abort):
    """The code does what a straight-line program cannot. It could, if the values of `needs` were known.

    `at` is the file and line to blame, if that is not the line being run.
    """

    def __init__(
        self, problem: str, way_out: str, needs: Iterable[Node] = (), at: tuple[str, int] | None = None
    ) -> None:
        super().__init__(f"{problem}. {way_out}")
        self.needs = list(needs)
        self.at = at


class Graph:
    """Nodes in the order of their making. Asking twice for the same operation gives the same node."""

    def __init__(self, limit: int, tests_identity_of_bools: bool) -> None:
        self.tests_identity_of_bools = tests_identity_of_bools
        self.abort: Abort | None = None
        self.watched: list[Node] = []
        self.required: list[Node] = []
        self._room = limit
        self._rows = 0
        self._operations = 0
        self._input_sizes: list[int] = []
        self._constants: dict[tuple[DType, str], Node] = {}
        self._steps: dict[tuple[str, str, tuple[Node, ...]], Node] = {}

    def check_size(self, size: int) -> None:
        """Give up before making `size` more nodes than there is room for, or none."""
        if not size:
            raise RunPlainly("an array is empty")
        if size > self._room - len(self._steps) or self._operations > _MOST_OPERATIONS:
            raise RunPlainly("the program is too large")

    def input(self, dtype: DType, shape: tuple[int, ...]) -> Nodes:
        """The nodes of the program's next input."""
        index, size = len(self._input_sizes), prod(shape)
        self.check_size(size)
        self._room -= size
        self._input_sizes.append(size)
        return as_nodes([Node("input", dtype, (), Slot(index, position)) for position in range(size)], shape)

    def constants(self, array: np.ndarray[Any, Any]) -> Nodes:
        """The nodes of a concrete array."""
        self.check_size(array.size)
        dtype = array.dtype
        nodes = [
            self._constants.setdefault((dtype, repr(value)), Node("constant", dtype, (), value))
            for value in array.ravel().tolist()
        ]
        return as_nodes(nodes, array.shape)

    def apply(self, op: str, operands: Sequence[Nodes], dtype: DType) -> Nodes:
        """One operation on each element of the broadcast operands."""
        broadcast = np.broadcast(*operands)
        self.check_size(broadcast.size)
        row_length = _row_length(operands, broadcast.shape)
        steps, code, nodes = self._steps, dtype.char, []
        for position, scalars in enumerate(broadcast):
            key = (op, code, scalars)
            if key not in steps:
                steps[key] = Node(op, dtype, scalars, row=self._rows + position // row_length)
            nodes.append(steps[key])
        self._rows += broadcast.size
        self._operations += 1
        return as_nodes(nodes, broadcast.shape)

    def finish(self, outputs: Sequence[Output]) -> Program:
        """The program that computes `outputs`."""
        return assemble(self._input_sizes, self._steps.values(), outputs, self.watched, self.required)


def _row_length(operands: Sequence[Nodes], shape: tuple[int, ...]) -> int:
    """The last axis, along which products work too. Whole inputs lie in one run of memory, and need no breaks."""
    arrays = [nodes for nodes in operands if nodes.size > 1]
    if all(nodes.shape == shape and nodes.flags.c_contiguous and nodes.flat[0].op == "input" for nodes in arrays):
        return prod(shape)
    return next(size for size in reversed(shape) if size > 1)


_current: ContextVar[Graph] = ContextVar("graph")
current_graph = _current.get


@contextmanager
def recording(graph: Graph) -> Iterator[None]:
    """Make `graph` the one that this thread's traced values add to."""
    token = _current.set(graph)
    try:
        yield
    finally:
        _current.reset(token)


def as_nodes(nodes: list[Node], shape: tuple[int, ...]) -> Nodes:
    """Arrange nodes as an array."""
    return np.fromiter(nodes, object, len(nodes)).reshape(shape)


def apply(op: str, *operands: Nodes | Node | float, dtype: DType | None = None) -> Nodes:
    """Add an operation to the current graph. Numbers, and the result, take the dtype of the last array."""
    graph = current_graph()
    arrays = [np.asarray(operand) for operand in operands]
    common = next(array.flat[0].dtype for array in reversed(arrays) if array.dtype == object)
    arrays = [array if array.dtype == object else graph.constants(array.astype(common)) for array in arrays]
    if dtype is None:
        dtype = BOOL if op in _COMPARISONS else common
    return graph.apply(op, arrays, dtype)


def require(condition: Nodes) -> None:
    """Leave the call to the plain definition unless the condition holds throughout."""
    current_graph().required.extend(condition.flat)


def watch(values: Nodes) -> None:
    """Leave the call to the plain definition unless the values are finite, even if nothing uses them."""
    current_graph().watched.extend(values.flat)
