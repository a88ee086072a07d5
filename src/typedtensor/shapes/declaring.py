"""Data against a declared type, which it may or may not turn out to have: only known sizes are held against it."""

from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import UNKNOWN, Dim, Pattern, VariadicDim, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.unify import Mismatch, Solver


def fit_declared(declared: Pattern, data: Pattern) -> Pattern:
    """The data's shape, if it fits. An empty list cannot show the axes inside it, so the declaration supplies them."""
    if data[-1:] == (0,) and not any(isinstance(size, VariadicDim) for size in (*declared, *data)):
        data += tuple(size if isinstance(size, int) else 0 for size in declared[len(data) :])
    solver = Solver()
    try:
        solver.match(
            declared, tuple(size if isinstance(size, (int, VariadicDim)) else UNKNOWN for size in data), "The data"
        )
        solver.finish()
    except Mismatch as mismatch:
        raise ShapeError(f"The data has shape {show(data)}, expected {show(declared)}: {mismatch.reason}") from None
    return data


def fill_declared(declared: Pattern, count: Dim) -> Pattern:
    """The shape that `count` elements take, with the one size that the declaration leaves open worked out."""
    if not isinstance(count, int):
        return declared
    open_axes = [axis for axis, size in enumerate(declared) if not isinstance(size, int)]
    known = product(size for size in declared if isinstance(size, int))
    if not open_axes or known == 0:
        require_count(declared, count)
    elif count % known != 0:
        raise ShapeError(f"Cannot fill {show(declared)} with {_elements(count)}: it takes a multiple of {known}")
    if len(open_axes) != 1 or isinstance(declared[open_axes[0]], VariadicDim):
        return declared
    size = count // known if known else 0
    return fit_declared(declared, tuple(size if axis in open_axes else dim for axis, dim in enumerate(declared)))


def require_count(shape: Pattern, count: Dim) -> Pattern:
    """The shape itself, if it has exactly this many elements."""
    if differ(product(shape), count):
        raise ShapeError(f"Cannot fill {show(shape)} with {_elements(count)}: it takes {product(shape)}")
    return shape


def overfilled(shape: Pattern) -> ShapeError:
    """The error for an iterator that goes on after the shape is full, and so is not read to its end."""
    return ShapeError(f"Cannot fill {show(shape)} with more than {_elements(product(shape))}")


def _elements(count: Dim) -> str:
    return "1 element" if count == 1 else f"{count} elements"
