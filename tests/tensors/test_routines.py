"""A native routine gives exactly what its Python definition gives: values, types, memory layout and errors."""

import functools
import gc
import inspect
import operator
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

import typedtensor as tt
from typedtensor.runtime.dispatch.entry import CAN_COMPILE
from typedtensor.runtime.dispatch.routines import CALLS_BEFORE_LOADING, Routine
from typedtensor.runtime.tensors.updating import At, Selection

pytestmark = pytest.mark.skipif(not CAN_COMPILE, reason="Routines need llvmlite")

Tensor = tt.Tensor
DTYPES = [float, float, float, np.float32, int, bool, np.int32, complex]
DRAWS = 600


class Subclass(Tensor):
    pass


@pytest.fixture(scope="module", autouse=True)
def loaded():
    for routine in [each for each in gc.get_objects() if type(each) is Routine]:
        routine.load()
        assert routine.is_loaded


def draw_shape(rng):
    rank = rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 6, 9])
    return tuple(rng.choice([1, 2, 1] if rank > 3 else [0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 17]) for _ in range(rank))


def draw_array(rng, shape=None, dtype=None):
    """In any memory layout."""
    shape = draw_shape(rng) if shape is None else shape
    array = np.asarray(np.random.default_rng(rng.getrandbits(32)).normal(size=shape) * 3)
    array = (array > 0)[...] if (dtype := dtype or rng.choice(DTYPES)) is bool else array.astype(dtype)
    layouts = [np.array, np.array, lambda x: np.array(x, order="F"), lambda x: np.stack([x, x], -1)[..., 1]]
    layouts += [lambda x: np.flip(np.array(np.flip(x)))[...], lambda x: np.array(x, x.dtype.newbyteorder())]
    return np.asarray(rng.choice(layouts)(array))


def draw_tensor(rng, shape=None, dtype=None):
    """Packed by native code, over an ndarray, or strided."""
    array = draw_array(rng, shape, dtype)
    makers = [tt.tensor, tt.tensor, tt.tensor.__wrapped__, lambda x: tt.tensor(x.T).transpose()]
    return rng.choice([*makers, *makers, lambda x: tt.flip(tt.tensor(x)), Subclass])(array)


def draw_index(rng):
    def item():
        bounds = [rng.choice([None, None, 0, 1, 2, -1, -2, 9, -(2**70)]) for _ in range(2)]
        cut = slice(*bounds, rng.choice([None, None, None, 1, 2, -1, -2, 0, 2**70]))
        odd = rng.choice([..., True, 1.0, [0], 2**64, -(2**63), slice(np.int64(1), None), np.int32(0)])
        return rng.choice([0, 0, 1, -1, 3, -4, np.int64(1), cut, cut, cut, slice(None), None, odd])

    return item() if rng.random() < 0.3 else tuple(item() for _ in range(rng.choice([0, 1, 2, 2, 3])))


def summary(value):
    """All that can be observed of a result."""
    if isinstance(value, Tensor | np.ndarray):
        array = np.asarray(value)
        contents = array.tolist() if array.dtype.hasobject else array.tobytes()
        return type(value), array.shape, array.dtype, contents, array.flags.c_contiguous, array.flags.writeable
    if isinstance(value, list | tuple):
        return type(value), [summary(item) for item in value]
    return type(value), repr(value)


def outcome(function, args, kwargs, finish):
    try:
        return summary(finish(function(*args, **kwargs)))
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        return type(error), str(error)


def assert_agrees(routine, *args, finish=lambda result: result, **kwargs):
    expected = outcome(routine.__wrapped__, args, kwargs, finish)
    assert outcome(routine, args, kwargs, finish) == expected, (args, kwargs)


def draws():
    return map(random.Random, range(DRAWS))


def draw_nested(rng, shape, numbers):
    if rng.random() < 0.01:
        return rng.choice([None, "1", True, 1j, [], [1.0], 2**53 + 1, 2**63, Fraction(1, 2), np.float32(1)])
    if rng.random() < 0.05:
        return rng.choice([draw_array, draw_tensor])(rng, shape)
    if not shape:
        return rng.choice(numbers)
    return rng.choice([list, list, tuple])(draw_nested(rng, shape[1:], numbers) for _ in range(shape[0]))


def test_construction():
    for rng in draws():
        floats, integers = [0.5, -0.0, float("nan"), np.float64(2.5)], [0, -7, 2**53, np.int64(3)]
        numbers, shape = (
            rng.choice(
                [floats, integers, floats + integers, [2**62, 1], [0.1, 3, 2**24 + 1], [0.1, 1e39], [0.1, 1e-50, 7]]
            ),
            draw_shape(rng)[:3],
        )
        options = rng.choice([{}, {}, {"dtype": float}, {"dtype": None}, {"dtype": int}, {"dtype": np.float32}])
        assert_agrees(tt.tensor, draw_nested(rng, shape, numbers), **options)
        assert_agrees(tt.tensor, draw_array(rng), **options)
        assert_agrees(tt.tensor, [draw_tensor(rng, shape, rng.choice([float, int])) for _ in range(2)], **options)


