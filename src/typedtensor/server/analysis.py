"""The results for every file of a workspace, and which of them an edit has put out of date."""

from __future__ import annotations

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Final, NamedTuple

from typedtensor.command.discovery import SUFFIXES
from typedtensor.command.messages import FAULT, REFUSED_CALL, UNREADABLE, PathNames, of_fault
from typedtensor.engine.diagnostics import Diagnoser, Diagnostic
from typedtensor.engine.expression_shapes import ShapeTable, bears_on_shapes
from typedtensor.engine.results import Failure, FileResult, Observation, Place
from typedtensor.server.folders import SETTINGS_FILES, read_folders, stamp_of
from typedtensor.server.program import Program
from typedtensor.server.snapshots import FileShapes, Problem, Snapshot
from typedtensor.source.files import SourceError, SourceFile

_LINE_END: Final = 2**30
_GIVES_SHAPES, _MAY_USE, _UNRELATED = range(3)
"""The ranks of closed files, by what they are to the open ones, which come before them."""


class _Checked(NamedTuple):
    result: FileResult
    """Without its observations."""
    observations: dict[str, dict[Place, Observation]]
    """By the file that they are in. A closed file's own are not kept."""
    unreadable: Problem | None = None


class Analysis:
    """Changes only put files on a waiting list, which `check_next` works off."""

    def __init__(self, folders: Sequence[str] = ()) -> None:
        self._paths = folders
        self.folders = read_folders(folders)
        self.program = Program(self.folders.sources)
        self._listed = frozenset(self.folders.sources.paths)
        self._stamps = {path: stamp_of(path) for path in self._listed}
        self._open: dict[str, Problem | None] = {}
        """The last edited is last. Each has its syntax error, if it has one."""
        self._checked: dict[str, _Checked] = {}
        self._waiting = set(self._listed)
        self._queue: list[tuple[int, str]] = []
        """The waiting files with their ranks, the next one last. It is emptied when the order may have changed."""
        self._shapes: dict[str, FileShapes] = {}

    def edit(self, path: str, text: str) -> None:
        """Take the text of a file that was opened or typed in."""
        is_new = path not in self._open
        if is_new and self._stamps.get(path) not in (None, stamp_of(path)):
            self._reread(path)
        self._open.pop(path, None)
        try:
            self._outdate(self.program.edit(path, text))
            self._open[path] = None
        except SourceError as error:
            self._open[path] = _unreadable(error)
        if is_new:
            self._waiting.add(path)
            if stamp_of(path) is None:
                self._outdate_all()
        self._queue.clear()

    def close(self, path: str) -> None:
        if path in self._open:
            del self._open[path]
            self._shapes.pop(path, None)
            self._outdate(self.program.reread(path))
            if path not in self._listed:
                self._drop(path)
            if stamp_of(path) is None:
                self._outdate_all()

    def notice(self, paths: Iterable[str]) -> None:
        """Take in files or folders that the editor saw being changed, made or deleted."""
        is_rearranged = may_be_rearranged = False
        for path in paths:
            stamp = stamp_of(path)
            if stamp is not None and self._stamps.get(path) is not None:
                self._reread(path)
            elif path.endswith(SUFFIXES):
                self._stamps[path] = stamp
                is_rearranged |= path not in self._open
                may_be_rearranged = True
            elif os.path.basename(path) in SETTINGS_FILES or os.path.isdir(path):
                may_be_rearranged = True
            elif stamp is None:
                may_be_rearranged |= any(known.startswith(path + os.sep) for known in self._stamps)
        if may_be_rearranged:
            self.rescan()
        if is_rearranged:
            self._outdate_all()

    def rescan(self, folders: Sequence[str] | None = None) -> None:
        """Read the settings again, and look for files that were changed, made or deleted."""
        self._paths = self._paths if folders is None else folders
        before, self.folders = self.folders, read_folders(self._paths)
        if self.folders.sources != before.sources:
            self.program.sources = self.folders.sources
            self._listed = frozenset(self.folders.sources.paths)
            for path in {*self._checked, *self._waiting} - self._listed - self._open.keys():
                self._drop(path)
            self._stamps = {path: stamp_of(path) for path in self._listed}
            self._outdate_all()
        for path, stamp in self._stamps.items():
            if stamp_of(path) != stamp:
                self._reread(path)

    @property
    def is_finished(self) -> bool:
        return not self._waiting

    def is_urgent(self) -> bool:
        """Whether a waiting file is open, or is thought to use one that is."""
        if not self._queue:
            names = {self.program.project.file(path).name.rpartition(".")[2] for path in self._open}
            self._queue = sorted(((self._rank(path, names), path) for path in self._waiting), reverse=True)
        return bool(self._queue) and self._queue[-1][0] < _UNRELATED

    def check_next(self) -> None:
        is_urgent = self.is_urgent()
        _, path = self._queue.pop()
        self._drop(path)
        if self.program.project.file(path).is_installed:
            return
        outcome = self.program.check(path)
        if isinstance(outcome, SourceError):
            self._checked[path] = _Checked(FileResult(path), {}, _unreadable(outcome))
            return
        observations: dict[str, dict[Place, Observation]] = {}
        for place, observation in outcome.observations.items():
            if (place.path != path or path in self._open) and bears_on_shapes(observation):
                observations.setdefault(place.path, {})[place] = observation
        result = replace(outcome, observations={}, verified=set(), fitted=set())
        self._checked[path] = _Checked(result, observations)
        self._forget_shapes(path)
        self._stamps |= {other: stamp_of(other) for other in outcome.dependencies - self._stamps.keys()}
        if not is_urgent:
            self.program.release(path)

    def diagnostics(self) -> list[Diagnostic]:
        return Diagnoser(self.program.project, self.folders.codes).diagnose(self.failures())

    def failures(self) -> list[Failure]:
        return [failure for checked in self._current() for failure in checked.result.failures]

    def reported(self, failures: Iterable[Failure]) -> list[Failure]:
        """Those that are neither turned off nor ignored."""
        return list(filter(Diagnoser(self.program.project, self.folders.codes).is_reported, failures))

    def callers_of(self, path: str) -> list[str]:
        """The files that are known to pass arrays through a file, or to fail in it."""
        failing = {f.steps[0].place.path for f in self.failures() if any(step.place.path == path for step in f.steps)}
        return [other for other, checked in self._checked.items() if path in checked.observations or other in failing]

    def snapshot(self) -> Snapshot:
        found = [Problem(*diagnostic[:4]) for diagnostic in self.diagnostics()]
        faults = {fault for checked in self._current() for fault in checked.result.faults}
        for fault in sorted(faults):
            text = of_fault(fault, PathNames((), self.program.project)).text
            found.append(Problem(_whole_line(*fault.place[:2]), FAULT, text))
        found += (Problem(place, REFUSED_CALL, text) for c in self._current() for place, text in c.result.refused_calls)
        found += (c.unreadable for c in self._current() if c.unreadable and c.result.path not in self._open)
        problems = defaultdict(list)
        for problem in found:
            problems[problem.place.path].append(problem)
        for path in self._open.keys() - self._waiting - self._shapes.keys():
            self._shapes[path] = self._shapes_of(path)
        files = self._files([*problems, *(note.place.path for problem in found for note in problem.notes)])
        unparsed = {path: error for path, error in self._open.items() if error}
        return Snapshot(dict(problems), files, dict(self._shapes), frozenset(self._waiting), unparsed)

    def _current(self) -> Iterator[_Checked]:
        return (checked for path, checked in sorted(self._checked.items()) if path not in self._waiting)

    def _shapes_of(self, path: str) -> FileShapes:
        parts = (checked.observations[path] for checked in self._current() if path in checked.observations)
        arrays = list(ShapeTable(FileResult(path, observations=part) for part in parts).arrays(path))
        calls = (call.path for array in arrays for call in array.seen.values())
        reasons = (reason.path for array in arrays for reason in array.reasons if reason.path)
        return FileShapes(arrays, self._files([path, *calls, *reasons]))

    def _files(self, paths: Iterable[str]) -> dict[str, SourceFile]:
        files = {path: self.program.project.file(path) for path in set(paths)}
        for path, file in files.items():
            with contextlib.suppress(SourceError):
                _ = file.text  # It is read now, while it is what the results speak of.
                continue
            files[path] = SourceFile(path, file.name, text="")
        return files

    def _rank(self, path: str, open_names: set[str]) -> int:
        if path in self._open:
            return -1 - list(self._open).index(path)
        checked = self._checked.get(path)
        if checked is None:
            text = self.program.text_of(path) or ""
            return _MAY_USE if any(name in text for name in open_names) else _UNRELATED
        if not checked.observations.keys().isdisjoint(self._open):
            return _GIVES_SHAPES
        return _UNRELATED if checked.result.dependencies.isdisjoint(self._open) else _MAY_USE

    def _reread(self, path: str) -> None:
        self._stamps[path] = stamp_of(path)
        if path not in self._open:
            self._outdate(self.program.reread(path))

    def _outdate(self, changed: set[str]) -> None:
        for path, checked in self._checked.items():
            if path in changed or not changed.isdisjoint(checked.result.dependencies):
                self._waiting.add(path)
                self._forget_shapes(path)
        self._queue.clear()

    def _outdate_all(self) -> None:
        self.program.start_afresh()
        self._waiting = {*self._listed, *self._open}
        self._shapes.clear()
        self._queue.clear()

    def _drop(self, path: str) -> None:
        self._forget_shapes(path)
        self._checked.pop(path, None)
        self._waiting.discard(path)

    def _forget_shapes(self, path: str) -> None:
        """Those of a file, and of the files that it calls."""
        for other in (path, *(self._checked[path].observations if path in self._checked else ())):
            self._shapes.pop(other, None)


def _whole_line(path: str, line: int) -> Place:
    return Place(path, line, 0, line, _LINE_END)


def _unreadable(error: SourceError) -> Problem:
    return Problem(_whole_line(error.path, error.line), UNREADABLE, error.message)
