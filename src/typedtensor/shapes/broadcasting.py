"""Broadcasting. A variable stands for every size, so it does not stretch as a 1 does."""

import itertools

from typedtensor.shapes.axes import count_axes, pad_rank
from typedtensor.shapes.decide import differ, may_stretch, merge
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, Poly, show
from typedtensor.shapes.errors import ShapeError


def broadcast_sizes(first: Dim, second: Dim) -> Dim | None:
    """The size that two sizes stretch to, or `None` if they clash."""
    if first == second or second == 1:
        return first
    if first == 1:
        return second
    if isinstance(first, Poly) and isinstance(first - second, int):
        return None  # Nobody means `n` to stretch to `n + 1`.
    if may_stretch(first):
        return UNKNOWN if may_stretch(second) else second
    if may_stretch(second):
        return first
    return None if differ(first, second) else merge(first, second)


def try_broadcast(first: Dims, second: Dims) -> Dims | None:
    """The shape that two shapes stretch to, or `None` if they clash."""
    if first == second or not second:
        return first
    sizes = []
    for left, right in itertools.zip_longest(reversed(first), reversed(second), fillvalue=1):
        size = broadcast_sizes(left, right)
        if size is None:
            return None
        sizes.append(size)
    return tuple(reversed(sizes))


def broadcast(*shapes: Dims, operation: str = "") -> Dims:
    """The shape that all stretch to. `operation` is an operator such as "+", or the name of a function."""
    result: Dims = ()
    for shape in shapes:
        grown = try_broadcast(shape, result)
        if grown is None:
            raise _clash(next((s for s in shapes if try_broadcast(s, shape) is None), result), shape, operation)
        result = grown
    return result


def broadcast_to(shape: Dims, target: Dims, attempt: str = "broadcast {} to {}") -> Dims:
    """Stretch a shape to a target that may not grow. `attempt` follows "Cannot" in the message."""
    reason = _overflow(shape, target)
    if reason is not None:
        raise ShapeError(f"Cannot {attempt.format(show(shape), show(target))}: {reason}", _repair_for(shape, target))
    return target


def assign(target: Dims, value: Dims, attempt: str = "assign {} to {}") -> Dims:
    """Write a value into a target. Unlike in broadcasting, surplus leading axes of size 1 are dropped."""
    while len(value) > len(target) and not differ(value[0], 1):
        value = value[1:]
    return broadcast_to(value, target, attempt)


def update_in_place(target: Dims, operand: Dims, operation: str) -> Dims:
    """`target += operand`, which cannot change the target's shape."""
    return broadcast_to(operand, target, f"update {{1}} {operation} {{0}}")


def _overflow(shape: Dims, target: Dims) -> str | None:
    if len(shape) > len(target):
        return f"the target has {count_axes(len(target))}, not {len(shape)}"
    for back, (size, wanted) in enumerate(zip(reversed(shape), reversed(target), strict=False), 1):
        if (not may_stretch(size) or broadcast_sizes(size, wanted) is None) and differ(size, wanted):
            return f"sizes {size} and {wanted} differ on axis {-back}"
    return None


def _repair_for(shape: Dims, target: Dims) -> str | None:
    if len(shape) >= 2 and _overflow(shape[::-1], target) is None:
        return f"Transposing {show(shape)} would make it fit"
    return _missing_axes(shape, target)


def _missing_axes(short: Dims, long: Dims) -> str | None:
    """How to line a shape up with axes of a longer one other than the last."""
    if len(short) >= len(long):
        return None
    for places in itertools.islice(itertools.combinations(range(len(long)), len(short)), 100):
        if all(size == long[place] for size, place in zip(short, places, strict=True)):
            index = ", ".join(":" if axis in places else "None" for axis in range(places[0], len(long)))
            fitted = tuple(long[axis] if axis in places else 1 for axis in range(places[0], len(long)))
            return (
                f"Indexing {show(short)} with [{index}] would give {show(fitted)}; "
                "if it comes from a reduction, pass keepdims=True"
            )
    return None


def _clash(first: Dims, second: Dims, operation: str) -> ShapeError:
    rank = max(len(first), len(second))
    pairs = list(zip(pad_rank(first, rank), pad_rank(second, rank), strict=True))
    axis = next(axis for axis in range(-1, -rank - 1, -1) if broadcast_sizes(*pairs[axis]) is None)
    if operation[:1].isalpha() or not operation:
        operands = f"{show(first)} with {show(second)}" + (f" in {operation}" if operation else "")
    else:
        operands = f"{show(first)} {operation} {show(second)}"
    hint = _missing_axes(*sorted((first, second), key=len))
    if hint is None and len(second) >= 2 and (turned := try_broadcast(first, second[::-1])) is not None:
        hint = f"Transposing the right operand would give {show(turned)}"
    left, right = pairs[axis]
    return ShapeError(f"Cannot broadcast {operands}: sizes {left} and {right} differ on axis {axis}", hint)
