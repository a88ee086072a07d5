"""Data becomes a tensor unchanged, or is refused with the reason."""

import itertools
import re
from decimal import Decimal
from fractions import Fraction
from typing import Any, NewType, TypeVar, TypeVarTuple, get_args

import numpy as np
import pytest

import typedtensor as tt
from typedtensor import Add, L, Matrix, Shape, Size, Tensor, UnitVector, Vector

N = TypeVar("N", bound=int)
Batch = TypeVarTuple("Batch")
HUGE = 2**53 + 1


@pytest.mark.parametrize(
    ("data", "element", "error", "message"),
    [
        ([1.5], int, ValueError, "Cannot store 1.5 in a tensor of int without changing it"),
        (np.array([1.0, 2.5]), int, ValueError, "Cannot store 2.5"),
        ([np.nan], int, ValueError, "Cannot store nan"),
        ([2.0**63], int, ValueError, "Cannot store 9.2"),
        ([2**63], None, ValueError, "9223372036854775808 in a tensor of int: it is out of range for int64"),
        ([-1, 2**63], None, ValueError, "out of range for int64"),
        ([10**5000], None, ValueError, "an integer of 16610 bits"),
        ([10**400], float, ValueError, "an integer of 1329 bits"),
        ([300], np.uint8, ValueError, "out of range for uint8"),
        (np.array([-1]), np.uint64, ValueError, "out of range for uint64"),
        ([HUGE], float, ValueError, f"Cannot store {HUGE}"),
        ([0.5, HUGE], None, ValueError, f"Cannot store {HUGE}"),
        ([[np.nan], [HUGE]], None, ValueError, f"Cannot store {HUGE}"),
        ([2**24 + 1], np.float32, ValueError, "Cannot store 16777217"),
        ([0.5, 2**24 + 1], np.float32, ValueError, "Cannot store 16777217"),
        ([1e300], np.float32, ValueError, "Cannot store 1e+300"),
        ([2], bool, ValueError, "Cannot store 2 in a tensor of bool"),
        ([1j], float, ValueError, "Cannot store 1j"),
        ([Fraction(1, 3)], float, ValueError, "Cannot store Fraction(1, 3)"),
        ([Fraction(1, 2)], int, ValueError, "Cannot store Fraction(1, 2)"),
        (["1"], float, TypeError, "Cannot store text ('1') in a tensor of float"),
        (["1/2"], Fraction, TypeError, "Cannot store text"),
        (np.array(["1"]), int, TypeError, "Cannot store text"),
        ([1], str, TypeError, "Cannot store int (1) in a tensor of str"),
        ("12", None, TypeError, "Cannot make a tensor of text"),
        (bytearray(b"12"), None, TypeError, "Cannot make a tensor of text"),
        ([bytearray(b"12")], None, TypeError, "Cannot make a tensor of text"),
        ([1, "2"], None, TypeError, "Cannot make a tensor of text ('2')"),
        ([1.0, None], None, TypeError, "NoneType"),
        ({1, 2}, None, TypeError, "set"),
        (iter([1]), None, TypeError, "list_iterator"),
        (np.array(["2020-01-01"], "M8[ns]"), int, TypeError, "Cannot store datetime64"),
        (np.ma.array([1, 2], mask=[0, 1]), None, ValueError, "has no mask"),
        ([np.ma.array([1, 2], mask=[0, 1])], None, ValueError, "has no mask"),
        ([[1, 2], [3]], None, tt.ShapeError, "Ragged nesting: item 0 has shape (2,), but item 1 has (1,)"),
        ([[Fraction(1)], 2], Fraction, tt.ShapeError, "Ragged nesting"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_data_is_refused(data, element, error, message):
    with pytest.raises(error, match=re.escape(message)):
        tt.tensor(data, dtype=element)
    with pytest.raises(error, match=re.escape(message)):
        Tensor[Any, element or Any](data)


@pytest.mark.parametrize(
    ("data", "element", "expected"),
    [
        ([1.0, 2.0], int, [1, 2]),
        ([1.0, HUGE], int, [1, HUGE]),
        ([2**64 - 1, 0], np.uint64, [np.uint64(2**64 - 1), np.uint64(0)]),
        ([2**80], float, [2.0**80]),
        ([1e300, 1], None, [1e300, 1.0]),
        ([0.1], np.float32, [np.float32(0.1)]),
        ([0, 1], bool, [False, True]),
        ([1 + 0j], float, [1.0]),
        ([Fraction(1, 2), 1], None, [Fraction(1, 2), Fraction(1)]),
        ([Fraction(1, 2)], float, [0.5]),
        ([1, 0.5], Decimal, [Decimal(1), Decimal("0.5")]),
        (["ab"], str, ["ab"]),
        ([10**30], object, [10**30]),
        (range(2), None, [0, 1]),
        (np.array([1, 2], ">i8"), None, [1, 2]),
        (np.array([1.0, 2.0], object), None, [1.0, 2.0]),
        ([tt.tensor(1.0), 2], None, [1.0, 2.0]),
    ],
)
def test_good_data_keeps_its_values(data, element, expected):
    assert [(type(x), x) for x in tt.tensor(data, dtype=element)] == [(type(x), x) for x in expected]


@pytest.mark.parametrize("width", [1, 2])
def test_data_that_contains_itself_is_refused(width):
    loop = []
    loop += [loop] * width
    with pytest.raises(tt.ShapeError, match="nested more than 64 deep"):
        tt.tensor(loop)


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.astype(np.int32).at[0].set(1.5),
        lambda t: t.astype(np.int32).at[:].set_elems([1, 1.5]),
        lambda t: t.at[0].set(2**63),
        lambda t: (t + HUGE + 1).at[0].set(0.5),
        lambda t: t.prepend(2**63),
        lambda t: tt.full_like(t, 1.5, dtype=int),
        lambda t: tt.full((2,), 1.5, dtype=int),
        lambda t: t.map(lambda x: x + 2**63),
        lambda t: tt.sequence((3,), 2**63 - 2),
        lambda t: tt.linspace(0, 1, 3, dtype=int),
    ],
)
def test_no_operation_that_stores_a_value_truncates_it(change):
    with pytest.raises(ValueError, match="Cannot store"):
        change(tt.tensor([1, 2]))


def test_a_callback_may_mix_integers_and_floats():
    assert tt.tensor([-1.5, 2.5, np.inf]).map(lambda x: max(x, 0)).tolist() == [0.0, 2.5, np.inf]
    with pytest.raises(ValueError, match=f"Cannot store {HUGE}"):
        tt.tensor([-1.5, 1e300]).map(lambda x: min(x, HUGE))


def test_where_does_not_wrap_an_integer():
    with pytest.raises(OverflowError):
        tt.where(tt.tensor([False]), tt.tensor([1], dtype=np.uint8), 300)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Matrix[int, L[3], float]([[1, 2]]), "The data has shape (1, 2), expected (?, 3): axis 1 is 2, not 3"),
        (lambda: Matrix[N, N, float]([[1, 2]]), "expected (N, N): axis 1 is 2, not 1"),
        (lambda: Matrix[N, Add[N, L[1]], float]([[1]]), "expected (N, N + 1)"),
        (lambda: Tensor[Shape[*Batch, L[3]], float](1.0), "it has 0 axes, not 1 or more"),
        (lambda: Vector[Size[Shape[L[2], L[3]]], int]([1]), "expected (6,)"),
        (lambda: Vector[L[2], int].from_flat([1]), "Cannot fill (2,) with 1 element: it takes 2"),
        (lambda: Vector[L[2], int].from_flat(range(10**15)), "it takes 2"),
        (lambda: Vector[L[2], int].from_flat(itertools.count()), "Cannot fill (2,) with more than 2 elements"),
        (lambda: Matrix[int, L[2], int].from_flat([1]), "it takes a multiple of 2"),
        (lambda: Matrix[int, int, int].from_flat([1]), "settles only one unknown size"),
        (lambda: tt.zeros((2,)).at[:].set_elems(itertools.count()), "Cannot fill (2,) with more than 2 elements"),
    ],
)
def test_a_declared_shape_is_enforced(make, message):
    with pytest.raises(tt.ShapeError, match=re.escape(message)):
        make()


