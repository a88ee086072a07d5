"""Which files a command line and the settings stand for, and what is refused."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from typedtensor.command.discovery import find_sources
from typedtensor.command.options import read_options
from typedtensor.version import __version__


def create(project, names):
    for name in names.split():
        project.write(name, "")


def listed(project, *arguments):
    paths = find_sources(read_options(["check", *arguments])).paths
    return " ".join(Path(path).relative_to(project.folder).as_posix() for path in paths)


def test_environments_and_hidden_folders_are_skipped_unless_named(project):
    create(project, "a.py a.pyi b.pyi c.txt .hidden/a.py env/pyvenv.cfg env/a.py base/conda-meta/x base/a.py venv/a.py")
    assert listed(project) == "a.py b.pyi venv/a.py"
    assert listed(project, "env", "-j1", ".hidden", "a.pyi", "./a.py") == ".hidden/a.py a.py env/a.py"


def test_a_linked_folder_is_read_once(project):
    create(project, "z/a.py")
    (project.folder / "link").symlink_to("z")
    (project.folder / "z" / "loop").symlink_to("..")
    assert listed(project) == "z/a.py"


IGNORED = "a.py top.py x_pb2.py build/a.py src/top.py src/x_pb2.py src/kept_pb2.py src/build/a.py src/mine.py src/b.py"


@pytest.fixture
def repository(project):
    create(project, IGNORED)
    project.write(".gitignore", "# Made\r\nbuild/\r\n/top.py\r\n*_pb2.py\r\nodd\\\r\n")
    project.write("src/.gitignore", "!kept_pb2.py\n")
    project.write(".git/info/exclude", "mine.py\n")
    return project


def test_what_git_ignores_is_skipped_unless_named(repository):
    assert listed(repository, "src") == "src/b.py src/kept_pb2.py src/top.py"
    assert listed(repository, "build", "top.py") == "build/a.py top.py"


@pytest.mark.skipif(not shutil.which("git"), reason="git is the oracle")
def test_git_agrees(repository):
    subprocess.run(["git", "init", "-q"], check=True)
    files = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard", "*.py"], text=True)
    assert listed(repository).split() == files.split()


def test_exclusions(project):
    create(project, "a.py old/a.py older/a.py src/test_a.py")
    assert listed(project, "--exclude", "^old/", "--exclude", r"/test_.*\.py$") == "a.py older/a.py"
    assert listed(project, "--exclude", "old", "old/a.py") == "old/a.py"


def test_settings_are_relative_to_their_file(project, monkeypatch):
    create(project, "a.py src/a.py src/old/a.py docs/pyproject.toml docs/a.py")
    project.write("pyproject.toml", '[tool.typedtensor]\nfiles = ["src"]\nexclude = "^src/old/"\n')
    monkeypatch.chdir("docs")
    assert (listed(project), listed(project, ".")) == ("src/a.py", "docs/a.py")


def test_packages_and_modules(project, monkeypatch):
    create(project, "src/pkg/__init__.py src/pkg/a.py lib/far/__init__.py lib/far/b.py")
    assert listed(project, "-p", "pkg") == "src/pkg/__init__.py src/pkg/a.py"
    assert listed(project, "-m", "pkg") == "src/pkg/__init__.py"
    monkeypatch.setenv("PYTHONPATH", str(project.folder / "lib"))
    assert listed(project, "-m", "far.b", "--python-executable", sys.executable) == "lib/far/b.py"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("chekc", "invalid choice: 'chekc'"),
        ("check missing.py", "Cannot read missing.py: No such file"),
        ("check .git", "no .py[i] files"),
        ("check -p nowhere", "package 'nowhere'"),
        ("check --strict a.py", "plugins = typedtensor.plugin"),
        ("shapes --cache-dir /tmp a.py", "unrecognized arguments: --cache-dir\n"),
        ("check --config-file mypy.ini", "plugins = typedtensor.plugin"),
        ("check --disable-error-code import-untyped", "no error code 'import-untyped'"),
        ("check --exclude *.py", "'*.py' is not one"),
        ("check -j0", "at least 1"),
        ("check --python-executable ./none", "cannot run ./none"),
        ("shapes --html=a.py", "must end in .html"),
        ("shapes --json --html", "not allowed with"),
    ],
)
def test_a_mistaken_command_is_refused(project, arguments, words):
    create(project, "a.py")
    run = project.run(*arguments.split())
    assert (run.status, run.output) == (2, "") and words in run.complaint


@pytest.mark.parametrize(
    ("setting", "words"),
    [("strict = true", "no setting 'strict'"), ("exclude = [1]", "list of strings"), ("files = [", "Cannot read")],
)
def test_a_mistaken_setting_is_refused(project, setting, words):
    project.write("pyproject.toml", f"[tool.typedtensor]\n{setting}\n")
    run = project.run("check")
    assert run.status == 2 and words in run.complaint and "pyproject.toml" in run.complaint


def test_the_flags_that_pre_commit_configurations_pass(project):
    create(project, "a/train.py b/train.py")
    flags = ["--ignore-missing-imports", "--scripts-are-modules"]
    assert project.run("check", *flags, "a/train.py", "b/train.py").output.endswith("in 2 source files\n")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--html a.py", ("html", None, ["a.py"])),
        ("a.py --html out.HTML b.py", ("html", "out.HTML", ["a.py", "b.py"])),
        ("--json=out.json", ("json", "out.json", [os.curdir])),
        ("--summary out.json", ("summary", None, ["out.json"])),
    ],
)
def test_a_source_file_is_never_taken_for_the_destination(project, arguments, expected):
    options = read_options(["shapes", *arguments.split()])
    assert (options.form, options.destination, options.paths) == expected


def test_the_version_and_the_help(project):
    assert project.run_process("-m", "typedtensor", "--version") == (0, f"typedtensor {__version__}\n", "")
    flags = set(re.findall(r"--[a-z-]+", project.run_process("-m", "typedtensor", "shapes", "--help").output))
    manual = (Path(__file__).parents[2] / "docs" / "command.md").read_text(encoding="utf-8")
    assert {flag for flag in flags if flag not in manual} == {"--help"}
