"""The same verdicts under the daemon and in parallel, across modules, and however a file is saved."""

import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import mypy.version
import pytest

from tests.checker.running import ENVIRONMENT, config_file, differences, parse, run_mypy

CASES = Path(__file__).parent / "cases"
SAMPLES = ("mypy_verdicts.py", "numpy_locals.py", "tensor_flow.py")
HAS_WORKERS = int(mypy.version.__version__.split(".")[0]) >= 2

LIBRARY = """
    import numpy as np
    import typedtensor as tt
    from typedtensor import L, Vector

    ORIGIN = tt.zeros((3,))
    moving = tt.zeros((3,))
    moving = tt.zeros((4,))

    def axis() -> Vector[L[3], float]:
        return ORIGIN

    class Camera:
        def __init__(self) -> None:
            self.offset = tt.zeros((2,))
            self.matrix = np.eye(3, 4)

        def project(self, points):
            return self.matrix @ points

    def broken():
        return np.ones(2) + np.ones(5)  # error
"""
RELAY = """
    from library import Camera, broken

    def camera():
        return Camera()
"""
SCRIPT = """
    import relay

    def main():
        relay.broken()
        relay.camera().project([1, 2, 3])  # error
"""
USER = """
    import numpy as np
    import typedtensor as tt
    import library

    def use() -> None:
        library.moving + tt.ones((4,))
        library.ORIGIN + tt.ones((4,))  # error
        library.Camera().offset + library.ORIGIN  # error
        library.Camera().matrix @ np.ones(3)  # error

    def call() -> None:
        library.axis() + tt.ones((4,))  # error
"""


def write(folder, name, source):
    (folder / name).write_text(textwrap.dedent(source))
    return folder / name


def copy_cases(folder, *names):
    return [Path(shutil.copy(CASES / name, folder)) for name in (*names, "vocabulary.py")]


def all_differences(paths, messages):
    return [difference for path in paths for difference in differences(path, messages)]


def write_project(folder):
    sources = {"library.py": LIBRARY, "relay.py": RELAY, "script.py": SCRIPT, "user.py": USER}
    return [write(folder, name, source) for name, source in sources.items()]


def error_lines(messages, name):
    return sorted(message.line for message in messages if (message.file, message.severity) == (name, "error"))


def test_the_cache_follows_edits_to_the_bodies_of_other_modules(tmp_path):
    paths = write_project(tmp_path)
    cold = run_mypy(*paths, cwd=tmp_path)
    assert all_differences(paths, cold) == []
    assert ("script.py", 6, "note", "library.py:19: in Camera.project, at self.matrix @ points") in cold
    assert sorted(run_mypy(*paths, cwd=tmp_path)) == sorted(cold)
    write(tmp_path, "library.py", LIBRARY.replace("self.matrix @", "self.matrix.T @"))
    assert error_lines(run_mypy(*paths, cwd=tmp_path), "script.py") == []
    write(tmp_path, "library.py", LIBRARY)
    assert sorted(run_mypy(*paths, cwd=tmp_path)) == sorted(cold)


def test_the_cache_follows_a_new_file_that_changes_a_setting(tmp_path):
    source = "import numpy as np\nSIZE = 0\ndef use() -> None:\n    np.zeros(SIZE) + np.ones(4)"
    library = write(tmp_path, "library.py", source)
    for _ in range(2):  # The first run makes the cache's folder, and so changes the one that is searched.
        assert error_lines(run_mypy(library, cwd=tmp_path), "library.py") == [4]
    write(tmp_path, "main.py", "import library\nlibrary.SIZE = 4")
    assert error_lines(run_mypy(library, cwd=tmp_path), "library.py") == []
    write(tmp_path, "main.py", "import library")
    assert error_lines(run_mypy(library, cwd=tmp_path), "library.py") == [4]


def test_the_daemon_agrees_and_follows_edits(tmp_path):
    paths = [*copy_cases(tmp_path, *SAMPLES), *write_project(tmp_path)]

    def daemon(*arguments):
        command = [sys.executable, "-m", "mypy.dmypy", *arguments]
        run = subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True, timeout=300)
        return run.stdout

    def check():
        return parse(daemon("run", "--timeout=120", "--", f"--config-file={config_file()}", "."))

    try:
        assert all_differences(paths, check()) == []
        for path in paths[:-1]:
            path.write_text("\n" + path.read_text())
        assert all_differences(paths, check()) == []
        write(tmp_path, "library.py", LIBRARY.replace("L[3]", "int").replace("np.eye(3, 4)", "np.eye(3)"))
        messages = check()
        assert (error_lines(messages, "user.py"), error_lines(messages, "script.py")) == ([8, 9, 13], [])
        write(tmp_path, "user.py", USER.replace("(4,)", "(3,)"))
        assert error_lines(check(), "user.py") == [7, 9]
    finally:
        daemon("kill")


