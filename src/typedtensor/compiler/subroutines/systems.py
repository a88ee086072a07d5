"""Subroutines for products and linear systems that are too large to unroll."""

from math import sqrt

import numpy as np

from typedtensor.compiler.subroutines.arrays import all_finite
from typedtensor.compiler.subroutines.subroutine import Floats

WORST_CONDITION = 2.0**40
"""Rounding can make a matrix exactly singular only if its condition number is near 2**52."""
TINY = 2.0**-960
"""Below this, products lose bits to underflow."""


def matmul(a: Floats, b: Floats, product: Floats, rows: int, inner: int, columns: int) -> bool:
    """Each sum runs from 0.0 in order. Its machine code is native/matmul.ll, which keeps the sums in registers."""
    left, right, total = np.reshape(a, (rows, inner)), np.reshape(b, (inner, columns)), np.zeros((rows, columns))
    with np.errstate(all="ignore"):
        for k in range(inner):
            total += left[:, k, None] * right[k]
    product[:] = total.ravel().tolist()
    return all_finite(product, rows * columns)


def subtract_row(matrix: Floats, target: int, source: int, factor: float, count: int) -> bool:
    """Subtract a multiple of one run of elements from another."""
    for j in range(count):
        matrix[target + j] -= factor * matrix[source + j]
    return True


def is_well_conditioned(upper: Floats, work: Floats, n: int, width: int, limit: float) -> bool:
    """Estimate the inverse of a triangular factor, by a solution whose signs are chosen to make it grow (LINPACK's).

    `work` holds the sizes of the columns, which the estimate does not depend on, and room for as many sums.
    """
    total = 0.0
    for j in range(n):
        work[n + j] = 0.0
    for k in range(n):
        weight = (work[k] if work[n + k] < 0.0 else -work[k]) - work[n + k]
        weight /= upper[k * width + k]
        total += abs(weight)
        for j in range(k + 1, n):
            work[n + j] += weight * upper[k * width + j]
    return total < limit


def solve(system: Floats, solved: Floats, pivots: Floats, work: Floats, n: int, width: int) -> bool:
    """Eliminate with partial pivoting. Each row holds that of the matrix, and then that of the right-hand sides.

    The solution takes the place of those. The product of `pivots` is the determinant.
    """
    for j in range(n):
        work[j] = TINY
    for i in range(n):
        for j in range(width):
            solved[i * width + j] = system[i * width + j]
        for j in range(n):
            work[j] += abs(system[i * width + j])
    for k in range(n):
        best = k
        for i in range(k + 1, n):
            best = i if abs(solved[i * width + k]) > abs(solved[best * width + k]) else best
        for j in range(k, width if best != k else k):
            kept = solved[k * width + j]
            solved[k * width + j] = solved[best * width + j]
            solved[best * width + j] = kept
        pivot = solved[k * width + k]
        pivots[k] = pivot if best == k else -pivot
        for i in range(k + 1, n):
            subtract_row(solved, i * width + k + 1, k * width + k + 1, solved[i * width + k] / pivot, width - k - 1)
    for back in range(n):
        k = n - 1 - back
        for j in range(n, width):
            solved[k * width + j] /= solved[k * width + k]
        for i in range(k):
            subtract_row(solved, i * width + n, k * width + n, solved[i * width + k], width - n)
    return all_finite(solved, n * width) and is_well_conditioned(solved, work, n, width, WORST_CONDITION)


def cholesky(matrix: Floats, upper: Floats, work: Floats, n: int) -> bool:
    """The transposed factor, in the upper triangle, of the lower triangle of the matrix."""
    for i in range(n):
        work[i] = sqrt(matrix[i * n + i] + TINY)
        for j in range(n):
            upper[i * n + j] = matrix[j * n + i] if j >= i else 0.0
    for k in range(n):
        root = sqrt(upper[k * n + k])
        upper[k * n + k] = root
        for j in range(k + 1, n):
            upper[k * n + j] /= root
        for i in range(k + 1, n):
            subtract_row(upper, i * n + i, k * n + i, upper[k * n + i], n - i)
    return all_finite(upper, n * n) and is_well_conditioned(upper, work, n, n, sqrt(WORST_CONDITION))
