"""Straight-line programs over scalars: what tracing produces, and what the two back ends consume.

A program computes both arms of a branch and then chooses. Each step records the paths on which the traced code asked
for it, so that what goes wrong in an arm that is not taken has no effect.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

DType = np.dtype[Any]
FLOAT64, FLOAT32, INT64, BOOL = (np.dtype(name) for name in ("float64", "float32", "int64", "bool"))
# Integers of the other widths are only stored: arithmetic widens them to int64, and narrows the result.
DTYPES = (FLOAT64, FLOAT32, INT64, BOOL, *map(np.dtype, ("int32", "int16", "int8", "uint32", "uint16", "uint8")))

Place: TypeAlias = tuple[str, int]
"""A file and a line of the user's code."""

Path: TypeAlias = tuple[tuple["Node", bool], ...]
"""The branches that lead to some code: each condition, and the value that it has there."""


class Site(NamedTuple):
    """Where the traced code asked for an operation."""

    path: Path = ()
    ignored: frozenset[str] = frozenset()  # the floating-point errors that `np.errstate` silences there
    place: Place | None = None


EVERYWHERE = (Site(),)


class Slot(NamedTuple):
    """Where a node lies in memory: which input, or which result of a call, and the row-major position in it."""

    array: int
    position: int


class Node:
    """One scalar. `op` is a key of `scalar_ops.OPS`, or one of these:

    - "input", whose `value` is a `Slot`, and "constant", whose `value` is a number;
    - "call", whose `value` is a `subroutines.Subroutine`. It is true if the subroutine's results stand;
    - "part", an element of those results. Its operand is the call, and its `value` a `Slot`.

    Neighbouring nodes of one `row` were made by the same array operation and do not depend on one another, so they
    can share a vector instruction.
    """

    __slots__ = ("dtype", "op", "operands", "row", "sites", "value")

    def __init__(
        self,
        op: str,
        dtype: DType,
        operands: tuple["Node", ...],
        value: Any = None,
        row: int = 0,
        sites: tuple[Site, ...] = (),
    ) -> None:
        self.op = op
        self.dtype = dtype
        self.operands = operands
        self.value = value
        self.row = row
        self.sites = sites


class Output(NamedTuple):
    """An array or scalar that a program computes, with its nodes in row-major order."""

    dtype: DType
    shape: tuple[int, ...]
    nodes: tuple[Node, ...]


class Cause(NamedTuple):
    """Why a call runs as the plain function, in words for the user."""

    text: str
    place: Place | None = None
    is_refusal: bool = False  # whether the code does what no kernel can, as against meeting unusual data


class Program(NamedTuple):
    """Steps in order. The outputs stand only if all of `finite` are, and all of `required` hold."""

    input_sizes: tuple[int, ...]
    steps: tuple[Node, ...]
    outputs: tuple[Output, ...]
    finite: tuple[Node, ...]
    required: Mapping[Node, Cause]


def ancestors(roots: Iterable[Node], *, with_paths: bool = False) -> set[Node]:
    """The given nodes and all that they depend on; `with_paths`, also the conditions under which they are needed."""
    seen = set(roots)
    frontier: Iterable[Node] = seen
    while frontier:
        found = {operand for node in frontier for operand in node.operands}
        if with_paths:
            sites = {id(site): site for node in frontier for site in node.sites}
            found.update(condition for site in sites.values() for condition, _ in site.path)
        frontier = found - seen
        seen.update(frontier)
    return seen
