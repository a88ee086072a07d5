"""Subroutines for eigenvalues and singular values of small matrices, by Jacobi's rotations.

Vectors are stored as rows. Each is given the sign that makes its largest component positive.
"""

from math import copysign, sqrt

from typedtensor.compiler.subroutines.arrays import all_finite
from typedtensor.compiler.subroutines.subroutine import Floats

_EPSILON = 2.0**-52
_MOST_SWEEPS = 60
_NEGLIGIBLE = 1e-120
"""A vector this much shorter than the largest element counts as zero, so that no square underflows."""


def scale_of(matrix: Floats, size: int) -> float:
    """A power of two that brings the largest element near 1, if it is far from that."""
    largest = 0.0
    for i in range(size):
        largest = abs(matrix[i]) if abs(matrix[i]) > largest else largest
    scale = 1.0
    for _ in range(15):
        if largest * scale > 2.0**32:
            scale *= 2.0**-64
        elif largest * scale < 2.0**-32 and largest > 0.0:
            scale *= 2.0**64
        else:
            break
    return scale


def set_identity(matrix: Floats, n: int) -> bool:
    for i in range(n):
        for j in range(n):
            matrix[i * n + j] = 1.0 if i == j else 0.0
    return True


def dot(matrix: Floats, p: int, q: int, length: int) -> float:
    """The product of two rows."""
    total = 0.0
    for j in range(length):
        total += matrix[p * length + j] * matrix[q * length + j]
    return total


def tangent(difference: float, off_diagonal: float) -> float:
    """The tangent of the smaller rotation that makes a symmetric 2x2 matrix diagonal."""
    twice = 2.0 * off_diagonal
    return twice / (difference + copysign(sqrt(difference * difference + twice * twice), difference))


def rotate(matrix: Floats, p: int, q: int, stride: int, count: int, cosine: float, sine: float) -> bool:
    """Rotate the runs of elements that start at `p` and `q`."""
    for j in range(count):
        x = matrix[p + j * stride]
        y = matrix[q + j * stride]
        matrix[p + j * stride] = cosine * x - sine * y
        matrix[q + j * stride] = sine * x + cosine * y
    return True


def exchange(matrix: Floats, p: int, q: int, length: int) -> bool:
    for j in range(length):
        kept = matrix[p * length + j]
        matrix[p * length + j] = matrix[q * length + j]
        matrix[q * length + j] = kept
    return True


def scale_row(matrix: Floats, row: int, length: int, factor: float) -> bool:
    for j in range(length):
        matrix[row * length + j] = matrix[row * length + j] * factor + 0.0
    return True


def normalising_factor(matrix: Floats, row: int, length: int) -> float:
    """What gives a row length 1, from which rotations let it drift, and makes its largest component positive."""
    largest = 0.0
    for j in range(length):
        largest = matrix[row * length + j] if abs(matrix[row * length + j]) > abs(largest) else largest
    return copysign(1.0 / sqrt(dot(matrix, row, row, length)), largest)


def eigh(matrix: Floats, values: Floats, vectors: Floats, work: Floats, n: int) -> bool:
    """The eigenvalues of a symmetric matrix, smallest first, and its eigenvectors."""
    if not all_finite(matrix, n * n):
        return False
    scale = scale_of(matrix, n * n)
    for i in range(n * n):
        work[i] = matrix[i] * scale
    set_identity(vectors, n)
    has_converged = False
    for _ in range(_MOST_SWEEPS):
        has_converged = True
        for p in range(n):
            for q in range(p + 1, n):
                first = work[p * n + p]
                second = work[q * n + q]
                off = work[p * n + q]
                if abs(off) > 0.25 * _EPSILON * sqrt(abs(first * second)) + _NEGLIGIBLE:
                    has_converged = False
                    t = tangent(second - first, off)
                    cosine = 1.0 / sqrt(1.0 + t * t)
                    rotate(work, p * n, q * n, 1, n, cosine, t * cosine)
                    rotate(work, p, q, n, n, cosine, t * cosine)
                    rotate(vectors, p * n, q * n, 1, n, cosine, t * cosine)
                    work[p * n + p] = first - t * off
                    work[q * n + q] = second + t * off
                    work[p * n + q] = 0.0
                    work[q * n + p] = 0.0
        if has_converged:
            break
    for i in range(n):
        values[i] = work[i * n + i] / scale
    for i in range(n):
        for j in range(i + 1, n):
            if values[j] < values[i]:
                exchange(values, i, j, 1)
                exchange(vectors, i, j, n)
        scale_row(vectors, i, n, normalising_factor(vectors, i, n))
    return has_converged and all_finite(values, n)


