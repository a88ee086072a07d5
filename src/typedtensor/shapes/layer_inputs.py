"""What a layer asks of its input, worded for people who think in layers. A message starts where its name would end."""

from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Dim, Pattern, VariadicDim, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.unify import split


def size_at(shape: Pattern, axis: int) -> Dim:
    """The size of an axis, if it is the same one at every rank that the shape may have."""
    head, run, tail = split(shape)
    size = shape[axis] if -len(tail if run else head) <= axis < len(head) else UNKNOWN
    return UNKNOWN if isinstance(size, VariadicDim) else size


def with_rank(shape: Pattern, ranks: tuple[int, ...], role: str = "input") -> Pattern:
    """A shape, given that it has one of these numbers of axes."""
    head, run, tail = split(shape)
    known = len(head) + len(tail)
    possible = [rank for rank in ranks if rank == known or (run and rank > known)]
    if not possible:
        wanted = " or ".join(map(str, ranks))
        raise ShapeError(f"takes {wanted} axes, but its {role} {show(shape)} has {'at least ' if run else ''}{known}")
    return (*head, *[UNKNOWN] * (possible[0] - known), *tail) if run == ANY_AXES and len(possible) == 1 else shape


def check_size(shape: Pattern, axis: int, wanted: Dim, units: str, role: str = "input") -> None:
    if not split(shape)[1] and not -len(shape) <= axis < len(shape):
        raise ShapeError(f"takes {wanted} {units}, but its {role} {show(shape)} has too few axes")
    if differ(found := size_at(shape, axis), wanted):
        hint = f"a layer that takes {found} {units} would fit"
        if wanted in shape and shape.index(wanted) != 0 and not split(shape)[1]:
            hint = f"it reads axis {axis % len(shape)}, and axis {shape.index(wanted)} has {wanted}; or {hint}"
        raise ShapeError(f"takes {wanted} {units}, but its {role} {show(shape)} has {found}", hint)


def check_ending(shape: Pattern, ending: Pattern) -> None:
    if split(ending)[1]:
        return
    if len(ending) == 1:
        check_size(shape, -1, size_at(ending, 0), "features")
    is_short = not split(shape)[1] and len(shape) < len(ending)
    if is_short or any(differ(size_at(shape, axis), size_at(ending, axis)) for axis in range(-len(ending), 0)):
        raise ShapeError(f"takes an input that ends in {show(ending)}, but is given {show(shape)}")


def check_shape(shape: Pattern | None, forms: list[Pattern], role: str, hint: str | None = None) -> None:
    """An argument of fixed rank, unless it is left out, must have one of these shapes."""
    for form in forms:
        axes = range(len(form))
        if shape is None or (
            len(shape) == len(form) and not any(differ(size_at(shape, axis), size_at(form, axis)) for axis in axes)
        ):
            return
    raise ShapeError(f"takes {role} of shape {' or '.join(map(show, forms))}, but is given {show(shape or ())}", hint)
