"""Rows that `scipy.fft` and `scipy.fftpack` share."""

from collections.abc import Sequence
from functools import partial

from typedtensor.libraries import AnyRow
from typedtensor.libraries.elements import ElementRule
from typedtensor.libraries.numpy.signals import ROWS as NUMPY_ROWS
from typedtensor.libraries.row import Result, Row
from typedtensor.libraries.scipy.elements import ALWAYS_COMPLEX, COMPUTED
from typedtensor.shapes.axes import resolve_axis
from typedtensor.shapes.dims import UNKNOWN, Dims
from typedtensor.shapes.signals import Spectrum, fourier, fourier_nd
from typedtensor.values.kinds import SOME_INT

_OPTIONS = "norm, overwrite_x, **kwargs"


def _transform_axes(shape: Dims, points: Dims | None, axes: Sequence[int] | None, spectrum: Spectrum) -> Result:
    """Unlike NumPy, SciPy inverts half a spectrum that has only one frequency."""
    if (
        spectrum == "from half"
        and points is None
        and shape
        and shape[resolve_axis(axes[-1] if axes else -1, shape)] == 1
    ):
        return (UNKNOWN,) * len(shape)
    return fourier_nd(shape, points, axes, spectrum)


def along_one_axis(element: ElementRule, spectrum: Spectrum = "whole", lead: str = "x: data") -> Row:
    return Row(f"{lead}, n: size?, axis: axis = -1, {_OPTIONS}", partial(fourier, spectrum=spectrum), element)


def along_axes(sizes: str, axes: str, element: ElementRule, spectrum: Spectrum = "whole", lead: str = "x: data") -> Row:
    """`sizes` is the name of the parameter for the numbers of points, and `axes` the default of the axes."""
    signature = f"{lead}, {sizes}: shape?, axes: axes? = {axes}, {_OPTIONS}"
    return Row(signature, partial(_transform_axes, spectrum=spectrum), element)


def shared_rows(sizes: str) -> dict[str, AnyRow]:
    return {
        "fft ifft": along_one_axis(ALWAYS_COMPLEX),
        "fft2 ifft2": along_axes(sizes, "(-2,-1)", ALWAYS_COMPLEX),
        "fftn ifftn": along_axes(sizes, "None", ALWAYS_COMPLEX),
        "dct idct dst idst": along_one_axis(COMPUTED, lead="x: data, type"),
        "dctn idctn dstn idstn": along_axes(sizes, "None", COMPUTED, lead="x: data, type"),
        "fftfreq": NUMPY_ROWS["fft.fftfreq"],
        "fftshift ifftshift": NUMPY_ROWS["fft.fftshift fft.ifftshift"],
        "next_fast_len": Row("target, *, real", lambda: SOME_INT),
    }
