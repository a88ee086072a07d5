"""The command line, and the options that it and the settings give together."""

from __future__ import annotations

import argparse
import functools
import os
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple, NoReturn

from typedtensor.command.errors import UsageError
from typedtensor.command.settings import (
    OUTPUT_FORMATS,
    USE_MYPY,
    Exclusion,
    Settings,
    find_settings,
    read_settings,
    validated,
    validated_calls,
)
from typedtensor.engine.results import CODES
from typedtensor.version import __version__

_COMMANDS: Final = {
    "check": "Report array shape mistakes.",
    "shapes": "Show the source with the shape of each array, and where annotations would help most.",
    "server": "Show errors and shapes in an editor, as a language server on standard input and output.",
}
_EPILOG: Final = """The code is never run or changed. Settings are read from [tool.typedtensor] in pyproject.toml.
The exit status is 0 with no errors, 1 with shape errors, and 2 if anything could not be checked."""
_SUFFIXES: Final = {"json": (".json",), "html": (".html", ".htm")}
_ALWAYS_ON: Final = ("--ignore-missing-imports", "--scripts-are-modules")
"""Flags of mypy's that pre-commit configurations pass, and which ask for what is done anyway."""


class Options(NamedTuple):
    command: str
    paths: Sequence[str]
    packages: Sequence[str]
    modules: Sequence[str]
    exclusions: Sequence[Exclusion]
    python_executable: str | None
    codes: frozenset[str]
    """The error codes that are on."""
    jobs: int | None
    allows_colour: bool
    form: str
    """What `shapes` writes: "listing", "summary", "json" or "html". For `check`, its output format."""
    destination: str | None
    stored_calls: Mapping[str, Sequence[str]]
    """Those of the settings, by the real path of their file."""
    calls: Sequence[str]
    """Those of the command line, for the one file that is checked."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str) -> None:
        # Given a width, argparse does not import shutil, and with it three compression libraries.
        formatter = functools.partial(argparse.HelpFormatter, width=100, max_help_position=32)
        super().__init__(prog, None, description, epilog, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\nSee {self.prog} --help")


def read_server_options(arguments: Sequence[str]) -> None:
    """Raises `UsageError`."""
    parser = _Parser("typedtensor server", _COMMANDS["server"], "It is started by the editor.")
    parser.add_argument("--stdio", action="store_true", help="accepted for editors that pass it; there is no other way")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)
    parser.parse_args(arguments)


def read_options(arguments: Sequence[str]) -> Options:
    """Those of `check` or `shapes`. Raises `UsageError`."""
    command = arguments[0] if arguments and arguments[0] in _COMMANDS else _explain_commands(arguments)
    given, unknown = _parser(command).parse_known_args(arguments[1:])
    if flags := [argument for argument in unknown if argument.startswith("-")]:
        raise UsageError(f"unrecognized arguments: {' '.join(flags)}\n{USE_MYPY}")
    given.paths += unknown  # Those after a flag.
    form, destination = _form(given, arguments) if command == "shapes" else (None, None)

    stored = find_settings() if given.config_file is None else read_settings(given.config_file)
    flagged = validated(
        Settings(
            folder=os.getcwd(),
            files=given.paths,
            **{name: value for name, value in vars(given).items() if name in Settings._fields},
        )
    )
    chosen = flagged if flagged.has_targets else stored
    return Options(
        command,
        chosen.files if chosen.has_targets else [os.curdir],
        chosen.packages,
        chosen.modules,
        [*stored.exclusions(), *flagged.exclusions()],
        flagged.python_executable or stored.python_executable,
        flagged.codes(stored.codes()),
        flagged.jobs or stored.jobs,
        not given.no_color_output,
        form or flagged.output_format or stored.output_format or "text",
        destination,
        stored.calls,
        validated_calls(given.call),
    )


def _explain_commands(arguments: Sequence[str]) -> NoReturn:
    parser = _Parser("typedtensor", "Find array shape mistakes before the program runs.", _EPILOG)
    parser.add_argument("--version", action="version", version=f"typedtensor {__version__}")
    commands = "; ".join(f"{name}: {summary[0].lower()}{summary[1:-1]}" for name, summary in _COMMANDS.items())
    parser.add_argument("command", choices=list(_COMMANDS), help=commands)
    parser.parse_args(arguments[:1])
    parser.error("a command is required")


def _parser(command: str) -> _Parser:
    parser = _Parser(f"typedtensor {command}", _COMMANDS[command], _EPILOG)
    add = parser.add_argument
    add_repeatable = functools.partial(add, action="append", default=[])
    add("paths", nargs="*", metavar="PATH", help="files and folders; by default, the current folder")
    add_repeatable("-p", "--package", dest="packages", metavar="NAME", help="a package and all that is in it")
    add_repeatable("-m", "--module", dest="modules", metavar="NAME", help="a module")
    add_repeatable("--call", metavar="EXPRESSION", help="interpret this call in the file; undefined capitals are sizes")
    add_repeatable("--exclude", metavar="REGEX", help="in folders, skip the paths that this matches")
    add("--python-executable", metavar="FILE", help="find installed packages as this interpreter does")
    add_repeatable("--enable-error-code", metavar="CODE", help=f"turn on one of {', '.join(CODES)}")
    add_repeatable("--disable-error-code", metavar="CODE", help="turn one off")
    add("-j", "--jobs", type=int, metavar="N", help="use N processes; by default, all cores on a large tree")
    add("--config-file", metavar="FILE.toml", help="read the settings from this file; if empty, from none")
    add("--no-color-output", action="store_true", help="use no colour")
    add(*_ALWAYS_ON, action="store_true", help=argparse.SUPPRESS)
    if command == "check":
        add("--output-format", metavar="FORMAT", help=f"one of {', '.join(OUTPUT_FORMATS)}")
    else:
        add_form = parser.add_mutually_exclusive_group().add_argument
        add_form("--summary", action="store_true", help="leave out the source")
        add_form("--json", nargs="?", const="", metavar="FILE.json", help="write JSON, with every array expression")
        add_form("--html", nargs="?", const="", metavar="FILE.html", help="write one self-contained page")
    return parser


def _form(given: argparse.Namespace, arguments: Sequence[str]) -> tuple[str, str | None]:
    """The suffix tells a file to write from one to check, so that source is never written over."""
    for form, suffixes in _SUFFIXES.items():
        after: str | None = getattr(given, form)
        if after is None:
            continue
        if after.lower().endswith(suffixes):
            return form, after
        if f"--{form}={after}" in arguments:
            raise UsageError(f"The file after --{form} must end in {suffixes[0]}")
        given.paths += [after] if after else []
        return form, None
    return "summary" if given.summary else "listing", None
