"""Straight-line programs over scalars: what tracing produces, and what the two back ends consume."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

DType = np.dtype[Any]
FLOAT64, FLOAT32, INT64, BOOL = DTYPES = tuple(np.dtype(name) for name in ("float64", "float32", "int64", "bool"))

# Functions of the C maths library. They are computed in float64, whatever the type of the node.
LIBRARY_CALLS = frozenset(
    {"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"}
    | {"exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "pow", "cbrt", "hypot", "erf", "erfc"}
    | {"fmod", "floor", "ceil", "trunc", "rint"}
)

# A NaN or an infinity normally travels on to an output. These operations can swallow one, from the given operand on.
# ("exceeds" and "swap" are the comparison and selection of pivoting, where both rows travel on.)
_SWALLOWS_FROM = dict.fromkeys({"lt", "le", "eq", "ne"} | LIBRARY_CALLS, 0) | {"div": 1, "select": 1, "copysign": 1}


class Slot(NamedTuple):
    """Where an input node is found: which input, and the row-major position in it."""

    input: int
    position: int


class Node:
    """One scalar: an input, a constant, or an operation on earlier nodes.

    `value` is the `Slot` of an input or the number of a constant. Neighbouring nodes of one `row` were made by the
    same array operation and do not depend on one another, so they can share a vector instruction.
    """

    __slots__ = ("dtype", "op", "operands", "row", "value")

    def __init__(self, op: str, dtype: DType, operands: tuple["Node", ...], value: Any = None, row: int = 0) -> None:
        self.op = op
        self.dtype = dtype
        self.operands = operands
        self.value = value
        self.row = row


class Output(NamedTuple):
    """An array or scalar that a program computes, with its nodes in row-major order."""

    dtype: DType
    shape: tuple[int, ...]
    nodes: tuple[Node, ...]


class Program(NamedTuple):
    """Steps without loops or branches. The outputs stand only if all of `finite` are and all of `required` hold."""

    input_sizes: tuple[int, ...]
    steps: tuple[Node, ...]
    outputs: tuple[Output, ...]
    finite: tuple[Node, ...]
    required: tuple[Node, ...]


def ancestors(roots: Iterable[Node]) -> set[Node]:
    """The given nodes and all that they depend on."""
    seen = set(roots)
    pending = list(seen)
    while pending:
        for operand in pending.pop().operands:
            if operand not in seen:
                seen.add(operand)
                pending.append(operand)
    return seen


def assemble(
    input_sizes: Sequence[int],
    steps: Iterable[Node],
    outputs: Sequence[Output],
    watched: Sequence[Node],
    required: Sequence[Node],
) -> Program:
    """Drop the steps that nothing needs, and choose the values to test so that no NaN or infinity goes unseen."""
    results = [node for output in outputs for node in output.nodes]
    needed = ancestors([*results, *watched, *required])
    live = tuple(step for step in steps if step in needed)
    suspects = [*_swallowed(live), *watched, *(node for node in results if node.operands)]
    finite = dict.fromkeys(node for node in suspects if node.dtype.kind == "f" and not _is_harmless(node))
    return Program(tuple(input_sizes), live, tuple(outputs), tuple(finite), tuple(dict.fromkeys(required)))


def _swallowed(steps: Iterable[Node]) -> Iterator[Node]:
    for step in steps:
        if step.op in _SWALLOWS_FROM:
            yield from step.operands[_SWALLOWS_FROM[step.op] :]


def _is_harmless(node: Node) -> bool:
    """An infinite constant, such as the open end of a `clip`, is meant. NaN needs NumPy's treatment."""
    return node.op == "constant" and node.value == node.value
