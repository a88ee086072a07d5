"""The numbers that are followed exactly, as programs make sizes of them, against NumPy's own."""

import itertools
import warnings

import numpy as np
import pytest

from typedtensor.libraries.numpy import LIBRARY
from typedtensor.runtime.describe import describe, element_of
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Items, Number

NUMBERS = (0, 1, 3, 8, -7, 0.0, 0.5, 2.5, -3.5, 16.0, np.inf)
ARRAYS = (np.zeros(3), np.zeros(()), np.zeros(2, complex))
OTHERS = (True, None, "text", (), (2, 3), [4, 1, 5], (2.5, 2), [[1, 2], [3, 4]], *ARRAYS)
CALLS = [*((obj,) for obj in (*NUMBERS, *OTHERS)), *itertools.product(NUMBERS, repeat=2)]


def as_known(obj):
    if isinstance(obj, list | tuple):
        return Items(tuple(map(as_known, obj)), isinstance(obj, list))
    return Number("float64", obj) if isinstance(obj, float) else describe(obj)


def as_python(value):
    if isinstance(value, Number):
        return bool(value.value) if value.element == "bool" else value.value
    return value


@pytest.mark.parametrize("name", LIBRARY.exact)
def test_a_known_result_is_numpys(name):
    compared = 0
    for args in CALLS:
        value = LIBRARY.exact[name](tuple(map(as_known, args)), {})
        claimed = None if value is UNKNOWN else as_python(value)
        if claimed is not None:
            with warnings.catch_warnings(action="ignore"):
                try:
                    actual = np.asarray(getattr(np, name.removeprefix("numpy."))(*args)).tolist()
                except TypeError:
                    continue
            assert (claimed, type(claimed)) == (actual, type(actual)), args
            compared += 1
    assert compared >= 2


def test_constants_and_dtypes_are_numpys():
    for name, value in LIBRARY.constants.items():
        if isinstance(value, Number) and value.value is not None:
            assert as_python(value) == getattr(np, name.removeprefix("numpy."))
    for name, element in LIBRARY.dtypes.items():
        if scalar_type := getattr(np, name.removeprefix("numpy."), None):
            assert element == element_of(np.dtype(scalar_type)), name
