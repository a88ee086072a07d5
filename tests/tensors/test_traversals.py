"""Traversals give the same results written out and as loops, and their generated source is pinned."""

import functools
import math
import operator
from fractions import Fraction

import numpy as np
import pytest

import typedtensor as tt
from typedtensor import L, Shape, Tensor
from typedtensor.runtime.tensors.traversal_kernels import MOST_UNROLLED

Block = Tensor[Shape[L[2], L[3], L[4]], float]
BLOCK = Block.from_flat(range(24))
CONCATENATION = tt.Monoid((), operator.add)
SHAPES = [(), (0,), (1,), (2, 0, 3), (2, 3, 4), (MOST_UNROLLED,), (MOST_UNROLLED + 1,), (3, MOST_UNROLLED)]


def pair(x, y):
    return x, y


@pytest.mark.parametrize("element", [float, int, bool, complex, np.float32, Fraction])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_traversals_follow_their_definitions(shape, element):
    count = math.prod(shape)
    # Transposed, so that the order in memory is not the order of traversal.
    a = tt.sequence(shape[::-1]).astype(element).T
    b = tt.sequence(shape, 7)
    xs, ys = [a[place] for place in np.ndindex(shape)], list(range(7, 7 + count))
    assert type(a.elems()) is type(a.zip(b)) is tt.Elems
    assert [(type(x), x) for x in a.elems()] == [(element, x) for x in xs]
    assert list(a.zip(b)) == list(zip(xs, ys, strict=True))
    assert list(a.zip_with(b, pair).elems()) == list(zip(xs, ys, strict=True))
    assert (a.map(str).shape, list(a.map(str).elems())) == (shape, [str(x) for x in xs])
    assert a.foldl(lambda done, x: [*done, x], []) == xs
    assert a.foldr(lambda x, rest: [x, *rest], []) == xs
    assert a.fold_map(lambda x: (x,), CONCATENATION) == tuple(xs)
    if count:
        assert b.foldl(operator.sub) == functools.reduce(operator.sub, ys)
        assert b.foldr(operator.sub) == sum(ys[::2]) - sum(ys[1::2])
    if len(shape) > 1:
        assert list(a.subtensor_elems(-1)) == xs[count - count // shape[0] :]


@pytest.mark.parametrize("size", [3, MOST_UNROLLED + 1])
def test_map_calls_once_for_each_element_in_order(size):
    seen = []
    tt.arange(size).map(seen.append)
    assert seen == list(range(size))


@pytest.mark.parametrize("size", [0, 3, MOST_UNROLLED + 1])
def test_unzip_undoes_zip(size):
    a, b = tt.arange(size), tt.arange(size) * 2
    first, second = tt.Vector[int, int].unzip(iter(a.zip(b)))
    assert first.equals(a) and second.equals(b)


def test_a_fold_does_not_recurse():
    assert tt.ones((100_000,)).foldr(operator.add, 0.0) == 100_000


def test_none_is_a_start_like_any_other():
    assert tt.tensor([1, 2]).foldr(pair, None) == (1, (2, None))


def test_a_fold_of_nothing_needs_a_start():
    with pytest.raises(tt.ShapeError, match=r"Cannot fold \(0,\) without a start"):
        tt.zeros((0,)).foldl(max)


def test_a_callbacks_error_passes_through_unchanged():
    with pytest.raises(StopIteration):
        tt.zeros((MOST_UNROLLED + 1,)).map(lambda _: next(iter(())))


def test_zip_neither_broadcasts_nor_takes_arrays():
    with pytest.raises(tt.ShapeError, match=r"Cannot zip \(2, 3, 4\) with \(1, 3, 4\): sizes 2 and 1 differ on axis 0"):
        BLOCK.zip(BLOCK[:1])
    with pytest.raises(TypeError, match="zip takes tensors, not ndarray"):
        BLOCK.zip(np.asarray(BLOCK))


@pytest.mark.parametrize("tensor", [BLOCK, tt.zeros((2, MOST_UNROLLED))])
@pytest.mark.parametrize("position", [1.0, slice(1), None])
def test_a_subtensor_index_is_made_of_integers(tensor, position):
    tensor.subtensor_elems(1)
    with pytest.raises(TypeError):
        tensor.subtensor_elems(position)


def test_elems_is_a_tuple_with_checked_indices():
    elems = BLOCK.subtensor_elems(1, 2)
    assert elems == (20.0, 21.0, 22.0, 23.0) and type(elems[1:]) is tt.Elems
    with pytest.raises(IndexError, match=r"Index 4 is out of range for axis 0 of \(4,\)") as caught:
        elems[4]
    assert isinstance(caught.value, tt.ShapeError)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("zip", (Tensor.zip, BLOCK, BLOCK)),
        ("zip_with", (BLOCK.zip_with, BLOCK, max)),
        ("unzip", (Block.unzip, BLOCK.zip(BLOCK))),
        ("map", (Tensor.map, BLOCK, abs)),
        ("foldl", (Tensor.foldl, BLOCK, max, 0.0)),
        ("foldr", (Tensor.foldr, BLOCK, max, 0.0)),
        ("fold_map", (Tensor.fold_map, BLOCK, str, CONCATENATION)),
        ("subtensor_elems", (Tensor.subtensor_elems, BLOCK, 0)),
    ],
)
def test_generated_source(name, call, golden):
    golden(f"{name}_2x3x4", tt.show_kernel(*call))


def test_a_large_traversal_shows_its_loop():
    assert "for x in reversed(xs):" in tt.show_kernel(tt.zeros((MOST_UNROLLED + 1,)).foldr, max, 0.0)