def complete_basis(rows: Floats, row: int, length: int) -> bool:
    """Set a row to a unit vector that is orthogonal to those before it, starting from the axis furthest from them."""
    axis = 0
    least = 2.0
    for j in range(length):
        share = 0.0
        for i in range(row):
            share += rows[i * length + j] * rows[i * length + j]
        if share < least:
            axis = j
            least = share
    for j in range(length):
        rows[row * length + j] = 1.0 if j == axis else 0.0
    for _ in range(2):
        for i in range(row):
            along = dot(rows, i, row, length)
            for j in range(length):
                rows[row * length + j] -= along * rows[i * length + j]
    return scale_row(rows, row, length, normalising_factor(rows, row, length))


def svd(columns: Floats, left: Floats, values: Floats, right: Floats, m: int, n: int, count: int, is_wide: int) -> bool:
    """Of the matrix with `n` columns of length `m >= n`: `count` left vectors, the values, and the right vectors.

    If the caller's matrix `is_wide`, this is its transpose, and the rule for signs holds for the left vectors.
    """
    if not all_finite(columns, m * n):
        return False
    scale = scale_of(columns, m * n)
    for i in range(m * n):
        left[i] = columns[i] * scale
    set_identity(right, n)
    has_converged = False
    for sweep in range(_MOST_SWEEPS):
        has_converged = True
        tolerance = _EPSILON * (1.0 if sweep < 12 else 4.0)  # Rounding can keep a product just above the first.
        for p in range(n):
            for q in range(p + 1, n):
                first = dot(left, p, p, m)
                second = dot(left, q, q, m)
                off = dot(left, p, q, m)
                is_long = first > _NEGLIGIBLE * _NEGLIGIBLE and second > _NEGLIGIBLE * _NEGLIGIBLE
                if is_long and abs(off) > tolerance * sqrt(first) * sqrt(second):
                    has_converged = False
                    size = 1.0 / (first + second)
                    t = tangent((second - first) * size, off * size)
                    cosine = 1.0 / sqrt(1.0 + t * t)
                    rotate(left, p * m, q * m, 1, m, cosine, t * cosine)
                    rotate(right, p * n, q * n, 1, n, cosine, t * cosine)
        if has_converged:
            break
    for i in range(n):
        factor = normalising_factor(right, i, n)
        scale_row(right, i, n, factor)
        scale_row(left, i, m, factor)
        values[i] = sqrt(dot(left, i, i, m))
    for i in range(n):
        for j in range(i + 1, n):
            if values[j] > values[i]:
                exchange(values, i, j, 1)
                exchange(left, i, j, m)
                exchange(right, i, j, n)
        if values[i] > 2.0 * _NEGLIGIBLE:
            scale_row(left, i, m, 1.0 / values[i])
        else:
            complete_basis(left, i, m)
        values[i] /= scale
        if is_wide == 1 and normalising_factor(left, i, m) < 0.0:
            scale_row(left, i, m, -1.0)
            scale_row(right, i, n, -1.0)
    for i in range(n, count):
        complete_basis(left, i, m)
    return has_converged and all_finite(values, n)


def pinv(
    columns: Floats, cutoff: Floats, inverse: Floats, values: Floats, right: Floats, left: Floats, m: int, n: int
) -> bool:
    """The pseudo-inverse of a matrix as `svd` takes it. Singular values up to `cutoff` times the largest are 0."""
    if not svd(columns, left, values, right, m, n, n, 0):
        return False
    for i in range(n * m):
        inverse[i] = 0.0
    for k in range(n):
        if values[k] > cutoff[0] * values[0]:
            for i in range(n):
                factor = right[k * n + i] / values[k]
                for j in range(m):
                    inverse[i * m + j] += factor * left[k * m + j]
    return all_finite(inverse, n * m)
