"""`tt.scan` gives what a Python loop gives."""

import dataclasses
import functools
import math
import sys
from typing import NamedTuple

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_same, needs_llvmlite, outcome

RNG = np.random.default_rng(0)
XS = RNG.normal(size=(30, 2))


def looped(step, state, xs):
    ys = []
    for x in xs:
        state, y = step(state, x)
        ys.append(y)
    return state, ys


def smooth(mean, x):
    return 0.9 * mean + 0.1 * x, (mean @ x, mean)


@pytest.mark.parametrize("make", [np.array, tt.tensor])
def test_the_state_and_the_stacked_outputs(make):
    state, ys = looped(smooth, np.ones(2), XS)
    expected = make(state), tuple(make(np.stack(parts)) for parts in zip(*ys, strict=True))
    assert_same(tt.scan(smooth, make(np.ones(2)), make(XS)), expected)
    assert_same(tt.scan(tt.unroll(smooth), make(np.ones(2)), make(XS), 30), expected)


def test_in_reverse_each_output_stays_beside_its_row():
    assert_same(
        tt.scan(lambda total, x: (total + x, total + x), 0, np.arange(4), reverse=True), (6, np.array([6, 6, 5, 3]))
    )


def test_without_rows():
    assert tt.scan(lambda pair, _: ((pair[1], pair[0] + pair[1]), None), (0, 1), length=50) == (
        (12586269025, 20365011074),
        None,
    )
    assert_same(tt.scan(smooth, np.ones(2), XS[:0]), (np.ones(2), (np.empty(0), np.empty((0, 2)))))


@dataclasses.dataclass
class Ball:
    height: float
    speed: float
    bounces: int
    is_resting: bool
    name: str = "ball"


class Push(NamedTuple):
    force: float
    is_on: bool


def fall(ball, push):
    if ball.is_resting:
        return ball, {"height": 0}
    speed = ball.speed - 0.1 + (push.force if push.is_on else 0)
    if ball.height + speed < 0:
        return Ball(0, -speed / 2, ball.bounces + 1, ball.bounces >= 3), {"height": 0.0}
    return dataclasses.replace(ball, height=ball.height + speed, speed=speed), {"height": ball.height}


def test_containers_branches_and_a_state_that_starts_as_integers():
    pushes = Push(RNG.normal(size=60) / 50, RNG.random(60) < 0.5)
    ball, ys = looped(fall, Ball(1, 0, 0, False), map(Push, *pushes))
    expected = Ball(0.0, float(ball.speed), 4, True), {"height": np.array([y["height"] for y in ys], float)}
    assert_same(tt.scan(fall, Ball(1, 0, 0, False), pushes), expected)


@needs_llvmlite
def test_the_loop_runs_no_python_and_new_closures_need_no_new_kernel():
    def run(gain, steps):
        return tt.scan(lambda x, _: (min(x * gain, 5.0), x), 1.0, length=steps)[0]

    assert run(2.0, 2) == 4
    frames = []
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code.co_name))
    try:
        assert run(0.5, 100_000) == 0
    finally:
        sys.setprofile(None)
    assert len(frames) < 1000


def test_steps_that_do_not_stand_are_the_plain_functions():
    def step(best, x):
        return min(best, 1 / x), 1 / x

    (best, ys), warnings = outcome(tt.scan, step, math.inf, np.array([2.0, 0.0, 4.0, np.inf]))
    assert (best, ys.tolist(), len(warnings)) == (0, [0.5, np.inf, 0.25, 0], 1)
    with pytest.raises(ValueError, match=r"domain|nonnegative"):
        tt.scan(lambda x, _: (math.sqrt(x) - 1, x), 9.0, length=5)


def test_inside_an_unrolled_function_and_a_derivative():
    def final(gain):
        return tt.scan(lambda x, u: (x * gain + u, x), 1.0, np.arange(3.0))

    assert_same(tt.unroll(final)(2.0), final(2.0))
    assert tt.jacobian(lambda gain: final(gain)[0])(2.0) == 13


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: tt.scan(lambda s, x: (s[:1], x), np.ones(2), XS), tt.ShapeError, r"turns \(2,\) into \(1,\)"),
        (lambda: tt.scan(lambda s, x: ((s, s), x), 1.0, XS), TypeError, "turns a float into a tuple"),
        (lambda: tt.scan(lambda s, x: s, 1.0, XS), TypeError, "returns the new state and an output"),
        (lambda: tt.scan(smooth, 1.0, XS, 3), tt.ShapeError, r"lengths \[3, 30\]"),
        (lambda: tt.scan(smooth, 1.0), TypeError, "xs or a length"),
        (lambda: tt.scan(smooth, 1.0, 2.0), TypeError, "holds a float"),
        (lambda: tt.scan(lambda s, x: (s + RNG.normal(), x), 1.0, XS), tt.UnrollError, "<lambda>: A random draw"),
    ],
)
def test_mistakes(call, error, message):
    with pytest.raises(error, match=message):
        call()


@needs_llvmlite
def test_a_long_scan_has_the_bits_of_short_ones():
    matrix, limit = RNG.normal(size=(3, 3)) + 4 * np.eye(3), 0.5

    def step(x, t):
        x = np.linalg.solve(matrix, x + np.linalg.eigvalsh(matrix)) + np.sin(t)
        if limit > 0 and x[0] > limit:
            x = np.sort(x) * np.log(limit)
        return x, x[0]

    times, state, parts = np.linspace(0, 100, 60_000), np.ones(3), []
    for short in np.split(times, 20):
        state, ys = tt.scan(step, state, short)
        parts.append(ys)
    assert_same(tt.scan(step, np.ones(3), times), (state, np.concatenate(parts)), tolerance=0)


@needs_llvmlite
def test_the_fixed_steps_of_a_long_scan_follow_their_inputs():
    matrix = RNG.normal(size=(4, 4)) + 4 * np.eye(4)

    def step(x, _):
        return np.linalg.inv(matrix) @ x + 1, None

    for _ in range(2):
        matrix += np.eye(4)
        fixed_point = np.linalg.solve(np.eye(4) - np.linalg.inv(matrix), np.ones(4))
        assert_same(tt.scan(step, np.ones(4), length=60_000)[0], fixed_point)
    matrix[:] = 1
    with pytest.raises(np.linalg.LinAlgError):
        tt.scan(step, np.ones(4), length=60_000)


@dataclasses.dataclass
class Pair:
    near: np.ndarray
    far: np.ndarray

    @functools.cached_property
    def gap(self):
        return self.far - self.near


def test_nothing_of_the_first_state_is_taken_for_granted():
    def step(pair, x):
        return Pair(pair.near + 1, pair.far + 3 * (pair.far is not x)), pair.gap

    same = np.zeros(1)
    assert tt.scan(step, Pair(same, same), length=3)[1].tolist() == [[0], [2], [4]]
    assert tt.scan(lambda state, x: (state, x), None, length=3) == (None, None)
