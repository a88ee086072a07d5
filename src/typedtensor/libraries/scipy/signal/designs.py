"""Designing filters, converting between their forms, and the responses of filters and linear systems."""

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Case
from typedtensor.libraries.operands import as_size, is_opaque
from typedtensor.libraries.readers import read_data
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes.axes import pad_rank
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, maximum, product
from typedtensor.shapes.sizes import same_size
from typedtensor.values.kinds import SOME_INT, Array, Value

_POLES_PER_ORDER: dict[Value, Dim] = {
    **dict.fromkeys(("low", "lowpass", "lp", "l", "high", "highpass", "hp", "h"), 1),
    **dict.fromkeys(("band", "bandpass", "bp", "pass", "bandstop", "bands", "bs", "stop"), 2),
}
_VECTOR = (UNKNOWN,)


def sections(sos: Dims) -> Dim:
    """How many second-order sections a filter has."""
    count, width = pad_rank(sos, 2)[-2:]
    same_size(width, 6, "take {} for second-order sections", sos, what="the numbers of coefficients")
    return count


def _recursive(order: Dim, band: Value, is_analog: bool, output: str) -> Result:
    """A digital filter has as many zeros as poles. How many an analog one has depends on its family."""
    poles = order * _POLES_PER_ORDER.get(band, UNKNOWN)
    zeros = UNKNOWN if is_analog else poles
    if output == "ba":
        return [(zeros + 1,), (poles + 1,)]
    if output == "zpk":
        return [Array((zeros,)), Array((poles,)), ()]
    return (1 if poles == 0 else (poles + 1) // 2, 6) if output == "sos" else UNKNOWN


def _design(parameters: str, band: str = "low", before_output: str = "", after: str = "fs") -> Row:
    options = f"btype: value = '{band}', analog: flag = False, {before_output}output: text = 'ba', {after}"
    return Row(f"N: size, {parameters}, {options}", _recursive, "floating")


def _frequencies(points: Value, case: Case, default: Dim = UNKNOWN) -> Dims:
    """The frequencies are given, or else their number."""
    if points is None:
        return (default,)
    return read_data(points, case) or (as_size(points),)


def _response(*arguments: Value, case: Case) -> Result:
    """Coefficients with more axes than one stand for several filters."""
    *coefficients, points = arguments
    if points is not None and is_opaque(points):
        return UNKNOWN
    frequencies = _frequencies(points, case)
    is_one_filter = not any(is_opaque(part) or len(read_data(part, case)) > 1 for part in coefficients)
    return [frequencies, frequencies if is_one_filter else UNKNOWN] if len(frequencies) == 1 else UNKNOWN


def _response_row(signature: str, second: str = "complexfloating") -> Row:
    return Row(signature, _response, [None, second], takes_case=True)


def _sweep(count: int, frequencies: Dims | None, points: Dim) -> Result:
    return [(points,) if frequencies is None else frequencies or (1,)] * count


def _in_time(times: Dims | None, points: Dim | None) -> Result:
    """The response has an axis more if the system has several outputs."""
    return [(100 if points is None else points,) if times is None else times, UNKNOWN]


_POLYNOMIALS = [_VECTOR, _VECTOR]
_ROOTS: list[Result] = [_VECTOR, _VECTOR, UNKNOWN]

ROWS: dict[str, AnyRow] = {
    "butter": _design("Wn"),
    "bessel": _design("Wn", after="norm, fs"),
    "cheby1": _design("rp, Wn"),
    "cheby2": _design("rs, Wn"),
    "ellip": _design("rp, rs, Wn"),
    "iirfilter": _design("Wn, rp, rs", "band", "ftype, "),
    "iirdesign": Row(
        "wp, ws, gpass, gstop, analog, ftype, output: text = 'ba', fs",
        lambda output: _recursive(UNKNOWN, None, False, output),
        "floating",
    ),
    "buttord cheb1ord cheb2ord ellipord": Row("wp, ws, gpass, gstop, analog, fs", lambda: [SOME_INT, UNKNOWN]),
    "iirnotch iirpeak": Row("w0, Q, fs", lambda: [(3,), (3,)], "float64"),
    "iircomb": Row("w0, Q, ftype, fs, *, pass_zero", lambda: _POLYNOMIALS, "float64"),
    "firwin": Row("numtaps: size, cutoff, **kwargs", lambda taps: (taps,), "float64"),
    "firwin2": Row("numtaps: size, freq, gain, **kwargs", lambda taps: (taps,), "float64"),
    "firls remez": Row("numtaps: size, bands, desired, **kwargs", lambda taps: (taps,), "float64"),
    "savgol_coeffs": Row("window_length: size, polyorder, deriv, delta, pos, use", lambda taps: (taps,), "float64"),
    "minimum_phase": Row("h, method, n_fft, *, half", lambda: _VECTOR, "floating"),
    "lfilter_zi": Row("b: data, a: data", lambda b, a: (maximum(product(b), product(a)) - 1,), None),
    "lfiltic": Row("b: data, a: data, y, x", lambda b, a: (maximum(product(b), product(a)) - 1,), None),
    "sosfilt_zi": Row("sos: data", lambda sos: (sections(sos), 2), None),
    "bilinear": Row("b, a, fs", lambda: _POLYNOMIALS, None),
    "sos2tf": Row("sos", lambda: _POLYNOMIALS, None),
    "tf2zpk": Row("b, a", lambda: _ROOTS, None),
    "sos2zpk": Row("sos: data", lambda sos: [*[(2 * sections(sos),)] * 2, UNKNOWN], None),
    "zpk2tf": Row(
        "z: data, p: data, k", lambda z, p: [(product(z) + 1,), (product(p) + 1,)] if len(z + p) == 2 else UNKNOWN, None
    ),
    "tf2sos": Row("b, a, pairing, *, analog", lambda: (UNKNOWN, 6), "floating"),
    "zpk2sos": Row("z, p, k, pairing, *, analog", lambda: (UNKNOWN, 6), "floating"),
    "freqz": _response_row("b: value, a: value = 1, worN: value = 512, whole, plot, fs, include_nyquist"),
    "freqs": _response_row("b: value, a: value, worN: value = 200, plot"),
    "freqz_sos sosfreqz": _response_row("sos, worN: value = 512, whole, fs"),
    "freqz_zpk": _response_row("z, p, k, worN: value = 512, whole, fs"),
    "freqs_zpk": _response_row("z, p, k, worN: value = 200"),
    "group_delay": _response_row("system, w: value = 512, whole, fs", "floating"),
    "bode dbode": Row("system, w: data?, n: size = 100", lambda w, n: _sweep(3, w, n), "floating"),
    "freqresp": Row("system, w: data?, n: size = 10000", lambda w, n: _sweep(2, w, n), None),
    "dfreqresp": Row("system, w: data?, n: size = 10000, whole", lambda w, n: _sweep(2, w, n), None),
    "step impulse": Row("system, X0, T: data?, N: size?", _in_time, None),
    "lsim": Row("system, U, T: data, X0, interp", lambda times: [times or (1,), UNKNOWN, UNKNOWN], None),
}
