"""Products that contract or pair the axes of two arrays."""

from collections.abc import Sequence

from typedtensor.shapes.axes import (
    insert_axis,
    length,
    pad_rank,
    replace_axis,
    require_rank,
    resolve_axes,
    resolve_axis,
)
from typedtensor.shapes.broadcasting import broadcast, try_broadcast
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import Dims, Pattern, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.sizes import same_size


def matmul(left: Dims, right: Dims) -> Dims:
    """`left @ right`: a vector stands for a row on the left and a column on the right, and leading axes broadcast."""
    result = _try_matmul(left, right)
    if result is not None:
        return result
    hint = None
    if not left or not right:
        reason, hint = "an operand has no axes", "Use * to scale by a number"
    elif differ(left[-1], inner := right[-2:][0]):
        reason, hint = f"inner sizes {left[-1]} and {inner} differ", _matmul_repair(left, right)
    else:
        reason = f"leading axes {show(left[:-2])} and {show(right[:-2])} do not broadcast"
    raise ShapeError(f"Cannot multiply {show(left)} @ {show(right)}: {reason}", hint)


def dot(left: Dims, right: Dims) -> Dims:
    """Contract the last axis on the left with the last but one on the right. A scalar just scales."""
    if not left or not right:
        return left or right
    if differ(left[-1], inner := right[-2:][0]):
        reason = f"inner sizes {left[-1]} and {inner} differ"
        hint = _matmul_repair(left, right) if max(len(left), len(right)) <= 2 else None
        raise ShapeError(f"Cannot take the dot product of {show(left)} and {show(right)}: {reason}", hint)
    return left[:-1] + right[:-2] + right[1:][-1:]


def multi_dot(shapes: Sequence[Dims]) -> Dims:
    """A chain of matrices, which may start and end with a vector."""
    if len(shapes) < 2:
        raise ShapeError(f"multi_dot needs at least 2 arrays, not {len(shapes)}")
    if len(shapes) == 2:
        return dot(*shapes)
    first, *middle, last = shapes
    result = require_rank(first, "multi_dot", 1, 2)
    for shape in middle:
        result = matmul(result, require_rank(shape, "multi_dot", 2, 2))
    return matmul(result, require_rank(last, "multi_dot", 1, 2))


def inner(left: Dims, right: Dims) -> Dims:
    """Contract the last axes. A scalar just scales."""
    if not left or not right:
        return left or right
    same_size(left[-1], right[-1], "take the inner product of {} and {}", left, right, what="last sizes")
    return left[:-1] + right[:-1]


def vdot(left: Dims, right: Dims) -> Dims:
    """The dot product of two flattened arrays."""
    same_size(product(left), product(right), "take the dot product of {} and {}", left, right, what="element counts")
    return ()


def vecdot(left: Dims, right: Dims, axis: int = -1) -> Dims:
    """Dot products along one axis; the others broadcast."""
    sizes = left[resolve_axis(axis, left)], right[resolve_axis(axis, right)]
    same_size(*sizes, "take the dot product of {} and {}", left, right)
    return broadcast(replace_axis(left, axis), replace_axis(right, axis), operation="the other axes of vecdot")


def matvec(matrix: Dims, vector: Dims) -> Dims:
    """Stacks of matrices times stacks of vectors."""
    require_rank(matrix, "matvec", 2)
    same_size(matrix[-1], require_rank(vector, "matvec", 1)[-1], "multiply {} by vectors {}", matrix, vector)
    return (*broadcast(matrix[:-2], vector[:-1], operation="the leading axes of matvec"), matrix[-2])


def vecmat(vector: Dims, matrix: Dims) -> Dims:
    """Stacks of vectors times stacks of matrices."""
    require_rank(matrix, "vecmat", 2)
    same_size(require_rank(vector, "vecmat", 1)[-1], matrix[-2], "multiply vectors {} by {}", vector, matrix)
    return (*broadcast(vector[:-1], matrix[:-2], operation="the leading axes of vecmat"), matrix[-1])


def outer(left: Dims, right: Dims) -> Dims:
    """Every product of the elements of two vectors."""
    return length(left, "outer"), length(right, "outer")


def tensordot(left: Dims, right: Dims, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> Dims:
    """Contract pairs of axes: those given, or so many from the end of `left` and the start of `right`."""
    left_axes, right_axes = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    same_size(len(left_axes), len(right_axes), "contract {} with {}", left, right, what="the numbers of axes")
    left_axes, right_axes = resolve_axes(left_axes, left), resolve_axes(right_axes, right)
    for first, second in zip(left_axes, right_axes, strict=True):
        same_size(left[first], right[second], f"contract axis {first} of {{}} with axis {second} of {{}}", left, right)
    kept = [size for axis, size in enumerate(left) if axis not in left_axes]
    return (*kept, *(size for axis, size in enumerate(right) if axis not in right_axes))


def kron(left: Dims, right: Dims) -> Dims:
    """Sizes multiply, axis by axis."""
    rank = max(len(left), len(right))
    return tuple(a * b for a, b in zip(pad_rank(left, rank), pad_rank(right, rank), strict=True))


def cross(left: Dims, right: Dims, axis: int = -1) -> Dims:
    """Cross products of 3-vectors along one axis; the others broadcast."""
    return insert_axis(_cross_batch(left, right, (axis, axis), lengths=(3,)), axis, 3)


def planar_cross(left: Dims, right: Dims, left_axis: int, right_axis: int, result_axis: int) -> list[Pattern]:
    """The shapes that a cross product may have when 2-vectors are allowed: two of those give a scalar."""
    batch = _cross_batch(left, right, (left_axis, right_axis), lengths=(2, 3))
    sizes = left[left_axis], right[right_axis]
    results: list[Pattern] = [] if any(differ(size, 2) for size in sizes) else [batch]
    if not all(differ(size, 3) for size in sizes):
        results.append(insert_axis(batch, result_axis, 3))
    return results


def _cross_batch(left: Dims, right: Dims, axes: tuple[int, int], lengths: Sequence[int]) -> Dims:
    for shape, axis in zip((left, right), axes, strict=True):
        size = shape[resolve_axis(axis, shape)]
        if all(differ(size, allowed) for allowed in lengths):
            reason = f"axis {axis} of {show(shape)} has size {size}, not 3"
            raise ShapeError(f"Cannot take the cross product of {show(left)} and {show(right)}: {reason}")
    return broadcast(replace_axis(left, axes[0]), replace_axis(right, axes[1]), operation="the other axes of cross")


def _try_matmul(left: Dims, right: Dims) -> Dims | None:
    if not left or not right or differ(left[-1], right[-2:][0]):
        return None
    batch = try_broadcast(left[:-2], right[:-2])
    return None if batch is None else batch + left[-2:-1] + right[1:][-1:]


def _matmul_repair(left: Dims, right: Dims) -> str | None:
    is_point = len(left) == 2 and right in ((2,), (3,))
    repairs = {
        "Appending a homogeneous coordinate to the vector": (left, (right[0] + 1,) if is_point else right),
        "Transposing the right operand": (left, right[:-2] + right[-2:][::-1]),
        "Transposing the left operand": (left[:-2] + left[-2:][::-1], right),
        "Swapping the operands": (right, left),
    }
    for repair, operands in repairs.items():
        if (result := _try_matmul(*operands)) is not None:
            return f"{repair} would give {show(result)}"
    return None
