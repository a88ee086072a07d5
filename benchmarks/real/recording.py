"""Running a program to learn the shape that each of its expressions really has."""

import ast
import builtins
import contextlib
import importlib.machinery
import io
import random
import sys
import traceback
import types
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar
from unittest import mock

import numpy as np

T = TypeVar("T")
Shape = tuple[int, ...]

_NOTE = "_note_shape_"
_ARRAY_CLASSES = ("ndarray", "Tensor", "Parameter")  # By name, so that torch is not imported.
_MAY_BE_ARRAYS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp)


class _Endless(BaseException):
    """Stops a program that has used up its steps. The program's own `except Exception` does not catch it."""


class Span(NamedTuple):
    """A stretch of a file in the program's folder, as `ast` counts: lines from 1, columns in bytes from 0."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int


def span_of(path: str, node: ast.expr) -> Span:
    assert node.end_lineno is not None and node.end_col_offset is not None
    return Span(path, node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)


@dataclass
class Recording:
    shapes: defaultdict[Span, set[Shape]] = field(default_factory=lambda: defaultdict(set))
    """The shapes of every expression that was an array or a number. A number has the shape `()`."""
    results: set[Span] = field(default_factory=set)
    """The expressions that ran and are the whole value of an assignment, a `return` or a call statement."""
    files: list[str] = field(default_factory=list)
    """The modules that were imported from the program's folder, the program first."""
    error: str | None = None
    """The exception that ended the run, and the lines that led to it."""

    def arrays(self) -> dict[Span, set[Shape]]:
        """The shapes of the results that have axes."""
        found = {span: self.shapes[span] - {()} for span in sorted(self.results & self.shapes.keys())}
        return {span: shapes for span, shapes in found.items() if shapes}


class _Instrumenter(ast.NodeTransformer):
    """Wraps each expression in a call that notes its value, and numbers it by its position in `spans`."""

    def __init__(self, path: str, spans: list[tuple[Span, bool]]) -> None:
        self.path, self.spans = path, spans
        self.results: set[ast.AST | None] = set()
        self.annotations: set[ast.AST | None] = set()
        self.loop_tests: set[ast.AST] = set()

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.pattern) or node in self.annotations:
            return node
        self.annotations.update(getattr(node, name, None) for name in ("annotation", "returns"))
        match node:
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Return() | ast.Expr(ast.Call()):
                self.results.add(node.value)
            case ast.While():
                self.loop_tests.add(node.test)  # So that even an empty loop takes steps.
        self.generic_visit(node)
        is_read = isinstance(node, _MAY_BE_ARRAYS) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if not isinstance(node, ast.expr) or not (is_read or node in self.results or node in self.loop_tests):
            return node
        self.spans.append((span_of(self.path, node), node in self.results))
        note = ast.Call(ast.Name(_NOTE, ast.Load()), [ast.Constant(len(self.spans) - 1), node], [])
        return ast.copy_location(note, node)


class Recorder:
    """Runs a script in this process, and records it and the modules that it imports from its own folder.

    `edits` gives other source for some files. Further runs add to the same recording.
    """

    def __init__(self, script: Path, edits: Mapping[str, str] | None = None) -> None:
        self.script = script.resolve()
        self.folder = self.script.parent
        self.edits = edits or {}
        self.recording = Recording()
        self._steps_left = 0
        self._spans: list[tuple[Span, bool]] = []
        self._code: dict[Path, types.CodeType] = {}

    def run(self, seed: int = 0, most_steps: int = 10_000_000) -> Recording:
        """Each expression that is evaluated is a step."""
        self._steps_left = most_steps
        main = types.ModuleType("__main__")
        main.__file__ = str(self.script)
        random.seed(seed)
        np.random.seed(seed)
        with self._as_main(main), contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            try:
                exec(self._compile(self.script), vars(main))
            except (Exception, _Endless) as error:
                self.recording.error = self._describe(error)
        return self.recording

    def _note(self, number: int, value: T) -> T:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise _Endless
        span, is_result = self._spans[number]
        if is_result:
            self.recording.results.add(span)
        if type(value).__name__ in _ARRAY_CLASSES or issubclass(type(value), np.number | np.bool | int | float):
            self.recording.shapes[span].add(tuple(getattr(value, "shape", ())))
        return value

    def _compile(self, file: Path) -> types.CodeType:
        if file not in self._code:
            path = file.relative_to(self.folder).as_posix()
            self.recording.files.append(path)
            tree = ast.parse(self.edits.get(path) or file.read_bytes())
            _Instrumenter(path, self._spans).visit(tree)
            self._code[file] = compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)
        return self._code[file]

    @contextlib.contextmanager
    def _as_main(self, main: types.ModuleType) -> Iterator[None]:
        """Set the interpreter up as `python script` would, and afterwards forget the program's modules."""
        load_plainly, modules = importlib.machinery.SourceFileLoader.get_code, dict(sys.modules)

        def load(loader: importlib.machinery.SourceFileLoader, name: str) -> types.CodeType | None:
            file = Path(loader.path)
            return self._compile(file) if file.is_relative_to(self.folder) else load_plainly(loader, name)

        with (
            mock.patch.object(importlib.machinery.SourceFileLoader, "get_code", load),
            mock.patch.object(builtins, _NOTE, self._note, create=True),
            mock.patch.multiple(sys, path=[str(self.folder), *sys.path], argv=[str(self.script)]),
        ):
            sys.modules["__main__"] = main
            try:
                yield
            finally:
                sys.modules["__main__"] = modules["__main__"]
                for name in sys.modules.keys() - modules.keys():
                    if Path(getattr(sys.modules[name], "__file__", None) or "").is_relative_to(self.folder):
                        del sys.modules[name]

    def _describe(self, error: BaseException) -> str:
        frames = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        ours = [f"{file.relative_to(self.folder)}:{line}" for file, line in frames if file in self._code]
        return f"{type(error).__name__}: {' '.join(str(error).split())[:160]} at {' > '.join(ours)}"
