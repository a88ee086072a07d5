"""The recorder, the comparisons and the shrinker themselves, on cases whose answers are known."""

import sys

import pytest

from benchmarks.real.recording import Recorder, Span
from benchmarks.real.scoring import Claim, judge
from benchmarks.real.truth import Slip
from tests.soundness.claims import allows
from tests.soundness.shrinking import shrink
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, variable
from typedtensor.values.kinds import LOST, SOME_FLOAT, Array, Items, OneOf

N = variable("n", "?")


@pytest.fixture
def script(tmp_path):
    (tmp_path / "grids.py").write_bytes(b"import numpy as np\r\ndef grid(n):\r\n    return np.zeros((n, 2))\r\n")
    (tmp_path / "main.py").write_text("from grids import grid\né = grid(3).T @ grid(3)\ngrid(4)\n", encoding="utf-8")
    return tmp_path / "main.py"


def test_a_run_is_recorded_across_modules_and_leaves_no_trace(script):
    recording = Recorder(script).run()
    assert recording.arrays() == {
        Span("grids.py", 3, 11, 3, 27): {(3, 2), (4, 2)},
        Span("main.py", 2, 5, 2, 24): {(2, 2)},
        Span("main.py", 3, 0, 3, 7): {(4, 2)},
    }
    assert recording.shapes[Span("main.py", 2, 5, 2, 14)] == {(2, 3)}
    assert "grids" not in sys.modules


def test_a_slip_is_run_in_place_of_the_file(script):
    slip = Slip(Span("main.py", 2, 5, 2, 14), "grid(3)")
    error = Recorder(script, {"main.py": slip.applied(script.parent)}).run().error
    assert error.startswith("ValueError: matmul") and error.endswith(" at main.py:2")


@pytest.mark.parametrize(
    ("value", "allowed", "refuted"),
    [
        (Array((2, 3)), (2, 3), (3, 2)),
        (Array((UNKNOWN, 3)), (5, 3), (1, 5, 3)),
        (Array((2, ANY_AXES, 3)), (2, 7, 7, 3), (2,)),
        (Array((N, N)), (4, 4), (4, 5)),
        (OneOf((None, Items(()), Array((3,)))), (3,), (4,)),
        (SOME_FLOAT, (), (1,)),
    ],
)
def test_what_a_claim_allows(value, allowed, refuted):
    assert allows(value, allowed) and not allows(value, refuted)
    assert allows(LOST, refuted)


@pytest.mark.parametrize(
    ("claim", "shapes", "outcome"),
    [
        (Claim("(2, 3)"), {(2, 3)}, "exact"),
        (Claim("(2, 3)"), {(2, 3), (2, 4)}, "wrong"),
        (Claim("(min(n, 2), 3)"), {(2, 3)}, "unknown"),
        (Claim("(..., 3)", ("(2, 3)",)), {(2, 3), (4, 3)}, "unknown"),
        (Claim("(..., 3)", ("(2, 3)", "(4, 3)")), {(2, 3), (4, 3)}, "exact"),
        (Claim("(?, 3)"), {(rows, 3) for rows in range(9)}, "exact"),
        (Claim("(?, ?)"), {(rows, 3) for rows in range(9)}, "unknown"),
    ],
)
def test_how_a_printed_claim_is_scored(claim, shapes, outcome):
    assert judge(claim, shapes) == outcome


def test_shrinking_keeps_only_what_matters():
    files = {"main.py": "a = 1\nfor i in range(3):\n    b = f(a) + g(culprit)\n    a += 1\n", "other.py": "c = 2\n"}
    assert shrink(files, lambda files: "culprit" in files["main.py"]) == {
        "main.py": "b = culprit\n",
        "other.py": "pass\n",
    }
