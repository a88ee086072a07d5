"""`f.batched` gives, bit for bit, what calling `f` on each row gives."""

import contextlib
import dataclasses
import signal
import threading
from typing import NamedTuple

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_same, expect_cliff, layouts, needs_llvmlite, outcome
from typedtensor import L, Matrix, Vector
from typedtensor.runtime.dispatch.entry import CAN_COMPILE

RNG = np.random.default_rng(0)


@tt.unroll
def rotate(rotation, point, scale=1.0):
    return rotation @ point * scale


@tt.unroll
def inverse(matrix):
    return np.linalg.inv(matrix)


def test_arguments_without_the_axis_are_shared():
    rotations, points, scales = RNG.normal(size=(5, 3, 3)), RNG.normal(size=(5, 3)), RNG.normal(size=5)
    for args, rows in [
        ((rotations, points), zip(rotations, points, strict=True)),
        ((rotations[0], points, 2.0), ((rotations[0], point, 2.0) for point in points)),
        ((rotations[0], points[:2]), ((rotations[0], point) for point in points[:2])),
        ((rotations, points[0]), ((rotation, points[0]) for rotation in rotations)),
        ((rotations[0], points[0], scales), ((rotations[0], points[0], scale) for scale in scales)),
    ]:
        assert_same(rotate.batched(*args), np.stack([rotate(*row) for row in rows]), tolerance=0)
    assert_same(rotate.batched(point=points, rotation=rotations), rotate.batched(rotations, points), tolerance=0)


def test_an_ambiguous_batch_is_refused_until_it_is_named_or_annotated():
    @tt.unroll
    def annotated(rotation: Matrix[L[3], L[3], float], point: "Vector[L[3], float]"):
        return rotation @ point

    rotation, points = tt.tensor(RNG.normal(size=(3, 3))), tt.tensor(RNG.normal(size=(3, 3)))
    with pytest.raises(tt.ShapeError, match=r"Cannot tell which of \(3, 3\) and \(3, 3\).*batched_over"):
        rotate.batched(rotation, points)
    assert_same(rotate.batched_over("point")(rotation, points), points @ rotation.T)
    assert_same(annotated.batched(rotation, points), points @ rotation.T)


def test_bad_batches_get_clear_errors():
    with pytest.raises(tt.ShapeError, match="leading axes differ"):
        rotate.batched(np.ones((5, 3, 3)), np.ones((6, 3)))
    with pytest.raises(tt.ShapeError, match="No argument has a leading axis"):
        rotate.batched(1.0, 2.0)
    with pytest.raises(TypeError, match="nothing"):
        rotate.batched_over("nothing")(np.eye(3), np.ones((2, 3)))


class Summary(NamedTuple):
    length: float
    is_long: bool
    parts: list


@pytest.mark.parametrize("make", [np.array, tt.tensor])
@pytest.mark.parametrize("rows", [0, 1, 4])
def test_every_part_of_a_result_is_stacked(make, rows):
    summarise = tt.unroll(lambda v: Summary(v @ v, v[0] > 0, [v * 2, 7, "label"]))
    vectors = RNG.normal(size=(rows, 2))
    expected = [(vectors**2).sum(1), vectors[:, 0] > 0, vectors * 2, np.full(rows, 7)]
    length, is_long, doubled, sevens = map(make, expected)
    assert_same(summarise.batched(make(vectors)), Summary(length, is_long, [doubled, sevens, "label"]))


@needs_llvmlite
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_long_batch_has_the_bits_of_single_calls(dtype):
    @tt.unroll
    def step(matrix, shared, t):
        solution = np.linalg.solve(matrix, shared) * np.sin(t)
        return solution, np.where(solution > 0, t, 0.5), solution < 0, solution.argmax()

    matrices, times = RNG.normal(size=(10_003, 2, 2)).astype(dtype), RNG.normal(size=10_003).astype(dtype)
    matrices[[5, 4001]], shared = [[1, 1], [1, 1 + 2e-7]], np.array([1, 2], dtype)
    matrices[6, 0, 0] = np.nan
    singles = [step(matrix, shared, t) for matrix, t in zip(matrices, times, strict=True)]
    assert_same(step.batched(matrices, shared, times), tuple(map(np.stack, zip(*singles, strict=True))), tolerance=0)


