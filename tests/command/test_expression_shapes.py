"""Merging what the runs of several files observed of one expression."""

import pytest

from typedtensor.engine.expression_shapes import ShapeTable, weaken
from typedtensor.engine.results import FileResult, Observation, Place
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, VariadicDim, show, variable
from typedtensor.values.kinds import LOST, Array, OneOf

N, BATCH = variable("n", "?"), VariadicDim("Batch")
HERE = Place("net.py", 1, 0, 1, 1)


@pytest.mark.parametrize(
    ("shape", "seen", "expected"),
    [
        ((N, 3), (5, 3), "(n, 3)"),
        ((N, 3), (UNKNOWN, UNKNOWN), "(n, 3)"),
        ((N, 3), (5, 4), "(n, ?)"),
        ((N, 3), (2, 5, 3), "(...)"),
        ((N, N), (2, 3), "(n, ?)"),
        ((N + 1, N), (3, 2), "(n + 1, n)"),
        ((N + 1, N), (2, 2), "(?, n)"),
        ((BATCH, 3), (7, 7, 4), "(*Batch, ?)"),
        ((BATCH, 3), (), "(...)"),
        ((2, 3), (ANY_AXES,), "(2, 3)"),
        ((2, 3), (ANY_AXES, 4), "(2, ?)"),
        ((3,), (ANY_AXES, 3, 3), "(...)"),
    ],
)
def test_a_shape_loses_what_a_call_contradicts(shape, seen, expected):
    assert show(weaken(shape, seen)) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([Array((2, 3)), Array((4, 3))], ["(?, 3)"]),
        ([OneOf((None, Array((2,))))], ["(2,)"]),
        ([Array((2,)), LOST], ["(...)"]),
        ([Array(())], []),
        ([LOST], []),
    ],
)
def test_the_values_of_a_functions_own_run_are_joined(values, expected):
    table = ShapeTable([FileResult("net.py", observations={HERE: Observation(values)})])
    assert [show(array.shape) for array in table.arrays("net.py")] == expected


def test_what_calls_saw_is_no_claim_and_is_in_a_fixed_order():
    results = [
        FileResult(path, observations={HERE: Observation(seen={(size,): HERE._replace(path=path)})})
        for path, size in (("a.py", 5), ("b.py", 2), ("c.py", 5))
    ]
    for ordered in (results, results[::-1]):
        (array,) = ShapeTable(ordered).arrays("net.py")
        assert show(array.shape) == "(...)"
        assert [(shape, call.path) for shape, call in array.seen.items()] == [((5,), "a.py"), ((2,), "b.py")]
