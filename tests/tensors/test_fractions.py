"""A tensor of fractions stays exact, or says why it cannot."""

import math
from decimal import Decimal
from fractions import Fraction

import pytest

import typedtensor as tt

MIXING = {
    "concat": (lambda x: tt.concat([tt.tensor([7]), x]), [7, 1, 2]),
    "stack": (lambda x: tt.stack([[7, 8], x]), [7, 8, 1, 2]),
    "block": (lambda x: tt.block([[7, x]]), [7, 1, 2]),
    "where": (lambda x: tt.where(x > 1, x, 7), [7, 2]),
    "where, none kept": (lambda x: tt.where(x > 5, x, 7), [7, 7]),
    "clip": (lambda x: x.clip(7), [7, 7]),
    "clip of integers": (lambda x: tt.tensor([0, 7]).clip(x), [1, 7]),
    "maximum": (lambda x: tt.maximum(7, x), [7, 7]),
    "minimum": (lambda x: tt.minimum(x, 0), [0, 0]),
    "rank 0": (lambda x: tt.maximum(x[:1].reshape(()), 7), [7]),
    "cumulative_sum": (lambda x: tt.cumulative_sum(x, include_initial=True), [0, 1, 3]),
    "cumulative_prod": (lambda x: tt.cumulative_prod(x, include_initial=True), [1, 1, 2]),
}


@pytest.mark.parametrize("kind", [Fraction, Decimal])
@pytest.mark.parametrize("name", MIXING)
def test_integers_among_exact_numbers_take_their_class(name, kind):
    mix, expected = MIXING[name]
    thirds = (mix(tt.tensor([1, 2], dtype=kind)) / 3).elems()
    assert list(thirds) == [kind(number) / 3 for number in expected]
    assert set(map(type, thirds)) == {kind}


def test_infinity_can_still_mask_fractions():
    x = tt.tensor([1, 2], dtype=Fraction)
    assert tt.where(x > 1, x, math.inf).min() == 2


def test_the_larger_of_two_numbers_is_a_number():
    assert repr(tt.maximum(1.0, 2)) == "2.0"
    assert repr(tt.maximum(Fraction(1, 2), 2)) == "Fraction(2, 1)"


@pytest.mark.parametrize("call", [tt.sqrt, tt.isnan, tt.std, lambda x: tt.allclose(x, x), lambda x: tt.atan2(x, x)])
def test_functions_of_floats_name_the_way_out(call):
    with pytest.raises(TypeError, match=r"cannot compute with these elements; astype\(float\)"):
        call(tt.tensor([1, 2], dtype=Fraction))