def test_constants_and_reshaping():
    for rng in draws():
        sizes = rng.choices([1, 2, 2, 3, 4, 15, -1, -1, 0, -2, 201, np.int64(2), 1.0], k=rng.choice([0, 1, 2, 2, 3]))
        shape = rng.choice([sizes, tuple(sizes), *sizes[:1]])
        for make in (tt.zeros, tt.ones, tt.eye):
            assert_agrees(make, shape)
        tensor = draw_tensor(rng)
        assert_agrees(Tensor.reshape, tensor, rng.choice([shape, tensor.shape[::-1], -1]))
        assert_agrees(Tensor.reshape, tensor, *sizes, -1)


def test_indexing_and_iteration():
    for rng in draws():
        tensor = draw_tensor(rng)
        assert_agrees(Tensor.__iter__, tensor, finish=list)
        for _ in range(4):
            assert_agrees(Tensor.__getitem__, tensor, draw_index(rng))


def test_changed_copies():
    for rng in draws():
        tensor = draw_tensor(rng)
        before, index = summary(tensor), rng.choice([0, slice(1, None), draw_index(rng)])
        selection = tensor.at[index]
        assert type(tensor.at) is At and type(selection) is Selection
        values = [0.1, 1e39, 3, 2**24 + 1, 2**53 + 1, np.float64(1), True, draw_tensor(rng)]
        values += [draw_tensor(rng, tensor.shape[1:], tensor.dtype.type), draw_array(rng, tensor.shape[1:], float)]
        for value in values:
            assert_agrees(Selection.set, selection, value)
        assert summary(tensor) == before


def test_joining():
    for rng in draws():
        shape, dtype = draw_shape(rng), rng.choice(DTYPES)
        pieces = [draw_tensor(rng, shape, dtype) for _ in range(rng.choice([0, 1, 2, 2, 3]))]
        odd = [draw_tensor(rng, (3, *shape[1:]), dtype), draw_tensor(rng, shape), draw_array(rng, shape, dtype), 1.0]
        pieces += rng.choice([[], [], [rng.choice(odd)]])
        axis = rng.choice([0, 1, -1, -2, 3, -9, None])
        for join in (tt.stack, tt.concat):
            assert_agrees(join, pieces)
            assert_agrees(join, tuple(pieces), axis)
            assert_agrees(join, pieces, axis=axis)


def test_exporting():
    for rng in draws():
        tensor = draw_tensor(rng)
        assert_agrees(Tensor.tolist, tensor)
        assert_agrees(Tensor.numpy, tensor)
        for options in ({}, {"copy": True}, {"copy": False}, {"dtype": complex}):
            assert_agrees(Tensor.__array__, tensor, **options)


@pytest.mark.parametrize("export", [np.asarray, Tensor.numpy])
def test_an_exported_view_stays_read_only_and_keeps_its_elements(export):
    view = export(tt.tensor([1.0, 2.0]))
    for _ in range(3):
        tt.tensor([3.0, 4.0])
    assert view.tolist() == [1.0, 2.0]
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.setflags(write=True)


def test_results_that_are_kept_are_not_reused():
    matrix = tt.sequence((5, 2), 0.0)
    rows = [matrix[place] for place in range(5)]
    reshaped = [matrix[place].reshape(2, 1) for place in range(5)]
    assert [row.tolist() for row in rows] == [row.flatten().tolist() for row in reshaped] == matrix.tolist()


def test_traversals():
    # Python functions and other callables take different paths. `slice` and `max` keep their arguments.
    for rng in draws():
        tensor = draw_tensor(rng, rng.choice([None, None, None, (300,)]))
        assert_agrees(Tensor.elems, tensor)
        assert_agrees(Tensor.subtensor_elems, tensor, *rng.choices([0, 1, -1, 4, np.int64(0), 1.0], k=rng.randrange(3)))
        assert_agrees(Tensor.zip, tensor, draw_tensor(rng, rng.choice([tensor.shape, tensor.shape, None])))
        if tensor.size <= 300:
            f = rng.choice([operator.sub, max, lambda x, y: x - y, lambda x, y: 0.5 * x + y, len])
            for fold in (Tensor.foldl, Tensor.foldr):
                assert_agrees(fold, tensor, f)
                assert_agrees(fold, tensor, rng.choice([f, slice]) if tensor.size < 50 else f, 1.0)
            each = rng.choice([abs, float, repr, lambda x: x * x])
            assert_agrees(Tensor.fold_map, tensor, each, tt.Monoid(0.0, f))


