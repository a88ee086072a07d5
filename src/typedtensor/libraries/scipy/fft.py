"""`scipy.fft`."""

from typedtensor.libraries import AnyRow
from typedtensor.libraries.numpy.signals import ROWS as NUMPY_ROWS
from typedtensor.libraries.row import Row
from typedtensor.libraries.scipy.elements import ALWAYS_COMPLEX, ALWAYS_REAL
from typedtensor.libraries.scipy.fourier import along_axes, along_one_axis, shared_rows
from typedtensor.libraries.scipy.subpackage import describe
from typedtensor.shapes.axes import unchanged

ROWS: dict[str, AnyRow] = {
    **shared_rows("s"),
    "rfft ihfft": along_one_axis(ALWAYS_COMPLEX, "to half"),
    "irfft hfft": along_one_axis(ALWAYS_REAL, "from half"),
    "rfft2 ihfft2": along_axes("s", "(-2,-1)", ALWAYS_COMPLEX, "to half"),
    "irfft2 hfft2": along_axes("s", "(-2,-1)", ALWAYS_REAL, "from half"),
    "rfftn ihfftn": along_axes("s", "None", ALWAYS_COMPLEX, "to half"),
    "irfftn hfftn": along_axes("s", "None", ALWAYS_REAL, "from half"),
    "rfftfreq": NUMPY_ROWS["fft.rfftfreq"],
    "fht": Row("a: data, dln, mu, offset, bias", unchanged, ALWAYS_REAL),
    "ifht": Row("A: data, dln, mu, offset, bias", unchanged, ALWAYS_REAL),
}

LIBRARY = describe("fft", ROWS)
