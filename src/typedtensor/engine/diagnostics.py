"""From the failures that the engine finds to the errors that are shown: one for each mistake, with its notes."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Final, NamedTuple

from typedtensor.engine.origins import clashing_sizes
from typedtensor.engine.results import CODES, Failure, Note, Place, Step
from typedtensor.source.comments import Comments
from typedtensor.source.positions import Lines
from typedtensor.source.project import Project

DEFAULT_CODES: Final = frozenset(code for code, is_on in CODES.items() if is_on)
MOST_OTHER_PLACES: Final = 3
"""How many of the other places that reach a failing operation are named. The rest are counted."""

_BLOCK_START: Final = re.compile(r"(async|class|def|elif|for|if|try|while|with)\b|match .*:")
_ABOUT_RANK: Final = re.compile(r"^Cannot unpack the shape|it has \d+ ax[ei]s, not|, which has \d+ ax[ei]s$")


class Diagnostic(NamedTuple):
    """An error. It stands in the innermost function, or top level, that fails whatever its arguments."""

    place: Place
    code: str
    message: str
    notes: tuple[Note, ...]
    """The calls down to the operation, where the sizes were set, the likely repair, and who else reaches it."""
    failure: Failure


class Diagnoser:
    """`codes` are those that are on where no comment says otherwise. Make a new one when a file changes."""

    def __init__(self, project: Project, codes: Collection[str] = DEFAULT_CODES) -> None:
        self._project, self._codes = project, codes
        self._comments: dict[str, Comments] = {}
        self._lines: dict[str, Lines] = {}

    def diagnose(
        self, failures: Iterable[Failure], is_wanted: Callable[[Failure], bool] | None = None
    ) -> list[Diagnostic]:
        """The errors for the failures of any number of files, by place. `is_wanted` defaults to `is_reported`."""
        by_operation: dict[tuple[str, Place], list[Failure]] = {}
        for failure in filter(is_wanted or self.is_reported, innermost(failures)):
            by_operation.setdefault((failure.code, self._own_steps(failure)[-1].place), []).append(failure)
        diagnostics = [
            self._diagnostic(*sorted(group, key=_precedence)) for group in _first_clashes(by_operation.values())
        ]
        distinct: dict[object, Diagnostic] = {}
        for diagnostic in sorted(diagnostics, key=lambda diagnostic: diagnostic[:3]):
            printed = [(note.place[:2], note.text) for note in diagnostic.notes]
            distinct.setdefault((diagnostic.place[:2], diagnostic.code, diagnostic.message, *printed), diagnostic)
        return list(distinct.values())

    def is_reported(self, failure: Failure) -> bool:
        return self.is_enabled(failure) and not any(self.ignoring_lines(failure))

    def is_enabled(self, failure: Failure) -> bool:
        """Whether its code is on. Any of the user's files on the way may turn it on, or with more weight off."""
        switches = {self._comments_of(step.place.path).switch(failure.code) for step in self._own_steps(failure)}
        return False not in switches and (True in switches or failure.code in self._codes)

    def ignoring_lines(self, failure: Failure) -> Iterator[tuple[str, int]]:
        """The path and line of each `# type: ignore` that silences a failure."""
        noted = (note.place for note in failure.notes if self._is_own(note.place))
        for place in (*(step.place for step in self._own_steps(failure)), *noted):
            comments = self._comments_of(place.path)
            is_block = _BLOCK_START.match(self._quote(place))
            for line in range(place.line, (place.line if is_block else place.end_line) + 1):
                if comments.ignores(line, failure.code):
                    yield place.path, line

    def _diagnostic(self, failure: Failure, *others: Failure) -> Diagnostic:
        notes = [Note(step.place, f"{_inside(step)}, at {self._quote(step.place)}") for step in failure.steps[1:]]
        notes += failure.notes
        if failure.hint:
            notes.append(Note(self._own_steps(failure)[-1].place, failure.hint))
        notes += _other_places(failure.steps[0], others)
        return Diagnostic(failure.steps[0].place, failure.code, failure.message, tuple(dict.fromkeys(notes)), failure)

    def _own_steps(self, failure: Failure) -> list[Step]:
        """Those in the user's code. Two calls that an installed package refuses on one line are two mistakes."""
        return [failure.steps[0], *(step for step in failure.steps[1:] if self._is_own(step.place))]

    def _is_own(self, place: Place) -> bool:
        return not self._project.file(place.path).is_installed

    def _comments_of(self, path: str) -> Comments:
        if path not in self._comments:
            self._comments[path] = Comments(self._project.file(path).text)
        return self._comments[path]

    def _quote(self, place: Place) -> str:
        if place.path not in self._lines:
            self._lines[place.path] = Lines(self._project.file(place.path).text)
        return self._lines[place.path].quote(*place[1:])


def innermost(failures: Iterable[Failure]) -> list[Failure]:
    """The failures that are not merely calls of a function that fails in the same way on its own."""
    routes = [(failure, tuple(step.place for step in failure.steps)) for failure in failures]
    known = {(failure.code, route) for failure, route in routes}
    return [
        failure
        for failure, route in routes
        if not any((failure.code, route[start:]) in known for start in range(1, len(route)))
    ]


def _first_clashes(operations: Iterable[list[Failure]]) -> Iterator[list[Failure]]:
    """One wrong size or rank may fail at many operations. The first stands for those that no other call reaches."""
    clashes: set[tuple[str, Place, frozenset[int]]] = set()
    for failures in operations:
        first = failures[0]
        sizes = clashing_sizes(first.message)
        is_about_rank = _ABOUT_RANK.search(first.message) is not None
        clash = (
            ("", first.steps[0].place, frozenset[int]()) if is_about_rank else (first.code, first.steps[0].place, sizes)
        )
        is_one_call = len(first.steps) > 1 and all(other.steps[0] == first.steps[0] for other in failures)
        if not (is_one_call and (is_about_rank or len(sizes) > 1) and clash in clashes):
            yield failures
        if is_one_call:
            clashes.add(clash)


def _precedence(failure: Failure) -> tuple[int, tuple[Step, ...], bool]:
    """The shortest way to the operation is shown. On one way, the first failure that needs no note is."""
    return len(failure.steps), failure.steps, bool(failure.notes)


def _inside(step: Step) -> str:
    return f"in {step.function}" if step.function else "at the top level"


def _other_places(shown: Step, others: Iterable[Failure]) -> Iterator[Note]:
    by_line = {other.steps[0].place[:2]: other.steps[0] for other in others}
    by_line.pop(shown.place[:2], None)
    steps = sorted(by_line.values())
    named = steps if len(steps) <= MOST_OTHER_PLACES + 1 else steps[:MOST_OTHER_PLACES]
    for step in named:
        yield Note(step.place, f"the same operation also fails when reached from here, {_inside(step)}")
    if len(named) < len(steps):
        yield Note(shown.place, f"and from {len(steps) - len(named):,} more places")
