"""Matrices made of blocks, and triangular systems."""

from __future__ import annotations

from typing import Any, Final

import numpy as np

from typedtensor.runtime.dispatch.operations import accelerated, accelerated_exactly
from typedtensor.runtime.linalg.operands import AnyShaped, array_in
from typedtensor.runtime.linalg.solving import side_of, solution_of
from typedtensor.runtime.tensors.aliases import AnyTensor, NDArray, Operand
from typedtensor.runtime.tensors.conversion import to_argument
from typedtensor.runtime.tensors.elements import as_gathered
from typedtensor.runtime.tensors.explaining import explained
from typedtensor.runtime.tensors.wrapping import as_tensor

_MOST_ROWS_AT_ONCE: Final = 48


@accelerated_exactly
@explained("linalg.kron")
def kron(x1: AnyShaped, x2: AnyShaped, /) -> AnyTensor:
    """The Kronecker product: for each element of `x1`, a block that is `x2` times that element."""
    return as_tensor(np.kron(array_in(x1), array_in(x2)))


@explained("linalg.block_diag")
def block_diag(*blocks: Operand) -> AnyTensor:
    """The matrices along a diagonal, with zeros elsewhere. A vector is one row, and a number a 1x1 block."""
    matrices = [np.atleast_2d(to_argument(block)) for block in blocks]
    if not matrices:
        raise TypeError("block_diag takes at least one block")
    if any(matrix.ndim > 2 for matrix in matrices):
        raise ValueError("A block has at most two axes")
    shape = sum(matrix.shape[0] for matrix in matrices), sum(matrix.shape[1] for matrix in matrices)
    result = np.zeros(shape, np.result_type(*[matrix.dtype for matrix in matrices]))
    row = column = 0
    for matrix in matrices:
        height, width = matrix.shape
        result[row : row + height, column : column + width] = matrix
        row, column = row + height, column + width
    return as_gathered(result, matrices)


@accelerated
@explained("linalg.solve_triangular")
def solve_triangular(x1: AnyShaped, x2: AnyShaped, /, *, lower: bool = False, unit_diagonal: bool = False) -> AnyTensor:
    """As `solve`, reading only the upper or `lower` triangle of `x1`, and with `unit_diagonal` not its diagonal."""
    matrices, right = array_in(x1), array_in(x2)
    columns = right[:, None] if right.ndim == 1 else right
    if columns.shape[-2] != side_of(matrices):
        raise ValueError("The right-hand side has the wrong number of rows")
    if lower:  # With the unknowns and the equations both in reverse order, it is an upper triangle.
        solution = _back_substitute(matrices[..., ::-1, ::-1], columns[..., ::-1, :], unit_diagonal)[..., ::-1, :]
    else:
        solution = _back_substitute(matrices, columns, unit_diagonal)
    return as_tensor((solution[..., 0] if right.ndim == 1 else solution).copy())


def _back_substitute(matrices: NDArray, columns: NDArray, unit_diagonal: bool) -> Any:
    """NumPy has no triangular solver. Its general one finds nothing to eliminate or exchange in an upper triangle, but
    takes cubic time, so a large system is halved."""
    side = matrices.shape[-1]
    if side <= _MOST_ROWS_AT_ONCE:
        triangle = np.triu(matrices, 1) + np.eye(side, dtype=matrices.dtype) if unit_diagonal else np.triu(matrices)
        return solution_of(triangle, columns)
    half = side // 2
    last = _back_substitute(matrices[..., half:, half:], columns[..., half:, :], unit_diagonal)
    remaining = columns[..., :half, :] - np.ascontiguousarray(matrices[..., :half, half:]) @ last
    return np.concatenate([_back_substitute(matrices[..., :half, :half], remaining, unit_diagonal), last], -2)
