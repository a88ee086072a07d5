"""What `typedtensor check` reports, and how it ends."""

import multiprocessing
import os

import pytest

from typedtensor.command import checking
from typedtensor.engine.checker import Engine

MISTAKE = "import numpy as np\ndef untyped():\n    return np.ones((2, 3)) @ np.ones((2, 3))\n"
ERROR = "bad.py:3: error: Cannot multiply (2, 3) @ (2, 3): inner sizes 3 and 2 differ  [shape]"
NET = "import numpy as np\ndef shift(x):\n    return x + np.ones(3){}\n"
CALLER = "import numpy as np\nfrom net import shift\nshift(np.ones({})){}\n"
BROADCAST = "import numpy as np\nnp.ones((4, 1)) - np.ones(4)\n"


def test_a_mistake_is_found_without_loading_or_running_anything(project):
    project.write("bad.py", MISTAKE + "open('ran', 'w')\nx: int = ''\n")
    run = project.run_process("-X", "importtime", "-m", "typedtensor", "check", "bad.py")
    lines = run.output.splitlines()
    assert (run.status, lines[0], lines[-1]) == (1, ERROR, "Found 1 error in 1 file (checked 1 source file)")
    imported = {line.rpartition("|")[2].strip() for line in run.complaint.splitlines()}
    assert "typedtensor.engine.checker" in imported
    assert not imported & {"numpy", "mypy", "multiprocessing", "tomllib", "pathspec", "subprocess"}
    assert {path.name for path in project.folder.iterdir()} == {".git", "bad.py"}


def test_a_file_named_like_a_standard_module_is_not_imported(project):
    for name in ("argparse", "ast", "signal"):
        project.write(f"{name}.py", "raise SystemExit(5)")
    assert project.run_process("-m", "typedtensor", "check", "-j2").status == 0


def test_success(project):
    project.write("good.py", BROADCAST)
    assert project.run("check") == (0, "Success: no issues found in 1 source file\n", "")


def test_notes_lead_down_to_the_operation(project):
    project.write("net.py", NET.format(""))
    project.write("train.py", CALLER.format(4, ""))
    lines = project.run("check").output.splitlines()
    assert lines[0].startswith("train.py:3: error: Cannot broadcast (4,) + (3,)")
    assert lines[1] == "net.py:3: note: in shift, at x + np.ones(3)"


def test_a_function_that_fails_on_its_own_has_the_error(project):
    project.write("bad.py", MISTAKE)
    project.write("a.py", "from bad import untyped\nuntyped()\n")
    assert (project.errors(), project.errors("a.py")) == (["bad.py:3"], ["a.py:2"])


def test_many_callers_give_one_error(project):
    project.write("net.py", NET.format(""))
    for number in range(7):
        project.write(f"use{number}.py", CALLER.format(4 + number, ""))
    output = project.run("check").output
    assert project.errors() == ["use0.py:3"]
    assert [f"use{number}.py:3: note: the same" in output for number in range(1, 5)] == [True, True, True, False]
    assert "use0.py:3: note: and from 3 more places" in output


def test_each_call_that_an_installed_package_refuses_is_a_mistake(project, monkeypatch):
    project.write("site-packages/net.py", "# mypy: ignore-errors\n" + NET.format("  # type: ignore"))
    monkeypatch.syspath_prepend(project.folder / "site-packages")
    monkeypatch.syspath_prepend(project.folder / "scripts")
    for name in "ab":
        project.write(f"{name}.py", CALLER.format(4, ""))
    assert project.errors() == ["a.py:3", "b.py:3"]


@pytest.mark.parametrize(
    ("in_net", "in_caller", "is_silenced"),
    [
        ("  # type: ignore[shape]", "", True),
        ("", "  # type: ignore", True),
        ("\n# mypy: disable-error-code=shape", "", True),
        ("", "\n# mypy: ignore-errors", True),
        ("  # type: ignore[shape-index]", "\n0  # type: ignore", False),
    ],
)
def test_an_ignore_on_any_line_of_the_way(project, in_net, in_caller, is_silenced):
    project.write("net.py", NET.format(in_net))
    project.write("train.py", CALLER.format(4, in_caller))
    assert project.errors() == ([] if is_silenced else ["train.py:3"])


