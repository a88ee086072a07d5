"""All that `shapes` shows, whatever the form."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Final, NamedTuple

from typedtensor.command.findings import Findings
from typedtensor.command.labels import Knowledge, Label, knowledge_of, labels_of
from typedtensor.command.messages import UNREADABLE, Message, spelled_place
from typedtensor.command.text import counted
from typedtensor.engine.expression_shapes import ExpressionShape
from typedtensor.source.positions import Lines
from typedtensor.values.kinds import Reason

_ADVICE: Final = {
    "parameter": "parameter {}",
    "return": "return type of {}",
    "attribute": "attribute {}",
    "variable": "variable {}",
    "load": "data read by {}",
    "expression": "result of {}",
    "no-rule": "result of {}, for which there is no rule",
    "budget": "result of {}, which takes too many steps to follow",
}


class Expression(NamedTuple):
    """An array expression. Its columns count characters."""

    line: int
    column: int
    end_line: int
    end_column: int
    array: ExpressionShape
    knowledge: Knowledge


class File(NamedTuple):
    path: str
    source: str
    """Empty if there is nothing to show beside it, or it could not be read."""
    expressions: list[Expression]
    known: int
    labels: list[Label]
    errors: list[Message]

    @property
    def total(self) -> int:
        return len(self.expressions)

    @property
    def is_worth_listing(self) -> bool:
        return bool(self.labels or self.errors)

    def share_in_words(self) -> str:
        known, total = self.known, self.total
        return f"{known:,} of {total:,} known ({percentage(known, total)})" if total else "no array expressions"


class Suggestion(NamedTuple):
    """A place to annotate."""

    path: str
    reason: Reason
    dependents: int
    """How many array expressions lack a full shape because of it."""
    in_cell: tuple[int, int] | None

    @property
    def place(self) -> str:
        return spelled_place(self.path, self.line, self.in_cell)

    def __str__(self) -> str:
        return _ADVICE[self.reason.kind].format(self.reason.name)

    @property
    def line(self) -> int:
        return self.reason.line


class Report:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self.errors = findings.errors
        by_file: defaultdict[str, list[Message]] = defaultdict(list)
        for error in self.errors:
            by_file[error.path].append(error)
        self.files = [self._file(path, by_file.pop(findings.names.show(path), [])) for path in findings.sources.paths]
        self.other_errors = [error for errors in by_file.values() for error in errors]
        """Those in files that were not listed, such as imported ones."""
        self.known = sum(file.known for file in self.files)
        self.total = sum(file.total for file in self.files)

    def share_in_words(self) -> str:
        files = counted(len(self.files), "file")
        if not self.total:
            return f"No array expressions in {files}"
        expressions, share = counted(self.total, "array expression"), percentage(self.known, self.total)
        return f"The full shape is known for {self.known:,} of {expressions} ({share}) in {files}"

    def errors_in_words(self) -> str:
        about_shapes = sum(error.is_about_shapes for error in self.errors)
        others = len(self.errors) - about_shapes
        words = counted(about_shapes, "shape error") if about_shapes else "No shape errors"
        return f"{words}; {counted(others, 'place')} could not be checked" if others else words

    def suggestions(self) -> list[Suggestion]:
        """The places in the user's code where shapes are lost, those with most dependents first."""
        project, names = self._findings.project, self._findings.names
        mistakes = {(said.path, said.line) for error in self.errors for said in (error, *error.notes)}
        ranked = sorted(Counter(self._reasons()).items(), key=lambda item: (-item[1], item[0][2:], item[0]))
        return [
            Suggestion(names.show(reason.path), reason, dependents, names.in_cell(reason.path, reason.line))
            for reason, dependents in ranked
            if reason.path and not project.file(reason.path).is_installed
            # No annotation would recover the result of an operation that fails.
            if reason.kind != "expression" or (names.show(reason.path), reason.line) not in mistakes
        ]

    def _reasons(self) -> Iterator[Reason]:
        for file in self.files:
            for expression in file.expressions:
                if expression.knowledge is not Knowledge.KNOWN:
                    yield from set(expression.array.reasons)

    def _file(self, path: str, errors: list[Message]) -> File:
        shapes, name = self._findings.shapes, self._findings.names.show(path)
        arrays, sizes = list(shapes.arrays(path)), list(shapes.sizes(path))
        if not (arrays or sizes or any(error.code != UNREADABLE for error in errors)):
            return File(name, "", [], 0, [], errors)
        source = self._findings.project.file(path).text.removesuffix("\n")
        lines = Lines(source)
        expressions = [_expression(array, lines) for array in arrays if not array.is_target]
        known = sum(expression.knowledge is Knowledge.KNOWN for expression in expressions)
        return File(name, source, expressions, known, list(labels_of(arrays, sizes, lines)), errors)


def _expression(array: ExpressionShape, lines: Lines) -> Expression:
    _, line, column, end_line, end_column = array.place
    start, end = lines.characters(line, column), lines.characters(end_line, end_column)
    return Expression(line, start, end_line, end, array, knowledge_of(array.shape))


def percentage(known: int, total: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{100 * known // total}%" if total else "-"
