"""Element types of SciPy's results. It computes in single or double precision, so narrow widths are not followed."""

from typing import Final

from typedtensor.libraries.elements import COMPLEX, FLOATING, as_kind, inexact, widened

COMPUTED: Final = widened(inexact)
"""Floats, or complex numbers if an operand is complex."""
ALWAYS_REAL: Final = as_kind(FLOATING)
ALWAYS_COMPLEX: Final = as_kind(COMPLEX)
