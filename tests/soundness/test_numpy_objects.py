"""NumPy's classes that are described by `libraries/numpy/models.py`, against runs."""

import pytest

from benchmarks.real.recording import Recorder
from tests.soundness.claims import audit

PRELUDE = "import numpy as np\ncolumn, row = np.zeros((4, 1)), np.zeros(3)\n"
KNOWN = [
    "both = np.broadcast(column, row, 1.0)\nresult = np.empty((*both.shape, both.ndim, both.size, both.numiter))",
    "result = np.array([column[i] for i, j in np.ndindex(2, 3)])",
    "result = np.array(list(np.ndindex(column.shape)))",
    "result = np.vectorize(lambda x, y: x + y)(column, row)",
    "@np.vectorize\ndef parts(x):\n    return x, 1\nresult = parts(row)[1]",
]
MERELY_SOUND = [
    "result = np.array([x + y for x, y in np.broadcast(column, row)])",
    "result = np.vectorize(np.outer, signature='(n),(m)->(n,m)')(column, row)",
    "result = np.vectorize(lambda x, table: table[0], excluded={1})(row, np.zeros(5))",
    "f = np.vectorize(lambda x, table: table[0])\nf.excluded.add(1)\nresult = f(row, np.zeros(5))",
    "@np.vectorize(otypes=[float])\ndef half(x):\n    return x / 2\nresult = half(row)",
    "calls = []\nnp.vectorize(lambda x: calls.append(x) or 1)(row)\nresult = np.array(calls)",
]


@pytest.mark.parametrize("source", KNOWN + MERELY_SOUND)
def test_claims_hold(source, tmp_path):
    script = tmp_path.resolve() / "main.py"
    script.write_text(f"{PRELUDE}{source}\n")
    recording = Recorder(script).run()
    outcome = audit(script.parent, recording)
    assert (recording.error, outcome.problems) == (None, [])
    assert outcome.exact == outcome.arrays > 0 or source in MERELY_SOUND
