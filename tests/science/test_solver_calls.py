"""SciPy's geometry, interpolation, solvers and statistics, against SciPy itself on seeded random shapes."""

import os
import random
import re
import warnings
from pathlib import Path

import pytest

from tests.engine.marked import check, observation_at, write
from typedtensor.shapes.dims import UNKNOWN, VariadicDim
from typedtensor.values.kinds import Array

pytest.importorskip("scipy")

LINES = Path(__file__).with_name("solver_calls.txt").read_text(encoding="utf-8").splitlines()
CALLS = [line for line in LINES if not line.startswith("#")]
ROUNDS = int(os.environ.get("SCIPY_ROUNDS", "6"))
IMPORTS = """\
import numpy as np
from scipy import integrate, interpolate, optimize, spatial, stats
from scipy.spatial import distance
from scipy.spatial.transform import Rotation, Slerp
"""


def operands(draw):
    """Source text for each letter. Shapes are often alike, so that many calls succeed."""

    def shape():
        return tuple(draw.choice((1, 2, 2, 3, 3, 4)) for _ in range(draw.choice((0, 1, 1, 1, 2, 2, 2, 3))))

    common, count = shape(), draw.choice((5, 6))
    counts = (count, count, count, 11 - count)
    arrays = {name: draw.choice((common, common[-1:], shape())) for name in "abc"}
    arrays |= {name: (draw.choice(counts), draw.choice((2, 3))) for name in "pqr"}
    return {
        **{name: f"np.random.default_rng({ord(name)}).random({sizes})" for name, sizes in arrays.items()},
        **{name: f"np.linspace(0.0, 1.0, {draw.choice(counts)})" for name in "uvw"},
        "i": str(draw.choice((0, 0, 1, -1))),
        "k": str(draw.choice((1, 2, 3))),
    }


def true_shape(source):
    """`None` if SciPy refuses the call."""
    names = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            exec(f"{IMPORTS}{source}result = call()", names)
        except Exception:
            return None
    return None if names["result"] is None else names["np"].shape(names["result"])


def allows(claim, shape):
    if any(isinstance(size, VariadicDim) for size in claim):
        return True
    return len(claim) == len(shape) and all(
        size is UNKNOWN or not isinstance(size, int) or size == true for size, true in zip(claim, shape, strict=True)
    )


@pytest.mark.parametrize("call", CALLS)
def test_no_call_that_runs_is_refused_or_given_a_wrong_shape(call, tmp_path):
    draw, sources = random.Random(call), []
    for _ in range(ROUNDS):
        used = {name: text for name, text in operands(draw).items() if re.search(rf"\b{name}\b", call)}
        sources.append(f"def call():\n    {', '.join(used)} = {', '.join(used.values())}\n    return {call}\n")
    (path,) = write(tmp_path, IMPORTS + "".join(text.replace("call", f"call{n}", 1) for n, text in enumerate(sources)))
    results, errors = check(tmp_path, [path])
    refused = {error.place[1]: error.message for error in errors}
    last_line = len(path.read_text(encoding="utf-8").splitlines())
    for line, source in zip(range(last_line, 0, -3), reversed(sources), strict=False):
        if (shape := true_shape(source)) is not None:
            assert line not in refused, (source, refused[line])
            for value in observation_at(results[path], line).values:
                assert not isinstance(value, Array) or allows(value.shape, shape), (source, value.shape, shape)
