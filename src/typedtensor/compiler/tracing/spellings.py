"""The NumPy function behind each operator, attribute and method of an array."""

from collections.abc import Callable
from typing import Any

import numpy as np

ARITHMETIC: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
    "floordiv": np.floor_divide,
    "mod": np.remainder,
    "pow": np.power,
    "matmul": np.matmul,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "lshift": np.left_shift,
    "rshift": np.right_shift,
}
COMPARISONS: dict[str, np.ufunc] = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
UNARY: dict[str, np.ufunc] = {"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert}

ATTRIBUTES: dict[str, Callable[..., Any]] = {
    "T": np.transpose,
    "mT": np.matrix_transpose,
    "real": np.real,
    "imag": np.imag,
}

_LIKE_FUNCTIONS = """
    sum prod mean var std min max all any argmin argmax cumsum cumprod trace dot clip round squeeze
    swapaxes diagonal take repeat argsort nonzero searchsorted
"""
_UNLIKE_FUNCTIONS = "reshape transpose ravel flatten copy astype item tolist fill sort conj"
METHODS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _LIKE_FUNCTIONS.split()},
    **{name: getattr(np.ndarray, name) for name in _UNLIKE_FUNCTIONS.split()},
    "conjugate": np.ndarray.conj,
}
