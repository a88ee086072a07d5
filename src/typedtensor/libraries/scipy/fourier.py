"""Rows that `scipy.fft` and `scipy.fftpack` share."""

from functools import partial

from typedtensor.libraries import AnyRow
from typedtensor.libraries.elements import ElementRule
from typedtensor.libraries.numpy.signals import ROWS as NUMPY_ROWS
from typedtensor.libraries.row import Row
from typedtensor.libraries.scipy.elements import ALWAYS_COMPLEX, COMPUTED
from typedtensor.shapes.signals import Spectrum, fourier, fourier_nd
from typedtensor.values.kinds import SOME_INT

_OPTIONS = "norm, overwrite_x, **kwargs"


def along_one_axis(element: ElementRule, spectrum: Spectrum = "whole", lead: str = "x: data") -> Row:
    return Row(f"{lead}, n: size?, axis: axis = -1, {_OPTIONS}", partial(fourier, spectrum=spectrum), element)


def along_axes(sizes: str, axes: str, element: ElementRule, spectrum: Spectrum = "whole", lead: str = "x: data") -> Row:
    """`sizes` is the name of the parameter for the numbers of points, and `axes` the default of the axes."""
    signature = f"{lead}, {sizes}: shape?, axes: axes? = {axes}, {_OPTIONS}"
    return Row(signature, partial(fourier_nd, spectrum=spectrum), element)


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
