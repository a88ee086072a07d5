"""Windows, test signals, and the peaks of a signal."""

from typedtensor.libraries import AnyRow
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes.axes import length, unchanged
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.creation import window
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims
from typedtensor.shapes.sizes import require_sizes

_WINDOWS = {
    "sym": "barthann bartlett blackman blackmanharris bohman boxcar cosine flattop hamming hann nuttall parzen triang",
    "*, sym": "lanczos",
    "beta, sym": "kaiser",
    "beta, *, sym": "kaiser_bessel_derived",
    "std, sym": "gaussian",
    "p, sig, sym": "general_gaussian",
    "a, sym": "general_cosine",
    "alpha, sym": "general_hamming tukey",
    "at, sym": "chebwin",
    "center, tau, sym": "exponential",
    "nbar, sll, norm, sym": "taylor",
}
"""By the parameters that follow the length."""


def _slepian(size: Dim, count: Dim | None, with_ratios: bool) -> Result:
    if size in (0, 1):
        return UNKNOWN
    lead = () if count is None else (count,)
    return [(*lead, size), lead] if with_ratios else (*lead, size)


def _pulse(times: Dims, with_quadrature: bool, with_envelope: bool) -> Result:
    """A scalar may be the word "cutoff"."""
    count = 1 + with_quadrature + with_envelope
    return UNKNOWN if not times else times if count == 1 else [times] * count


def _peaks(signal: Dims) -> Result:
    length(signal, "find_peaks")
    return [(UNKNOWN,), UNKNOWN]


def _extrema(signal: Dims) -> Result:
    return [(UNKNOWN,)] * len(signal)


ROWS: dict[str, AnyRow] = {
    **{
        f"windows.{name}": Row(f"M: size, {options}", window, "float64")
        for options, names in _WINDOWS.items()
        for name in names.split()
    },
    "get_window windows.get_window": Row("window, Nx: size, fftbins", window, "float64"),
    "windows.dpss": Row("M: size, NW, Kmax: size?, sym, norm, return_ratios: flag = False", _slepian, "float64"),
    "chirp": Row("t: data, f0: data, t1: data, f1: data, method, phi: data = 0, **kwargs", broadcast, None),
    "sweep_poly": Row("t: data, poly, phi: data = 0", broadcast, "floating"),
    "sawtooth": Row("t: data, width: data = 1", broadcast, "floating"),
    "square": Row("t: data, duty: data = 1", broadcast, "floating"),
    "gausspulse": Row("t: data, fc, bw, bwr, tpr, retquad: flag = False, retenv: flag = False", _pulse, "floating"),
    "gauss_spline": Row("x: data, n", unchanged, "floating"),
    "unit_impulse": Row("shape: shape, idx, dtype", require_sizes, "float64"),
    "find_peaks": Row("x: data, height, threshold, distance, prominence, width, **kwargs", _peaks, "int64"),
    "find_peaks_cwt": Row("vector, widths, **kwargs", lambda: (UNKNOWN,), None),
    "peak_prominences": Row("x, peaks: data, wlen", lambda peaks: [peaks] * 3, ["float64", "int64"]),
    "peak_widths": Row("x, peaks: data, rel_height, prominence_data, wlen", lambda peaks: [peaks] * 4, "float64"),
    "argrelmax argrelmin": Row("data: data, axis, order, mode", _extrema, "int64"),
    "argrelextrema": Row("data: data, comparator, axis, order, mode", _extrema, "int64"),
}
