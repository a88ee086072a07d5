"""Padding, resizing and shuffling of `(batch, channels, ...)`. Names are as in `features`."""

from typing import Final

from typedtensor.shapes.dims import Dim, Dims, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.features import divide_evenly, take_rank, take_shape, take_size
from typedtensor.shapes.sizes import exceeds
from typedtensor.shapes.windows import PerAxis, scaled

_RANK_OF_MODE: Final = {"linear": 3, "bilinear": 4, "bicubic": 4, "lanczos": 4, "trilinear": 5}
_COPYING_MODES: Final = ("reflect", "replicate", "circular")


def pad_last(name: str, shape: Dims, widths: Dims, mode: str | None) -> Dims:
    """`widths` are pairs, from the last axis backwards. Negative ones crop."""
    if len(widths) % 2:
        raise ShapeError(f"{name} takes two widths for each axis, but {show(widths)} has {len(widths)}")
    count = len(widths) // 2
    if mode in _COPYING_MODES:
        if not 1 <= count <= 3:
            raise ShapeError(f'{name} pads 1 to 3 axes in mode "{mode}", but {show(widths)} is for {count}')
        take_rank(name, shape, count + 1, count + 2)
    sizes = list(take_rank(name, shape, count))
    for back, (before, after) in enumerate(zip(widths[::2], widths[1::2], strict=True), 1):
        size = shape[-back]
        sizes[-back] = size + before + after
        most = size - 1 if mode == "reflect" else size
        if mode in ("reflect", "circular") and (exceeds(before, most) or exceeds(after, most)):
            place = f"axis {-back} of its input {show(shape)}"
            raise ShapeError(f'{name} can add at most {most} to {place} in mode "{mode}", not {show((before, after))}')
        if exceeds(0, sizes[-back]):
            raise ShapeError(f"{name} cannot crop {-before - after} from axis {-back} of its input {show(shape)}")
    return tuple(sizes)


def interpolate(
    name: str,
    shape: Dims,
    target: PerAxis | None,
    factors: Dim | float | tuple[Dim | float, ...] | None,
    mode: str | None,
) -> Dims:
    rank = _RANK_OF_MODE.get(mode or "")
    take_rank(name if rank is None else f'{name} in mode "{mode}"', shape, rank or 3, rank or 5)
    given = factors if target is None else target
    if given is None or (target is not None and factors is not None):
        raise ShapeError(f"{name} takes either a size or a scale_factor")
    each = given if isinstance(given, tuple) else (given,) * (len(shape) - 2)
    if len(each) != len(shape) - 2:
        role = "scale_factor" if target is None else "size"
        has = f"its input {show(shape)} has {len(shape) - 2} after its batch and channels"
        raise ShapeError(f"{name} was given a {role} for {len(each)} of its axes, but {has}")
    result = (*shape[:2], *map(scaled, shape[2:] if target is None else (1,) * len(each), each))
    if mode not in ("area", None) and any(exceeds(1, size) for size in result[2:]):
        raise ShapeError(f"{name} would give {show(result)} for its input {show(shape)}")
    return result


def sample_grid(name: str, shape: Dims, grid: Dims) -> Dims:
    """`grid` is `(batch, *sizes, coordinates)`."""
    take_rank(name, shape, 4, 5)
    take_rank(name, grid, len(shape), len(shape), "grid")
    take_size(name, grid, -1, len(shape) - 2, "coordinates", role="grid")
    return (take_size(name, grid, 0, shape[0], "samples", role="grid")[0], shape[1], *grid[1:-1])


def affine_grid(name: str, theta: Dims, target: Dims) -> Dims:
    rank = len(take_rank(name, target, 4, 5, "size")) - 2
    take_shape(name, theta, "theta", (target[0], rank, rank + 1))
    return (target[0], *target[2:], rank)


def shuffle_pixels(name: str, shape: Dims, factor: Dim) -> Dims:
    *batch, channels, height, width = take_rank(name, shape, 3)
    channels = divide_evenly(name, channels, factor * factor, f"channels of {show(shape)}")
    return (*batch, channels, height * factor, width * factor)


def unshuffle_pixels(name: str, shape: Dims, factor: Dim) -> Dims:
    *batch, channels, height, width = take_rank(name, shape, 3)
    sizes = (divide_evenly(name, size, factor, f"pixels of {show(shape)}") for size in (height, width))
    return (*batch, channels * factor * factor, *sizes)


def shuffle_channels(name: str, shape: Dims, groups: Dim) -> Dims:
    divide_evenly(name, take_rank(name, shape, 3)[1], groups, f"channels of {show(shape)}")
    return shape
