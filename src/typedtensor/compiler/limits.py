"""What an unrolled function compiles. All of it follows from code and shapes, so that a call always runs one way."""

from math import prod
from typing import Any

import numpy as np

from typedtensor.compiler.program import DTYPES
from typedtensor.runtime.dispatch.sizes import MOST_AXES

MOST_NODES = 40_000
"""A longer program would take many seconds to compile."""
NODES_PER_OPERATION = 5
"""Compile time follows the number of instructions, so an operation on scalars counts as one on a short row."""
MOST_KERNELS = 64
"""For one function. Calls that need further kernels run as the plain function."""
MOST_ARRAY_ELEMENTS = 4096
"""Of an argument or a result. Beyond it NumPy's overhead no longer matters."""
LEAST_LOOPED = 100
"""Arithmetic on this many elements, and a system with a matrix of this many, is a loop and not unrolled."""
LEAST_LOOPED_ROWS = 10
"""A product is a loop if one of its three sizes is this large, and it has `LEAST_LOOPED` multiplications."""
MOST_SPECTRUM_SIZE = 12
"""LAPACK finds more eigenvalues or singular values than this faster than Jacobi's rotations do."""
MOST_INTEGER = 2**53
"""A larger Python integer is a constant and not an input, as it is not exactly a float."""


def is_input(array: np.ndarray[Any, Any]) -> bool:
    """Whether an unrolled function's kernel can read this array."""
    return np.dtype(array.dtype.char) in DTYPES and array.ndim <= MOST_AXES and 0 < array.size <= MOST_ARRAY_ELEMENTS


def is_output(shape: tuple[int, ...]) -> bool:
    """Whether a kernel can make an array of this shape, which native code describes in 10 bits for each axis."""
    return len(shape) <= MOST_AXES and prod(shape) <= MOST_ARRAY_ELEMENTS and all(size < 2**10 for size in shape)
