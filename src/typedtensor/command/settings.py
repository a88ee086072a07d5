"""What both `[tool.typedtensor]` and the flags can set, and the reading of that table."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Final, NamedTuple

from typedtensor.command.errors import UsageError
from typedtensor.engine.diagnostics import DEFAULT_CODES
from typedtensor.engine.results import CODES
from typedtensor.source.files import SourceError, parse_call
from typedtensor.source.project import ancestors

USE_MYPY: Final = (
    "typedtensor does not run mypy. For mypy's own flags, settings and errors, "
    "add `plugins = typedtensor.plugin` to its configuration, and run mypy."
)
OUTPUT_FORMATS: Final = ("text", "json", "github", "sarif")


class Exclusion(NamedTuple):
    """A pattern for paths, as they are written from `folder`: with "/" between parts, and after a folder."""

    folder: str
    pattern: re.Pattern[str]


class Settings(NamedTuple):
    folder: str = os.curdir
    """Where they were given."""
    files: Sequence[str] = ()
    packages: Sequence[str] = ()
    modules: Sequence[str] = ()
    exclude: Sequence[str] = ()
    enable_error_code: Sequence[str] = ()
    disable_error_code: Sequence[str] = ()
    python_executable: str | None = None
    jobs: int | None = None
    output_format: str | None = None
    calls: Mapping[str, Sequence[str]] = {}
    """For the real path of a file, the expressions to interpret in it."""

    @property
    def has_targets(self) -> bool:
        return bool(self.files or self.packages or self.modules)

    def codes(self, before: frozenset[str] = DEFAULT_CODES) -> frozenset[str]:
        """The error codes that are on."""
        return before.difference(self.disable_error_code).union(self.enable_error_code)

    def exclusions(self) -> list[Exclusion]:
        return [Exclusion(self.folder, re.compile(pattern)) for pattern in self.exclude if pattern]


def validated(settings: Settings) -> Settings:
    """The settings with lists of codes split at their commas. Raises `UsageError`."""
    try:
        settings.exclusions()
    except re.error as error:
        raise UsageError(f"exclude takes a regular expression, and {error.pattern!r} is not one: {error}") from None
    if settings.jobs is not None and settings.jobs < 1:
        raise UsageError(f"jobs must be at least 1, not {settings.jobs}")
    if settings.output_format not in (None, *OUTPUT_FORMATS):
        raise UsageError(f"output-format must be one of {', '.join(OUTPUT_FORMATS)}, not {settings.output_format!r}")
    return settings._replace(
        enable_error_code=_codes(settings.enable_error_code), disable_error_code=_codes(settings.disable_error_code)
    )


def validated_calls(calls: Sequence[str]) -> Sequence[str]:
    """Raises `UsageError`."""
    for call in calls:
        try:
            parse_call(call)
        except SourceError as error:
            raise UsageError(f"Cannot read the call {call!r}: {error.message}") from None
    return calls


def find_settings(start: str = os.curdir) -> Settings:
    """Those of the nearest pyproject.toml that has the table, from a folder up to the repository's top."""
    start = os.path.abspath(start)
    for folder in (start, *ancestors(start)):
        path = os.path.join(folder, "pyproject.toml")
        if os.path.isfile(path) and (table := _table(path)) is not None:
            return _settings(table, path)
        if os.path.exists(os.path.join(folder, ".git")):
            break
    return Settings()


def read_settings(path: str) -> Settings:
    """Those of a file that the user named. An empty name gives none."""
    if not path:
        return Settings()
    table = _table(path) if path.lower().endswith(".toml") else None
    if table is None:
        raise UsageError(f"{path} is not a TOML file with a [tool.typedtensor] table\n{USE_MYPY}")
    return _settings(table, path)


def _codes(listed: Sequence[str]) -> list[str]:
    codes = " ".join(listed).replace(",", " ").split()
    for code in codes:
        if code not in CODES:
            raise UsageError(f"There is no error code {code!r}: the codes are {', '.join(CODES)}\n{USE_MYPY}")
    return codes


def _table(path: str) -> Any:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        if "typedtensor" not in text:
            return None
        import tomllib

        tools = tomllib.loads(text).get("tool")
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from None
    return tools.get("typedtensor") if isinstance(tools, dict) else None


def _settings(table: object, path: str) -> Settings:
    folder = os.path.dirname(os.path.abspath(path))
    try:
        if not isinstance(table, dict):
            raise UsageError("it must be a table")
        settings = validated(Settings(folder, **{key.replace("-", "_"): _value(key, table[key]) for key in table}))
        settings = settings._replace(calls=_calls(settings.calls, folder))
    except UsageError as error:
        raise UsageError(f"[tool.typedtensor] in {path}: {error}") from None
    executable = settings.python_executable
    return settings._replace(
        files=[os.path.join(folder, file) for file in settings.files],
        python_executable=os.path.join(folder, executable)
        if executable and os.path.dirname(executable)
        else executable,
    )


def _calls(table: Mapping[str, object], folder: str) -> dict[str, Sequence[str]]:
    calls: dict[str, Sequence[str]] = {}
    for name, listed in table.items():
        if isinstance(listed, dict):
            raise UsageError(f'a file in calls needs quotes, as in "{name}.py" = [...]')
        if not os.path.isfile(path := os.path.join(folder, name)):
            raise UsageError(f"calls names {name}, which is not a file")
        path = os.path.realpath(path)
        calls[path] = [*calls.get(path, ()), *validated_calls(_strings(f"the calls of {name}", listed))]
    return calls


def _value(key: str, value: object) -> Any:
    names = [name.replace("_", "-") for name in Settings._fields[1:]]
    name = key.replace("_", "-")
    if name not in names:
        raise UsageError(f"there is no setting {key!r}: the settings are {', '.join(names)}")
    if name == "jobs":
        is_right, wanted = type(value) is int, "an integer"
    elif name == "calls":
        is_right, wanted = isinstance(value, dict), "a table from files to their calls"
    elif name in ("python-executable", "output-format"):
        is_right, wanted = isinstance(value, str), "a string"
    else:
        return _strings(key, value)
    if not is_right:
        raise UsageError(f"{key} must be {wanted}, not {value!r}")
    return value


def _strings(subject: str, value: object) -> list[str]:
    listed = [value] if isinstance(value, str) else value
    if not (isinstance(listed, list) and all(isinstance(item, str) for item in listed)):
        raise UsageError(f"{subject} must be a string or a list of strings, not {value!r}")
    return listed