def test_rows_that_fail_end_as_single_calls_do():
    matrices = RNG.normal(size=(6, 2, 2))
    matrices[4] = 1
    assert outcome(inverse.batched, matrices)[0] is np.linalg.LinAlgError
    reciprocals, warnings = outcome(tt.unroll(lambda v: 1 / v).batched, np.array([[1.0], [0.0], [4.0]]))
    assert (reciprocals.tolist(), warnings) == ([[1], [np.inf], [0.25]], ["divide by zero encountered in divide"])


def test_any_layout_or_dtype_can_be_batched():
    matrices = RNG.normal(size=(7, 3, 3))
    for other in layouts(matrices):
        assert_same(inverse.batched(other), inverse.batched(matrices), tolerance=0)
    assert tt.unroll(lambda v, i: v[i]).batched_over("i")(np.array([5.0, 6.0]), np.array([1, 0])).tolist() == [6, 5]


def test_a_method_is_batched_with_its_current_attributes():
    class Scaler:
        gain = 2.0

        @tt.unroll
        def apply(self, v):
            return v * self.gain

    scaler, vectors = Scaler(), RNG.normal(size=(4, 2))
    assert_same(scaler.apply.batched(vectors), vectors * 2)
    scaler.gain = 3.0
    assert_same(scaler.apply.batched_over("v")(vectors), vectors * 3)


@needs_llvmlite
def test_another_thread_runs_during_the_loop():
    """The loop's inputs are changed while it runs, which only a thread that holds the GIL meanwhile can do."""
    slow = tt.unroll(lambda v, shared: np.sin(v * np.arange(50)).sum() * 0 + shared[0])
    rows, shared, done = np.ones((50_000, 1)), np.zeros(1), threading.Event()

    def count():
        while not done.is_set():
            shared[0] += 1

    thread = threading.Thread(target=count)
    thread.start()
    try:
        assert any(np.ptp(slow.batched_over("v")(rows, shared)) for _ in range(20))
    finally:
        done.set()
        thread.join()


class Pose(NamedTuple):
    rotation: Matrix[L[3], L[3], float]
    shift: Vector[L[3], float]


@dataclasses.dataclass
class Particle:
    pose: Pose
    mass: float
    name: str = "dust"


def test_a_batch_takes_the_containers_that_it_returns():
    make = tt.unroll(lambda shift: Particle(Pose(tt.eye(3) * 2, shift), shift[0]))
    moment = tt.unroll(lambda particle, point: (particle.pose.rotation @ point + particle.pose.shift) * particle.mass)
    for rows in (3, 7):
        shifts, points = tt.tensor(RNG.normal(size=(2, rows, 3)))
        particles = make.batched_over("shift")(shifts)
        assert_same(moment.batched_over("particle")(particles, points[0]), (2 * points[0] + shifts) * shifts[:, :1])
    assert_same(moment.batched(particles, points), (2 * points + shifts) * shifts[:, :1])
    assert_same(moment.batched(make(shifts[0]), points), (2 * points + shifts[0]) * shifts[0, 0])


def test_a_container_of_settings_is_shared():
    weighted = tt.unroll(lambda settings, v: v * settings["weights"].sum())
    assert_same(weighted.batched({"weights": np.ones(5)}, np.ones((9, 2))), np.full((9, 2), 5.0))


@pytest.mark.parametrize("data", [[1.0, -999.0], [-999.0, 1.0], [[1.0, 2.0], [-999.0, 4.0]]])
def test_a_mask_is_kept(data):
    masked = np.ma.masked_equal(data, -999.0)
    with pytest.warns(tt.UnrollWarning, match="subclass of ndarray") if CAN_COMPILE else contextlib.nullcontext():
        assert tt.unroll(lambda x: x * 2).batched(masked).tolist() == (masked * 2).tolist()


@needs_llvmlite
def test_ctrl_c_stops_a_batch():
    """The handler changes an input, which later rows see only if Python has run between two of them."""
    slow = tt.unroll(lambda v, shared: np.sin(v * np.arange(200)).sum() * 0 + shared[0])
    shared, rows = np.zeros(1), np.ones((100_000, 1))
    slow.batched_over("v")(rows[:2], shared)
    previous = signal.signal(signal.SIGVTALRM, lambda *_: shared.__iadd__(1))
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.001, 0.001)
    try:
        assert np.ptp(slow.batched_over("v")(rows, shared))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def test_rows_that_are_counts_run_one_by_one():
    powers = tt.unroll(lambda v, n: sum(v**k for k in range(n)))
    with expect_cliff("a traced value is used as a count"):
        assert powers.batched(np.full(3, 2.0), np.array([1, 3, 2])).tolist() == [1, 7, 3]
