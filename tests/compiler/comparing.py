"""Comparing what a kernel does with what the plain definition does."""

import contextlib
import dataclasses
import re
import warnings

import numpy as np
import pytest

import typedtensor as tt
from typedtensor.compiler.interpreting import Interpreter
from typedtensor.runtime.dispatch.entry import CAN_COMPILE
from typedtensor.runtime.dispatch.operations import CALLS_BEFORE_COMPILING

needs_llvmlite = pytest.mark.skipif(not CAN_COMPILE, reason="llvmlite is not installed")


def assert_same(actual, expected, tolerance=None):
    """The same types, shapes and dtypes throughout, and values within rounding. A tolerance of 0 compares bits."""
    assert type(actual) is type(expected)
    if dataclasses.is_dataclass(expected):
        assert_same(dataclasses.asdict(actual), dataclasses.asdict(expected), tolerance)
    elif isinstance(expected, dict):
        assert_same(list(actual.items()), list(expected.items()), tolerance)
    elif isinstance(expected, list | tuple):
        for actual_part, expected_part in zip(actual, expected, strict=True):
            assert_same(actual_part, expected_part, tolerance)
    elif isinstance(expected, np.ndarray | np.generic | tt.Tensor | float):
        actual, expected = np.asarray(actual), np.asarray(expected)
        if tolerance is None:
            tolerance = 1e-4 if expected.dtype == np.float32 else 1e-11
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, strict=True)
        assert tolerance or actual.tobytes() == expected.tobytes() or np.isnan(expected).any()
    else:
        assert actual == expected


def assert_unrolls(function, *args, **kwargs):
    """The program gives the plain function's result by itself, and its machine code the very same bits."""
    unrolled = tt.unroll(function)
    in_python = Interpreter(unrolled.plan(args, kwargs)).run((*args, *kwargs.values()))
    assert in_python is not None, "the call was left to the plain function"
    assert_same(in_python, function(*args, **kwargs))
    if CAN_COMPILE:
        assert_same(unrolled(*args, **kwargs), in_python, tolerance=0)
        assert_same(unrolled(*args, **kwargs), in_python, tolerance=0)
        assert len(unrolled.compiled) == 1


def assert_compiled(function, calls):
    """One kernel computes all of these calls by itself, and gives the plain function's results."""
    unrolled = tt.unroll(function)
    for args in calls:
        with np.errstate(all="ignore"):
            expected = function(*args)
        assert_same(unrolled(*args), expected)
        if CAN_COMPILE:
            (kernel,) = unrolled.compiled
            assert_same(kernel.run(args, {}), expected)


@contextlib.contextmanager
def expect_cliff(pattern):
    """Exactly one warning that a function runs as plain Python; without llvmlite, none."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    messages = [str(warning.message) for warning in caught if warning.category is tt.UnrollWarning]
    assert [bool(re.search(pattern, message)) for message in messages] == [True] * CAN_COMPILE, messages


def outcome(function, *args):
    """The result or the class of the error, and the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*args)
        except (ArithmeticError, TypeError, ValueError) as error:
            result = type(error)
    return result, sorted({str(warning.message) for warning in caught if warning.category is not tt.UnrollWarning})


def when_compiled(operation, *args, **kwargs):
    """The result of a tensor operation once it has been called often enough to have a kernel."""
    for _ in range(CALLS_BEFORE_COMPILING):
        operation(*args, **kwargs)
    return operation(*args, **kwargs)


def layouts(array):
    """The same elements in every kind of memory layout."""
    spaced = np.zeros([2 * size for size in array.shape], array.dtype)[(slice(None, None, 2),) * array.ndim]
    unaligned = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    spaced[...] = unaligned[...] = array
    swapped = array.astype(array.dtype.newbyteorder())
    reversed_in_memory = np.flip(np.flip(array).copy())
    read_only = np.broadcast_to(array, array.shape)
    return [
        np.asfortranarray(array),
        spaced,
        unaligned,
        swapped,
        np.asfortranarray(swapped),
        reversed_in_memory,
        read_only,
    ]
