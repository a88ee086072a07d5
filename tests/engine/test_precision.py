"""Shapes and mistakes that are found only by reasoning about paths and loops, against runs of the same programs."""

import textwrap

import pytest

from benchmarks.real.recording import Recorder
from tests.soundness.claims import audit

PRELUDE = "import os\nimport numpy as np\nx, image = np.zeros(1000), np.zeros((300, 400))\n"
EXACT = {
    "windows": "result = np.array([x[i : i + 4] for i in range(len(x) - 3)])",
    "windows behind": "n = 5\nresult = np.array([x[i - n : i] for i in range(n, 1000)])",
    "batches": "for k in range(250):\n    result = x[k * 4 : (k + 1) * 4]",
    "patches": "for i in range(0, 298, 3):\n    for j in range(398):\n        result = image[i : i + 3, j : j + 3]",
    "placeholders": "result = np.array([[None] * 3]).T",
    "sure to be caught": """
        def as_matrix(value):
            try:
                np.array(value).shape[0]
            except IndexError:
                return np.eye(2) * value
            return np.array(value)
        result = as_matrix(1.0)
        try:
            other = x @ image
        except ValueError:
            other = image.T
        result = other
    """,
}
SOUND = {
    "a short last batch": "for i in range(0, 1000, 3):\n    result = x[i : i + 3]",
    "a start below zero": "for i in range(500):\n    result = x[i - 2 : i]",
    "a growing window": "for i in range(500):\n    result = x[i : 2 * i]",
    "empty at both ends": "for i in range(-400, 401):\n    result = x[i * i - 4 : i * i]",
    "a counter that is rebound": "for i in range(500):\n    i = i * i\n    result = x[i : i + 2]",
    "a counter that is hidden": "for i in range(300):\n    result = [x[i : i + 2] for i in range(700, 1000)][-1]",
    "sizes that may agree": """
        def add(n: int):
            result = np.zeros(7)
            try:
                np.zeros(n) + np.zeros(n + 1)
                result = np.zeros(8)
            except ValueError:
                pass
            return result
        add(1), add(2)
    """,
    "a closure that was called before": """
        def hold(kept):
            def exchange(new):
                nonlocal kept
                kept, old = new, kept
                return old
            return exchange
        held = hold(x)
        def swap():
            return held(image)
        swap()
    """,
    "a member of a local class that is assigned later": """
        def main():
            class Base:
                shared = x
            class Child(Base):
                pass
            def read():
                return Child.shared.T
            Base.shared = image
            read()
        main()
    """,
    "a method of a local class that unknown code calls": """
        import re
        def main():
            class Turner:
                def turn(self, _):
                    nonlocal result
                    result = image
                    return ""
            result, turner = x, Turner()
            re.sub("x", lambda match: turner.turn(match), "x")
            return result.T
        main()
    """,
    "a subclass that intercepts attributes": """
        class Base:
            def __init__(self):
                self.pixels = np.zeros((2, 3))
                print(self.pixels)
        class Turning(Base):
            def __setattr__(self, name, value):
                super().__setattr__(name, value.T)
        Turning()
    """,
    "one arm fails": """
        def apply(a):
            if os.getpid() < 0:
                return a @ image
            else:
                return a
        apply(x)
    """,
    "a size that a later arm takes": """
        def check(a):
            if len(a) == 3:
                return a
            elif a.ndim == 1:
                return a[:3]
            else:
                raise ValueError
        check(x)
    """,
}
CAUGHT = {
    "Cannot multiply": """
        def apply(a):
            if os.getpid() > 0:
                return a @ image
            else:
                return np.dot(a, image)
        apply(x)
    """,
    "This raises, as `len(a) == 3` does not hold: it compares 1000 with 3": """
        def check(a):
            if len(a) == 3:
                return a
            elif len(a) == 0:
                return np.zeros(3)
            else:
                raise ValueError
        check(x)
    """,
}


@pytest.fixture
def run(tmp_path):
    def run_and_audit(source):
        script = tmp_path.resolve() / "main.py"
        script.write_text(PRELUDE + textwrap.dedent(source))
        recording = Recorder(script).run()
        return recording.error, audit(script.parent, recording)

    return run_and_audit


@pytest.mark.parametrize("name", [*EXACT, *SOUND])
def test_a_correct_program(name, run):
    error, outcome = run((EXACT | SOUND)[name])
    assert (error, outcome.problems) == (None, [])
    assert outcome.exact == outcome.arrays or name in SOUND


@pytest.mark.parametrize("message", CAUGHT)
def test_a_program_that_crashes(message, run):
    error, outcome = run(CAUGHT[message])
    assert error.startswith("ValueError")
    assert len(outcome.problems) == 1 and message in outcome.problems[0]
