"""Leaving out overloads of NumPy's changes nothing that mypy infers or says."""

import os

from tests.checker.running import run_mypy

DATA = [
    *("1", "[]", "[[]]", "[1, 2]", "(1.5, -2)", "[[1, 2], (3, 4)]", "[1j]", "[True]", "['a']", "['a', 1]"),
    *("[np.nan, 1]", "[np.nan]", "[single, single]", "[single, 1]", "[anything, 1]", "[None, 1]", "[missing, 1]"),
]
OPTIONS = ["", ", dtype=float", ", dtype=np.int8", ", dtype=3", ", np.float32", ", ndmin='two'"]
NAMES = ["'int64'", "'f4'", "'O'", "'<u2'", "'timedelta64[s]'", "'U7'", "'nonsense'", "''", "float", "3", "'i1', 3.5"]
CALLS = [
    *(f"np.array({data}{options})" for data in DATA for options in OPTIONS),
    *(f"np.{function}({data})" for function in ("asarray", "asanyarray") for data in [*DATA, "[1, len(1)]"]),
]


def test_types_and_errors_are_those_of_bare_mypy(tmp_path):
    path = tmp_path / "pruned.py"
    lines = ["from typing import Any", "import numpy as np", "single: np.float32", "anything: Any"]
    lines += [f"reveal_type({call}.dtype)" for call in CALLS]
    lines += [f"reveal_type(np.dtype({name}))" for name in NAMES]
    path.write_text("\n".join(lines))
    arguments = "--cache-dir", os.devnull, path  # mypy 1.18 words overloads differently once they are cached.
    expected = run_mypy(*arguments, plugin=False)
    assert sum(message.severity == "error" for message in expected) > len(DATA)
    assert run_mypy(*arguments) == expected
