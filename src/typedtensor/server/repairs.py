"""Quick fixes. Each is guessed from an error's words, and kept only if the edited program checks without the error."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Final, NamedTuple

from typedtensor.engine.diagnostics import Diagnostic
from typedtensor.engine.expression_shapes import ShapeTable
from typedtensor.engine.results import FileResult, Place, place_of
from typedtensor.server.analysis import Analysis
from typedtensor.server.program import Program
from typedtensor.server.snapshots import Problem, Repair
from typedtensor.shapes.dims import show
from typedtensor.source.files import SourceError, parse
from typedtensor.source.positions import Lines
from typedtensor.source.project import NOTEBOOK_SUFFIX

MOST_TRIALS: Final = 12
_MISSING_AXES: Final = re.compile(r"Indexing .* with (\[.*\]) would give (\(.*\));")
_WRONG_SIZE: Final = re.compile(r"\btakes (\d+) .* has (\d+)$")
_KEEPING: Final = ("keepdim", "keepdims")
_ATOMS: Final = (ast.Name, ast.Attribute, ast.Call, ast.Subscript)
_ARITHMETIC: Final = (ast.Constant, ast.BinOp, ast.operator)


class _Guess(NamedTuple):
    kind: str
    """One repair of each kind is offered."""
    title: str
    edits: Sequence[tuple[Place, str]]
    shape: str | None = None
    """What an operand must then have. An edit that merely makes its shape unknown would silence the error too."""


def repairs_for(analysis: Analysis, problems: Collection[Problem]) -> list[Repair]:
    program = analysis.program
    repairs: dict[tuple[Problem, str], Repair] = {}
    for diagnostic in analysis.diagnostics():
        if (problem := Problem(*diagnostic[:4])) not in problems:
            continue
        steps = diagnostic.failure.steps
        operation = next(step.place for step in reversed(steps) if _is_own(program, step.place) or step is steps[0])
        guesses = itertools.chain(_new_axes(program, diagnostic, operation), _layer_sizes(program, diagnostic))
        for guess in itertools.islice(guesses, MOST_TRIALS):
            text = program.project.file(guess.edits[0][0].path).text
            if (problem, guess.kind) not in repairs and _mends(analysis, guess, text, diagnostic, operation):
                repairs[problem, guess.kind] = Repair(problem, guess.title, guess.edits, text)
    return list(repairs.values())


def _is_own(program: Program, place: Place) -> bool:
    return not program.project.file(place.path).is_installed


def _nodes(program: Program, place: Place) -> list[ast.AST]:
    """Those of the file that a place is in, if it can be edited."""
    if not _is_own(program, place) or place.path.endswith(NOTEBOOK_SUFFIX):
        return []
    return list(ast.walk(parse(program.project.file(place.path).text, place.path)))


def _new_axes(program: Program, diagnostic: Diagnostic, operation: Place) -> Iterator[_Guess]:
    advice = _MISSING_AXES.match(diagnostic.failure.hint or "")
    if advice is None:
        return
    index, shape = advice.groups()
    path, nodes = operation.path, _nodes(program, operation)
    lines = Lines(program.project.file(path).text)
    failing = [node for node in nodes if hasattr(node, "lineno") and place_of(path, node) == operation]
    operands = [part for part in ast.iter_child_nodes(failing[-1]) if isinstance(part, ast.expr)] if failing else []
    operands = [part for part in reversed(operands) if part is not getattr(failing[-1], "func", None)]
    for operand in operands:
        for call, keyword in itertools.product(_calls_behind(operand, nodes), _KEEPING):
            if not any(given.arg in _KEEPING for given in call.keywords):
                title = f"Pass {keyword}=True to {lines.quote(*place_of(path, call.func)[1:])}"
                yield _Guess("keep", title, [_with_argument(path, call, f"{keyword}=True")], shape)
        place = place_of(path, operand)
        start, end = _start(place), _end(place)
        edits = [(end, index)] if isinstance(operand, _ATOMS) else [(start, "("), (end, f"){index}")]
        yield _Guess("index", f"Index {lines.quote(*place[1:])} with {index}", edits, shape)


def _calls_behind(operand: ast.expr, nodes: Sequence[ast.AST]) -> list[ast.Call]:
    """The calls with arguments in an operand, and in the last assignment to each of its names."""
    sources: dict[str, ast.expr] = {}
    names = {part.id for part in ast.walk(operand) if isinstance(part, ast.Name)}
    assignments = (node for node in nodes if isinstance(node, (ast.Assign, ast.AnnAssign)))
    for node in sorted(assignments, key=lambda node: node.lineno):
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        if isinstance(target, ast.Name) and target.id in names and node.value and node.lineno < operand.lineno:
            sources[target.id] = node.value
    parts = (part for source in (operand, *sources.values()) for part in ast.walk(source))
    return [part for part in parts if isinstance(part, ast.Call) and (part.args or part.keywords)]


def _with_argument(path: str, call: ast.Call, argument: str) -> tuple[Place, str]:
    last = max(place_of(path, given)[3:] for given in (*call.args, *call.keywords))
    return Place(path, *last, *last), f", {argument}"


def _layer_sizes(program: Program, diagnostic: Diagnostic) -> Iterator[_Guess]:
    sizes = _WRONG_SIZE.search(diagnostic.message)
    if sizes is None:
        return
    wanted, found = sizes.groups()
    for place in (note.place for note in diagnostic.notes if note.text == f"{wanted} is set here"):
        lines = Lines(program.project.file(place.path).text)
        for call in _nodes(program, place):
            if not isinstance(call, ast.Call) or place_of(place.path, call) != place:
                continue
            for given in (*call.args, *(keyword.value for keyword in call.keywords)):
                if all(isinstance(part, _ARITHMETIC) for part in ast.walk(given)):
                    span = place_of(place.path, given)
                    title = f"Change {lines.quote(*span[1:])} to {found} in {lines.quote(*place[1:])}"
                    yield _Guess("size", title, [(span, found)])


def _mends(analysis: Analysis, guess: _Guess, text: str, diagnostic: Diagnostic, operation: Place) -> bool:
    """Whether the operation then passes for all who reach it, and nothing new fails in the edited file."""
    program, path = analysis.program, guess.edits[0][0].path
    users = sorted({path, diagnostic.place.path, *analysis.callers_of(path)})
    known = {failure.steps[-1].place[:2] for failure in analysis.failures()}
    try:
        with program.trying(path, _edited(text, guess.edits)):
            results = [result for result in map(program.check, users) if isinstance(result, FileResult)]
            failures = analysis.reported(failure for result in results for failure in result.failures)
    except SourceError:
        return False
    failing = {failure.steps[-1].place[:2] for failure in failures}
    if any(result.faults for result in results) or diagnostic.failure.steps[-1].place[:2] in failing:
        return False
    # An error further on was hidden by this one. One before it, or on another route, is the edit's doing.
    route = {step.place.path for step in diagnostic.failure.steps}
    for failure in failures:
        place = failure.steps[-1].place
        is_further_on = failure.steps[0].place.path in route and (place.path != path or place.line > operation.line)
        if place[:2] not in known and not is_further_on:
            return False
    arrays = ShapeTable(results).arrays(operation.path)
    nearby = (array for array in arrays if operation.line <= array.place.line <= operation.end_line)
    return guess.shape is None or any(guess.shape in map(show, (array.shape, *array.seen)) for array in nearby)


def _edited(text: str, edits: Sequence[tuple[Place, str]]) -> str:
    lines = text.encode().split(b"\n")
    for (_, line, column, end_line, end_column), new in reversed(edits):
        lines[line - 1 : end_line] = [lines[line - 1][:column] + new.encode() + lines[end_line - 1][end_column:]]
    return b"\n".join(lines).decode()


def _start(place: Place) -> Place:
    return place._replace(end_line=place.line, end_column=place.column)


def _end(place: Place) -> Place:
    return place._replace(line=place.end_line, column=place.end_column)
