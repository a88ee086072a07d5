"""Laying the same elements out in another shape."""

from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.sizes import settled


def flatten(shape: Dims) -> Dims:
    return (product(shape),)


def reshape(shape: Dims, target: Dims) -> Dims:
    """The target, with its one negative size worked out from the number of elements."""

    def refusal(reason: str) -> ShapeError:
        return ShapeError(f"Cannot reshape {show(shape)} to {show(target)}: {reason}")

    open_axes = [axis for axis, size in enumerate(target) if isinstance(size, int) and size < 0]
    if len(open_axes) > 1:
        raise refusal("only one size can be left open")
    count, given = product(shape), product(size for axis, size in enumerate(target) if axis not in open_axes)
    if not open_axes:
        if differ(count, given):
            raise refusal(f"element counts {count} and {given} differ")
        if target.count(UNKNOWN) != 1 or 0 in target:
            return target
        open_axes, given = [target.index(UNKNOWN)], product(size for size in target if size is not UNKNOWN)
    elif given == 0:
        raise refusal("beside a size of 0, the open size could be anything")
    if _leaves_remainder(count, given):
        raise refusal(f"{count} elements do not divide by {given}")
    return tuple(count // given if axis in open_axes else size for axis, size in enumerate(target))


def reinterpret(shape: Dims, old_bits: Dim, new_bits: Dim) -> Dims:
    """The same memory as elements of another width, which resizes the last axis."""
    total = (shape[-1] if shape else 1) * old_bits
    if _leaves_remainder(total, new_bits) or (not shape and differ(old_bits, new_bits)):
        raise ShapeError(f"Cannot view {show(shape)} of {old_bits}-bit elements as {new_bits}-bit ones")
    return (*shape[:-1], total // new_bits) if shape else ()


def _leaves_remainder(count: Dim, divisor: Dim) -> bool:
    remainder = UNKNOWN if settled(divisor) == 0 else settled(count) % settled(divisor)
    return isinstance(remainder, int) and remainder != 0