def test_open_sizes_follow_from_the_data():
    assert Matrix[int, L[2], int].from_flat(iter(range(6))).shape == (3, 2)
    assert Matrix[int, L[3], float]([]).shape == (0, 3)
    assert Tensor[Shape[int, ...], float]([[1], [2]]).shape == (2, 1)
    assert Tensor[Shape[()], float].from_flat([1]).item() == 1.0
    assert Tensor([1, 2]).equals(tt.tensor([1, 2]))


def test_an_empty_array_keeps_its_shape():
    assert tt.tensor(np.empty((0, 3)), dtype=Fraction).shape == tt.tensor(np.empty((0, 3), object)).shape == (0, 3)
    with pytest.raises(tt.ShapeError, match=re.escape("item 1 has (0, 3)")):
        tt.tensor([np.ones((1, 3)), np.ones((0, 3))])


def test_elements_may_be_sequences():
    pairs = Vector[L[2], tuple[int, int]]([(1, 2), (3, 4)])
    assert pairs.shape == (2,) and pairs[1] == (3, 4)
    assert pairs.at[0].set((5, 6)).append((7, 8)).tolist() == [(5, 6), (3, 4), (7, 8)]
    assert pairs.at[0].map(lambda pair: pair[::-1]).tolist() == [(2, 1), (3, 4)]


def test_a_subclass_declares_what_its_base_does():
    class Point(Vector[L[3], NewType("Metres", float)]):
        pass

    assert type(Point([1, 2, 3])) is Point and Point.from_flat(range(3)).dtype == float
    with pytest.raises(tt.ShapeError):
        Point([1, 2])


def test_a_unit_vector_has_length_one():
    assert type(UnitVector[L[2], float]([0.6, 0.8])) is UnitVector
    with pytest.raises(ValueError, match="has length 1, not 5"):
        UnitVector[L[2], float]([3, 4])
    with pytest.raises(tt.ShapeError):
        UnitVector[L[3], float]([0.6, 0.8])


def test_annotations_evaluate():
    assert Matrix[L[2], N, float][L[3]] == Tensor[Shape[L[2], L[3]], float]
    assert tt.Array[Shape[N], np.float64] == np.ndarray[tuple[N], np.dtype[np.float64]]
    assert get_args(Vector[N, float] | None) == (Vector[N, float], type(None))
    assert get_args(tt.Elems[L[2], float]) == (L[2], float)
    with pytest.raises(TypeError, match=r"written L\[3\], not 3"):
        Tensor[Shape[3], float]([1, 2, 3])
