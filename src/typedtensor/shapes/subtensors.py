"""Operations on whole subtensors and on runs of elements, which tensors have and NumPy's arrays do not."""

from typedtensor.shapes.axes import replace_axis, require_rank, resolve_axis
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import Dim, Dims, Pattern, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.indexing import check_position, index
from typedtensor.shapes.nesting import fixed
from typedtensor.shapes.sizes import same_shape
from typedtensor.shapes.unify import Mismatch, Solver


def zipped(first: Pattern, second: Pattern) -> Pattern:
    """The shape that both must have. Unlike arithmetic, a zip never broadcasts."""
    left, right = fixed(first), fixed(second)
    if left is not None and right is not None:
        return same_shape(left, right, "zip {} with {}")
    try:
        Solver(lambda _: False).match(first, second, "")
    except Mismatch:
        raise ShapeError(f"Cannot zip {show(first)} with {show(second)}: the shapes differ") from None
    return first if right is None else second


def elements_at(shape: Dims, positions: Dims) -> Dims:
    """The elements of the subtensor at these positions of the leading axes."""
    return (product(index(shape, positions)),)


def only_element(shape: Dims) -> Dims:
    if differ(product(shape), 1):
        raise ShapeError(f"Cannot take the only item of {show(shape)}: it has {product(shape)} elements")
    return ()


def require_elements(shape: Dims) -> None:
    """A fold with no start takes an element for it."""
    if 0 in shape:
        raise ShapeError(f"Cannot fold {show(shape)} without a start: it has no elements")


def extend(shape: Dims, sub: Dims, axis: int, operation: str) -> Dims:
    """Add one subtensor along an axis. It has the shape less that axis."""
    axis = resolve_axis(axis, require_rank(shape, operation, 1))
    wanted = replace_axis(shape, axis)
    if len(sub) != len(wanted) or any(map(differ, sub, wanted)):
        whole = len(sub) == len(shape) and not any(map(differ, replace_axis(sub, axis), wanted))
        raise ShapeError(
            f"Cannot {operation} {show(sub)} to {show(shape)} along axis {axis}: a subtensor there is {show(wanted)}",
            "concat joins tensors of the same rank" if whole else None,
        )
    rest = tuple(map(merge, wanted, sub))
    return (*rest[:axis], shape[axis] + 1, *rest[axis:])


def remove(shape: Dims, position: Dim, axis: int) -> Dims:
    """Drop one subtensor along an axis."""
    axis = resolve_axis(axis, shape)
    check_position(position, shape, axis)
    return replace_axis(shape, axis, shape[axis] - 1)


def minor_matrix(shape: Dims, row: Dim, column: Dim) -> Dims:
    """Drop one row and one column of each matrix."""
    require_rank(shape, "A minor", 2)
    check_position(column, shape, len(shape) - 1)
    return (*remove(shape, row, -2)[:-1], shape[-1] - 1)


def to_homogeneous(shape: Dims) -> Dims:
    """Add a last coordinate to each point."""
    return (*require_rank(shape, "to_homogeneous", 1)[:-1], shape[-1] + 1)


def from_homogeneous(shape: Dims) -> Dims:
    """Drop the last coordinate of each point."""
    return remove(require_rank(shape, "from_homogeneous", 1), -1, -1)