def test_elements_hash_as_a_tuple_does():
    tensor = tt.tensor([1.0, 2.0])
    assert hash(tensor.elems()) == hash((1.0, 2.0)) and hash(tensor.zip(tensor)) == hash(((1.0, 1.0), (2.0, 2.0)))


def test_nothing_leaks_whether_calls_succeed_or_fail():
    a, big, start = tt.sequence((3, 4), 0.0), tt.sequence((30, 40), 0.0), float("1.5")
    array, monoid, index = np.ones(4), tt.Monoid(start, lambda x, y: x + y), (slice(1), 2)
    calls = [
        *(lambda: tt.tensor([[start, 2], [3, 4]]), lambda: tt.tensor([1, start]), lambda: tt.tensor([array, [start]])),
        *(lambda: a[index], lambda: big[1:], lambda: a[::0], lambda: list(a), lambda: a.at[0].set(array)),
        *(lambda: a.at[index].set("1"), lambda: tt.stack([a, a]), lambda: tt.concat([a, a.T]), lambda: np.array(a)),
        *(
            lambda: np.asarray(a),
            a.tolist,
            a.elems,
            lambda: a.zip(a),
            lambda: a.foldl(max),
            lambda: a.foldr(len, start),
        ),
        *(lambda: big.fold_map(abs, monoid), lambda: a.fold_map(len, monoid), lambda: a.foldr(monoid.combine, start)),
        *(lambda: a.fold_map(abs, tt.Monoid(start, max)), lambda: a.fold_map(len, tt.Monoid(start, max))),
    ]

    def usage(repeats):
        for call in calls * repeats:
            outcome(call, (), {}, type)
        gc.collect()
        watched = (a, big, start, array, monoid.combine, index, a.dtype, tt.Elems, Selection)
        return sys.getallocatedblocks(), [sys.getrefcount(each) for each in watched]

    usage(1)
    (blocks, references), (later_blocks, later_references) = usage(100), usage(500)
    assert later_references == references and later_blocks < blocks + 400  # A leak would add 500.


def test_a_routine_is_loaded_once_it_has_been_called_often():
    routine = Routine(Tensor.tolist.__wrapped__, "exporting.to_list")
    results = [(routine(tt.eye(1)), routine.is_loaded) for _ in range(CALLS_BEFORE_LOADING + 1)]
    assert (results[0], results[-1]) == (([[1.0]], False), ([[1.0]], True))


def test_a_caller_near_the_recursion_limit_does_not_fail_for_the_compilation():
    routine = Routine(Tensor.__getitem__.__wrapped__, "indexing.get_item")

    def descend(levels):
        return descend(levels - 1) if levels else {routine(tt.ones(1), 0) for _ in range(CALLS_BEFORE_LOADING)}

    assert descend(sys.getrecursionlimit() - len(inspect.stack(0)) - 30) == {1.0}
    assert routine(tt.ones(1), 0) == 1.0 and routine.is_loaded


def test_a_transpose_gives_the_same_bits_before_and_after_its_kernel():
    rng = np.random.default_rng(0)
    a, v = tt.tensor(rng.normal(size=(13, 11))), tt.tensor(rng.normal(size=13))
    for transpose in (lambda: a.T, lambda: a.mT, lambda: tt.matrix_transpose(a)):
        assert len({tt.einsum("ij,j->i", transpose(), v).tobytes() for _ in range(100)}) == 1


def test_results_too_large_to_pack():
    array = np.random.default_rng(0).normal(size=(3000, 3))
    tensor = tt.tensor(array.tolist())
    assert tensor.tobytes() == tt.stack(list(tensor)).tobytes() == tt.tensor(array).tobytes() == array.tobytes()
    assert tensor.zip(tensor) == tuple(zip(array.flat, array.flat, strict=True))
    assert tensor.foldl(operator.add) == functools.reduce(operator.add, array.flat)
    repeated = tt.broadcast_to(tensor[0], (2**40, 3))
    assert repeated[-1].tolist() == list(repeated.subtensor_elems(2**39)) == array[0].tolist()


def test_threads_get_their_own_results():
    def work(seed):
        rows = (tt.tensor([[seed, step], [0.5, 1.5]]).at[1, 0].set(-1.0) for step in range(3000))
        return sum(tt.stack([row[0], row[1]]).foldl(lambda total, x: total + x) for row in rows)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(work, range(4))) == [3000 * (seed + 1500.0) for seed in range(4)]
    finally:
        sys.setswitchinterval(interval)
