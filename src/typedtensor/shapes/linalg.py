"""Linear algebra on matrices, and on stacks of them along leading axes."""

from collections.abc import Sequence

from typedtensor.shapes.axes import require_rank, resolve_axes
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, minimum, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.reductions import reduce
from typedtensor.shapes.sizes import clamp, same_size, sign


def matrices(shape: Dims, operation: str) -> tuple[Dims, Dim, Dim]:
    """The leading axes, rows and columns of a stack of matrices."""
    require_rank(shape, operation, 2)
    return shape[:-2], shape[-2], shape[-1]


def square(shape: Dims, operation: str) -> Dims:
    """The shape itself, if its matrices are square: the rule of `inv` and `cholesky`."""
    batch, rows, columns = matrices(shape, operation)
    if differ(rows, columns):
        raise ShapeError(f"{operation} needs a square matrix, but in {show(shape)} sizes {rows} and {columns} differ")
    size = merge(rows, columns)
    return (*batch, size, size)


def determinant(shape: Dims, operation: str = "det") -> Dims:
    return square(shape, operation)[:-2]


def eigen(shape: Dims, operation: str = "eig") -> list[Dims]:
    """Eigenvalues and eigenvectors."""
    vectors = square(shape, operation)
    return [vectors[:-1], vectors]


def pseudo_inverse(shape: Dims) -> Dims:
    batch, rows, columns = matrices(shape, "pinv")
    return (*batch, columns, rows)


def singular_values(shape: Dims) -> Dims:
    batch, rows, columns = matrices(shape, "svd")
    return (*batch, minimum(rows, columns))


def svd(shape: Dims, full_matrices: bool = True) -> list[Dims]:
    """`U`, `S` and `Vh`."""
    batch, rows, columns = matrices(shape, "svd")
    rank = minimum(rows, columns)
    left, right = (rows, columns) if full_matrices else (rank, rank)
    return [(*batch, rows, left), (*batch, rank), (*batch, right, columns)]


def qr(shape: Dims, complete: bool = False) -> list[Dims]:
    """`Q` and `R`."""
    batch, rows, columns = matrices(shape, "qr")
    shared = rows if complete else minimum(rows, columns)
    return [(*batch, rows, shared), (*batch, shared, columns)]


def solve(matrix: Dims, right: Dims) -> Dims:
    """The right-hand side is one vector, or else a stack of matrices."""
    coefficients = square(matrix, "solve")
    rows = require_rank(right, "The right-hand side of solve", 1)[-2:][0]
    size = same_size(coefficients[-1], rows, "solve {} against {}", matrix, right, what="row counts")
    batch = broadcast(matrix[:-2], right[:-2], operation="the leading axes of solve")
    return (*batch, size, *right[1:][-1:])


def least_squares(matrix: Dims, right: Dims) -> list[Dims]:
    """The solution, the residuals (which are empty when the rank falls short), the rank and the singular values."""
    rows, columns = require_rank(matrix, "lstsq", 2, 2)
    require_rank(right, "The right-hand side of lstsq", 1, 2)
    same_size(rows, right[0], "solve {} against {}", matrix, right, what="row counts")
    underdetermined = isinstance(rows - columns, int) and sign(rows - columns) != 1
    return [(columns, *right[1:]), (0 if underdetermined else UNKNOWN,), (), (minimum(rows, columns),)]


def tensor_inverse(shape: Dims, split: int) -> Dims:
    """Invert the matrix that has the first `split` axes for rows and the others for columns."""
    rows, columns = shape[:split], shape[split:]
    same_size(product(rows), product(columns), "invert {}", shape, what="row and column counts")
    return columns + rows


def tensor_solve(shape: Dims, right: Dims, last_axes: Sequence[int] | None) -> Dims:
    """The axes of the coefficients that the right-hand side leaves, once `last_axes` are moved to the end."""
    moved = resolve_axes(last_axes or (), shape)
    ordered = reduce(shape, moved) + tuple(shape[axis] for axis in moved)
    unknowns = ordered[len(right) - len(shape) :]
    count = product(unknowns)
    same_size(product(shape), count * count, "solve {} against {}", shape, right, what="element counts")
    same_size(product(right), count, "solve {} against {}", shape, right, what="row counts")
    return unknowns


def diagonal_length(rows: Dim, columns: Dim, offset: Dim) -> Dim:
    direction = sign(offset)
    if direction is None:
        return UNKNOWN
    return minimum(rows, clamp(columns - offset)) if direction >= 0 else minimum(clamp(rows + offset), columns)


def diagonal(shape: Dims, offset: Dim = 0, first: int = -2, second: int = -1) -> Dims:
    """Drop two axes, and add their diagonal as the last."""
    rest = reduce(require_rank(shape, "diagonal", 2), (first, second))
    return (*rest, diagonal_length(shape[first], shape[second], offset))


def trace(shape: Dims, first: int = -2, second: int = -1) -> Dims:
    return reduce(require_rank(shape, "trace", 2), (first, second))


def matrix_norm(shape: Dims, keepdims: bool = False) -> Dims:
    return reduce(require_rank(shape, "matrix_norm", 2), (-2, -1), keepdims)


def norm(shape: Dims, has_order: bool, axes: Sequence[int] | None, keepdims: bool) -> Dims:
    """The norm of vectors or matrices. Only the default order can flatten more axes than two."""
    if axes is None and has_order:
        require_rank(shape, "A norm of a given order", 1, 2)
    if axes is not None and len(axes) not in (1, 2):
        raise ShapeError(f"Cannot take a norm over axes {tuple(axes)} of {show(shape)}: it takes one or two")
    return reduce(shape, axes, keepdims)
