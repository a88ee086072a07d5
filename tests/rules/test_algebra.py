"""Sizes as polynomials, against plain integers."""

import operator

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rules.notation import ANY, BATCH, SOME, K, M, N
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import UNKNOWN, at_least, divide_exactly, maximum, minimum, substitute
from typedtensor.shapes.unify import Mismatch, Solver, fits

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
VARIABLES = {"K": K, "M": M, "N": N}
ON_SIZES = {"+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv, "%": operator.mod}
OPERATIONS = {**{name: (f, f) for name, f in ON_SIZES.items()}, "min": (minimum, min), "max": (maximum, max)}
assignments = st.fixed_dictionaries({name: st.integers(1, 40) for name in VARIABLES})


def trees(*operations):
    leaves = st.sampled_from(list(VARIABLES)) | st.integers(1, 6)
    return st.recursive(leaves, lambda inner: st.tuples(st.sampled_from(operations), inner, inner), max_leaves=6)


def symbolic(tree):
    if not isinstance(tree, tuple):
        return VARIABLES.get(tree, tree)
    left, right = symbolic(tree[1]), symbolic(tree[2])
    return UNKNOWN if tree[0] in ("//", "%") and right == 0 else OPERATIONS[tree[0]][0](left, right)


def concrete(tree, sizes):
    """The value of a tree, or `None` if a step leaves what sizes can be: it is negative, or divides by 0."""
    if not isinstance(tree, tuple):
        return sizes.get(tree, tree)
    left, right = concrete(tree[1], sizes), concrete(tree[2], sizes)
    if left is None or right is None or (tree[0] in ("//", "%") and right == 0):
        return None
    value = OPERATIONS[tree[0]][1](left, right)
    return value if value >= 0 else None


def at(dim, sizes):
    return substitute(dim, lambda name: sizes[name.name])


@quick
@given(trees(*OPERATIONS), assignments)
def test_arithmetic_agrees_with_integers(tree, sizes):
    expected = concrete(tree, sizes)
    assert expected is None or at(symbolic(tree), sizes) in (expected, UNKNOWN)


@quick
@given(*[trees("+", "-", "*").map(symbolic)] * 3)
def test_equal_polynomials_are_spelled_alike(a, b, c):
    assert a * (b + c) == c * a + b * a
    assert (a - b) + b == a
    assert b == 0 or divide_exactly(a * b, b) == a
    assert not differ(a + b, b + a)
    assert differ(a, a + 1)


@quick
@given(trees(*OPERATIONS), trees(*OPERATIONS), assignments)
def test_at_least_is_certain(first, second, sizes):
    larger, smaller = concrete(first, sizes), concrete(second, sizes)
    if larger is not None and smaller is not None and at_least(symbolic(first), symbolic(second)):
        assert larger >= smaller


@quick
@given(trees("+", "*").map(symbolic), st.integers(2, 9) | st.just(K))
def test_what_holds_when_a_size_divides_evenly_passes(factor, parts):
    assert not differ(N * factor // parts * parts, N * factor)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (N, M, True),
        (N, 3, True),
        (N // 2, N, True),
        (minimum(N, 2), 3, True),
        (minimum(N, 2), 2, False),
        (minimum(N, M), N, False),
        ((N + 1) // 2, N // 2, False),
        (2 * (N // 2) + 1, N, False),
        (M * (N // M), N, False),
        (SOME, 3, False),
    ],
)
def test_differ(first, second, expected):
    assert differ(first, second) == differ(second, first) == expected


def test_merge_prefers_the_more_telling_size():
    assert [merge(SOME, N), merge(minimum(N, 2), 2), merge(M * (N // M), N)] == [N, 2, N]


@quick
@given(st.lists(st.integers(0, 5), max_size=3), assignments)
def test_the_solver_recovers_the_variables(batch, sizes):
    declared = [(BATCH, N + M, 2 * K + 1), (M, BATCH), (N * M,)]
    actual = [(*batch, sizes["N"] + sizes["M"], 2 * sizes["K"] + 1), (sizes["M"], *batch), (sizes["N"] * sizes["M"],)]

    def solve(shapes):
        solver = Solver()
        for pattern, shape in zip(declared, shapes, strict=True):
            solver.match(pattern, shape, 'Argument "x"')
        solver.finish()
        return solver.resolve((K, M, N, BATCH))

    assert solve(actual) == (sizes["K"], sizes["M"], sizes["N"], *batch)
    with pytest.raises(Mismatch):
        solve([*actual[:2], (actual[2][0] + 1,)])


@quick
@given(st.lists(st.integers(0, 3), max_size=4), st.data())
def test_a_shape_fits_whatever_is_left_of_it(shape, data):
    def blurred():
        sizes = [data.draw(st.sampled_from([size, SOME])) for size in shape]
        if data.draw(st.booleans()):
            start, stop = sorted(data.draw(st.integers(0, len(shape))) for _ in range(2))
            sizes[start:stop] = [ANY]
        return tuple(sizes)

    assert fits(blurred(), blurred())
    assert not fits((*shape, 4), (*blurred(), 5))
