"""The files that the paths, packages and modules of a command stand for."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Final, NamedTuple

from typedtensor.command.errors import UsageError
from typedtensor.command.gitignore import IgnoreRules, rules_above
from typedtensor.command.options import Options
from typedtensor.command.settings import Exclusion
from typedtensor.engine.diagnostics import DEFAULT_CODES
from typedtensor.source.environment import (
    Environment,
    InterpreterError,
    environment_of,
    running_environment,
)
from typedtensor.source.files import SourceFile
from typedtensor.source.project import NOTEBOOK_SUFFIX, Project, is_skipped_folder

SUFFIXES: Final = (".py", ".pyi", NOTEBOOK_SUFFIX)
_ENVIRONMENT_MARKS: Final = ("pyvenv.cfg", "conda-meta")


class Sources(NamedTuple):
    """What is to be checked. It can be sent to another process."""

    paths: Sequence[str]
    """Absolute and sorted, so that the files of a package are together."""
    targets: Sequence[str]
    environment: Environment
    codes: Collection[str] = DEFAULT_CODES
    calls: Mapping[str, Sequence[str]] = {}

    def new_project(self) -> Project:
        return Project(self.targets, self.environment)


def find_sources(options: Options) -> Sources:
    """Raises `UsageError`."""
    try:
        environment = environment_of(options.python_executable) if options.python_executable else running_environment()
    except InterpreterError as error:
        raise UsageError(f"--python-executable: {error}") from None
    targets = list(options.paths)
    project = Project(environment=environment)
    targets += (_find(project, name, is_whole=False).path for name in options.modules)
    for package in (_find(project, name, is_whole=True) for name in options.packages):
        targets += package.folders or [package.path]

    paths: set[str] = set()
    for target in targets:
        try:
            os.stat(target)
            found = list(_Walk(options.exclusions).files(target)) if os.path.isdir(target) else [target]
        except OSError as error:
            raise UsageError(f"Cannot read {error.filename}: {error.strerror}") from None
        paths.update(_implementation(os.path.abspath(path)) for path in found)
    if not paths:
        raise UsageError(f"There are no .py[i] files or notebooks to check in {', '.join(targets)}")
    calls = dict(options.stored_calls)
    if options.calls:
        if len(paths) > 1:
            raise UsageError(
                f"--call is for one file, but there are {len(paths):,} to check. "
                "Name the file, or keep the calls under [tool.typedtensor.calls] in pyproject.toml"
            )
        calls[os.path.realpath(min(paths))] = options.calls
    targets = [os.path.abspath(target) for target in targets]
    return Sources(sorted(paths), targets, environment, options.codes, calls)


def _find(project: Project, name: str, is_whole: bool) -> SourceFile:
    found = project.find_from(os.getcwd(), name)
    if found is None:
        raise UsageError(f"Cannot find the source of the {'package' if is_whole else 'module'} {name!r}")
    if found.is_namespace and not is_whole:
        raise UsageError(f"{name!r} is a folder with no __init__.py: give it with -p")
    return found


def _implementation(path: str) -> str:
    """A stub is read with its module, and is not checked apart from it."""
    return path[:-1] if path.endswith(".pyi") and os.path.isfile(path[:-1]) else path


class _Walk:
    def __init__(self, exclusions: Sequence[Exclusion]) -> None:
        self._exclusions = exclusions
        self._visited: set[str] = set()

    def files(self, target: str) -> Iterator[str]:
        """The source files below a folder. Links come last, so that a file is found once, and by its own path."""
        top = os.path.abspath(target)
        pending = [(top, rules_above(top))]
        while pending:
            folder, rules = pending.pop()
            if (real := os.path.realpath(folder)) in self._visited:
                continue
            self._visited.add(real)
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError:
                yield folder  # It is then named as unreadable, and the rest is checked.
                continue
            if folder != top and any(entry.name in _ENVIRONMENT_MARKS for entry in entries):
                continue
            rules = rules.inside(folder)
            for entry in entries:
                is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
                if self._is_skipped(entry, is_folder, rules):
                    continue
                if is_folder:
                    pending.insert(0 if entry.is_symlink() else len(pending), (entry.path, rules))
                elif os.path.isfile(entry):
                    yield entry.path

    def _is_skipped(self, entry: os.DirEntry[str], is_folder: bool, rules: IgnoreRules) -> bool:
        name = entry.name
        is_wanted = not is_skipped_folder(name) if is_folder else name.endswith(SUFFIXES)
        if not is_wanted or name.startswith(".") or rules.ignores(entry.path, is_folder):
            return True
        return any(
            pattern.search(os.path.relpath(entry.path, folder).replace(os.sep, "/") + "/" * is_folder)
            for folder, pattern in self._exclusions
        )
