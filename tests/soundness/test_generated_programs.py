"""Generated programs against their own runs. Set PROGRAM_SAMPLES for a longer search."""

import os
import tempfile
from pathlib import Path

import pytest

from benchmarks.real.recording import Recorder
from tests.soundness.claims import audit
from tests.soundness.generator import SCRIPT, generate
from tests.soundness.shrinking import shrink

SAMPLES = int(os.environ.get("PROGRAM_SAMPLES", "100"))
RUNS = 6
"""Each with other random numbers, so that other branches are taken."""
MOST_STEPS = 100_000
"""Shrinking may take the `break` out of a loop."""
LEAST_SHARE_EXACT = 0.5


def run_and_audit(files):
    """The audit of a program, or the exception that ends a run of it, as text."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        for name, source in files.items():
            (folder / name).write_text(source, encoding="utf-8")
        recorder = Recorder(folder / SCRIPT)
        for seed in range(RUNS):
            if error := recorder.run(seed, MOST_STEPS).error:
                return error
        return audit(folder, recorder.recording)


def least_example(files, problem):
    """A listing of the smallest program found that has the same kind of problem."""

    def problems_of(files):
        outcome = run_and_audit(files)
        return [] if isinstance(outcome, str) else [p for p in outcome.problems if p.split()[0] == problem.split()[0]]

    files = shrink(files, problems_of)
    return "\n".join([*(f"# {name}\n{source}" for name, source in files.items()), *problems_of(files)])


@pytest.fixture(scope="module")
def audits():
    outcomes = {seed: run_and_audit(generate(seed)) for seed in range(SAMPLES)}
    assert not {seed: outcome for seed, outcome in outcomes.items() if isinstance(outcome, str)}
    return outcomes


def test_no_run_contradicts_the_engine(audits):
    if seeds := [seed for seed, outcome in audits.items() if outcome.problems]:
        example = least_example(generate(seeds[0]), audits[seeds[0]].problems[0])
        pytest.fail(f"Seeds {seeds} fail. The first comes down to:\n{example}", pytrace=False)


def test_the_engine_knows_enough_to_be_contradicted(audits):
    exact, arrays = (sum(getattr(outcome, count) for outcome in audits.values()) for count in ("exact", "arrays"))
    assert exact >= LEAST_SHARE_EXACT * arrays
