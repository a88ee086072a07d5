"""The project's files and the engine's results, for one of mypy's builds or for the life of its daemon."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import time
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Final

from mypy.options import Options

from typedtensor.libraries import PACKAGES, UNREAD
from typedtensor.plugin.array_imports import ArrayImports
from typedtensor.plugin.cache import has_changed_since, shadow_files
from typedtensor.source.environment import Environment, environment_of, running_environment, usable_cores
from typedtensor.source.files import SourceFile
from typedtensor.source.project import Project

if TYPE_CHECKING:
    from typedtensor.plugin.engine_runs import Checked, EngineRuns
    from typedtensor.plugin.forerunner import Forerunner

BYTES_FOR_A_FORERUNNER: Final = 300_000
"""With less array code than this, starting a second process takes about as long as it saves."""


class Build:
    def __init__(self, options: Options) -> None:
        self._shadows = shadow_files(options)
        self._is_daemon = options.fine_grained_incremental
        executable = options.python_executable
        installed = environment_of(executable) if executable not in (None, sys.executable) else running_environment()
        roots = [*os.environ.get("MYPYPATH", "").split(os.pathsep), *options.mypy_path]
        self._environment = Environment((*map(os.path.abspath, filter(None, roots)), *installed.folders))
        self._targets: list[str] = []
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._new_project = functools.partial(_new_project, tuple(self._targets), self._environment, self._shadows)
        self.project = self._new_project()
        self._array_imports = ArrayImports(self.project, (*PACKAGES, "jaxtyping"), UNREAD)
        self._runs: EngineRuns | None = None
        self._forerunner: Forerunner | None = None
        self._started = time.time()

    def run_ahead(self, paths: Iterable[str], reads_docstrings: bool) -> None:
        """Start on the files that mypy is going to check, if they are many and there is a core to spare."""
        wanted = [os.path.abspath(path) for path in paths if self.uses_arrays(path)]
        if usable_cores() > 1 and sum(map(os.path.getsize, wanted)) >= BYTES_FOR_A_FORERUNNER:
            from typedtensor.plugin.forerunner import Forerunner

            with contextlib.suppress(OSError):  # No process or folder may be made here.
                self._forerunner = Forerunner(self._new_project, wanted, reads_docstrings)

    def uses_arrays(self, path: str) -> bool:
        """For a file whose errors mypy shows."""
        if self.project.file(path).is_installed:
            self._targets.append(path)
            self._start_afresh()
        elif self._is_stale([path]):
            self._start_afresh()
        return self._array_imports.reach(self.project.file(path))

    def expect(self, path: str) -> None:
        """`check` will soon be asked of this file."""
        if self._forerunner is not None:
            self._forerunner.hasten(os.path.abspath(path))

    def check(self, path: str, reads_docstrings: bool) -> Checked:
        checked = self._forerunner and self._forerunner.take(os.path.abspath(path), reads_docstrings)
        checked = checked or self._check(path, reads_docstrings)
        if self._is_stale([path, *checked.dependencies]):
            self._start_afresh()
            return self._check(path, reads_docstrings)
        return checked

    def _is_stale(self, paths: list[str]) -> bool:
        """Whether the daemon has read any of these files before an edit to it."""
        read = (self._shadows.get(os.path.abspath(path), path) for path in paths)
        return self._is_daemon and any(has_changed_since(self._started, path) for path in read)

    def _check(self, path: str, reads_docstrings: bool) -> Checked:
        if self._runs is None:
            from typedtensor.plugin.engine_runs import EngineRuns

            self._runs = EngineRuns(self.project)
        return self._runs.check(path, reads_docstrings)


def _new_project(targets: Iterable[str], environment: Environment, shadows: Mapping[str, str]) -> Project:
    project = Project(targets, environment)
    for path, shadow in shadows.items():
        project.set_text(path, SourceFile(shadow, "").text)
    return project
