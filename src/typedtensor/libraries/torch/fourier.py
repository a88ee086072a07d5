"""`torch.fft`, and short-time transforms."""

from collections.abc import Sequence
from functools import partial
from typing import Final

from typedtensor.libraries.cases import Case
from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.elements import COMPLEX, kind
from typedtensor.libraries.operands import as_array
from typedtensor.libraries.readers import read_data
from typedtensor.libraries.torch.elements import COMPLEX_FLOAT, FLOAT
from typedtensor.libraries.torch.row import TorchRow
from typedtensor.shapes.axes import length, require_rank, resolve_axes, unchanged
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.signals import Spectrum, fourier, fourier_nd
from typedtensor.shapes.sizes import exceeds, require_sizes, same_size
from typedtensor.values.kinds import Value

_SPECTRA: Final[dict[str, Spectrum]] = {
    "fft": "whole",
    "ifft": "whole",
    "rfft": "to half",
    "ihfft": "to half",
    "irfft": "from half",
    "hfft": "from half",
}


def _several(shape: Dims, points: Dims | None, axes: Sequence[int] | None, spectrum: Spectrum) -> Dims:
    resolve_axes(axes, shape)
    return fourier_nd(shape, points, axes, spectrum)


def _transforms(name: str, spectrum: Spectrum) -> dict[str, AnyRow]:
    element = FLOAT if spectrum == "from half" else COMPLEX_FLOAT
    one, several = partial(fourier, spectrum=spectrum), partial(_several, spectrum=spectrum)
    return {
        f"fft.{name}": TorchRow("input: data, n: size?, dim: axis = -1, norm", one, element),
        f"fft.{name}2": TorchRow("input: data, s: shape?, dim: axes? = (-2,-1), norm", several, element),
        f"fft.{name}n": TorchRow("input: data, s: shape?, dim: axes?, norm", several, element),
    }


def _short_time(
    signal: Value,
    points: Dim,
    hop: Dim | None,
    width: Dim | None,
    window: Value,
    is_centred: bool,
    is_one_sided: bool | None,
    is_complex: bool | None,
    case: Case,
) -> Dims:
    """Frequencies by frames. A real signal and window give half of the spectrum, and pairs of real numbers."""
    shape = require_rank(read_data(signal, case), "stft", 1, 2)
    if window is not None and window is not UNKNOWN:
        size = length(read_data(window, case), "The window of stft")
        same_size(size, points if width is None else width, "take stft of {}", shape, what="window lengths")
    kinds = {kind(as_array(each).element) for each in (signal, window) if each is not None}
    is_real = COMPLEX not in kinds and (None not in kinds or case.choose(True, False))
    padded = shape[-1] + 2 * (points // 2) if is_centred else shape[-1]
    if exceeds(points, padded):
        raise ShapeError(f"Cannot take stft of {show(shape)}: it is shorter than a frame of {points}")
    frequencies = points // 2 + 1 if (is_real if is_one_sided is None else is_one_sided) else points
    hop = points // 4 if hop is None else hop
    if exceeds(1, hop):
        raise ShapeError(f"Cannot take stft of {show(shape)} in hops of {hop}")
    frames = 1 + (padded - points) // hop
    return (*shape[:-1], frequencies, frames, *(() if (not is_real if is_complex is None else is_complex) else (2,)))


def _from_short_time(shape: Dims, points: Dim, hop: Dim | None, is_centred: bool, size: Dim | None) -> Dims:
    frames = require_rank(shape, "istft", 2, 3)[-1]
    whole = points + (points // 4 if hop is None else hop) * (frames - 1)
    return (*shape[:-2], size if size is not None else whole - 2 * (points // 2) if is_centred else whole)


SHARED: dict[str, AnyRow] = {
    "stft": TorchRow(
        "input: value, n_fft: size, hop_length: size?, win_length: size?, window: value = None, center: flag = True, "
        "pad_mode, normalized, onesided: flag?, return_complex: flag?",
        _short_time,
        None,
        takes_case=True,
    ),
    "istft": TorchRow(
        "input: data, n_fft: size, hop_length: size?, win_length, window, center: flag = True, normalized, onesided, "
        "length: size?, return_complex",
        _from_short_time,
        None,
    ),
}
FUNCTIONS: dict[str, AnyRow] = {
    **{names: row for name, spectrum in _SPECTRA.items() for names, row in _transforms(name, spectrum).items()},
    "fft.fftshift fft.ifftshift": TorchRow("input: data, dim: axes?", unchanged),
    "fft.fftfreq": TorchRow("n: size, d", lambda count: require_sizes((count,)), FLOAT),
    "fft.rfftfreq": TorchRow("n: size, d", lambda count: require_sizes((count // 2 + 1,)), FLOAT),
}
