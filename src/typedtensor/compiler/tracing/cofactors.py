"""The inverse of a 4x4 matrix as its cofactors over its determinant, where that is as accurate as elimination.

Elimination waits for four divisions, one after another, and this formula for one. It loses digits where the terms of
the cofactors cancel, and where products leave the range of floats, so each call tests for both.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np

from typedtensor.compiler.builder import branch
from typedtensor.compiler.subroutines.systems import WORST_CONDITION
from typedtensor.compiler.tracing.graph import Nodes, apply, current_graph, first_node
from typedtensor.compiler.tracing.paths import Scope
from typedtensor.compiler.tracing.reductions import from_zero

# For each row the others, in an order that lets two rows share their 2x2 minors.
_OTHER_ROWS = ([1, 2, 3], [0, 2, 3], [3, 0, 1], [2, 0, 1])

_MOST_CANCELLATION = 16
"""How many times larger the terms of the cofactors may be than their sums, as a mean that no scaling changes."""
_LEAST_COLUMN = 2.0**-200
"""No product of four such sizes underflows. A smaller column counts as this large, and so as nearly singular."""
_MOST_FLATNESS = WORST_CONDITION / 64
"""Of the product of the columns' sizes over the determinant, which about bounds the condition number."""

_add, _mul = partial(apply, "add"), partial(apply, "mul")


def inverse_by_cofactors(matrix: Nodes, otherwise: Callable[[Nodes], Nodes]) -> Nodes:
    """The inverse of a 4x4 matrix of float64. That of `otherwise` is computed only for calls that need it."""
    paths = current_graph().paths
    with np.errstate(all="ignore"):
        minors = [_minors(matrix[rows], "sub") for rows in _OTHER_ROWS]
        terms = list(map(_mul, matrix, minors))
        pairs = _add(terms[-1], _from(terms[-1], 2))
        divisors = apply("sub", pairs, pairs[[1, 0, 3, 2]])  # the determinant, with signs that alternate
        is_accurate = first_node(_is_accurate(matrix, terms, divisors[0]))
    with paths.inside(Scope(branch(is_accurate, True))):
        *others, last = (row if index % 2 else apply("neg", row) for index, row in enumerate(minors))
        # The last row gave the determinant, so true division leaves exactly 1 in a homogeneous transform's corner.
        columns = [*(_mul(row, apply("div", 1, divisors)) for row in others), apply("div", last, divisors)]
    with paths.inside(Scope(branch(is_accurate, False))):
        fallback = from_zero(otherwise(matrix).T)  # This step is where the arm turns its rows into columns.
    inverse: Nodes = from_zero(apply("choose", is_accurate, np.stack(columns), fallback)).T.copy()
    return inverse


def _minors(rows: Nodes, op: str, shifts: Sequence[int] = (1, 2, 3)) -> Nodes:
    """For each column, the determinant of the columns so far to its right, cyclically. With "add", the permanent."""
    if len(rows) == 1:
        return _from(rows[0], shifts[0])
    first, second, *third = (
        _mul(_from(rows[0], shift), _minors(rows[1:], op, [other for other in shifts if other != shift]))
        for shift in shifts
    )
    return reduce(_add, third, apply(op, first, second))


def _from(row: Nodes, start: int) -> Nodes:
    """The row rotated, so that it begins at this place."""
    return np.concatenate([row[start:], row[:start]])


def _total(row: Nodes, op: str = "add") -> Nodes:
    return apply(op, *apply(op, row[:2], row[2:]))


def _is_accurate(matrix: Nodes, terms: Sequence[Nodes], determinant: Nodes) -> Nodes:
    """False too if anything has overflowed. `terms` holds each element times its minor."""
    magnitudes = np.stack([apply("abs", row) for row in matrix])
    permanent = _total(_mul(magnitudes[-1], _minors(magnitudes[_OTHER_ROWS[-1]], "add")))
    weight = _total(reduce(_add, [apply("abs", row) for row in terms]))
    cancels_little = apply("outweighs", _mul(weight, _MOST_CANCELLATION / len(matrix)), permanent)
    box = _total(_add(reduce(_add, magnitudes), _LEAST_COLUMN), "mul")
    return apply("and", cancels_little, apply("outweighs", _mul(determinant, _MOST_FLATNESS), _add(box, weight)))
