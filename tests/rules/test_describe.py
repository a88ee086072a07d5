"""Real objects as values."""

import numpy as np
import pytest

import typedtensor as tt
from typedtensor.runtime.describe import describe
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import SOME_INT, TRUE, Array, DType, Family, Items, Number, Repeated, Slice


@pytest.mark.parametrize(
    ("obj", "value"),
    [
        (np.zeros((2, 3), "f4"), Array((2, 3), "float32")),
        (np.float64(1), Array((), "float64")),
        (np.array(["text"]), Array((1,), "object")),
        (np.ma.array([1.0]), UNKNOWN),
        ([True, 1, 1.0], Items((TRUE, 1, Number("float64", 1.0)), is_list=True)),
        ((None, ..., slice(1, None)), Items((None, ..., Slice(1, None, None)))),
        (range(1, 10, 4), Repeated(SOME_INT, 3)),
        (range(10**30), Repeated(SOME_INT, 10**30)),
        (float, DType("float64")),
        (np.dtype(">i2"), DType("int16")),
        (object, DType("object")),
        ({}, UNKNOWN),
    ],
)
def test_describe(obj, value):
    assert describe(obj) == value


def test_tensors_keep_their_family():
    assert describe(tt.zeros((2, 3))) == Array((2, 3), "float64", Family.TENSOR)


def test_a_huge_list_keeps_only_its_length():
    assert describe([0] * 10**6) == Repeated(UNKNOWN, 10**6, is_list=True)


def test_a_list_that_holds_itself_ends():
    endless = []
    endless += [endless, endless]
    assert len(describe(endless).items) == 2
