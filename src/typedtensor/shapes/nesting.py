"""The shape of nested lists."""

from collections.abc import Sequence

from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import ANY_AXES, Dims, Pattern, VariadicDim, show
from typedtensor.shapes.errors import ShapeError


def fixed(shape: Pattern) -> Dims | None:
    """The shape, if its rank is known."""
    sizes = tuple(size for size in shape if not isinstance(size, VariadicDim))
    return sizes if len(sizes) == len(shape) else None


def nest(items: Sequence[Pattern]) -> Pattern:
    """The shape of a list whose items have these shapes, which must all be the same."""
    distinct = list(dict.fromkeys(items))
    if len(distinct) <= 1:
        return (len(items), *(distinct[0] if distinct else ()))
    known = [shape for shape in map(fixed, distinct) if shape is not None]
    if not known:
        return (len(items), ANY_AXES)
    common = known[0]
    for shape in known[1:]:
        if len(shape) != len(common) or any(map(differ, shape, common)):
            first, other = f"item {items.index(known[0])}", f"item {items.index(shape)}"
            raise ShapeError(f"Ragged nesting: {first} has shape {show(known[0])}, but {other} has {show(shape)}")
        common = tuple(map(merge, common, shape))
    return (len(items), *common)
