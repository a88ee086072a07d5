"""The options that the commands give mypy."""

import os

import pytest

from typedtensor.command.job import PLUGIN, read_job

INI = "[mypy]\nplugins = mine.py\nwarn_unreachable = True\n[mypy-old.*]\nignore_errors = True\n"
TOML = """
[tool.mypy]
plugins = ["mine.py"]
warn_unreachable = true
[[tool.mypy.overrides]]
module = "old.*"
ignore_errors = true
"""


@pytest.fixture
def options(project, monkeypatch):
    project.write("a.py", "")
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(os, "environ", project.environment)  # mypy writes to it.
    return lambda *flags: read_job("typedtensor check", [*flags, "a.py"]).options


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("mypy.ini", INI, ()),
        ("mypy.ini", INI.replace("\n", "\r\n"), ()),
        (".mypy.ini", INI, ()),
        ("setup.cfg", INI, ()),
        ("pyproject.toml", TOML, ()),
        ("my settings/other.ini", INI, ("--config-file", "my settings/other.ini")),
        ("other.toml", TOML, ("--config=other.toml",)),
    ],
)
def test_the_configuration_is_kept(project, options, name, text, flags):
    project.write(name, text)
    found = options(*flags)
    assert found.plugins == ["mine.py", PLUGIN]
    assert found.config_file == name
    assert found.warn_unreachable and found.clone_for_module("old.thing").ignore_errors
    assert found.check_untyped_defs and not found.follow_untyped_imports
    assert found.disable_error_code == []


@pytest.mark.parametrize("spelling", ["typedtensor.plugin", "typedtensor.plugin:plugin"])
def test_a_configured_plugin_is_loaded_once_and_in_its_place(project, options, spelling):
    project.write("mypy.ini", f"[mypy]\nplugins = {spelling}, other\n")
    assert options().plugins == [PLUGIN, "other"]


@pytest.mark.parametrize(
    ("setting", "flags", "expected"),
    [
        ("", (), True),
        ("", ("--no-check-untyped-defs",), False),
        ("check_untyped_defs = False", (), False),
        ("check_untyped_defs = False", ("--check-untyped-defs",), True),
        ("check_untyped_defs = False", ("--strict",), True),
        ("strict = True", ("--no-check-untyped-defs",), False),
    ],
)
def test_untyped_functions_are_checked_unless_the_user_says_not(project, options, setting, flags, expected):
    project.write("mypy.ini", f"[mypy]\n{setting}\n")
    assert options(*flags).check_untyped_defs is expected


def test_following_untyped_imports_is_the_users_choice(options):
    assert options("--follow-untyped-imports").follow_untyped_imports


def test_no_cache_means_no_cache(options):
    assert options(f"--cache-dir={os.devnull}").cache_dir == os.devnull
