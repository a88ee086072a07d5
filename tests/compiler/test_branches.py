"""Branches on traced values are compiled, and give what the plain function gives on every path."""

import dataclasses
import linecache
import math
from typing import NamedTuple

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_compiled, assert_same, expect_cliff, needs_llvmlite, outcome

RNG = np.random.default_rng(0)
VECTORS = [np.zeros(3), *RNG.normal(size=(40, 3))]


def sinc(v):
    t = np.linalg.norm(v)
    if t < 1e-4:
        return 1.0 - t * t / 6
    return math.sin(t) / float(t)


def expressions(v):
    x, y, z = v
    return x if x > 0 else 0, x > 0 and y, x > 0 or z < 0, not x > 0, -1 < x < y < 1, "up" if z > 0 else "down"


def early_returns(v):
    if v[0] > 0:
        if v[1] > 0:
            return None
        v = v + 1
    elif v[2] > 0:
        return v[:2], 1
    return v * 2, 0.5


def newton(v):
    x, rounds = v[0] ** 2 + 1.0, 0
    while abs(x * x - 2 - v[1] ** 2) > 1e-9 and rounds < 30:
        x -= (x * x - 2 - v[1] ** 2) / (2 * x)
        rounds += 1
    return x, rounds


def halves_until_short(v):
    while np.linalg.norm(v) > 0.1:
        v = v / 2
    return v


def jumps(v):
    total = 0
    for index, x in enumerate(v):
        if x < -1:
            break
        if x < 0:
            continue
        total += index * x
    else:
        total -= 5
    return total


def nearest(v):
    best, which = math.inf, None
    for name, centre in (("a", -1.0), ("b", 0.0), ("c", 1.0)):
        if (distance := abs(v[0] - centre)) < min(best, 0.4):
            best, which = distance, name
    return best, which


def writes_in_arms(v):
    a, b = v.copy(), np.zeros(3)
    view = a[1:]
    chosen = a if v[0] > 0 else b
    chosen[1] += 10
    if v[1] > 0:
        view *= 2
    b[2] = 7
    return a, b, chosen.copy()


@dataclasses.dataclass
class Hit:
    distance: float
    normal: np.ndarray


def objects_and_lists(v):
    hit, seen, table = Hit(9.0, v), [], {"count": 0}
    for x in v:
        if x > 0:
            hit = Hit(x, -v)
            seen.append(x)
            table["count"] += 1
    hit.distance += 1
    return hit, seen, table


def closures(v):
    total = 0.0

    def add(x):
        nonlocal total
        if x > 0:
            total += x

    for x in (*v, *v, *v, *v):
        add(x)
    return total, [x if x > y else 0.0 for x in v for y in (*v, 0)]


def inside_blocks(v):
    with np.errstate(divide="ignore"):
        if v[0] > 0:
            return 1 / v
    try:
        if v[1] > 0:
            return v * {}["missing"] if v[1] > 100 else v
    finally:
        v = v + 1
    match 1 if v[2] > 1 else 2:
        case 1:
            return -v
    return v


def indexed_by_argmax(v):
    m, k = np.outer(v, v), v.argmax()
    m[k] += 1
    return m[k, (k + 1) % 3], m[:, k], ("x", "y", "z")[k], v[:k].sum() if k else 0.0


def uses_an_iterator(v):
    items = iter(v)
    return next(items) if next(items) > 0 else 0.0, next(items)


class Base:
    def shift(self, v):
        return v + 1


class Derived(Base):
    __gain = 3.0

    def shift(self, v):
        if v[0] > 0:
            v = super().shift(v) * self.__gain
        return v


def on_tensors(v):
    t = tt.tensor(v)
    if t[2] < 0:
        t = t.at[2].set(0.0)
    return t if tt.linalg.norm(t) < 1 else tt.linalg.normalize(t)


@pytest.mark.parametrize(
    "function",
    [
        *(sinc, expressions, early_returns, newton, halves_until_short, jumps, nearest, writes_in_arms),
        *(objects_and_lists, closures, inside_blocks, indexed_by_argmax, uses_an_iterator, Derived().shift, on_tensors),
        lambda v: sorted(v),
        lambda v: max(v, key=abs),
        eval("lambda v: [x if x > 0 else -x for x in v]"),
    ],
)
def test_every_path_is_native_and_right(function):
    assert_compiled(function, [(v,) for v in VECTORS])


