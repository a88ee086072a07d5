"""Whatever a row is given, it gives a value or raises `ShapeError`."""

import contextlib
import math
from random import Random

import numpy as np
import pytest

from typedtensor.libraries import find_row
from typedtensor.libraries.numpy import ATTRIBUTES, ROWS
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, VariadicDim, product, variable
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import (
    FALSE,
    SOME_INT,
    TRUE,
    Array,
    DType,
    External,
    Family,
    Items,
    Number,
    Repeated,
    Sizes,
    Slice,
    Value,
)

N, BATCH = variable("N"), VariadicDim("Batch")
SHAPES = [(), (0,), (1,), (2,), (N,), (2, 2), (N, 3), (0, 2), (UNKNOWN, 1), (2, N, 3), (BATCH, 2), ANY_SHAPE, (10**30,)]
ARRAYS = [Array(shape, element) for shape in SHAPES for element in ("float64", "int64", "bool", None)]
ATOMS = [
    *(0, 1, 2, -1, -2, 10**30, -(10**30), N, -N, product([BATCH]), SOME_INT, TRUE, FALSE, None, ...),
    *(UNKNOWN, External("unknown.thing")),
    *(Number("float64", value) for value in (0.5, 0.0, math.inf, math.nan)),
    *("", "ij", "i,i", "0,2", "same", "raw", "{}", DType("int64"), DType(None), Sizes((2, ANY_AXES)), Sizes((BATCH,))),
    *(Array((2,), "object"), Array((2,), None, Family.ELEMS), Array((2, 2), "float64", Family.TENSOR)),
]


def arbitrary(random, depth=0):
    luck = random.random()
    if luck < 0.35:
        return random.choice(ARRAYS)
    if luck < 0.75 or depth == 2:
        return random.choice(ATOMS)
    if luck < 0.8:
        return Slice(*(random.choice([None, None, *ATOMS[:12]]) for _ in range(3)))
    if luck < 0.85:
        return Repeated(arbitrary(random, depth + 1), random.choice([0, 2, N, UNKNOWN, 10**30]), random.random() < 0.5)
    return Items(tuple(arbitrary(random, depth + 1) for _ in range(random.randrange(4))), random.random() < 0.5)


def try_arbitrary_calls(name, row, count):
    random = Random(name)
    keywords = [parameter.name for parameter in row.parameters.all] if hasattr(row, "parameters") else []
    for _ in range(count):
        args = tuple(arbitrary(random) for _ in range(random.randrange(4)))
        if random.random() < 0.5:
            args = (random.choice(ARRAYS), *args[1:])
        kwargs = {keyword: arbitrary(random) for keyword in keywords[len(args) :] if random.random() < 0.25}
        with contextlib.suppress(ShapeError):
            assert isinstance(row(args, kwargs), Value), (name, args, kwargs)


def is_of_ufunc(name):
    return isinstance(getattr(np, name.split(".")[1], None), np.ufunc)


def test_arbitrary_arguments_crash_no_row():
    # Rows that differ only in the name that their messages give are tried once.
    distinct = {getattr(row, "signature", row): name for name, row in ROWS.items() if is_of_ufunc(name)}
    names = [*distinct.values(), *(name for name in ROWS if not is_of_ufunc(name)), *ATTRIBUTES]
    for name in names:
        try_arbitrary_calls(name, ROWS.get(name) or ATTRIBUTES[name], 10)


def test_deep_nesting_is_unknown():
    nested = 1
    for _ in range(200):
        nested = Items((nested,), is_list=True)
    assert find_row("numpy.array")((nested,), {}).shape[-1] == ANY_AXES


@pytest.mark.parametrize("name", ["numpy.meshgrid", "numpy.broadcast_arrays", "numpy.atleast_2d"])
def test_a_call_with_too_many_cases_is_unknown(name):
    assert find_row(name)((Array(ANY_SHAPE),) * 30, {}) is UNKNOWN
