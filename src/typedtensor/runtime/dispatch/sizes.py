"""Which arrays a kernel can take. The limits let native code describe a dtype and shape in one machine word."""

from math import prod
from typing import Any

import numpy as np

MOST_AXES = 5
MOST_ELEMENTS = 1023
MOST_COPIED = 200
"""Up to this many elements, native code copies a transpose or a slice faster than NumPy makes a view of it."""


def fits_kernel(shape: tuple[int, ...]) -> bool:
    return len(shape) <= MOST_AXES and 0 < prod(shape) <= MOST_ELEMENTS


def holds_floats(array: np.ndarray[Any, Any]) -> bool:
    """Float64 or float32, in either byte order."""
    return array.dtype.char in "df"


def is_small(array: np.ndarray[Any, Any]) -> bool:
    """Whether a kernel can take this array as an input."""
    return holds_floats(array) and fits_kernel(array.shape)
