"""Windows that slide over the last axes of `(batch, channels, ...)`, or of the same without a batch.

`rank` is the number of axes that they slide over. Names and absent parameters are as in `features`.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, minimum, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.features import divide_evenly, take_rank, take_shape, take_size
from typedtensor.shapes.sizes import exceeds

PerAxis: TypeAlias = Dim | Dims
"""One number for all the axes, or one for each."""


class Window(NamedTuple):
    """A window along one axis."""

    kernel: Dim
    stride: Dim
    padding: Dim
    dilation: Dim

    @property
    def span(self) -> Dim:
        return self.dilation * (self.kernel - 1) + 1

    def places(self, size: Dim, rounds_up: bool = False) -> Dim:
        """How many places it has. Rounding up adds one that overhangs, unless it would start beyond the data."""
        slack = 2 * self.padding - self.span
        if rounds_up:
            slack = minimum(slack + self.stride - 1, self.padding - 1)
        return (size + slack) // self.stride + 1

    def covered(self, count: Dim) -> Dim:
        """The least size in which it has so many places."""
        return (count - 1) * self.stride - 2 * self.padding + self.span


def per_axis(name: str, given: PerAxis, rank: int, role: str, least: int | None = None) -> Dims:
    sizes = given if isinstance(given, tuple) else (given,)
    if len(sizes) not in (1, rank):
        raise ShapeError(f"{name} takes a {role} for {rank} of its axes, but {show(sizes)} is for {len(sizes)}")
    if least is not None and any(exceeds(least, size) for size in sizes):
        raise ShapeError(f"{name} takes a {role} of at least {least}, but it is {show(sizes)}")
    return sizes * (rank // len(sizes))


def _windows(
    name: str, rank: int, kernel: PerAxis, stride: PerAxis | None, padding: PerAxis, dilation: PerAxis
) -> list[Window]:
    kernels = per_axis(name, kernel, rank, "kernel_size", 1)
    strides = kernels if stride is None or stride == () else per_axis(name, stride, rank, "stride", 1)
    paddings, dilations = per_axis(name, padding, rank, "padding", 0), per_axis(name, dilation, rank, "dilation", 1)
    return list(map(Window, kernels, strides, paddings, dilations))


def _slide(name: str, shape: Dims, windows: Sequence[Window], rounds_up: bool = False) -> Dims:
    counts = []
    for axis, window in enumerate(windows, len(shape) - len(windows)):
        counts.append(window.places(shape[axis], rounds_up))
        if exceeds(1, counts[-1]):
            padded = f", or {shape[axis] + 2 * window.padding} with padding" if window.padding != 0 else ""
            has = f"its input {show(shape)} has {shape[axis]} on axis {axis}{padded}"
            raise ShapeError(f"{name} has a window of {window.span}, but {has}")
    return tuple(counts)


def _leading(name: str, shape: Dims, rank: int) -> Dims:
    """The batch, if there is one, and the channels."""
    return take_rank(name, shape, rank + 1, rank + 2)[:-rank]


def convolve(
    name: str,
    rank: int,
    shape: Dims,
    weight: Dims,
    bias: Dims | None,
    stride: PerAxis,
    padding: PerAxis | str,
    dilation: PerAxis,
    groups: Dim,
) -> Dims:
    """`weight` is `(outputs, inputs // groups, *kernel)`, and `padding` may be "same" or "valid"."""
    *batch, channels = _leading(name, shape, rank)
    outputs, inputs = take_rank(name, weight, rank + 2, rank + 2, "weight")[:2]
    take_size(name, shape, len(batch), inputs * groups, "channels", "in_channels")
    divide_evenly(name, outputs, groups, "output channels")
    take_shape(name, bias, "bias", (outputs,))
    windows = _windows(name, rank, weight[2:], stride, 0 if isinstance(padding, str) else padding, dilation)
    if padding == "same" and any(exceeds(window.stride, 1) for window in windows):
        raise ShapeError(f'{name} takes padding="same" only with a stride of 1')
    sizes = shape[-rank:] if padding == "same" else _slide(name, shape, windows)
    return (*batch, 0 if channels == 0 else outputs, *sizes)


def convolve_transposed(
    name: str,
    rank: int,
    shape: Dims,
    weight: Dims,
    bias: Dims | None,
    stride: PerAxis,
    padding: PerAxis,
    output_padding: PerAxis,
    groups: Dim,
    dilation: PerAxis,
) -> Dims:
    """`weight` is `(inputs, outputs // groups, *kernel)`."""
    batch = _leading(name, shape, rank)[:-1]
    inputs, outputs = take_rank(name, weight, rank + 2, rank + 2, "weight")[:2]
    take_size(name, shape, len(batch), inputs, "channels", "in_channels")
    divide_evenly(name, inputs, groups, "input channels")
    take_shape(name, bias, "bias", (outputs * groups,))
    windows = _windows(name, rank, weight[2:], stride, padding, dilation)
    sizes = []
    for window, size, extra in zip(
        windows, shape[-rank:], per_axis(name, output_padding, rank, "output_padding", 0), strict=True
    ):
        if 0 not in shape and exceeds(extra + 1, window.stride) and exceeds(extra + 1, window.dilation):
            raise ShapeError(f"{name} takes an output_padding below its stride or dilation, but it is {extra}")
        sizes.append(window.covered(size) + extra)
    return _require_output(name, shape, (*batch, outputs * groups, *sizes))


def convolve_in_time(name: str, shape: Dims, weight: Dims, bias: Dims | None, padding: Dim) -> Dims:
    """A convolution of `(time, batch, channels)` with `(kernel, inputs, outputs)`."""
    kernel, inputs, outputs = take_rank(name, weight, 3, 3, "weight")
    time, batch, _ = take_size(name, take_rank(name, shape, 3, 3), 2, inputs, "channels")
    take_shape(name, bias, "bias", (outputs,))
    return _require_output(name, shape, (Window(kernel, 1, padding, 1).places(time), batch, outputs))


def _require_output(name: str, shape: Dims, result: Dims) -> Dims:
    if any(exceeds(0, size) for size in result):
        raise ShapeError(f"{name} would give {show(result)} for its input {show(shape)}")
    return result


def pool(
    name: str,
    rank: int,
    shape: Dims,
    kernel: PerAxis,
    stride: PerAxis | None,
    padding: PerAxis,
    dilation: PerAxis,
    rounds_up: bool,
) -> Dims:
    leading, windows = _leading(name, shape, rank), _windows(name, rank, kernel, stride, padding, dilation)
    for window in windows:
        if exceeds(2 * window.padding, window.kernel):
            raise ShapeError(f"{name} pads by at most half its kernel of {window.kernel}, not by {window.padding}")
    return (*leading, *_slide(name, shape, windows, rounds_up))


def pool_to(name: str, rank: int, shape: Dims, target: Dim | tuple[Dim | None, ...], averages: bool = False) -> Dims:
    """An adaptive pool. `None` keeps a size. An average of everything is a plain mean, which takes any rank."""
    wanted = target if isinstance(target, tuple) else (target,) * rank
    if len(wanted) != rank:
        raise ShapeError(f"{name} takes an output_size for {rank} of its axes, but was given {len(wanted)}")
    if (
        averages
        and rank > 1
        and all(not differ(old if new is None else new, 1) for old, new in zip(shape[::-1], wanted[::-1], strict=False))
    ):
        take_rank(name, shape, rank + isinstance(target, tuple))
    else:
        _leading(name, shape, rank)
    sizes = (old if new is None else new for old, new in zip(shape[-rank:], wanted, strict=True))
    return _require_output(name, shape, (*shape[:-rank], *sizes))


def pool_fractionally(name: str, rank: int, shape: Dims, kernel: PerAxis, target: PerAxis) -> Dims:
    leading, sizes = _leading(name, shape, rank), per_axis(name, target, rank, "output_size", 0)
    for size, width, count in zip(shape[-rank:], per_axis(name, kernel, rank, "kernel_size", 1), sizes, strict=True):
        if exceeds(count + width - (rank < 3), size):
            raise ShapeError(f"{name} cannot fit {count} windows of {width} into {size} of its input {show(shape)}")
    return (*leading, *sizes)


def unpool(
    name: str,
    rank: int,
    shape: Dims,
    indices: Dims | None,
    kernel: PerAxis,
    stride: PerAxis | None,
    padding: PerAxis,
    target: PerAxis | None,
) -> Dims:
    leading, windows = _leading(name, shape, rank), _windows(name, rank, kernel, stride, padding, 1)
    take_shape(name, indices, "indices", shape)
    usual = tuple(map(Window.covered, windows, shape[-rank:]))
    if target is None:
        return _require_output(name, shape, (*leading, *usual))
    if isinstance(target, tuple) and len(target) == rank + 2:
        target = target[2:]
    sizes = per_axis(name, target, rank, "output_size", 0)
    for window, size, near in zip(windows, sizes, usual, strict=True):
        if exceeds(size + 1, near + window.stride) or exceeds(near + 1, size + window.stride):
            raise ShapeError(f"{name} gives about {show(usual)} for its input {show(shape)}, not {show(sizes)}")
    return (*leading, *sizes)


def unfold(name: str, shape: Dims, kernel: PerAxis, dilation: PerAxis, padding: PerAxis, stride: PerAxis) -> Dims:
    """Each window of an image as a column."""
    *batch, channels = _leading(name, shape, 2)
    windows = _windows(name, 2, kernel, stride, padding, dilation)
    return (*batch, channels * product(window.kernel for window in windows), product(_slide(name, shape, windows)))


def fold(
    name: str, shape: Dims, target: PerAxis, kernel: PerAxis, dilation: PerAxis, padding: PerAxis, stride: PerAxis
) -> Dims:
    """Columns summed back into an image."""
    *batch, rows = _leading(name, shape, 1)
    sizes, windows = per_axis(name, target, 2, "output_size"), _windows(name, 2, kernel, stride, padding, dilation)
    channels = divide_evenly(name, rows, product(window.kernel for window in windows), f"rows of {show(shape)}")
    result = (*batch, channels, *sizes)
    take_size(name, shape, -1, product(_slide(name, result, windows)), "windows")
    return result


def scaled(size: Dim, factor: Dim | float) -> Dim:
    """`floor(size * factor)`, as floats compute it."""
    if not isinstance(factor, float):
        return size * factor
    if isinstance(size, int):
        return int(size * factor)
    top, bottom = factor.as_integer_ratio()
    return size * top // bottom if bottom <= 2**10 else UNKNOWN  # Any other product may be rounded.
