"""The folders that a file adds to `sys.path`, worked out from its syntax."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Iterator
from typing import Final, NamedTuple

_SAME_PATH: Final = {"str", "fspath", "as_posix", "normpath", "expanduser"}
_ABSOLUTE: Final = {"abspath", "realpath", "resolve", "absolute"}
_JOINING: Final = {"join", "joinpath", "Path", "PurePath", "PosixPath"}
_CONSTANTS: Final = {"pardir": os.pardir, "curdir": os.curdir, "sep": os.sep}


class PathEdits(NamedTuple):
    first: tuple[str, ...] = ()
    """The folders that are searched before the script's own."""
    last: tuple[str, ...] = ()
    """Those that are searched after the installed packages."""


def path_edits(tree: ast.Module, path: str) -> PathEdits:
    """The working directory is taken to be the file's folder."""
    reader = _Reader(path)
    for statement in _statements(tree):
        reader.read(statement)
    return PathEdits(tuple(reader.first), tuple(reader.last))


def _statements(node: ast.AST) -> Iterator[ast.stmt]:
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt):
            yield node
        pending += reversed([child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)])


class _Reader:
    def __init__(self, path: str) -> None:
        self.folder = os.path.dirname(path)
        self.variables: dict[str, str | None] = {"__file__": path}
        self.imported: dict[str, str] = {}
        """The dotted name that each imported name stands for."""
        self.first: list[str] = []
        self.last: list[str] = []

    def read(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Import(names):
                self.imported |= {alias.asname: alias.name for alias in names if alias.asname}
            case ast.ImportFrom(module, names):
                self.imported |= {alias.asname or alias.name: f"{module}.{alias.name}" for alias in names}
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                self.variables[name] = self._text(value)
            case ast.Expr(ast.Call(function, [*_, argument])):
                called = self._dotted(function)
                if called == "sys.path.insert":
                    self.first[:0] = self._folders(argument)
                elif called in ("sys.path.append", "sys.path.extend", "site.addsitedir"):
                    self.last += self._folders(argument)
            case ast.AugAssign(target, ast.Add(), value) if self._dotted(target) == "sys.path":
                self.last += self._folders(value)
            case ast.Assign([ast.Subscript(target, ast.Slice())], value) if self._dotted(target) == "sys.path":
                self.first[:0] = self._folders(value)
            case ast.Assign([target], ast.BinOp(left, ast.Add(), right)) if self._dotted(target) == "sys.path":
                self.first[:0] = self._folders(left)
                self.last += self._folders(right)

    def _dotted(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self._dotted(node.value)}.{node.attr}"
        return self.imported.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    def _folders(self, node: ast.expr) -> list[str]:
        texts = map(self._text, node.elts if isinstance(node, (ast.List, ast.Tuple)) else [node])
        return [self._absolute(text) for text in texts if text is not None]

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.folder, path))

    def _text(self, node: ast.expr, depth: int = 0) -> str | None:
        """The string or path that an expression gives, if it is known."""
        if depth > 30:
            return None

        def of(parts: list[ast.expr], combine: Callable[..., str | None]) -> str | None:
            texts = [self._text(part, depth + 1) for part in parts]
            return None if None in texts else combine(*texts)

        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Name(name):
                return self.variables.get(name)
            case ast.FormattedValue(value):
                return of([value], str)
            case ast.JoinedStr(parts):
                return of(parts, lambda *texts: "".join(texts))
            case ast.BinOp(left, ast.Add(), right):
                return of([left, right], str.__add__)
            case ast.BinOp(left, ast.Div(), right):
                return of([left, right], os.path.join)
            case ast.Attribute(value, "parent"):
                return of([value], os.path.dirname)
            case ast.Attribute(_, name):
                return _CONSTANTS.get(name)
            case ast.Subscript(ast.Attribute(value, "parents"), ast.Constant(int(count))) if count < 100:
                return of([value], lambda path: os.path.normpath(os.path.join(path, *[os.pardir] * (count + 1))))
            case ast.Subscript(ast.Call(f, [value]), ast.Constant(0)) if self._dotted(f) == "os.path.split":
                return of([value], os.path.dirname)
            case ast.Call(function, arguments, []):
                module, _, name = self._dotted(function).rpartition(".")
                if isinstance(function, ast.Attribute) and module not in ("os", "os.path", "pathlib"):
                    if name == "join":
                        return None
                    arguments = [] if name == "cwd" else [function.value, *arguments]
                return of(arguments, lambda *texts: self._call(name, texts))
        return None

    def _call(self, name: str, arguments: tuple[str, ...]) -> str | None:
        if name in _JOINING:
            return os.path.join("", *arguments)
        if len(arguments) != 1:
            return self.folder if name in ("getcwd", "cwd") else None
        if name == "dirname":
            return os.path.dirname(arguments[0])
        if name in _ABSOLUTE:
            return self._absolute(arguments[0])
        return arguments[0] if name in _SAME_PATH else None
