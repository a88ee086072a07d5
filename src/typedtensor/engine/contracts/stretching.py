"""Axes that are declared with `#`: they have the size that is named, or else 1."""

from collections.abc import Sequence
from typing import NamedTuple

from typedtensor.notation.forms import ArrayType
from typedtensor.shapes.broadcasting import broadcast, broadcast_to
from typedtensor.shapes.decide import may_stretch
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Dims, Pattern, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.nesting import fixed
from typedtensor.shapes.unify import Mismatch, Solver, split


class StretchingRun(NamedTuple):
    """The sizes that met a `*#batch`, which must broadcast to `target`."""

    target: Pattern
    sizes: Dims
    declared: Pattern
    actual: Pattern
    source: str


def unstretched(declared: ArrayType, actual: Pattern) -> Pattern:
    """The shape that this array must have: the names count wherever its size is known not to be 1."""
    if declared.axes is None or declared.axes == declared.shape or len(declared.axes) < len(declared.shape) - 1:
        return declared.shape
    (head, run, tail), (actual_head, actual_run, actual_tail) = split(declared.shape), split(actual)
    shape = list(declared.shape)
    from_start = range(min(len(head), len(actual_head)))
    from_end = range(-min(len(tail if run else head), len(actual_tail if actual_run else actual)), 0)
    for axis in (*from_start, *(from_end if run or actual_run else ())):
        if shape[axis] is UNKNOWN and not may_stretch(product([actual[axis]])) and declared.axes[axis] != ANY_AXES:
            shape[axis] = declared.axes[axis]
    return tuple(shape)


def stretching_run(declared: ArrayType, actual: Pattern, source: str) -> StretchingRun | None:
    if declared.axes is None or ANY_AXES not in declared.shape or ANY_AXES in declared.axes:
        return None
    head, _, tail = split(declared.shape)
    sizes, axes = fixed(actual), declared.axes
    if sizes is None:
        return None
    target, met = axes[len(head) : len(axes) - len(tail)], sizes[len(head) : len(sizes) - len(tail)]
    return StretchingRun(target, met, axes, actual, source)


def check_stretching(runs: Sequence[StretchingRun], solver: Solver) -> None:
    """Each broadcasts to what its name is bound to, or if it is not bound, with the others of that name."""
    met: dict[Pattern, Dims] = {}
    for target, sizes, declared, actual, source in runs:
        bound, earlier = fixed(solver.resolve(target)), met.get(target, ())
        try:
            met[target] = broadcast(earlier, sizes) if bound is None else broadcast_to(sizes, bound)
        except ShapeError:
            other = f"with {show(earlier)}" if bound is None else f"to {show(bound)}"
            raise Mismatch(source, declared, actual, f"{show(sizes)} does not broadcast {other}") from None
