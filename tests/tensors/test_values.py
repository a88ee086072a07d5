"""A tensor is an immutable value that other libraries can read."""

import copy
import pickle
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import typedtensor as tt
from typedtensor.runtime.tensors.tensor import restore

SAMPLES = {
    "matrix": tt.tensor([[1.5, 2.0], [3.0, 4.0]]).T,
    "narrow": tt.tensor([1, 2], dtype=np.int8),
    "scalar": tt.tensor(True),
    "empty": tt.zeros((0, 3)),
    "exact": tt.tensor([Fraction(1, 3)]),
    "unit": tt.linalg.normalize(tt.tensor([0.0, 2.0])),
}


def assert_identical(first, second):
    assert (type(first), first.dtype) == (type(second), second.dtype) and first.equals(second)


@pytest.mark.parametrize("export", [np.asarray, np.ravel, np.transpose, np.real, tt.Tensor.__array__, np.atleast_2d])
def test_no_exported_array_can_be_made_writable(export):
    tensor = tt.zeros((20, 20)) + 1
    array = export(tensor)
    assert np.shares_memory(array, np.asarray(tensor))
    while isinstance(array, np.ndarray):
        assert not array.flags.writeable
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.setflags(write=True)
        array = array.base


def test_dlpack_exports_a_copy_because_a_consumer_may_ignore_the_read_only_flag():
    tensor = tt.flip(tt.tensor([2.0, 1.0]))
    exported = np.from_dlpack(tensor)
    assert exported.tolist() == [1.0, 2.0] and not np.shares_memory(exported, np.asarray(tensor))
    with pytest.raises(BufferError, match="only export a copy"):
        np.from_dlpack(tensor, copy=False)


@pytest.mark.parametrize("take", ["as_tensor", "asarray", "from_dlpack"])
def test_torch_cannot_write_to_a_tensor(take):
    torch = pytest.importorskip("torch")
    tensor = tt.tensor([1.0, 2.0])
    getattr(torch, take)(tensor)[0] = 9.0
    assert tensor.tolist() == [1.0, 2.0]


@pytest.mark.parametrize("dtype", [*"?bBhHiIlLqQefdgFDG", Fraction])
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)], ids=str)
def test_numpy_sees_the_shape_and_dtype(shape, dtype):
    tensor = tt.ones(shape, dtype)
    for array in (np.asarray(tensor), np.array(tensor), np.asarray(tensor, copy=False)):
        assert (array.shape, array.dtype, array.tolist()) == (shape, tensor.dtype, tensor.tolist())
    assert np.array(tensor).flags.writeable and np.asarray(tensor, complex).dtype == complex


def test_numpy_cannot_write_to_a_tensor():
    tensor = tt.ones((3,))
    for write in (
        lambda: np.add(tensor, 1, out=tensor),
        lambda: np.cumsum(tensor, out=tensor),
        lambda: np.copyto(tensor, 0),
        lambda: np.put(tensor, 0, 0),
        lambda: np.add.at(tensor, [0], 1),
    ):
        with pytest.raises((ValueError, TypeError)):
            write()
    np.array(tensor)[0] = 0
    assert tensor.tolist() == [1, 1, 1]


class Lender:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


@pytest.mark.parametrize(
    "make",
    [
        tt.tensor,
        tt.asarray,
        tt.from_dlpack,
        tt.real,
        tt.clip,
        lambda array: tt.linalg.diagonal(np.broadcast_to(array, (2, 2))),
        tt.Vector[int, float],
        tt.Vector[int, float].from_flat,
        lambda array: tt.tensor(memoryview(array)),
        lambda array: tt.tensor(Lender(array)),
        lambda array: tt.tensor(array, dtype=np.dtype(float).newbyteorder("=")),
        lambda array: tt.einsum("i->i", array),
        lambda array: tt.block(array),
        lambda array: tt.full((2,), array),
    ],
)
def test_the_source_array_is_neither_shared_nor_frozen(make):
    array = np.ones(2)
    tensor = make(array)
    array[0] = 0
    assert tensor.tolist() == [1, 1]


def test_augmented_assignment_rebinds():
    original = tensor = tt.ones((2,))
    tensor += 1
    assert (original.tolist(), tensor.tolist()) == ([1, 1], [2, 2])


def test_views_do_not_copy():
    tensor = tt.zeros((100, 100))
    for view in (tensor.T, tensor[1:, ::2], tensor.reshape(-1), tt.flip(tensor), tt.tensor(tensor)):
        assert np.shares_memory(np.asarray(view), np.asarray(tensor))


