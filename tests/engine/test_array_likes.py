"""`ArrayLike` and unions of arrays: the engine and `@checked` refuse the same arguments."""

import runpy

import pytest

from tests.engine.marked import check, check_marks, observation_at, write
from typedtensor import ShapeError
from typedtensor.shapes.dims import show
from typedtensor.values.kinds import Array

FUNCTIONS = """
import typedtensor as tt
from collections.abc import Sequence
@tt.checked
def point(p: tt.ArrayLike[Shape[L[3]]] | None): ...
@tt.checked
def weigh(rows: tt.ArrayLike[Shape[N, L[2]]], weights: "tt.ArrayLike[Shape[N]]"): ...
@tt.checked
def bare(a: tt.ArrayLike, b: tt.ArrayLike): ...
@tt.checked
def listed(p: Array[Shape[L[3]], np.float64] | Sequence[float]): ...
@tt.checked
def either(p: Vec[L[3]] | Mat[N, L[3]]): ...
"""
CALLS = """
point([1, 2, 3]); point((1.0, 2, 3)); point(range(3)); point(ones(3)); point(tt.tensor([1, 2, 3])); point(None)
point([1, 2])  # error: has shape (2,), expected (3,)
point([[1, 2, 3]])  # error: has shape (1, 3)
point(ones(4))  # error: has shape (4,)
point(tt.tensor([1, 2]))  # error: has shape (2,)
point(1.0)  # error: has shape ()
weigh([[1, 2], (3, 4), ones(2)], [1, 2, 3])
weigh([[1, 2], [3, 4]], ones(3))  # error: axis 0 is 3
weigh([[1, 2], [3]], [1, 2])  # error: ragged
bare([1], ones((2, 2)))
listed([1.0]); listed(ones(3)); either(ones(3)); either(ones((5, 3)))
listed(ones(4))  # error: has shape (4,)
either(ones((3, 5)))  # error: has shape (3, 5)
"""


def test_the_engine_and_checked_agree(tmp_path):
    check_marks(tmp_path, FUNCTIONS + CALLS)
    names = runpy.run_path(str(write(tmp_path, FUNCTIONS)[0]))
    for line in CALLS.splitlines():
        if "# error" in line:
            with pytest.raises(ShapeError):
                exec(line, names)
        else:
            exec(line, names)
    with pytest.raises(TypeError, match="is str, expected an array, a list or a tuple"):
        names["point"]("abc")
    endless = []
    endless.append(endless)
    with pytest.raises(ShapeError, match="nested more than 64 deep"):
        names["point"](endless)


def test_inside_a_function_it_converts_to_the_declared_shape(tmp_path):
    program = """
    from typedtensor import ArrayLike
    def wants(p: ArrayLike[Shape[L[2]]]) -> Array[Shape[L[2]], np.float64]:
        return np.asarray(p, dtype=float)
    def f(p: ArrayLike[Shape[N, L[3]]], q: ArrayLike[Shape[L[3]]] | None = None):
        np.asarray(p)  # (N, 3)
        np.array(p[0])  # (3,)
        zeros(len(p))  # (N,)
        ones(3) + p  # (N, 3)
        if q is None:
            q = zeros(3)
        np.asarray(q)  # (3,)
        np.asarray(p) @ ones(4)  # error
        for row in p:
            wants(row)  # error: has shape (3,), expected (2,)
    def guarded(p: ArrayLike[Shape[N]]):
        if len(p) == 3:
            np.asarray(p) + ones(3)  # (3,)
        if p.shape == (4,):
            np.asarray(p) + ones(4)
    def grown(p: ArrayLike[Shape[L[3]]]):
        if isinstance(p, list):
            p.append(1)
            np.asarray(p) + ones(4)
    """
    check_marks(tmp_path, program)


@pytest.mark.parametrize("expression", ["p * 2", "p + p", "p + [1]", "np.int64(2) * p", "ones((4, 4, 4))[p]", "p[1:]"])
def test_what_differs_between_lists_and_arrays_is_unknown(tmp_path, expression):
    program = f"import typedtensor as tt\ndef f(p: tt.ArrayLike[tt.Shape[tt.L[3]]]):\n    np.asarray({expression})\n"
    (path,) = write(tmp_path, program)
    results, errors = check(tmp_path, [path])
    (value,) = observation_at(results[path], len(path.read_text().splitlines())).values
    assert not errors
    assert not isinstance(value, Array) or show(value.shape) == "(...)"
