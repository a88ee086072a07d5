"""Convolutions, pools, padding and resizing."""

import functools

from typedtensor.libraries.elements import ElementRule, same
from typedtensor.libraries.row import Result
from typedtensor.libraries.torch.functional.rows import Rule, named, ranked
from typedtensor.shapes import resampling, windows
from typedtensor.shapes.dims import Dim, Dims
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.features import take_rank
from typedtensor.shapes.windows import PerAxis

_WITH_INDICES: list[ElementRule] = [same, "int64"]
_CONVOLUTION = "input: batch, weight: batch, bias: checked?, stride: extents = 1"
_POOL = "input: batch, kernel_size: extents, stride: extents?, padding: extents = 0"
_MAX_POOL = f"{_POOL}, dilation: extents = 1, ceil_mode: flag = False"
_ADAPTIVE = "input: batch, output_size: wanted"
_FRACTIONAL = "input: batch, kernel_size: extents, output_size: extents?, output_ratio: factors?"
_BLOCKS = "kernel_size: extents, dilation: extents = 1, padding: extents = 0, stride: extents = 1"
_RESIZE = "input: batch, size: extents?, scale_factor: factors?"


def _with_indices(rule: Rule) -> Rule:
    return lambda *arguments: [rule(*arguments)] * 2


def _with_indices_if_asked(rule: Rule) -> Rule:
    """The rule, with `return_indices` after its own arguments."""
    return lambda *arguments: (_with_indices(rule) if arguments[-1] else rule)(*arguments[:-1])


def _average_pool(
    name: str, rank: int, shape: Dims, kernel: PerAxis, stride: PerAxis | None, padding: PerAxis, rounds_up: bool
) -> Dims:
    result = windows.pool(name, rank, shape, kernel, stride, padding, 1, rounds_up)
    if rank == 3:
        windows.pool(name, rank, shape, kernel, stride, 0, 1, False)  # Here alone, padding makes no room for a window.
    return result


def _power_pool(name: str, rank: int, shape: Dims, kernel: PerAxis, stride: PerAxis | None, rounds_up: bool) -> Dims:
    return _average_pool(name, rank, shape, kernel, stride, 0, rounds_up)


def _fractional_pool(
    name: str,
    rank: int,
    shape: Dims,
    kernel: PerAxis,
    target: PerAxis | None,
    ratios: Dim | float | tuple[Dim | float, ...] | None,
) -> Result:
    sizes = take_rank(name, shape, rank + 1, rank + 2)[-rank:]
    if target is None:
        if ratios is None:
            raise ShapeError(f"{name} takes either an output_size or an output_ratio")
        target = tuple(map(windows.scaled, sizes, ratios if isinstance(ratios, tuple) else (ratios,) * rank))
    return windows.pool_fractionally(name, rank, shape, kernel, target)


def _convolution(
    name: str,
    shape: Dims,
    weight: Dims,
    bias: Dims | None,
    stride: PerAxis,
    padding: PerAxis,
    dilation: PerAxis,
    is_transposed: bool,
    extra: PerAxis,
    groups: Dim,
) -> Dims:
    rank = len(take_rank(name, weight, 3, role="weight")) - 2
    take_rank(name, shape, rank + 2, rank + 2)
    if is_transposed:
        return windows.convolve_transposed(name, rank, shape, weight, bias, stride, padding, extra, groups, dilation)
    return windows.convolve(name, rank, shape, weight, bias, stride, padding, dilation, groups)


