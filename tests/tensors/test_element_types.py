"""Conditions are booleans, numbers stay numbers, and an integer tensor can stand in for a float one."""

import numpy as np
import pytest

import typedtensor as tt
from tests.tensors.calls import TEMPLATES, Call, calls
from typedtensor.libraries import find_row
from typedtensor.runtime.describe import describe

UP = tt.tensor([0, 0, 1])


@pytest.mark.parametrize("condition", [~(UP[2] > 0), 1.0, UP, np.array([0.0, 1.0, 2.0]), [0, 1, 1]], ids=repr)
def test_where_refuses_a_condition_that_is_not_boolean(condition):
    with pytest.raises(TypeError, match="where takes a boolean condition"):
        tt.where(condition, UP, -UP)


def test_where_and_clip_of_numbers_are_numbers():
    results = [tt.where(True, 1.5, 0.0), tt.where(np.False_, 1, 2), tt.clip(1.5, -1.0, 1.0), tt.clip(5, max=3)]
    assert [(type(x), x) for x in results] == [(float, 1.5), (int, 2), (float, 1.0), (int, 3)]
    assert tt.acos(tt.clip(1.0 + 1e-12, -1.0, 1.0)) == 0.0
    for result in (tt.where(tt.tensor(True), 1.0, 0.0), tt.clip(2.0, max=tt.tensor(1.0)), tt.clip([2.0], 0, 1)):
        assert type(result) is tt.Tensor and result.item() == 1.0


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda t: t.at[0].set(0.5), [0.5, 0.0, 1.0]),
        (lambda t: t.at[0].set(2.0), [2.0, 0.0, 1.0]),
        (lambda t: t.at[0].set(2), [2, 0, 1]),
        (lambda t: t.at[0].set(1j), [1j, 0j, 1 + 0j]),
        (lambda t: t.at[:2].set(tt.tensor([1.5, 2.0])), [1.5, 2.0, 1.0]),
        (lambda t: t.at[:2].set_elems([1, 1.5]), [1.0, 1.5, 1.0]),
        (lambda t: t.at[:0].set([]), [0, 0, 1]),
        (lambda t: t.at[1:].map(lambda x: x + 0.5), [0.0, 0.5, 1.5]),
        (lambda t: tt.full_like(t, 1.5), [1.5] * 3),
        (lambda t: (t + 1) ** -1, [1.0, 1.0, 0.5]),
        (lambda t: 2**-t, [1.0, 1.0, 0.5]),
        (lambda t: tt.pow(t + 1, -2), [1.0, 1.0, 0.25]),
        (lambda t: tt.reciprocal(t + 1), [1.0, 1.0, 0.5]),
        (lambda t: (t > 0).at[0].set(1), [True, False, True]),
        (lambda t: (t > 0).at[0].set(2), [2, 0, 1]),
        (lambda t: (t > 0).at[0].set(0.5), [0.5, 0.0, 1.0]),
    ],
)
def test_integers_widen_where_they_would_fail_or_be_truncated(change, expected):
    assert [(type(x), x) for x in change(UP).tolist()] == [(type(x), x) for x in expected]


@pytest.mark.parametrize("value", [2, 0.5, 1j, [0.5], np.float32(2), True], ids=repr)
@pytest.mark.parametrize("element", [int, float, complex])
def test_the_checker_knows_the_widened_type(element, value):
    tensor = UP.astype(element)
    row, arguments = find_row("typedtensor.Tensor.at.set"), (tensor, slice(1), value)
    assert row(tuple(map(describe, arguments)), {}) == describe(tensor.at[:1].set(value))
    row = find_row("typedtensor.full_like")
    assert row((describe(tensor), describe(value)), {}) == describe(tt.full_like(tensor, value))


def with_elements(call, dtype):
    numeric = {name: array for name, array in call.arrays.items() if name not in ("mask", "zeros", "positions")}
    return Call(call.text, call.oracle, call.arrays | {name: x.real.astype(dtype) for name, x in numeric.items()})


def test_every_operation_on_floats_gives_the_same_values_on_integers():
    compared = 0
    for template in (each for each in TEMPLATES if "unique_values" not in each):  # which keeps no set order
        for call in calls(template, 3):
            expected = with_elements(call, float).run()
            if isinstance(expected, tt.Tensor | float) and np.asarray(expected).dtype.kind in "fc":
                result = with_elements(call, int).run()
                assert not isinstance(result, Exception), (str(call), result)
                np.testing.assert_allclose(np.asarray(result), expected, 1e-6, 1e-9, err_msg=str(call))
                compared += 1
    assert compared > 400
