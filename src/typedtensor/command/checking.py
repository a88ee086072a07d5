"""Running the engine on one file after another, in bounded memory."""

from __future__ import annotations

import gc
import os
import sys
from typing import Final, TypeAlias

from typedtensor.command.discovery import Sources
from typedtensor.engine.checker import Engine
from typedtensor.engine.expression_shapes import bears_on_shapes
from typedtensor.engine.results import Fault, FileResult, Place
from typedtensor.source.files import SourceError

HELD_CHARACTERS: Final = 9_000_000
"""How much parsed source all processes together keep between files. A tree takes some 40 bytes a character."""
LEAST_HELD_CHARACTERS: Final = 4_000_000
"""One process keeps at least this much, or it would read a package's core again for every file."""

_FILES_BETWEEN_WEIGHINGS: Final = 8
_RECURSION_LIMIT: Final = 2**14
_YOUNG_OBJECTS: Final = 200_000
_NEVER: Final = 2**30

Outcome: TypeAlias = FileResult | SourceError


def prepare_process() -> None:
    """Syntax trees live long, so the collector looks at each object once, and at old ones only when told to."""
    sys.setrecursionlimit(max(_RECURSION_LIMIT, sys.getrecursionlimit()))
    gc.set_threshold(_YOUNG_OBJECTS, _NEVER, _NEVER)
    gc.enable()


def unchecked(path: str, description: str) -> FileResult:
    """The result for a file on which typedtensor itself failed."""
    return FileResult(path, faults=[Fault(Place(path, 1, 0, 1, 0), description)])


class FileChecker:
    """A file's result does not depend on those before it, so all that was loaded can be dropped at any time."""

    def __init__(self, sources: Sources, observes: bool, processes: int = 1) -> None:
        self._sources, self._observes = sources, observes
        self._checked = 0
        self._listed = frozenset(sources.paths)
        self._most_held = max(HELD_CHARACTERS // processes, LEAST_HELD_CHARACTERS)
        self._start_afresh()

    def check(self, path: str) -> Outcome:
        self._checked += 1
        if self._checked % _FILES_BETWEEN_WEIGHINGS == 0 and self._project.parsed_size() > self._most_held:
            self._start_afresh()
            gc.collect()
        try:
            file = self._project.file(path)
            _ = file.tree
        except SourceError as error:
            return SourceError(error.path, error.line, error.message)  # Without the traceback, which holds the project.
        try:
            result = self._engine.check(file, self._sources.reads_docstrings, shows_docstrings=self._observes)
        except Exception as error:
            if os.environ.get("TYPEDTENSOR_RAISE_FAULTS"):
                raise
            self._start_afresh()
            return unchecked(path, f"{type(error).__name__}: {error}")
        self._engine.release(file)
        observations = {
            place: observation
            for place, observation in result.observations.items()
            if place.path in self._listed and bears_on_shapes(observation)
        }
        return FileResult(path, result.failures, observations, faults=result.faults, refused_calls=result.refused_calls)

    def _start_afresh(self) -> None:
        self._project = self._sources.new_project()
        self._engine = Engine(self._project, self._observes, self._sources.calls)
