"""The session that looks on as a module is checked, and the record that it makes of it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Final

from mypy.nodes import ClassDef, Expression, MypyFile, TypeInfo, Var

from typedtensor.command.arrays import knowledge_of
from typedtensor.command.positions import Positions
from typedtensor.command.records import Cause, Knowledge, Label, Origin, Record, Shaped
from typedtensor.command.tracing import Findings, Tracer
from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.survey import Scope
from typedtensor.plugin.internals import Checker
from typedtensor.plugin.session import Session
from typedtensor.shapes.dims import Pattern, Poly, show

LONGEST_NAME: Final = 24
"""A longer expression is not repeated beside its line: its shape stands alone."""
MOST_LABELS: Final = 8


class RecordingSession(Session):
    def __init__(self, checker: Checker) -> None:
        super().__init__(checker)
        self._findings = Findings()
        self._definitions: dict[str, int] = {}
        self._expressions: list[Expression] = []

    def scope_checked(self, frame: Frame) -> None:
        if frame.scope.parent is None:
            self._expressions = frame.scope.expressions
            self._definitions.update(_definitions(frame.scope, self.checker.tree))
        Tracer(frame, self._findings).walk()

    def record(self, lines: list[str]) -> Record:
        source, arrays = Positions(lines, self._expressions), self._findings.arrays
        expressions: list[Shaped] = sorted(
            (*source.span(node), show(sighting.shape), knowledge_of(sighting.shape))
            for node, sighting in arrays.items()
        )
        origins = [
            Origin(
                leak.cause, leak.name or source.quote(leak.where), leak.owner, leak.where.line, leak.definition, uses
            )
            for leak, uses in self._findings.dependents().items()
            if leak.cause is not Cause.MISTAKE
        ]
        known = sum(expression[-1] is Knowledge.KNOWN for expression in expressions)
        labels = list(self._labels(source))
        return Record(known, len(expressions), labels, origins, self._definitions, json.dumps(expressions))

    def _labels(self, source: Positions) -> Iterator[Label]:
        """Beside a line stand the arrays that it names, or failing that the outermost ones that it computes."""
        by_line: defaultdict[int, list[tuple[int, str, Pattern | Poly]]] = defaultdict(list)
        for node, (name, shape) in self._findings.bindings.items():
            by_line[node.line].append((node.column, name or source.quote(node), shape))
        named = set(by_line)
        for node, sighting in self._findings.arrays.items():
            if sighting.is_outermost and node.line not in named:
                name = source.quote(node)
                is_short = len(name) <= LONGEST_NAME and node.line == node.end_line
                by_line[node.line].append((node.column, name if is_short else "", sighting.shape))
        for line, found in sorted(by_line.items()):
            labels = dict.fromkeys(_label(line, *item[1:]) for item in sorted(found, key=lambda item: item[0]))
            yield from list(labels)[:MOST_LABELS]


def _label(line: int, name: str, shape: Pattern | Poly) -> Label:
    if isinstance(shape, Poly):
        return line, f"{name} = {shape}", Knowledge.KNOWN
    return line, f"{name}: {show(shape)}" if name else show(shape), knowledge_of(shape)


def _definitions(top: Scope, tree: MypyFile) -> Iterator[tuple[str, int]]:
    """Where the module's variables, attributes and functions are. mypy's cache does not keep their lines."""
    holders: list[MypyFile | TypeInfo] = [tree]
    for scope in top.descendants():
        holders += (statement.info for statement in scope.statements if isinstance(statement, ClassDef))
        if scope.function is not None and "." in scope.function.fullname:
            yield scope.function.fullname, scope.function.line
    for holder in holders:
        for name, symbol in holder.names.items():
            node, fullname = symbol.node, f"{holder.fullname}.{name}"
            if isinstance(node, Var) and node.line > 0 and (holder is not tree or node.fullname == fullname):
                yield fullname, node.line
