"""Slices that slide with a loop's counter, such as `x[i : i + 4]`, in a loop that is too long to unroll.

The counter is then an unknown integer. But if a window has one width, and takes as many items at its lowest start as
at its highest, it takes that many in every round.
"""

import ast
import itertools
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Final, NamedTuple

from typedtensor.engine.frame import Frame
from typedtensor.engine.rows import apply_method
from typedtensor.shapes.dims import UNKNOWN, Dim, Poly, substitute, variable, variables_of
from typedtensor.source.scopes import nodes_in
from typedtensor.values.kinds import Array, Items, Slice, Value
from typedtensor.values.objects import Range

_OPERATORS: Final[dict[type, Callable[[Dim, Dim], Dim]]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}

_Ends = dict[str, tuple[int, int]]
"""The first and last value of each counter, by its name."""


class _CountedLoop(NamedTuple):
    frame: Frame
    node: ast.AST
    source: ast.expr
    counts: Range


@contextmanager
def counting(frame: Frame, node: ast.AST, source: ast.expr, iterable: Value) -> Iterator[None]:
    """Run the rounds of a `for` statement or a comprehension, whose items come from the expression `source`."""
    loops = frame.run.notes.setdefault(_CountedLoop, [])
    depth = len(loops)
    if type(iterable) is Range:
        loops.append(_CountedLoop(frame, node, source, iterable))
    try:
        yield
    finally:
        del loops[depth:]


def read_window(frame: Frame, base: Array, index: Value, node: ast.Subscript) -> Value | None:
    """`base[index]`, if its slices slide and it is the same in every round."""
    parts = node.slice.elts if type(node.slice) is ast.Tuple else [node.slice]
    given = index.items if type(index) is Items else (index,)
    if not frame.run.notes.get(_CountedLoop) or ast.Slice not in map(type, parts) or len(parts) != len(given):
        return None
    ends = _ends_of_counters(frame)
    extremes = [_extremes(frame, part, value, ends) for part, value in zip(parts, given, strict=True)]
    lowest, highest = (Items(items) for items in zip(*extremes, strict=True))
    if lowest == Items(given):
        return None
    first, last = (apply_method(frame, node, base, "__getitem__", items) for items in (lowest, highest))
    return first if first == last else None


def _ends_of_counters(frame: Frame) -> _Ends:
    ends = {}
    for owner, node, source, counts in frame.run.notes[_CountedLoop]:
        start, stop, step = counts.start, counts.stop, counts.step
        if owner is frame and type(start) is int and type(stop) is int and type(step) is int and step:
            headers = getattr(node, "generators", [node])
            target = next((header.target for header in headers if header.iter is source), None)
            if type(target) is ast.Name and (values := range(start, stop, step)) and _is_only_binding(target, node):
                ends[target.id] = values[0], values[-1]
    return ends


def _is_only_binding(target: ast.Name, loop: ast.AST) -> bool:
    stores = (part for part in nodes_in(loop) if type(part) is ast.Name and type(part.ctx) is not ast.Load)
    return all(part is target or part.id != target.id for part in stores)


def _extremes(frame: Frame, part: ast.expr, value: Value, ends: _Ends) -> tuple[Value, Value]:
    """A sliding slice at its lowest start and at its highest. Any other part of an index stays as it is."""
    if type(part) is not ast.Slice or type(value) is not Slice or part.lower is None or part.upper is None:
        return value, value
    start = _in_counters(frame, part.lower, ends)
    width = _in_counters(frame, part.upper, ends) - start
    if type(start) is not Poly or type(width) is not int or width < 0 or part.step is not None:
        return value, value
    if any(len(set(monomial)) < len(monomial) for monomial, _ in start.terms):
        return value, value  # A square need not be least or most at the ends of its range.
    counters = list(set(variables_of(start)))
    corners = itertools.product(*(ends[counter.name] for counter in counters))
    reached = [substitute(start, dict(zip(counters, corner, strict=True)).__getitem__) for corner in corners]
    starts = [place for place in reached if type(place) is int and place >= 0]
    if len(starts) < len(reached):
        return value, value
    return Slice(min(starts), min(starts) + width, None), Slice(max(starts), max(starts) + width, None)


def _in_counters(frame: Frame, node: ast.expr, ends: _Ends) -> Dim:
    """A bound as a polynomial in the counters."""
    if type(node) is ast.Name and node.id in ends:
        return variable(node.id)
    if type(node) is ast.BinOp and type(node.op) in _OPERATORS:
        return _OPERATORS[type(node.op)](_in_counters(frame, node.left, ends), _in_counters(frame, node.right, ends))
    if any(type(part) in (ast.Call, ast.NamedExpr) or getattr(part, "id", "") in ends for part in nodes_in(node)):
        return UNKNOWN
    number = frame.evaluate_in(frame.scope, node)
    return number if type(number) is int else UNKNOWN
