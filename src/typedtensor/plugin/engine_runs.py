"""Running the engine on a build's files, and keeping of each result what the plugin needs."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from typedtensor.engine.checker import Engine
from typedtensor.engine.observer import OwnValueObserver
from typedtensor.engine.results import Failure, FileResult
from typedtensor.plugin.values import common, plain
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.source.project import Project
from typedtensor.values.kinds import LOST, Value

Extent: TypeAlias = tuple[int, int, int, int]
"""A `Place` without its path."""


class Checked(NamedTuple):
    result: FileResult
    """Without its observations."""
    values: dict[Extent, Value]
    """What holds of each expression and assigned name that was run, whenever it is reached."""
    failures_elsewhere: list[Failure]
    """Those of the other files that its failures pass through, where the same mistake may be reported."""
    dependencies: set[str]
    """The other files, and the folders, that all this rests on."""


class EngineRuns:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._engine = Engine(project, observes=True, observer_class=OwnValueObserver)
        self._failures: dict[str, tuple[list[Failure], set[str]]] = {}

    def check(self, path: str, reads_docstrings: bool) -> Checked:
        """Raises `SourceError`."""
        result = self._run(path, reads_docstrings)
        read, elsewhere = result.dependencies | result.searched_folders, []
        for other in sorted({step.place.path for failure in result.failures for step in failure.steps} - {result.path}):
            if not self._project.file(other).is_installed:
                if other not in self._failures:
                    self._run(other, reads_docstrings)
                failures, dependencies = self._failures[other]
                elsewhere += failures
                read |= dependencies
        bare = replace(result, observations={}, dependencies=set())
        return Checked(bare, _values_of(result), elsewhere, read - {result.path})

    def _run(self, path: str, reads_docstrings: bool) -> FileResult:
        file = self._project.file(path)
        result = self._engine.check(file, reads_docstrings)
        if file.is_test:
            self._engine.release(file)
        self._failures[result.path] = result.failures, result.dependencies | result.searched_folders
        return result


def _values_of(result: FileResult) -> dict[Extent, Value]:
    return {
        place[1:]: UNKNOWN if observation.values == [LOST] else _reduced(*observation.values)
        for place, observation in result.observations.items()
    }


@functools.lru_cache(maxsize=4096)
def _reduced(*values: Value) -> Value:
    return common([plain(value) for value in values])