def test_numpy_returns_what_it_always_returns():
    tensor, array = SAMPLES["matrix"], np.ones((2, 2))
    for result in (np.sum(tensor, axis=0), np.sin(tensor), np.reshape(tensor, 4), np.stack([tensor]), array + tensor):
        assert type(result) is np.ndarray
    assert type(np.mean(tensor)) is np.float64
    array += tensor
    assert type(array) is np.ndarray
    assert type(np.float64(2) * tensor) is type(tensor + array) is tt.Tensor


def test_other_classes_get_their_turn_at_operators():
    class Transform:
        def __rmatmul__(self, other):
            return "transformed"

    assert tt.ones((2,)) @ Transform() == "transformed"
    with pytest.raises(TypeError, match="unsupported operand"):
        tt.ones((2,)) + "1"


def test_a_function_given_an_array_says_how_to_convert_it():
    with pytest.raises(TypeError, match=r"flip takes tensors, not ndarray; tt.tensor\(...\) makes one"):
        tt.flip(np.eye(2))
    with pytest.raises(TypeError, match="inv takes tensors, not list"):
        tt.linalg.inv([[1.0]])


def test_equality_is_elementwise_and_equals_is_whole():
    pair = tt.tensor([1, 2])
    assert (pair == tt.tensor([1, 3])).tolist() == [True, False]
    assert pair.equals(tt.tensor([1.0, 2.0])) and not pair.equals(pair[None]) and not pair.equals([1, 2])
    assert 2 in pair and 3 not in pair
    with pytest.raises(ValueError, match="ambiguous"):
        bool(pair == pair)


def test_iteration_gives_subtensors_and_then_elements():
    assert [[(type(x), x) for x in row] for row in tt.tensor([[1], [2]])] == [[(int, 1)], [(int, 2)]]
    with pytest.raises(tt.ShapeError, match="Iteration needs"):
        iter(tt.tensor(1))


def test_an_empty_mask_is_a_mask():
    empty = tt.zeros((0, 3))
    assert empty[empty > 0].shape == (0,)


def test_repr_shows_values_shape_and_element_type():
    assert repr(SAMPLES["matrix"]) == "Tensor([[1.5, 3. ],\n        [2. , 4. ]], shape=(2, 2), dtype=float)"
    assert repr(SAMPLES["exact"]) == "Tensor([1/3], shape=(1,), dtype=Fraction)"
    assert len(repr(tt.zeros((1000, 1000)))) < 500


def test_bytes_are_row_major():
    assert SAMPLES["matrix"].tobytes() == np.array([1.5, 3.0, 2.0, 4.0]).tobytes()
    with pytest.raises(TypeError, match="has no bytes"):
        SAMPLES["exact"].tobytes()


@pytest.mark.parametrize("name", SAMPLES)
def test_pickle_and_copy(name):
    tensor = SAMPLES[name]
    pickled = [pickle.loads(pickle.dumps(tensor, protocol)) for protocol in range(pickle.HIGHEST_PROTOCOL + 1)]
    for twin in (*pickled, copy.copy(tensor), copy.deepcopy(tensor)):
        assert_identical(twin, tensor)


def test_a_stored_pickle_still_loads():
    stored = pickle.loads(Path(__file__).with_name("format_1.pickle").read_bytes())
    for name, tensor in SAMPLES.items():
        assert_identical(stored[name], tensor)


def test_a_newer_pickle_is_refused():
    with pytest.raises(ValueError, match="has format 2"):
        restore(2, tt.Tensor, np.zeros(1))


def test_a_tensor_type_pickles():
    assert pickle.loads(pickle.dumps(tt.Vector[tt.L[2], float])).from_flat([1, 2]).tolist() == [1.0, 2.0]


def test_only_what_is_used_is_imported():
    program = """
import sys, typedtensor as tt
from typedtensor import libraries, shapes
assert "numpy" not in sys.modules
tt.ones((20, 20)).sum()
assert "__getattr__" not in vars(tt) and "zeros" in dir(tt)
assert not {"mypy", "pydantic", "typedtensor.libraries.tensor"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_format_applies_to_each_element():
    assert f"{tt.tensor([[1.26, 2.0], [3.0, 40.0]]):.1f}" == "[[1.3, 2.0],\n [3.0, 40.0]]"
    assert f"{tt.tensor(0.125):.1%}" == "12.5%"
    assert f"{tt.tensor([1, 10]):02x}" == "[01, 0a]"
    assert f"{tt.eye(2)}" == str(tt.eye(2))


def test_bytes_are_the_memory():
    assert bytes(tt.tensor([1, 2])) == bytes(np.array([1, 2]))
