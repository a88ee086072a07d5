"""A Jupyter notebook as one program: its code cells in order, each under a comment that names it."""

from __future__ import annotations

import ast
import bisect
import itertools
import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Final, NamedTuple

from typedtensor.source.files import SourceError, SourceFile, parse, with_plain_newlines
from typedtensor.source.scopes import ScopeInfo

_CELL_MAGIC: Final = re.compile(r"\s*%%(\w+).*")
_RUNS_ITS_CELL: Final = ("time", "capture", "prun", "memit", "python")
_TIMED: Final = re.compile(r"(\s*(?:[\w., ]+=\s*)?)%time\s+(?=\S)")
_ASSIGNED_MAGIC: Final = re.compile(r"(\s*[\w.,() ]+=\s*)[%!]")
_MAGIC: Final = re.compile(
    r"(\s*)(?:[%!?]|[\w.*]+\?\??\s*$|(?:cd|conda|ls|mkdir|pip|pwd|run|matplotlib)\b(?!\s*[=(\[]|\.\w))"
)
_SETS_VARIABLES: Final = re.compile(r"\s*%?(?:run|load|store|reset|reset_selective|R)\b")
_UNKNOWN: Final = "<another order>"


class _Cell(NamedTuple):
    number: int
    """Its place among all the cells, from 1."""
    source: str
    run_number: object
    """When it was last run, if it was."""
    is_meant_to_fail: bool


class Notebook(SourceFile):
    def __init__(self, path: str, text: str | None = None) -> None:
        super().__init__(path, "__main__", text=text)
        self._program: str | None = None
        self._cells: list[_Cell] = []
        self._headings: list[int] = []

    @property
    def text(self) -> str:
        if self._program is None:
            self._cells, self._headings, lines = list(_code_cells(super().text, self.path)), [], []
            for cell in self._cells:
                lines.append(f"# cell {cell.number}")
                self._headings.append(len(lines))
                lines += _as_python(cell.source, self.path)
            self._program = "\n".join(lines) + "\n"
        return self._program

    def locate(self, line: int) -> tuple[int | None, int]:
        place = bisect.bisect_right(self._headings, line) - 1
        return (None, line) if place < 0 else (self._cells[place].number, max(line - self._headings[place], 1))

    def _parse(self) -> ast.Module:
        tree = parse(self.text, self.path)
        bodies: list[list[ast.stmt]] = [[] for _ in self._cells]
        for statement in tree.body:
            bodies[bisect.bisect_right(self._headings, statement.lineno) - 1].append(statement)
        doubtful = set() if self._was_run_in_order() else _changed_by_several(bodies)
        tree.body = []
        for cell, heading, body in zip(self._cells, self._headings, bodies, strict=True):
            mentioned = ScopeInfo(ast.Module(body, [])).mentioned if doubtful else frozenset()
            tree.body += (_forgetting(name, heading) for name in sorted(doubtful & mentioned))
            tree.body += [_expecting_failure(body, heading)] if cell.is_meant_to_fail and body else body
        return tree

    def _was_run_in_order(self) -> bool:
        """Whether the cells were last run from the top down, as far as they were run at all."""
        counts = [cell.run_number if isinstance(cell.run_number, int) else float("inf") for cell in self._cells]
        return all(first <= second for first, second in itertools.pairwise(counts))


def _code_cells(text: str, path: str) -> Iterator[_Cell]:
    try:
        notebook = json.loads(text)
        language = (notebook.get("metadata") or {}).get("kernelspec", {}).get("language", "python")
        for number, cell in enumerate(notebook["cells"] if language.lower().startswith("python") else (), 1):
            source = with_plain_newlines("".join(cell["source"])) if cell["cell_type"] == "code" else ""
            if source.strip():
                tags = (cell.get("metadata") or {}).get("tags", ())
                yield _Cell(number, source, cell.get("execution_count"), "raises-exception" in tags)
    except (json.JSONDecodeError, RecursionError) as error:
        raise SourceError(path, 1, f"Cannot read the notebook, which is not JSON: {error}") from None
    except (AttributeError, KeyError, TypeError):
        raise SourceError(path, 1, "Cannot read the notebook, which is not in nbformat 4") from None


def _as_python(source: str, path: str) -> list[str]:
    """A cell's lines, with IPython's own syntax replaced. A line that is neither is left for the parser to refuse."""
    lines = source.removesuffix("\n").split("\n")
    first = next(place for place, line in enumerate(lines) if line.strip())
    if magic := _CELL_MAGIC.fullmatch(lines[first]):
        if magic[1] not in _RUNS_ITS_CELL:
            return [f"# {line}" for line in lines]
        lines[first] = f"# {lines[first]}"
    lines = textwrap.dedent("\n".join(lines)).split("\n")
    # Only lines that Python refuses are touched, as `%` also starts continuation lines, and strings hold anything.
    while (place := _first_refused(lines, path)) is not None and (plain := _without_magic(lines[place])) is not None:
        while lines[place].endswith("\\") and place + 1 < len(lines):
            lines[place], plain, place = plain, "", place + 1
        lines[place] = plain
    return lines


def _first_refused(lines: list[str], path: str) -> int | None:
    """The first line that is a magic, if the parser gets as far as that."""
    try:
        parse("\n".join(lines), path)
    except SourceError as error:
        refused = min(error.line, len(lines)) - 1
        # A quote or bracket in a magic may be blamed on a later line, and a later one's is found first.
        places = (refused, *range(len(lines)))
        return next((place for place in places if _without_magic(lines[place]) is not None), None)
    return None


def _without_magic(line: str) -> str | None:
    if timed := _TIMED.match(line):
        return timed[1] + line[timed.end() :]
    if assigned := _ASSIGNED_MAGIC.match(line):
        return f"{assigned[1]}get_ipython()"
    if (magic := _MAGIC.match(line)) is None:
        return None
    return f"{magic[1]}{'exec(get_ipython())' if _SETS_VARIABLES.match(line) else 'pass'}  # {line.strip()}"


def _changed_by_several(bodies: list[list[ast.stmt]]) -> set[str]:
    """The variables whose values depend on the order in which cells are run."""
    infos = [ScopeInfo(ast.Module(body, [])) for body in bodies]
    changers = Counter(name for info in infos for name in {*info.bindings, *info.changed_in_place})
    bound = {name for info in infos for name in info.bindings}
    return {name for name, count in changers.items() if count > 1 and name in bound}


def _forgetting(name: str, line: int) -> ast.stmt:
    """`name = unknown(name)`, which also makes unknown whatever the old value leads to."""
    call = ast.Call(ast.Name(_UNKNOWN, ast.Load()), [ast.Name(name, ast.Load())], [])
    return _placed(ast.Assign([ast.Name(name, ast.Store())], call), line)


def _expecting_failure(body: list[ast.stmt], line: int) -> ast.stmt:
    return _placed(ast.Try(body, [ast.ExceptHandler(None, None, [ast.Pass()])], [], []), line)


def _placed(statement: ast.stmt, line: int) -> ast.stmt:
    statement.lineno = statement.end_lineno = line
    statement.col_offset = statement.end_col_offset = 0
    return ast.fix_missing_locations(statement)