_ROWS = {
    **ranked(
        "conv{}d", f"{_CONVOLUTION}, padding: padding = 0, dilation: extents = 1, groups: size = 1", windows.convolve
    ),
    **ranked(
        "conv_transpose{}d",
        f"{_CONVOLUTION}, padding: extents = 0, output_padding: extents = 0, groups: size = 1, dilation: extents = 1",
        windows.convolve_transposed,
    ),
    **named("conv_tbc", "input: data, weight: data, bias: checked, pad: size = 0", windows.convolve_in_time),
    **ranked("avg_pool{}d", f"{_POOL}, ceil_mode: flag = False, count_include_pad, divisor_override", _average_pool),
    **ranked(
        "lp_pool{}d",
        "input: batch, norm_type, kernel_size: extents, stride: extents?, ceil_mode: flag = False",
        _power_pool,
    ),
    **ranked(
        "max_pool{}d", f"{_MAX_POOL}, return_indices: flag = False", _with_indices_if_asked(windows.pool), _WITH_INDICES
    ),
    **ranked("max_pool{}d_with_indices", f"{_MAX_POOL}, return_indices", _with_indices(windows.pool), _WITH_INDICES),
    **ranked("adaptive_avg_pool{}d", _ADAPTIVE, functools.partial(windows.pool_to, averages=True)),
    **ranked(
        "adaptive_max_pool{}d",
        f"{_ADAPTIVE}, return_indices: flag = False",
        _with_indices_if_asked(windows.pool_to),
        _WITH_INDICES,
    ),
    **ranked(
        "adaptive_max_pool{}d_with_indices",
        f"{_ADAPTIVE}, return_indices",
        _with_indices(windows.pool_to),
        _WITH_INDICES,
    ),
    **ranked(
        "fractional_max_pool{}d",
        f"{_FRACTIONAL}, return_indices: flag = False, _random_samples",
        _with_indices_if_asked(_fractional_pool),
        _WITH_INDICES,
    ),
    **ranked(
        "fractional_max_pool{}d_with_indices",
        f"{_FRACTIONAL}, return_indices, _random_samples",
        _with_indices(_fractional_pool),
        _WITH_INDICES,
    ),
    **ranked(
        "max_unpool{}d",
        "input: batch, indices: checked, kernel_size: extents, stride: extents?, padding: extents = 0, "
        "output_size: extents?",
        windows.unpool,
    ),
    **named("unfold", f"input: batch, {_BLOCKS}", windows.unfold),
    **named("fold", f"input: data, output_size: extents, {_BLOCKS}", windows.fold),
    **named("pad", "input: batch, pad: pairs, mode: mode = 'constant', value", resampling.pad_last),
    **named(
        "interpolate upsample",
        f"{_RESIZE}, mode: mode = 'nearest', align_corners, recompute_scale_factor, antialias",
        resampling.interpolate,
    ),
    **named("upsample_nearest", f"{_RESIZE}, mode: mode = 'nearest'", resampling.interpolate),
    **named("upsample_bilinear", f"{_RESIZE}, mode: mode = 'bilinear'", resampling.interpolate),
    **named("grid_sample", "input: batch, grid: batch, mode, padding_mode, align_corners", resampling.sample_grid),
    **named("affine_grid", "theta: batch, size: shape, align_corners", resampling.affine_grid),
    **named("pixel_shuffle", "input: data, upscale_factor: size", resampling.shuffle_pixels),
    **named("pixel_unshuffle", "input: data, downscale_factor: size", resampling.unshuffle_pixels),
    **named("channel_shuffle native_channel_shuffle", "input: data, groups: size", resampling.shuffle_channels),
}
ROWS = {name: row for name, row in _ROWS.items() if not name.startswith("fractional_max_pool1d")}
TOP_LEVEL_ROWS = {
    **named(
        "convolution",
        f"{_CONVOLUTION}, padding: extents, dilation: extents, transposed: flag, output_padding: extents, groups: size",
        _convolution,
    ),
    **named("constant_pad_nd", "input: batch, pad: pairs, value", functools.partial(resampling.pad_last, mode=None)),
    **named("grid_sampler", "input: batch, grid: batch, *options, **kwargs", resampling.sample_grid),
    "adaptive_max_pool1d": ROWS["adaptive_max_pool1d_with_indices"],
}
"""Those in `torch` itself that `torch.nn.functional` lacks, or has with other parameters."""