def test_an_ignore_on_a_later_line_of_the_expression(project):
    project.write("a.py", "import numpy as np\nnp.add(\n    np.ones(2),\n    np.ones(3),\n)  # type: ignore[shape]\n")
    assert project.errors() == []


def test_codes_are_set_by_settings_then_flags_then_comments(project):
    project.write("plain.py", BROADCAST)
    project.write("asks.py", BROADCAST + '# mypy: enable-error-code="shape-broadcast"\n')
    both = ["asks.py:2", "plain.py:2"]
    assert (project.errors(), project.errors("--enable-error-code", "shape-broadcast")) == (both[:1], both)
    project.write("pyproject.toml", '\ufeff[tool.typedtensor]\r\nenable_error_code = ["shape-broadcast"]\r\n')
    assert (project.errors(), project.errors("--disable-error-code=shape-broadcast")) == (both, both[:1])
    assert project.errors("--config-file=") == both[:1]


@pytest.mark.parametrize("command", ["check", "shapes"])
def test_a_file_that_does_not_parse_is_named_and_the_rest_is_checked(project, command):
    project.write("bad.py", "import broken\n" + MISTAKE)
    project.write("broken.py", "x = 1\ndef (:\n")
    run = project.run(command, ".")
    assert run.status == 2 and "broken.py:2: error: invalid syntax  [syntax]" in run.output
    assert "Cannot multiply" in run.output


def break_the_engine_on(name, monkeypatch, failure):
    check = Engine.check
    monkeypatch.delenv("TYPEDTENSOR_RAISE_FAULTS")

    def broken(engine, file, *arguments, **keywords):
        return failure() if file.name == name else check(engine, file, *arguments, **keywords)

    monkeypatch.setattr(Engine, "check", broken)


def test_a_fault_never_looks_like_success(project, monkeypatch):
    project.write("a.py", "# type: ignore\n")
    project.write("bad.py", MISTAKE)
    break_the_engine_on("a", monkeypatch, lambda: 1 // 0)
    run = project.run("check")
    assert run.status == 2 and ERROR in run.output
    assert run.output.startswith("a.py:1: error: A fault in typedtensor") and "ZeroDivisionError" in run.output


@pytest.mark.skipif(multiprocessing.get_all_start_methods()[0] != "fork", reason="the patch must reach the workers")
def test_a_worker_that_dies_loses_one_file(project, monkeypatch):
    for name in "abcd":
        project.write(f"{name}.py", MISTAKE)
    break_the_engine_on("c", monkeypatch, lambda: os._exit(7))
    run = project.run("check", "-j2")
    assert run.status == 2 and "ended with status 7" in run.output and run.output.count("Cannot multiply") == 3


def test_processes_and_memory_limits_do_not_change_the_report(project, monkeypatch):
    project.write("net.py", NET.format(""))
    for number in range(6):
        project.write(f"use{number}.py", CALLER.format(number, "\ndef f(n: int): return shift(np.ones((n, 3)))"))
    expected = project.run("shapes", "--json", "-j1")
    assert expected.status == 1 and project.run("shapes", "--json", "-j3") == expected
    spawning = "import multiprocessing as m, typedtensor.command as c; m.set_start_method('spawn'); c.main()"
    assert project.run_process("-c", spawning, "shapes", "--json", "-j2") == expected
    monkeypatch.setattr(checking, "HELD_BLOCKS", 0)
    monkeypatch.setattr(checking.gc, "collect", lambda: 0)
    monkeypatch.setattr(checking, "_FILES_BETWEEN_WEIGHINGS", 2)
    assert project.run("shapes", "--json", "-j1") == project.run("shapes", "--json", "-j2") == expected


def test_one_wrong_size_in_a_call_is_one_error(project):
    source = """
        import numpy as np
        def f(x, y):
            a = x + np.ones(3){}
            b = np.ones(3) * x
            return y + np.ones(5)
        f(np.ones(4), np.ones(6))
    """
    for comment, lines in (("", ["3", "5"]), ("  # type: ignore", ["4", "5"])):
        project.write("a.py", source.format(comment))
        notes = [line for line in project.run("check").output.splitlines() if "note: in f" in line]
        assert sorted(note.split(":")[1] for note in notes) == lines
