"""`numpy.fft`, convolutions and the `poly*` functions."""

from functools import partial

from typedtensor.libraries import AnyRow
from typedtensor.libraries.elements import COMPLEX, FLOATING, as_kind, counted, inexact, promoted, widened
from typedtensor.libraries.outputs import assigned
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes import signals
from typedtensor.shapes.axes import length, require_rank, unchanged
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, maximum, minimum, product
from typedtensor.shapes.signals import Spectrum
from typedtensor.shapes.sizes import clamp, require_sizes
from typedtensor.values.kinds import Array


def _transform(spectrum: Spectrum, axes: str | None = None) -> Row:
    """Along one axis, or along those of the parameter `axes`."""
    element = as_kind(FLOATING if spectrum == "from half" else COMPLEX)
    if axes is None:
        signature, rule = "a: data, n: size?, axis: axis = -1, norm, out", partial(signals.fourier, spectrum=spectrum)
    else:
        signature, rule = f"a: data, s: shape?, {axes}, norm, out", partial(signals.fourier_nd, spectrum=spectrum)
    return Row(signature, rule, element, out=assigned)


def _fit(points: Dims, values: Dims, degree: Dim, full: bool, weights: Dims | None, covariance: bool) -> Result:
    fit = signals.fit_polynomial(points, values, degree, weights)
    if full:
        return [fit, (UNKNOWN,), Array((), "int32"), (minimum(points[0], fit[0]),), ()]
    return [fit, (fit[0], *fit)] if covariance else fit


def _trimmed(*polynomials: Dims) -> Dims:
    """Leading zeros are dropped first, so the length depends on the data."""
    for shape in polynomials:
        require_rank(shape, "A polynomial", 0, 1)
    return (UNKNOWN,)


def _divide(dividend: Dims, divisor: Dims) -> Result:
    quotient = (maximum(product(dividend) - product(divisor) + 1, 1),)
    return [quotient, (UNKNOWN,)] if max(len(dividend), len(divisor)) <= 1 else UNKNOWN


_TWO_AXES = "axes: axes? = (-2,-1)"
_ANY_AXES = "axes: axes?"

ROWS: dict[str, AnyRow] = {
    "fft.fft fft.ifft": _transform("whole"),
    "fft.rfft fft.ihfft": _transform("to half"),
    "fft.irfft fft.hfft": _transform("from half"),
    "fft.fft2 fft.ifft2": _transform("whole", _TWO_AXES),
    "fft.rfft2": _transform("to half", _TWO_AXES),
    "fft.irfft2": _transform("from half", _TWO_AXES),
    "fft.fftn fft.ifftn": _transform("whole", _ANY_AXES),
    "fft.rfftn": _transform("to half", _ANY_AXES),
    "fft.irfftn": _transform("from half", _ANY_AXES),
    "fft.fftfreq": Row("n: size, d, device", lambda n: require_sizes([n]), "float64"),
    "fft.rfftfreq": Row("n: size, d, device", lambda n: (clamp(n // 2 + 1),), "float64"),
    "fft.fftshift fft.ifftshift": Row("x: data, axes: axes?", unchanged),
    "convolve": Row("a: data, v: data, mode: text = 'full'", signals.convolve, promoted),
    "correlate": Row(
        "a: data, v: data, mode: text = 'valid'",
        lambda a, v, mode: signals.convolve((length(a, "correlate"),), (length(v, "correlate"),), mode),
        promoted,
    ),
    "poly": Row("seq_of_zeros: data", signals.polynomial_from_roots, None),
    "roots": Row("p: data", _trimmed, None),
    "polyadd polysub": Row("a1: array, a2: array", signals.add_polynomials, promoted),
    "polymul": Row("a1: array, a2: array", _trimmed, promoted),
    "polydiv": Row("u: array, v: array", _divide, inexact),
    "polyder": Row("p: array, m: size = 1", signals.differentiate_polynomial, widened(counted)),
    "polyint": Row("p: array, m: size = 1, k", lambda p, order: (length(p, "polyint") + order,), None),
    "polyval": Row("p: data, x: array", signals.evaluate_polynomial, promoted),
    "polyfit": Row(
        "x: data, y: data, deg: size, rcond, full: flag = False, w: data?, cov: flag = False",
        _fit,
        [widened(inexact), None],
    ),
}
