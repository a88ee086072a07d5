"""Running the engine on one file after another, in bounded memory."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterator
from typing import Final, TypeAlias

from typedtensor.command.discovery import Sources
from typedtensor.engine.checker import Engine
from typedtensor.engine.diagnostics import Diagnoser
from typedtensor.engine.expression_shapes import bears_on_shapes
from typedtensor.engine.results import SHAPE_DOC, Fault, FileResult, Place
from typedtensor.source.files import SourceError
from typedtensor.source.project import Project

HELD_BLOCKS: Final = 4_600_000
"""How many blocks of memory, of some 100 bytes, a process keeps between files. A large package's modules must fit."""

_FILES_BETWEEN_WEIGHINGS: Final = 8
_RECURSION_LIMIT: Final = 2**14

Outcome: TypeAlias = FileResult | SourceError


def prepare_process() -> None:
    """The collector would spend its time on syntax trees, which are no garbage. It runs only when told to."""
    sys.setrecursionlimit(max(_RECURSION_LIMIT, sys.getrecursionlimit()))
    gc.disable()


def unchecked(path: str, description: str) -> FileResult:
    """The result for a file on which typedtensor itself failed."""
    return FileResult(path, faults=[Fault(Place(path, 1, 0, 1, 0), description)])


def package_of(project: Project, path: str) -> str:
    """The name of the top package that a file is in, or "" if there is none."""
    file = project.file(path)
    package, dot, _ = file.name.partition(".")
    return package if dot or file.is_package else ""


class FileChecker:
    """A file's result does not depend on those before it, so all that was loaded can be dropped at any time."""

    def __init__(self, sources: Sources, observes: bool) -> None:
        self._sources, self._observes = sources, observes
        self._listed = frozenset(sources.paths)
        self._checked, self._package = 0, ""
        self._blocks_at_start = sys.getallocatedblocks()
        self._start_afresh()

    def has_room_for(self, path: str) -> bool:
        """If not, a new checker should take over. That is so sooner between packages, where little is lost by it."""
        is_between = package_of(self._project, path) != self._package
        if not self._checked or (not is_between and self._checked % _FILES_BETWEEN_WEIGHINGS):
            return True
        return sys.getallocatedblocks() - self._blocks_at_start <= (HELD_BLOCKS // 4 if is_between else HELD_BLOCKS)

    def check(self, path: str) -> Outcome:
        self._checked, self._package = self._checked + 1, package_of(self._project, path)
        try:
            file = self._project.file(path)
            _ = file.tree
        except SourceError as error:
            return SourceError(error.path, error.line, error.message)  # Without the traceback, which holds the project.
        try:
            result = self._engine.check(file, SHAPE_DOC in self._sources.codes, shows_docstrings=self._observes)
        except Exception as error:
            if os.environ.get("TYPEDTENSOR_RAISE_FAULTS"):
                raise
            self._start_afresh()
            return unchecked(path, f"{type(error).__name__}: {error}")
        if file.is_test:
            self._engine.release(file)
        observations = {
            place: observation
            for place, observation in result.observations.items()
            if place.path in self._listed and bears_on_shapes(observation)
        }
        return FileResult(path, result.failures, observations, faults=result.faults, refused_calls=result.refused_calls)

    def _start_afresh(self) -> None:
        self._project = self._sources.new_project()
        is_enabled = Diagnoser(self._project, self._sources.codes).is_enabled
        self._engine = Engine(self._project, self._observes, self._sources.calls, is_wanted=is_enabled)


def check_in_turn(sources: Sources, observes: bool) -> Iterator[Outcome]:
    """Every file's outcome, in this process."""
    checker = FileChecker(sources, observes)
    for path in sources.paths:
        if not checker.has_room_for(path):
            del checker
            gc.collect()
            checker = FileChecker(sources, observes)
        yield checker.check(path)
