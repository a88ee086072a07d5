"""`scipy.signal`."""

from typedtensor.libraries.scipy.signal import designs, filters, spectra, waveforms
from typedtensor.libraries.scipy.subpackage import describe

LIBRARY = describe("signal", {**designs.ROWS, **filters.ROWS, **spectra.ROWS, **waveforms.ROWS})
