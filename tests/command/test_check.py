"""`typedtensor check`, run as a user runs it."""

import json
import sysconfig
from pathlib import Path

import pytest
from mypy.options import Options

MISTAKE = """
    import numpy as np

    def untyped():
        return np.ones((2, 3)) @ np.ones((2, 3))
"""
ERROR = "bad.py:4: error: Cannot multiply (2, 3) @ (2, 3): inner sizes 3 and 2 differ  [shape]"


def test_a_mistake_is_found_with_no_configuration(project):
    project.write("bad.py", MISTAKE)
    for _ in ("cold", "warm"):
        run = project.run("check", "bad.py")
        lines = run.stdout.splitlines()
        assert (run.returncode, lines[0], lines[-1]) == (1, ERROR, "Found 1 error in 1 file (checked 1 source file)")


@pytest.mark.parametrize("command", ["check", "shapes"])
def test_nothing_is_run_and_numpy_is_not_imported(project, command):
    project.write("code/good.py", "import numpy as np\nopen('ran', 'w')\nx = np.ones(3)\n")
    run = project.run(command, "code", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0 and "mypy.main" in imported and "numpy" not in imported
    assert {path.name for path in project.folder.rglob("*")} == {".git", "code", "good.py"}


def test_flags_are_passed_on(project):
    project.write("bad.py", MISTAKE)
    run = project.run("check", "--output=json", "-m", "bad")
    assert (run.returncode, json.loads(run.stdout)["code"]) == (1, "shape")
    run = project.run("check", "bad.py", "--no-such-flag")
    assert run.returncode == 2 and "unrecognized arguments: --no-such-flag" in run.stderr


@pytest.mark.skipif(not hasattr(Options(), "num_workers"), reason="mypy 1 has no -n")
def test_workers_load_the_plugin(project):
    project.write("bad.py", MISTAKE + "    # Changed, so that it is not taken from the cache.")
    run = project.run("check", "-n", "1", "bad.py")
    assert (run.returncode, run.stdout.splitlines()[0]) == (1, ERROR)


def test_the_projects_plugin_and_paths_work(project, tmp_path):
    project.write("settings/mypy.ini", "[mypy]\nplugins = mine.py\nfiles = $MYPY_CONFIG_FILE_DIR/../main.py\n")
    project.write("main.py", "def forbidden() -> None: ...\nforbidden()\n")
    project.write(
        "settings/mine.py",
        """
        from mypy.plugin import Plugin

        def forbid(context):
            context.api.fail("Forbidden", context.context)
            return context.default_return_type

        class Mine(Plugin):
            def get_function_hook(self, fullname):
                return forbid if fullname == "main.forbidden" else None

        def plugin(version):
            return Mine
        """,
    )
    run = project.run("check", "--config-file=settings/mypy.ini", f"--cache-dir={tmp_path / 'cache'}")
    assert run.returncode == 1 and "main.py:2: error: Forbidden" in run.stdout


@pytest.mark.parametrize("by_path", [False, True])
def test_an_installed_package_needs_no_types_of_its_own(project, by_path):
    site = project.folder / "site-packages"
    project.write(
        "site-packages/typing_extensions.py", Path(sysconfig.get_path("purelib"), "typing_extensions.py").read_bytes()
    )
    project.write("site-packages/untyped_neighbour/__init__.py", "")
    project.write("site-packages/installed/__init__.py", "")
    project.write("site-packages/installed/sizes.py", "from typing import Final\nSIZE: Final = 4\n")
    project.write("site-packages/installed/part/__init__.py", "import untyped_neighbour\n")
    project.write(
        "site-packages/installed/part/sums.py",
        "import numpy as np\nfrom ..sizes import SIZE\nnp.ones(SIZE) + np.ones(3)\n",
    )
    target = [str(site / "installed" / "part")] if by_path else ["-p", "installed.part"]
    errors = [
        line for line in project.run("check", *target, PYTHONPATH=str(site)).stdout.splitlines() if "error:" in line
    ]
    assert len(errors) == 1 and "sums.py:3: error: Cannot broadcast (4,) + (3,)" in errors[0]


@pytest.mark.parametrize("command", ["check", "shapes"])
@pytest.mark.parametrize(
    ("path", "words"),
    [("missing.py", "No such file"), ("empty", "no .py[i] files"), ("unparsable.py", "unparsable.py:1: error:")],
)
def test_what_cannot_be_checked_gets_a_plain_message(project, command, path, words):
    (project.folder / "empty").mkdir()
    project.write("unparsable.py", "def (:\n")
    run = project.run(command, path)
    assert run.returncode == 2 and words in run.stdout + run.stderr


def test_the_version_and_a_wrong_command(project):
    assert project.run("--version").stdout.startswith("typedtensor 0.")
    run = project.run("chekc")
    assert run.returncode == 2 and "check" in run.stderr
