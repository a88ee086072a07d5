"""Infinities, integers and bools are ordinary inputs, and what is not ordinary gives one warning."""

import math

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_compiled, assert_same, expect_cliff, layouts, needs_llvmlite, outcome

RNG = np.random.default_rng(0)


def neighbours(distances):
    d = distances.copy()
    np.fill_diagonal(d, np.inf)
    return np.isfinite(d).sum(axis=1), np.isinf(d), np.nan_to_num(d, posinf=0.0), d.min(0), np.exp(-d), np.isclose(1, d)


def test_an_infinite_constant():
    assert_compiled(neighbours, [(RNG.random((3, 3)),)])


def slab(origin, direction, far):
    with np.errstate(divide="ignore"):
        near, away = (-1 - origin) / direction, (1 - origin) / direction
    entry = np.minimum(near, away).max()
    return entry if entry < min(np.maximum(near, away).min(), far) else math.inf


def test_infinities_that_are_given_or_meant():
    directions = [np.array([1.0, 0.0]), np.array([1.0, 0.1]), np.array([0.0, 1.0])]
    assert_compiled(slab, [(np.array([-3.0, 0.5]), d, far) for d in directions for far in (math.inf, 1.0)])
    assert_compiled(lambda x, z: x if math.isnan(z) else x + z, [(1.0, 2.0), (1.0, math.nan), (-math.inf, 1.0)])


@pytest.mark.parametrize("dtype", [bool, np.int64, np.int32, np.int8, np.uint8, np.uint32])
def test_arrays_of_integers_and_bools(dtype):
    def function(k, v):
        return k * v, k + k, k * k, ~k, k > k.T, np.where(k, v, 0), k.max(), k.astype(float), k & k.T, k.argmax(1), k**2

    k = RNG.integers(0, 120, (3, 3)).astype(dtype)
    assert_compiled(function, [(other, RNG.normal(size=3)) for other in layouts(k)])
    assert_compiled(lambda k: (k + k, k[0]), [(tt.tensor(k),)])


def test_gathering_and_scattering_by_an_index_array():
    def function(x, index, mask):
        sums, marked = np.zeros(4), x.copy()
        np.add.at(sums, index, x[index, 1])
        marked[mask] = 0
        marked[index[1, 0]] = -1
        return x[index], x[index[0], index[1] % 2], np.take(x, index, 0), sums, marked

    calls = [(RNG.normal(size=(4, 2)), RNG.integers(-4, 4, (2, 3)), RNG.random(4) < 0.5) for _ in range(10)]
    assert_compiled(function, calls)
    with pytest.raises(IndexError):
        tt.unroll(function)(calls[0][0], np.full((2, 3), 4), calls[0][2])


class Clock:
    def __init__(self, ticks):
        self.ticks = ticks


def test_a_changing_integer_needs_one_kernel():
    def function(table, k, clock):
        window = table[2 * (k % 3) : 2 * (k % 3) + 2]
        return k * 0.1, k // -3, k % 4 == 0 and clock.ticks / 7, table[k % 6], window, -k << 2, int(k * 0.7), np.sin(k)

    assert_compiled(function, [(np.arange(6.0), k, Clock(k + 1)) for k in range(-5, 200)])


def test_an_integer_that_is_a_size_is_a_constant():
    unrolled = tt.unroll(lambda v, n, axis, k: np.tile(v, (n, 1)).sum(axis) * k + sum(range(n)))
    for n, k in [(2, 1), (3, 2), (2, 3)]:
        assert_same(unrolled(np.ones(2), n, 0, k), unrolled.__wrapped__(np.ones(2), n, 0, k))
    assert len(unrolled.compiled) <= 2


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: a * b * b,
        lambda a, b: (a // b, a % b),
        lambda a, b: a / b,
        lambda a, b: a**3 + b,
        lambda a, b: a * b > 1e31,
    ],
)
@pytest.mark.parametrize("cls", [int, np.int64])
def test_integers_overflow_and_divide_as_they_do_plainly(function, cls):
    unrolled, values = tt.unroll(function), [0, 1, -1, 7, -(2**31), 2**53, 2**53 + 1, -(2**63)]
    for a in map(cls, values):
        for b in map(cls, values[:6]):
            assert_same(outcome(unrolled, a, b), outcome(function, a, b))


@needs_llvmlite
@pytest.mark.parametrize("make", [np.array, tt.tensor])
def test_a_batch_with_bools_integers_and_infinities_is_native(make):
    @tt.unroll
    def function(v, is_pinned, k, miss):
        return v if is_pinned else v * k, v[k % 2] if v[0] > 0 else miss

    v, is_pinned, k = RNG.normal(size=(100, 2)), RNG.random(100) < 0.5, np.arange(100)
    expected = np.where(is_pinned[:, None], v, v * k[:, None]), np.where(v[:, 0] > 0, v[k, k % 2], np.inf)
    assert_same(function.batched(make(v), make(is_pinned), make(k), math.inf), tuple(map(make, expected)))


@pytest.mark.filterwarnings("ignore:invalid value")
def test_most_calls_or_rows_running_plainly_is_a_cliff():
    def root(x):
        return np.sqrt(x)

    where = rf"\(test_inputs.py:{root.__code__.co_firstlineno + 1}\): it computes NaN"
    with expect_cliff(f"root runs as plain Python in most calls {where}"):
        unrolled = tt.unroll(root)
        assert all(math.isnan(unrolled(-1.0)) for _ in range(100))
    with expect_cliff(f"root runs as plain Python for 60 of the 100 rows of a batch {where}"):
        assert np.isnan(tt.unroll(root).batched(np.arange(-60.0, 40))).sum() == 60
    unrolled = tt.unroll(root)
    assert sum(math.isnan(unrolled(x % 10 - 0.5)) for x in range(1000)) == 100


def test_an_arm_that_cannot_be_compiled_is_a_cliff_once_it_is_taken(capsys):
    @tt.unroll
    def noisy(x):
        if x < 0:
            print("negative")
        return abs(x)

    assert noisy(1.0) == 1
    with expect_cliff("noisy runs as plain Python when it comes to this line .*using print is not supported"):
        assert [noisy(-2.0), noisy(-3.0)] == [2, 3]
    assert capsys.readouterr().out == "negative\n" * 2


def test_a_program_that_would_not_repay_its_compilation_is_a_cliff():
    with expect_cliff("large enough for NumPy to be about as fast"):
        assert_same(tt.unroll(lambda m: np.sin(m))(np.ones((50, 50))), np.sin(np.ones((50, 50))), tolerance=0)


def test_a_tensor_gives_its_array_inside_a_kernel():
    doubled = tt.unroll(lambda tensor: 2 * tensor.numpy())
    result = doubled(tt.tensor([1.0, 2.0]))
    assert (type(result), result.tolist()) == (np.ndarray, [2.0, 4.0])
