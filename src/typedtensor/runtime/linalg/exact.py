"""Elimination without rounding, for integers and for classes such as `Fraction`.

Bareiss's method divides only where the quotient is a minor of the matrix, so integers stay integers and grow no
larger than the result needs.
"""

import numbers
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from typedtensor.runtime.tensors.aliases import NDArray

Rows: TypeAlias = list[list[Any]]


def is_exact(array: NDArray) -> bool:
    return array.dtype.kind in "biuO"


def each_matrix(compute: Callable[..., Any], shape: tuple[int, ...], *arrays: NDArray) -> NDArray:
    """Apply `compute` to the rows of each matrix in the stacks. Each of its results has this shape."""
    stack = np.broadcast_shapes(*(array.shape[:-2] for array in arrays))
    stacks = [
        np.broadcast_to(array.astype(int) if array.dtype == bool else array, stack + array.shape[-2:])
        for array in arrays
    ]
    results = np.empty(stack + shape, object)
    if results.size:
        for place in np.ndindex(stack):
            results[place] = compute(*(matrices[place].tolist() for matrices in stacks))
    return results


def determinant(rows: Rows) -> Any:
    return _eliminate([list(row) for row in rows], clear_above=False)


def scaled_solution(rows: Rows, right: Rows) -> tuple[Any, Rows]:
    """The determinant, and if that is not zero, the solution of `rows @ x == right` multiplied by it."""
    size = len(rows)
    augmented = [[*row, *more] for row, more in zip(rows, right, strict=True)]
    return _eliminate(augmented, clear_above=True), [row[size:] for row in augmented]


def solution(rows: Rows, right: Rows) -> Rows:
    """For integers, each entry is the float nearest to the exact one."""
    det, scaled = scaled_solution(rows, right)
    if det == 0:
        raise np.linalg.LinAlgError("Singular matrix")
    # Adding 0 turns the -0.0 of 0 / -1 into 0.0.
    return [[entry / det + 0 for entry in row] for row in scaled]


def inverse(rows: Rows) -> Rows:
    return solution(rows, _identity(len(rows)))


def adjugate(rows: Rows) -> Rows:
    det, scaled = scaled_solution(rows, _identity(len(rows)))
    if det != 0:
        return scaled
    places = range(len(rows))
    return [[det + (-1) ** (i + j) * determinant(_without(rows, i, j)) for i in places] for j in places]


def _without(rows: Rows, i: int, j: int) -> Rows:
    return [row[:j] + row[j + 1 :] for row in rows[:i] + rows[i + 1 :]]


def _identity(size: int) -> Rows:
    return [[int(i == j) for j in range(size)] for i in range(size)]


def _eliminate(rows: Rows, clear_above: bool) -> Any:
    """Clear the leading square's columns in place, and return its determinant."""
    all_integers = all(isinstance(entry, int) for row in rows for entry in row)
    divide = operator.floordiv if all_integers else operator.truediv
    # In a class's own arithmetic, so that integers among its elements never meet in a float division.
    one = next((entry * 0 + 1 for row in rows for entry in row if not isinstance(entry, int)), 1)
    rows[:] = [[one * entry for entry in row] for row in rows]
    previous = one
    for k in range(len(rows)):
        found = _pivot_place([row[k] for row in rows], k)
        if found is None:
            return previous * 0
        if found != k:
            # Negating one of the exchanged rows keeps the determinant.
            rows[k], rows[found] = rows[found], [-entry for entry in rows[k]]
        pivot_row, pivot = rows[k], rows[k][k]
        for i in range(0 if clear_above else k + 1, len(rows)):
            if i != k:
                row, factor = rows[i], rows[i][k]
                pairs = zip(row[k + 1 :], pivot_row[k + 1 :], strict=True)
                row[k + 1 :] = [divide(pivot * own - factor * other, previous) for own, other in pairs]
        previous = pivot
    return previous


def _pivot_place(column: list[Any], start: int) -> int | None:
    """Any entry but zero will do, unless its class rounds, as `Decimal` does: then the largest is the safest."""
    places = [place for place in range(start, len(column)) if column[place] != 0]
    if places and isinstance(column[start], numbers.Number) and not isinstance(column[start], numbers.Rational):
        return max(places, key=lambda place: abs(column[place]))
    return places[0] if places else None