def forty_branches(x):
    for k in range(40):
        if x > k / 10:
            x *= 0.9
        else:
            x = max(x + 0.2, 0)
    return x


def test_branches_in_a_row_cost_their_sum():
    assert_compiled(forty_branches, [(x,) for x in RNG.normal(size=20).tolist()])
    assert len(tt.unroll(forty_branches).plan((0.5,), {}).program.steps) < 40 * 30


def test_a_taken_raise_raises():
    class Steep(Exception):
        def __init__(self, slope):
            raised.append(slope)

    @tt.unroll
    def checked(v, step):
        if v[0] > 1:
            raise Steep(f"{v[0]:.1f} at step {step}")
        assert v[1] < 5, "too high"
        return v * 2

    raised = []
    assert [checked(np.ones(2), step).tolist() for step in range(3)] == [[2, 2]] * 3
    assert not raised and len(checked.compiled) <= 1
    with pytest.raises(Steep):
        checked(np.full(2, 2.0), 7)
    with pytest.raises(AssertionError, match="too high"):
        checked(np.array([0, 9.0]), 7)
    assert raised == ["2.0 at step 7"]


def test_errors_in_an_arm_count_only_when_it_is_taken():
    def guarded(x, y):
        return math.log(x) / y if x > -1 else np.sqrt(np.float64(y))

    unrolled = tt.unroll(guarded)
    for x, y in [(2.0, 1.0), (0.0, 1.0), (2.0, 0.0), (-2.0, 0.0), (-2.0, -1.0), (-2.0, 4.0)]:
        assert_same(outcome(unrolled, x, y), outcome(guarded, x, y))


def test_the_bound_of_a_loop_may_be_an_argument():
    def escape_time(c, limit):
        x, rounds = 0.0, 0
        while rounds < limit and abs(x) < 2:
            x, rounds = x * x + c, rounds + 1
        return rounds

    assert_compiled(escape_time, [(c, 100) for c in (0.2, 0.251, 0.3, -1.0, 3.0)])


def test_recursion_on_an_integer_is_unrolled():
    def power(m, n):
        return np.eye(2) if n == 0 else m @ power(m, n - 1)

    assert_compiled(power, [(RNG.normal(size=(2, 2)), 3)])


@needs_llvmlite
def test_a_loop_that_needs_more_rounds_than_were_unrolled_still_ends_right():
    assert_same(tt.unroll(halves_until_short)(np.full(3, 1e40)), halves_until_short(np.full(3, 1e40)))


def test_source_that_has_changed_since_it_was_imported_is_not_used(monkeypatch):
    source, names = "def f(x):\n    if x > 0:\n        return x + 1\n    return x\n", {}
    exec(compile(source, "edited.py", "exec"), names)
    monkeypatch.setitem(linecache.cache, "edited.py", (0, None, source.replace("+ 1", "+ 2").splitlines(True), ""))
    assert_compiled(names["f"], [(1.0,), (-1.0,)])


class State(NamedTuple):
    position: np.ndarray
    speed: float


def test_branches_in_a_batch():
    @tt.unroll
    def bounce(state):
        if state.position[0] < 0:
            return State(-state.position, 0)
        return state

    states = State(RNG.normal(size=(50, 2)), RNG.normal(size=50))
    is_below = states.position[:, 0] < 0
    expected = State(np.where(is_below[:, None], -1, 1) * states.position, np.where(is_below, 0, states.speed))
    assert_same(bounce.batched(states), expected)


def test_the_identity_of_a_chosen_array_is_the_plain_functions():
    def function(a, b):
        chosen = a if a[0] > 0 else b
        return chosen is a

    unrolled = tt.unroll(function)
    with expect_cliff("which object a branch has chosen"):
        assert [unrolled(np.full(2, x), np.zeros(2)) for x in (-1.0, 1.0)] == [False, True]
