"""Determinants, inverses and linear systems. Integers and classes such as `Fraction` are never rounded on the way."""

from __future__ import annotations

import operator
from typing import Any, Final

import numpy as np

from typedtensor.runtime.dispatch.operations import accelerated
from typedtensor.runtime.linalg import exact
from typedtensor.runtime.linalg.operands import AnyShaped, Shaped, array_in
from typedtensor.runtime.storage import wrap
from typedtensor.runtime.tensors.aliases import AnyTensor, Int, NDArray, S, T
from typedtensor.runtime.tensors.conversion import to_array, to_elements_of
from typedtensor.runtime.tensors.explaining import REFUSALS, explain, explained
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.tensors.wrapping import as_reduced, as_result, as_tensor

_FLOATS: Final = frozenset(map(np.dtype, "fd"))
_det, _inv, _solve = np.linalg.det, np.linalg.inv, np.linalg.solve

_MOST_EXACT_ENTRIES = 256
"""A larger integer system is solved in floats, as NumPy solves it: its result is a float anyway."""


# On a small matrix each Python frame is a noticeable cost, so these three explain their own failures, and go
# straight to NumPy with floats.
@accelerated
def det(x: AnyShaped, /) -> Any:
    """The determinant of each matrix. That of integers is an exact `int`."""
    try:
        array = array_in(x)
        return as_result(_det(array)) if array.dtype in _FLOATS else _determinant(array)
    except REFUSALS as error:
        explain(error, "linalg.det", x)
        raise


@accelerated
def inv(x: Shaped[S, Any], /) -> Tensor[S, Any]:
    """The inverse of each matrix. A singular one raises `numpy.linalg.LinAlgError`."""
    try:
        array = array_in(x)
        inverse: Tensor[S, Any] = wrap(_inv(array) if array.dtype in _FLOATS else _inverse(array))
    except REFUSALS as error:
        explain(error, "linalg.inv", x)
        raise
    return inverse


@accelerated
def solve(x1: AnyShaped, x2: AnyShaped, /) -> AnyTensor:
    """The `x` for which `x1 @ x == x2`. `x2` is one vector, or matrices."""
    try:
        array, right = array_in(x1), array_in(x2)
        solution: AnyTensor = wrap(_solve(array, right) if array.dtype in _FLOATS else solution_of(array, right))
    except REFUSALS as error:
        explain(error, "linalg.solve", x1, x2)
        raise
    return solution


@explained("linalg.matrix_power")
def matrix_power(x: Shaped[S, Any], n: Int, /) -> Tensor[S, Any]:
    """Each matrix multiplied by itself `n` times; for negative `n`, its inverse."""
    array = _inverse(array_in(x)) if n < 0 else array_in(x)
    power = np.linalg.matrix_power(array, abs(operator.index(n)))
    return as_tensor(to_elements_of(array, power) if power.dtype.hasobject else power)


@explained("linalg.minor_matrix")
def minor_matrix(x: Shaped[Any, T], row: Int, column: Int, /) -> Tensor[Any, T]:
    """Each matrix without one row and one column."""
    return as_tensor(_without(array_in(x), row, column))


@explained("linalg.minor")
def minor(x: AnyShaped, row: Int, column: Int, /) -> Any:
    """The determinant of `minor_matrix`."""
    return _determinant(_without(array_in(x), row, column), like=array_in(x))


@explained("linalg.cofactor")
def cofactor(x: AnyShaped, row: Int, column: Int, /) -> Any:
    """The minor, negated where `row + column` is odd."""
    value = _determinant(_without(array_in(x), row, column), like=array_in(x))
    return 0 - value if (row + column) % 2 else value


@explained("linalg.cofactor_matrix")
def cofactor_matrix(x: Shaped[S, Any], /) -> Tensor[S, Any]:
    """Every cofactor of each matrix."""
    return as_tensor(_adjugate(array_in(x)).mT)


@explained("linalg.adjugate")
def adjugate(x: Shaped[S, Any], /) -> Tensor[S, Any]:
    """The transposed cofactor matrix: `det(x) * inv(x)`, but defined for singular matrices too."""
    return as_tensor(_adjugate(array_in(x)))


def side_of(matrices: NDArray) -> int:
    rows, columns = matrices.shape[-2:]
    if rows != columns:
        raise ValueError("The matrices are not square")
    return int(rows)


def _without(matrices: NDArray, row: Int, column: Int) -> NDArray:
    return np.delete(np.delete(matrices, operator.index(row), -2), operator.index(column), -1)


def _determinant(matrices: NDArray, like: NDArray | None = None) -> Any:
    if matrices.dtype.kind in "fc":
        return as_result(np.linalg.det(matrices))
    side_of(matrices)
    values = exact.each_matrix(exact.determinant, (), matrices)
    if not values.ndim and not matrices.dtype.hasobject:
        return values[()]  # Python's int, which cannot overflow
    return as_reduced(_products(values, matrices if like is None else like))


def _inverse(matrices: NDArray) -> NDArray:
    if matrices.dtype.kind in "fc" or not _solved_exactly(matrices):
        return np.linalg.inv(matrices)
    return _quotients(exact.each_matrix(exact.inverse, (side_of(matrices),) * 2, matrices), matrices)


def solution_of(matrices: NDArray, right: NDArray) -> NDArray:
    if matrices.dtype.kind in "fc" or not _solved_exactly(matrices, right):
        return np.linalg.solve(matrices, right)
    columns = right[:, None] if right.ndim == 1 else right
    if columns.shape[-2] != side_of(matrices):
        raise ValueError("The right-hand side has the wrong number of rows")
    solution = _quotients(exact.each_matrix(exact.solution, columns.shape[-2:], matrices, columns), matrices, right)
    return solution[..., 0] if right.ndim == 1 else solution


def _adjugate(matrices: NDArray) -> NDArray:
    side = side_of(matrices)
    if exact.is_exact(matrices):
        return _products(exact.each_matrix(exact.adjugate, (side, side), matrices), matrices)
    return _adjugate_by_minors(matrices) if side <= 8 else _adjugate_by_svd(matrices)


def _adjugate_by_minors(matrices: NDArray) -> NDArray:
    places = np.arange(matrices.shape[-1])
    others = places[:-1] + (places[:-1] >= places[:, None])
    minors: NDArray = np.linalg.det(matrices[..., others[None, :, :, None], others[:, None, None, :]])
    return np.where((places[:, None] + places) % 2, 0 - minors, minors)


def _adjugate_by_svd(matrices: NDArray) -> NDArray:
    """`adj(U S Vh) = det(U) det(Vh) V adj(S) Uh`, in cubic time and with no division."""
    u, s, vh = np.linalg.svd(matrices)
    others = np.where(np.eye(s.shape[-1], dtype=bool), 1, s[..., None, :]).prod(-1)
    phase = np.linalg.det(u) * np.linalg.det(vh)
    result: NDArray = (vh.mT.conj() * (phase[..., None] * others)[..., None, :]) @ u.mT.conj()
    return result


def _solved_exactly(*arrays: NDArray) -> bool:
    if not all(map(exact.is_exact, arrays)):
        return False
    return any(array.dtype.hasobject for array in arrays) or sum(array.size for array in arrays) <= _MOST_EXACT_ENTRIES


def _products(values: NDArray, source: NDArray) -> NDArray:
    """Exact products of the source's elements, as their class or as `int`, which refuses an overflow."""
    return to_elements_of(source, values) if source.dtype.hasobject else to_array(values, int)


def _quotients(values: NDArray, *sources: NDArray) -> NDArray:
    return values if any(source.dtype.hasobject for source in sources) else values.astype(float)