@pytest.mark.skipif(not HAS_WORKERS, reason="mypy checks in parallel from 2.0")
def test_parallel_checking_agrees(tmp_path):
    paths = [*copy_cases(tmp_path, *SAMPLES), *write_project(tmp_path)]
    messages = run_mypy("-n", "2", f"--cache-dir={tmp_path / 'cache'}", *paths, cwd=tmp_path)
    assert all_differences(paths, messages) == []


def test_a_file_saved_on_windows_in_a_folder_with_spaces(tmp_path):
    folder = tmp_path / "my project"
    folder.mkdir()
    source, _ = copy_cases(folder, "tensor_flow.py")
    saved = folder / "saved.py"
    text = source.read_text().replace("    ", "\t").replace("x = x @ w", '"größe"; x = x @ w').replace("\n", "\r\n")
    saved.write_bytes(text.encode("utf-8-sig"))
    assert differences(saved, run_mypy(saved)) == []


@pytest.mark.parametrize("by_flag", [False, True])
def test_shape_broadcast_is_reported_only_on_request(tmp_path, by_flag):
    if by_flag and mypy.version.__version__.startswith("1.18."):
        pytest.skip("mypy 1.18 checks the flag before it loads plugins")
    path = write(
        tmp_path,
        "broadcasts.py",
        """
        import numpy as np
        column, flat = np.ones((5, 1)), np.ones(5)
        column - flat  # error: Broadcasting (5, 1) with (5,) gives (5, 5)  [shape-broadcast]
        np.subtract(flat, column)  # error
        column - flat  # type: ignore[shape-broadcast]
        flat[:, np.newaxis] - flat
        2 * flat.reshape(-1, 1) - flat
        np.outer(column, flat)
        column - np.ones(3)
        """,
    )
    assert run_mypy(path) == []
    if not by_flag:
        path.write_text(path.read_text() + '\n# mypy: enable-error-code="shape-broadcast"\n')
    assert differences(path, run_mypy(*["--enable-error-code=shape-broadcast"] * by_flag, path)) == []


def test_an_ignore_on_any_line_of_an_error_silences_it_and_counts_as_used(tmp_path):
    source = """
        import numpy as np
        def add(a, b):
            return a + b  # type: ignore[shape]
        add(np.ones(2), np.ones(3))
        np.ones(2) + np.ones(2)  # type: ignore[shape]
    """
    (message,) = run_mypy("--warn-unused-ignores", write(tmp_path, "ignoring.py", source))
    assert (message.line, message.text) == (6, 'Unused "type: ignore" comment  [unused-ignore]')


def test_an_editors_unsaved_text_is_what_is_checked(tmp_path):
    saved = write(tmp_path, "edited.py", "import numpy as np\nnp.ones(2) + np.ones(3)\n")
    unsaved = write(tmp_path, "unsaved.txt", "import numpy as np\n\nnp.ones(2) + np.ones(2)\nnp.ones(2)[2]\n")
    assert error_lines(run_mypy("--shadow-file", saved, unsaved, saved), "edited.py") == [4]


def test_input_past_the_limits_is_unknown_and_the_rest_is_still_checked(tmp_path):
    lines = [
        "import numpy as np, typedtensor as tt",
        "from typing import TypeVar",
        *(f"{name} = TypeVar('{name}', bound=int)" for name in "ABC"),
        "def explode(a: A, b: B, c: C) -> None:",
        "    n = a + b + c + 1",
        "    m = n",
        *["    n = n * n + a", "    m = m // (m + b) + m // c"] * 40,
        "    tt.zeros((n, m)) + tt.zeros((3, 4))",
        "    k = 2",
        *["    k = k ** 60"] * 40,
        "    t0 = (1.0, 2.0)",
        *(f"    t{level + 1} = [t{level}, t{level}]" for level in range(60)),
        "    np.array(t60)",
        f"    np.array([{'[1.0, 2.0], ' * 12_000}]) @ np.ones(3)  # error",
        f"    x = tt.zeros((2,)); x{'.T' * 600}",
        "    tt.zeros((2,))[2]  # error",
    ]
    path = write(tmp_path, "limits.py", "\n".join(lines))
    assert differences(path, run_mypy(path)) == []
