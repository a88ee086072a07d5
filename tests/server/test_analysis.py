"""After any changes, the results that are kept equal fresh ones, and nothing piles up."""

import contextlib
import gc
import random

from typedtensor.command.findings import check_all
from typedtensor.command.options import read_options
from typedtensor.server.analysis import Analysis

NUMPY = "import numpy as np\n"
VERSIONS = {
    "pkg/sizes.py": ["N = 3", "N = 4", "M = 3", "__all__ = ['N']\nN = 5"],
    "pkg/names.py": ["from .sizes import *", "from .sizes import N", "N = 3", ""],
    "pkg/__init__.py": ["", "from .names import *", "from . import names as layers", "N = 4"],
    "pkg/layers.py": [
        NUMPY + "from .names import *\nW = np.ones((N, 2))\ndef f(x):\n    y = x @ W\n    return y",
        NUMPY + "from . import sizes\ndef f(x):\n    y = x + np.ones(sizes.N)\n    return y",
        NUMPY + "from . import sizes\ndef f(x):\n    y = np.ones(7) + np.ones(sizes.N)\n    return x",
        NUMPY + "import pkg\nf = lambda x: x @ np.ones(pkg.N)",
    ],
    "patch.py": ["", "import pkg.sizes\npkg.sizes.N = 7"],
    "first.py": [NUMPY + f"from pkg import layers\nz = layers.f(np.ones((5, {n})))" for n in (3, 4)],
    "second.py": [
        NUMPY + "import patch\nfrom pkg.layers import f\ndef g():\n    z = f(np.ones((6, 4)))",
        NUMPY + "from pkg import *\nz = np.ones(N) + np.ones(3)",
    ],
}


def finished(analysis):
    while not analysis.is_finished:
        analysis.check_next()
    return analysis.snapshot()


def test_results_equal_those_of_the_command(tmp_path, monkeypatch):
    monkeypatch.setattr("typedtensor.command.findings.prepare_process", lambda: None)
    (tmp_path / "pkg").mkdir()
    for name, versions in VERSIONS.items():
        (tmp_path / name).write_text(versions[0])
    analysis, draw, errors = Analysis([str(tmp_path)]), random.Random(0), set()
    for _ in range(150):
        for name in draw.sample(sorted(VERSIONS), draw.choice([1, 1, 2])):
            path, text = tmp_path / name, draw.choice(VERSIONS[name])
            if draw.random() < 0.5:
                analysis.edit(str(path), text + "(")
                analysis.edit(str(path), text)
                path.write_text(text)
            else:
                analysis.close(str(path))
                path.write_text(text)
                analysis.notice([str(path)])
            if not analysis.is_finished:
                analysis.check_next()  # The next change may come while others are waiting.
        snapshot = finished(analysis)
        with contextlib.chdir(tmp_path):
            fresh = check_all(read_options(["shapes", "--config-file="]), observes=True)
        kept = [
            (fresh.names.show(path), problem.place.line, problem.message)
            for path, problems in snapshot.problems.items()
            for problem in problems
        ]
        assert sorted(kept) == sorted(error[:3] for error in fresh.errors)
        for path, shapes in snapshot.shapes.items():
            assert shapes.arrays == list(fresh.shapes.arrays(path))
        errors.update(kept)
    assert len(errors) > 5


def test_nothing_piles_up(root):
    path, text = str(root / "net.py"), (root / "net.py").read_text()
    analysis, counts = Analysis([str(root)]), []
    for _ in range(2):
        for number in range(100):
            analysis.edit(path, text.replace("16 * 36", f"(lambda: {570 + number % 10})()") + f"# {number}")
            assert bool(finished(analysis).problems) == (number % 10 != 6)
        gc.collect()
        counts.append(len(gc.get_objects()))
    assert counts[1] - counts[0] < 100


def test_open_files_come_first_and_then_their_callers(root):
    (root / "aside.py").write_text("x = 1")
    analysis, order = Analysis([str(root)]), []
    analysis.edit(str(root / "net.py"), (root / "net.py").read_text())
    while before := analysis.snapshot().waiting:
        analysis.check_next()
        order += before - analysis.snapshot().waiting
    assert order == [str(root / name) for name in ("net.py", "train.py", "aside.py")]
    analysis.edit(str(root / "net.py"), "")
    assert analysis.snapshot().waiting == set(order[:2])
