"""Spectra that are estimated from segments of a signal."""

from typing import NamedTuple

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Case, Unreadable
from typedtensor.libraries.elements import COMPLEX, kind, widest
from typedtensor.libraries.operands import as_array, is_scalar
from typedtensor.libraries.readers import read_data
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes import signals
from typedtensor.shapes.axes import length, replace_axis, resolve_axis
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, minimum
from typedtensor.shapes.sizes import same_size
from typedtensor.values.kinds import Array, Items, Value

_USUAL_SEGMENT = 256


class _Signal(NamedTuple):
    shape: Dims
    axis: int
    is_complex: bool | None

    @property
    def samples(self) -> Dim:
        return self.shape[self.axis]

    def frequencies(self, points: Dim, is_one_sided: bool) -> Dim:
        """The spectrum of a complex signal has two sides, whatever is asked for."""
        if not is_one_sided or self.is_complex:
            return points
        return UNKNOWN if self.is_complex is None else points // 2 + 1

    def segment(self, window: Value, asked: Dim | None) -> Dim:
        """A window is an array, or a name with parameters. A segment is no longer than the signal."""
        if isinstance(window, Array) and len(window.shape) == 1:
            return window.shape[0] if isinstance(window.shape[0], Dim) else UNKNOWN
        is_named = isinstance(window, str) or is_scalar(window) or (isinstance(window, Items) and not window.is_list)
        return minimum((_USUAL_SEGMENT if is_named else UNKNOWN) if asked is None else asked, self.samples)


def _signal(value: Value, axis: int, case: Case) -> _Signal:
    shape, own_kind = read_data(value, case), kind(as_array(value).element)
    if len(shape) == 1 and axis not in (0, -1):
        raise Unreadable  # SciPy does not always check the axis of a vector.
    return _Signal(shape, resolve_axis(axis, shape), None if own_kind is None else own_kind == COMPLEX)


def _density(signal: _Signal, points: Dim, is_one_sided: bool) -> Result:
    count = signal.frequencies(points, is_one_sided)
    return [(count,), replace_axis(signal.shape, signal.axis, count)]


def _periodogram(x: Value, points: Dim | None, is_one_sided: bool, axis: int, case: Case) -> Result:
    signal = _signal(x, axis, case)
    return _density(signal, signal.samples if points is None else points, is_one_sided)


def _welch(
    x: Value, window: Value, segment: Dim | None, points: Dim | None, is_one_sided: bool, axis: int, case: Case
) -> Result:
    signal = _signal(x, axis, case)
    return _density(signal, signal.segment(window, segment) if points is None else points, is_one_sided)


def _cross(
    x: Value,
    y: Value,
    window: Value,
    segment: Dim | None,
    points: Dim | None,
    is_one_sided: bool,
    axis: int,
    case: Case,
) -> Result:
    """The shorter signal is padded, and the other axes broadcast."""
    first, second = _signal(x, axis, case), _signal(y, axis, case)
    if len(first.shape) != len(second.shape) or first.is_complex != second.is_complex:
        return UNKNOWN
    others = broadcast(*(replace_axis(one.shape, axis, 1) for one in (first, second)), operation="a cross spectrum")
    samples = first.samples if first.samples == second.samples else UNKNOWN
    both = Array(replace_axis(others, axis, samples), widest((as_array(x).element, as_array(y).element)))
    return _welch(both, window, segment, points, is_one_sided, axis, case)


def _coherence(
    x: Value, y: Value, window: Value, segment: Dim | None, points: Dim | None, axis: int, case: Case
) -> Result:
    return _cross(x, y, window, segment, points, True, axis, case)


def _over_time(signal: _Signal, points: Dim, is_one_sided: bool, segments: Dim) -> Result:
    count = signal.frequencies(points, is_one_sided)
    return [(count,), (segments,), (*replace_axis(signal.shape, signal.axis, count), segments)]


def _spectrogram(
    x: Value,
    window: Value,
    segment: Dim | None,
    overlap: Dim | None,
    points: Dim | None,
    is_one_sided: bool,
    axis: int,
    case: Case,
) -> Result:
    signal = _signal(x, axis, case)
    segment = signal.segment(window, segment)
    step = segment - (segment // 8 if overlap is None else overlap)
    segments = UNKNOWN if step == 0 else (signal.samples - segment) // step + 1
    return _over_time(signal, segment if points is None else points, is_one_sided, segments)


def _short_time(
    x: Value,
    window: Value,
    segment: Dim | None,
    overlap: Dim | None,
    points: Dim | None,
    is_one_sided: bool,
    is_extended: bool,
    is_padded: bool,
    axis: int,
    case: Case,
) -> Result:
    """The signal is extended by half a segment at each end, and then padded to a whole number of steps."""
    signal = _signal(x, axis, case)
    segment = signal.segment(window, segment)
    step = segment - (segment // 2 if overlap is None else overlap)
    room = signal.samples + (segment // 2 * 2 if is_extended else 0) - segment + (step - 1 if is_padded else 0)
    segments = UNKNOWN if step == 0 else room // step + 1
    return _over_time(signal, segment if points is None else points, is_one_sided, segments)


def _lomb_scargle(times: Dims, values: Dims, frequencies: Dims) -> Dims:
    same_size(
        length(times, "lombscargle"), length(values, "lombscargle"), "pair times {} with values {}", times, values
    )
    return frequencies


_WINDOW = "fs, window: value = 'hann', nperseg: size?"
_SIDES = "nfft: size?, detrend, return_onesided: flag = True"
_DENSITY = f"{_SIDES}, scaling, axis: axis = -1"

ROWS: dict[str, AnyRow] = {
    "periodogram": Row(f"x: value, fs, window, {_DENSITY}", _periodogram, "floating", takes_case=True),
    "welch": Row(f"x: value, {_WINDOW}, noverlap, {_DENSITY}, average", _welch, "floating", takes_case=True),
    "csd": Row(
        f"x: value, y: value, {_WINDOW}, noverlap, {_DENSITY}, average", _cross, ["floating", None], takes_case=True
    ),
    "coherence": Row(
        f"x: value, y: value, {_WINDOW}, noverlap, nfft: size?, detrend, axis: axis = -1",
        _coherence,
        "floating",
        takes_case=True,
    ),
    "spectrogram": Row(
        f"x: value, {_WINDOW}, noverlap: size?, {_DENSITY}, mode",
        _spectrogram,
        ["floating", "floating", None],
        takes_case=True,
    ),
    "stft": Row(
        f"x: value, {_WINDOW} = 256, noverlap: size?, {_SIDES}, boundary: given = 'zeros', padded: flag = True, "
        "axis: axis = -1, scaling",
        _short_time,
        ["floating", "floating", "complexfloating"],
        takes_case=True,
    ),
    "lombscargle": Row("x: data, y: data, freqs: data, **kwargs", _lomb_scargle, None),
    "czt": Row("x: data, m: size?, w, a, *, axis: axis = -1", signals.fourier, "complexfloating"),
    "zoom_fft": Row("x: data, fn, m: size?, *, fs, endpoint, axis: axis = -1", signals.fourier, "complexfloating"),
    "czt_points": Row("m: size, w, a", lambda count: (count,), "complexfloating"),
}
