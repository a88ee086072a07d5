"""SciPy's functions of arrays, called with random shapes: every claim is true, and every error is SciPy's too."""

import random
import re
import warnings
from pathlib import Path

import numpy as np
import pytest

from tests.engine.marked import check, observation_at
from typedtensor.values.kinds import Array, Items

pytest.importorskip("scipy")

LINES = [line for line in Path(__file__).with_name("array_calls.txt").read_text().splitlines() if line[0] != "#"]
IMPORTS = "import numpy as np; from scipy import fft, fftpack, linalg, ndimage, signal, special"
CALLS_OF_EACH = 10


def argument(letter, rng):
    def array(rank, *last):
        return f"np.random.random({(*(rng.choice((1, 2, 2, 3)) for _ in range(rank)), *last)})"

    size = rng.choice((1, 2, 2, 3))
    return {
        **dict.fromkeys("AB", array(rng.choice((0, 1, 1, 2, 2, 2, 2, 3)))),
        "M": array(2),
        "V": array(0, rng.randint(2, 4)),
        "X": array(rng.randint(0, 1), rng.choice((6, 9, 10, 41, 300))),
        "Q": f"(np.eye({size}) * {array(rng.choice((0, 0, 1)), 1, 1)})",
        "I": rng.choice((-1, -1, 0, 1)),
        "K": rng.randint(1, 4),
        "F": rng.choice((False, True)),
    }[letter]


def calls_of(line):
    rng, names = random.Random(line), re.search(r"\{(.*)\}", line)
    for template in [line.replace(names[0], name) for name in names[1].split()] if names else [line]:
        for _ in range(CALLS_OF_EACH):
            yield re.sub(r"\b[ABMVXQIKF]\b", lambda letter: str(argument(letter[0], rng)), template)


def agrees(claim, result):
    if isinstance(claim, Items):
        return len(claim.items) == len(result) and all(map(agrees, claim.items, result))
    if not isinstance(claim, Array):
        return True
    sizes = zip(claim.shape, np.shape(result), strict=False)
    return len(claim.shape) == np.ndim(result) and all(a == b for a, b in sizes if isinstance(a, int))


@pytest.mark.parametrize("line", LINES)
def test_calls_agree_with_scipy(line, tmp_path):
    calls, path, names = list(calls_of(line)), tmp_path / "main.py", {}
    path.write_text(IMPORTS + "".join(f"\ndef call_{n}(): return {call}" for n, call in enumerate(calls)))
    results, errors = check(tmp_path, [path])
    rejected = {error.place[1] for error in errors}
    exec(IMPORTS, names)
    np.random.seed(0)
    problems, claimed = [], 0
    for number, call in enumerate(calls, 2):
        try:
            with warnings.catch_warnings(action="ignore"):
                result = eval(call, names)
        except Exception:
            continue
        claims = [] if number in rejected else observation_at(results[path], number).values
        claimed += any(isinstance(claim, (Array, Items)) for claim in claims)
        if number in rejected or not all(agrees(claim, result) for claim in claims):
            problems.append(f"{call}: {claims or 'rejected'}")
    assert not problems, "\n".join(problems)
    assert claimed
