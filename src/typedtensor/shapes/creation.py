"""Arrays that are made from sizes, ranges and vectors."""

import math
from collections.abc import Sequence

from typedtensor.shapes.axes import insert_axis, length, pad_rank, require_rank
from typedtensor.shapes.broadcasting import assign, broadcast
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, product
from typedtensor.shapes.linalg import diagonal
from typedtensor.shapes.sizes import clamp, is_inferred, magnitude, require_sizes
from typedtensor.shapes.slicing import count_steps

_LARGEST_COUNTED_TRIANGLE = 4096


def full(shape: Dims, fill: Dims) -> Dims:
    return assign(require_sizes(shape), fill)


def eye(rows: Dim, columns: Dim | None = None) -> Dims:
    return require_sizes((rows, rows if columns is None else columns))


def range_length(start: Dim | float, stop: Dim | float, step: Dim | float) -> Dim:
    """How many of `start, start + step, ...` come before `stop`."""
    if not (isinstance(start, float) or isinstance(stop, float) or isinstance(step, float)):
        return count_steps(stop - start, step)
    if not (isinstance(start, (int, float)) and isinstance(stop, (int, float)) and isinstance(step, (int, float))):
        return UNKNOWN
    try:
        return max(0, math.ceil((stop - start) / step))
    except (ArithmeticError, ValueError):  # Infinities, NaN, a step of zero.
        return UNKNOWN


def spaced(start: Dims, stop: Dims, count: Dim, axis: int = 0) -> Dims:
    """`count` samples between each start and stop."""
    return require_sizes(insert_axis(broadcast(start, stop, operation="the ends of a range"), axis, count))


def diagonal_matrix(shape: Dims, offset: Dim) -> Dims:
    """The square matrix that has the flattened array for a diagonal."""
    return eye(product(shape) + magnitude(offset))


def diag(shape: Dims, offset: Dim) -> Dims:
    """The matrix of a diagonal, or the diagonal of a matrix."""
    return diagonal_matrix(shape, offset) if len(require_rank(shape, "diag", 1, 2)) == 1 else diagonal(shape, offset)


def triangle(shape: Dims) -> Dims:
    """The triangle of a matrix; a vector is first repeated for each row."""
    return shape * 2 if len(require_rank(shape, "A triangle", 1)) == 1 else shape


def lower_triangle_count(rows: Dim, columns: Dim, offset: Dim) -> Dim:
    """How many elements lie on or below a diagonal."""
    if isinstance(rows, int) and isinstance(columns, int) and isinstance(offset, int):
        if rows > _LARGEST_COUNTED_TRIANGLE:
            return UNKNOWN
        return sum(max(0, min(row + offset + 1, columns)) for row in range(rows))
    if rows != columns or not isinstance(offset, int) or (is_inferred(rows) and abs(offset) > 1):
        return UNKNOWN
    if offset > 0:
        return rows * rows - lower_triangle_count(rows, rows, -offset - 1)
    return (rows + offset) * (rows + offset + 1) // 2


def upper_triangle_count(rows: Dim, columns: Dim, offset: Dim) -> Dim:
    return lower_triangle_count(columns, rows, -offset)


def vandermonde(shape: Dims, columns: Dim | None) -> Dims:
    return eye(length(shape, "vander"), columns)


def window(size: Dim) -> Dims:
    """A tapering window, which is empty if its size is negative."""
    return (clamp(size),)


def grids(sizes: Dims, sparse: bool) -> list[Dims]:
    """One array of coordinates for each axis: whole, or of size 1 along all the other axes."""
    if not sparse:
        return [sizes] * len(sizes)
    return [pad_rank((size,), axis + 1) + (1,) * (len(sizes) - axis - 1) for axis, size in enumerate(sizes)]


def meshgrid(shapes: Sequence[Dims], sparse: bool, indexing: str) -> list[Dims]:
    """Grids over flattened arrays. With "xy" indexing, the first two axes change places."""
    result = grids(tuple(map(product, shapes)), sparse)
    return [grid[:2][::-1] + grid[2:] for grid in result] if indexing == "xy" else result
