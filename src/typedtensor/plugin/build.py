"""The engine and the project's files, for one of mypy's builds or for the life of its daemon."""

from __future__ import annotations

import os
import sys
import time
from typing import TYPE_CHECKING, NamedTuple

from mypy.options import Options

from typedtensor.libraries import PACKAGES, UNREAD
from typedtensor.plugin.array_imports import ArrayImports
from typedtensor.plugin.cache import has_changed_since, shadow_files
from typedtensor.source.environment import Environment, environment_of, running_environment
from typedtensor.source.files import SourceFile
from typedtensor.source.project import Project

if TYPE_CHECKING:
    from typedtensor.engine.checker import Engine
    from typedtensor.engine.results import Failure, FileResult


class Checked(NamedTuple):
    result: FileResult
    failures_elsewhere: list[Failure]
    """Those of the other files that its failures pass through, where the same mistake may be reported."""
    dependencies: set[str]
    """The other files that all this rests on."""


class Build:
    def __init__(self, options: Options) -> None:
        self._shadows = shadow_files(options)
        self._is_daemon = options.fine_grained_incremental
        executable = options.python_executable
        installed = environment_of(executable) if executable not in (None, sys.executable) else running_environment()
        roots = [*os.environ.get("MYPYPATH", "").split(os.pathsep), *options.mypy_path]
        self._environment = Environment((*map(os.path.abspath, filter(None, roots)), *installed.folders))
        self._targets: list[str] = []
        self._reads_docstrings = False
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.project = Project(self._targets, self._environment)
        for path, shadow in self._shadows.items():
            self.project.set_text(path, SourceFile(shadow, "").text)
        self._array_imports = ArrayImports(self.project, (*PACKAGES, "jaxtyping"), UNREAD)
        self._engine: Engine | None = None
        self._failures: dict[str, tuple[list[Failure], set[str]]] = {}
        self._started = time.time()

    def uses_arrays(self, path: str) -> bool:
        """Asked once each time that mypy parses a file whose errors it shows."""
        if self.project.file(path).is_installed:
            self._targets.append(path)
            self._start_afresh()
        elif self._is_stale([path]):
            self._start_afresh()
        return self._array_imports.reach(self.project.file(path))

    def check(self, path: str, reads_docstrings: bool) -> Checked:
        self._reads_docstrings = reads_docstrings
        checked = self._check(path)
        if self._is_stale([path, *checked.dependencies]):
            self._start_afresh()
            return self._check(path)
        return checked

    def _is_stale(self, paths: list[str]) -> bool:
        """Whether the daemon has read any of these files before an edit to it."""
        read = (self._shadows.get(os.path.abspath(path), path) for path in paths)
        return self._is_daemon and any(has_changed_since(self._started, path) for path in read)

    def _check(self, path: str) -> Checked:
        result = self._run(path)
        read, elsewhere = set(result.dependencies), []
        for other in sorted({step.place.path for failure in result.failures for step in failure.steps} - {result.path}):
            if not self.project.file(other).is_installed:
                if other not in self._failures:
                    self._run(other)
                failures, dependencies = self._failures[other]
                elsewhere += failures
                read |= dependencies
        return Checked(result, elsewhere, read - {result.path})

    def _run(self, path: str) -> FileResult:
        if self._engine is None:
            from typedtensor.engine.checker import Engine
            from typedtensor.engine.observer import OwnValueObserver

            self._engine = Engine(self.project, observes=True, observer_class=OwnValueObserver)
        result = self._engine.check(self.project.file(path), self._reads_docstrings)
        self._failures[result.path] = result.failures, result.dependencies
        return result
