"""Convolving, filtering and resampling signals."""

from collections.abc import Sequence

from typedtensor.libraries import AnyRow
from typedtensor.libraries.elements import promoted, widened
from typedtensor.libraries.operands import as_size
from typedtensor.libraries.row import Result, Row
from typedtensor.libraries.scipy.elements import ALWAYS_COMPLEX, COMPUTED
from typedtensor.libraries.scipy.signal.designs import sections
from typedtensor.shapes import signals
from typedtensor.shapes.axes import replace_axis, require_rank, resolve_axes, resolve_axis, unchanged
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, maximum, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.sizes import exceeds, same_shape, same_size
from typedtensor.values.kinds import Value


def _convolve(first: Dims, second: Dims, mode: str, axes: Sequence[int] | None = None) -> Dims:
    """Unlike NumPy's, the mode "same" keeps the shape of the first operand. The other axes broadcast."""
    same_size(len(first), len(second), "convolve {} with {}", first, second, what="ranks")
    if mode == "same":
        return first
    convolved = resolve_axes(axes, first)
    sizes = (
        signals.convolve((one,), (other,), mode) if axis in convolved else broadcast((one,), (other,))
        for axis, (one, other) in enumerate(zip(first, second, strict=True))
    )
    return tuple(size for (size,) in sizes)


def _convolve_images(first: Dims, second: Dims, mode: str) -> Dims:
    return _convolve(require_rank(first, "A 2-D convolution", 2, 2), second, mode)


def _filter_by_taps(b: Dims, a: Dims, signal: Dims, axis: int, state: Dims | None) -> Result:
    if state is None:
        return unchanged(signal, axis)
    return [signal, replace_axis(signal, axis, maximum(product(b), product(a)) - 1)]


def _filter_by_sections(sos: Dims, signal: Dims, axis: int, state: Dims | None) -> Result:
    count, signal = sections(sos), unchanged(signal or (1,), axis)
    if state is None:
        return signal
    needed = (count, *replace_axis(signal, axis, 2))
    return [signal, same_shape(needed, state, "start a filter whose state is {} from {}")]


def _require_padding(signal: Dims, axis: int, usual: Dim, padding: Value, given: Value) -> Dims:
    """Filtering both ways extends the signal by reflecting it, so the signal must be longer than the extension."""
    size, extension = signal[resolve_axis(axis, signal)], usual if given is None else as_size(given)
    if isinstance(padding, str) and isinstance(size, int) and exceeds(extension + 1, size):
        raise ShapeError(
            f"Cannot filter axis {axis} of {show(signal)} forwards and backwards: "
            f"it has {size} samples, and the padding needs more than {extension}"
        )
    return signal


def _both_ways(b: Dims, a: Dims, signal: Dims, axis: int, padding: Value, given: Value, method: Value) -> Dims:
    usual = 3 * maximum(product(b), product(a))
    return _require_padding(signal, axis, usual, padding if method == "pad" else None, given)


def _sections_both_ways(sos: Dims, signal: Dims, axis: int, padding: Value, given: Value) -> Dims:
    """The padding is at its least when every section is of the first order."""
    return _require_padding(signal, axis, 3 * (sections(sos) + 1), padding, given)


def _resample(signal: Dims, count: Dim, has_times: bool, axis: int) -> Result:
    """An axis that is out of range wraps around."""
    resampled = replace_axis(signal, axis % len(require_rank(signal, "resample", 1)), count)
    return [resampled, (count,)] if has_times else resampled


def _change_rate(signal: Dims, up: Dim, down: Dim, axis: int) -> Dims:
    size = signal[resolve_axis(axis, signal)]
    return replace_axis(signal, axis, UNKNOWN if down == 0 else (size * up + down - 1) // down)


def _up_filter_down(taps: Dims, signal: Dims, up: Dim, down: Dim, axis: int) -> Dims:
    filtered = (signal[resolve_axis(axis, signal)] - 1) * up + product(taps)
    return _change_rate(replace_axis(signal, axis, filtered), 1, down, axis)


def _smooth(signal: Dims, window: Dim, axis: int, mode: Value) -> Dims:
    size = signal[resolve_axis(axis, signal)]
    if mode == "interp" and isinstance(size, int) and exceeds(window, size):
        raise ShapeError(f"Cannot fit a window of {window} samples into axis {axis} of {show(signal)}")
    return signal


def _lags(first: Dim, second: Dim, mode: str) -> Dims:
    return _convolve((first,), (second,), mode)


_PAIR = "in1: data, in2: data, mode: text = 'full'"
_PADDING = "axis: axis = -1, padtype: value = 'odd', padlen: value = None"

ROWS: dict[str, AnyRow] = {
    "convolve correlate": Row(f"{_PAIR}, method", _convolve, widened(promoted)),
    "fftconvolve oaconvolve": Row(f"{_PAIR}, axes: axes?", _convolve, COMPUTED),
    "convolve2d correlate2d": Row(f"{_PAIR}, boundary, fillvalue", _convolve_images, widened(promoted)),
    "correlation_lags": Row("in1_len: size, in2_len: size, mode: text = 'full'", _lags, "int64"),
    "lfilter": Row("b: data, a: data, x: data, axis: axis = -1, zi: data?", _filter_by_taps, COMPUTED),
    "sosfilt": Row("sos: data, x: data, axis: axis = -1, zi: data?", _filter_by_sections, COMPUTED),
    "filtfilt": Row(f"b: data, a: data, x: data, {_PADDING}, method: value = 'pad', irlen", _both_ways, COMPUTED),
    "sosfiltfilt": Row(f"sos: data, x: data, {_PADDING}", _sections_both_ways, COMPUTED),
    "savgol_filter": Row(
        "x: data, window_length: size, polyorder, deriv, delta, axis: axis = -1, mode: value = 'interp', cval",
        _smooth,
        "floating",
    ),
    "medfilt": Row("volume: data, kernel_size", lambda volume: volume or (1,)),
    "medfilt2d": Row("input: data, kernel_size", lambda image: require_rank(image, "medfilt2d", 2, 2)),
    "order_filter": Row("a: data, domain, rank", unchanged),
    "wiener": Row("im: data, mysize, noise", unchanged, COMPUTED),
    "detrend": Row("data: data, axis: axis = -1, type, bp, overwrite_data", unchanged, COMPUTED),
    "hilbert": Row("x: data, N: size?, axis: axis = -1", signals.fourier, ALWAYS_COMPLEX),
    "resample": Row("x: data, num: size, t: given = None, axis: axis = 0, window, domain", _resample, None),
    "resample_poly": Row("x: data, up: size, down: size, axis: axis = 0, window, padtype, cval", _change_rate, None),
    "decimate": Row(
        "x: data, q: size, n, ftype, axis: axis = -1, zero_phase",
        lambda signal, down, axis: _change_rate(signal, 1, down, axis),
        COMPUTED,
    ),
    "upfirdn": Row(
        "h: data, x: data, up: size = 1, down: size = 1, axis: axis = -1, mode, cval", _up_filter_down, COMPUTED
    ),
    "cspline1d qspline1d": Row("signal: data, lamb", unchanged, COMPUTED),
    "cspline1d_eval qspline1d_eval": Row("cj, newx: data, dx, x0", unchanged, None),
}
