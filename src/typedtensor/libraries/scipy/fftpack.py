"""`scipy.fftpack`, which packs the spectrum of a real signal into as many real numbers."""

from typedtensor.libraries import AnyRow
from typedtensor.libraries.numpy.signals import ROWS as NUMPY_ROWS
from typedtensor.libraries.scipy.elements import ALWAYS_REAL
from typedtensor.libraries.scipy.fourier import along_one_axis, shared_rows
from typedtensor.libraries.scipy.subpackage import describe

ROWS: dict[str, AnyRow] = {
    **shared_rows("shape"),
    "rfft irfft": along_one_axis(ALWAYS_REAL),
    "rfftfreq": NUMPY_ROWS["fft.fftfreq"],
}

LIBRARY = describe("fftpack", ROWS)
