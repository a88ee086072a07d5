"""Gathering and scattering by arrays of indices give NumPy's results, in Python, natively and in a kernel."""

from fractions import Fraction

import numpy as np
import pytest

import typedtensor as tt
from typedtensor.runtime.dispatch.entry import CAN_COMPILE
from typedtensor.runtime.tensors import scattering


@pytest.fixture(params=["Python", "native"] if CAN_COMPILE else ["Python"], autouse=True)
def implementation(request, monkeypatch):
    if request.param == "native":
        scattering.scatter_rows.load()
    elif CAN_COMPILE:
        monkeypatch.setattr(scattering, "scatter_rows", scattering.scatter_rows.__wrapped__)


def draw_case(rng):
    shape = tuple(rng.choice([1, 2, 3, 11], rng.integers(1, 4)))
    array = (rng.normal(size=shape[::-1]) * 9).astype(rng.choice(["d", "d", "l", "f"])).T
    array = array.copy() if rng.random() < 0.7 else array
    index_shape, lowest = tuple(rng.choice([0, 1, 4, 4, 5], rng.integers(1, 3))), rng.choice([0, -1])
    sizes = shape[: rng.integers(1, len(shape) + 1)]
    index = tuple(rng.integers(lowest * size, size, index_shape).astype(rng.choice(["l", "i"])) for size in sizes)
    selected = array[index].shape
    values = np.asarray(rng.normal(size=selected[rng.choice([0, 0, 1, 9]) :]) * 9).astype(array.dtype)
    return array, index, values


def test_numpy_agrees_to_the_bit():
    for seed in range(300):
        array, index, values = draw_case(np.random.default_rng(seed))
        tensor = tt.tensor(array.T).transpose() if seed % 2 else tt.tensor(array)
        positions = tuple(map(tt.tensor, index)) if index[1:] else tt.tensor(index[0])
        assigned, added = array.copy(), array.copy()
        assigned[index] = values
        np.add.at(added, index, np.broadcast_to(values, array[index].shape).copy())
        results = tensor[positions], tensor.at[positions].set(values), tensor.at[positions].add(tt.tensor(values))
        for result, expected in zip(results, (array[index], assigned, added), strict=True):
            assert (result.shape, result.dtype, result.tobytes()) == (
                expected.shape,
                expected.dtype,
                expected.tobytes(),
            )
        assert tensor.tobytes() == array.tobytes()


@pytest.mark.parametrize("position", [3, -4, 2**62, -(2**63)])
def test_a_position_out_of_range_is_refused(position):
    tensor, positions = tt.zeros((3, 2)), tt.tensor([0, position])
    calls = [lambda: tensor[positions], lambda: tensor.at[positions].set(1.0), lambda: tensor.at[positions].add(1.0)]
    for call in (*calls, lambda: tensor.at[positions, tt.tensor([0])].add(1.0)):
        with pytest.raises(IndexError, match="out of bounds"):
            call()


def test_values_that_do_not_fit_are_explained():
    with pytest.raises(tt.ShapeError, match=r"\(3,\)"):
        tt.zeros((4, 2)).at[tt.tensor([0, 1])].add(tt.ones(3))


def test_an_overflow_warns_as_in_numpy():
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert tt.zeros(1).at[tt.tensor([0, 0])].add(1e308).tolist() == [np.inf]


def test_other_elements_and_indices():
    twice = tt.tensor([1, 1])
    assert tt.tensor([0, 0]).at[twice].add(0.25).tolist() == [0.0, 0.5]
    assert tt.tensor([True, True]).at[twice].add(True).tolist() == [1, 3]
    assert tt.zeros(2, Fraction).at[twice].add(Fraction(1, 3)).at[0].add(1).tolist() == [1, Fraction(2, 3)]
    assert tt.zeros((2, 2)).at[:, [1, 1]].add([1.0, 2.0]).tolist() == [[0.0, 3.0], [0.0, 3.0]]
    assert tt.ones(2).at[tt.tensor([True, False])].add(1.0).tolist() == [2.0, 1.0]


@pytest.mark.filterwarnings("error")
def test_they_unroll():
    edges = tt.tensor([[0, 1], [1, 2], [1, 0]])

    def spread(x, links):
        return tt.zeros_like(x).at[links].add(x[links]).at[edges].add(x[0]).at[0, 1].add(2.0).at[links[0]].set(x[2])

    x = tt.sequence((3, 2), 1.0)
    assert tt.unroll(spread)(x, edges).equals(spread(x, edges))
