"""What a file's statements may change in other modules, such as `config.DIM = 4`.

This goes by names alone, without resolving imports, so it may find too much.
"""

from __future__ import annotations

import ast
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import Final, TypeAlias
from weakref import WeakKeyDictionary

from typedtensor.source.files import SourceFile
from typedtensor.source.scopes import ScopeInfo, targets_of

Path: TypeAlias = tuple[str, ...]
"""The names along an expression such as `a.b[0].c`."""

_REFLECTION: Final = re.compile(r"setattr\((?!(?:self|cls),)|vars\((?!self\)|\))|__dict__(?<!self\.__dict__)")
_IMPORTED_NAMES: Final = re.compile(r"from[\s\\]*[\w.]+[\s\\]*import\b[ \t]*(\((?:[^)#]|#.*)*|(?:\\\n|.)*)")
_MOST_PATHS: Final = 64
_FOUND: Final[WeakKeyDictionary[SourceFile, ForeignChanges]] = WeakKeyDictionary()


def may_change(text: str, owner: str, name: str) -> bool:
    """A test that is far quicker than parsing. `owner` is the name of the module or class that has the member."""
    if name.isidentifier() and _mentions(text, name):
        return True
    package, _, last = owner.rpartition(".")
    if not last.isidentifier() or last not in text or not (_is_handed_over(text, last) or _REFLECTION.search(text)):
        return False
    return not package or f"{package.rpartition('.')[2]}.{last}" in text or _is_imported(text, last)


def _mentions(text: str, name: str) -> bool:
    """Whether it is imported by name, or is an attribute of something other than `self`."""
    return name in text and (bool(re.search(rf"\.{name}\b(?<!\bself\.{name})", text)) or _is_imported(text, name))


def _is_handed_over(text: str, name: str) -> bool:
    """Whether it may be an argument of a call, perhaps under another name."""
    return re.search(rf"{name}(?<![^\s(,.=]{name})(?:\s*[,)]| +as )", text) is not None


def _is_imported(text: str, name: str) -> bool:
    return any("*" in names or re.search(rf"\b{name}\b", names) for names in _IMPORTED_NAMES.findall(text))


def foreign_changes_of(file: SourceFile) -> ForeignChanges:
    """Raises `SourceError`."""
    if file not in _FOUND:
        _FOUND[file] = ForeignChanges(file.borrow_tree())
    return _FOUND[file]


class ForeignChanges:
    def __init__(self, tree: ast.Module) -> None:
        self._assigned: set[str] = set()
        self._mutated: set[str] = set()
        self._rewritten: set[str] = set()
        """The modules and classes of which any member may be assigned: by a function, or through `__dict__`."""
        self._aliases: dict[str, str] = {}
        scopes = [(top := ScopeInfo(tree), ChainMap(_variables_of(top)))]
        for info, own in scopes:
            scopes += [(inner, own.new_child(_variables_of(inner))) for inner in map(ScopeInfo, info.definitions)]
            imports = (part for part in info.statements if isinstance(part, (ast.Import, ast.ImportFrom)))
            self._aliases |= {name.asname: name.name for part in imports for name in part.names if name.asname}
        for info, own in scopes:
            for variable, source in _sources_in(info):
                if len(paths := own.get(variable, [])) < _MOST_PATHS:
                    paths += self._paths(source, own)
            self._add(info, own)

    def assigns(self, owner: str, name: str) -> bool:
        """`owner` is the last name of the module or class that has the member."""
        return name in self._assigned or owner in self._rewritten

    def mutates(self, name: str) -> bool:
        """Whether the object that a member holds may be changed in place."""
        return name in self._mutated

    def _add(self, info: ScopeInfo, own: Mapping[str, list[Path]]) -> None:
        for _, target in info.stores:
            if type(target) is ast.Attribute and self._paths(target, own):
                self._assigned.add(target.attr)
        for _, part in info.changes():
            for path in self._paths(part, own):
                self._mutated.update(path)
                self._rewritten.update(path[-2:-1] if path[-1] == "__dict__" else ())
        by_keyword = [
            (statement, keyword.value)
            for statement, call in info.calls
            for keyword in call.keywords
            if type(statement) is ast.Expr or keyword.arg == "namespace"
        ]
        for statement, part in info.handed_over() + by_keyword:
            for path in self._paths(part, own) if not _call_of(statement, "print") else ():
                self._mutated.update(path)
                self._rewritten.update(path[-2:-1] if path[-1] == "__dict__" else path[-1:])

    def _paths(self, node: ast.expr, own: Mapping[str, list[Path]]) -> list[Path]:
        """What an expression may stand for outside the file. `own` has the same for the file's variables."""
        if type(node) is ast.Name:
            return own[node.id] if node.id in own else [tuple(self._aliases.get(node.id, node.id).split("."))]
        if type(node) is ast.Subscript:
            return self._paths(node.value, own)
        if type(node) is ast.Attribute:
            return [(*path, node.attr) for path in self._paths(node.value, own)]
        if type(node) is ast.Call and getattr(node.func, "id", "") == "vars" and node.args:
            return [(*path, "__dict__") for path in self._paths(node.args[0], own)]
        return [path for part in _alternatives(node) for path in self._paths(part, own)][:_MOST_PATHS]


def _variables_of(info: ScopeInfo) -> dict[str, list[Path]]:
    return {name: [] for name in info.bindings}


def _sources_in(info: ScopeInfo) -> Iterator[tuple[str, ast.expr]]:
    """Each variable with what it is assigned, or takes an item of, in the order of the text."""
    for part in sorted(info.statements, key=lambda part: getattr(part, "lineno", 0)):
        if isinstance(part, (ast.Assign, ast.AnnAssign, ast.For)):
            source = part.iter if isinstance(part, ast.For) else part.value
            for target in targets_of(part):
                if type(target) is ast.Name and source is not None:
                    yield target.id, source


def _alternatives(node: ast.expr) -> list[ast.expr]:
    """The parts of an expression that it may be, or may hold."""
    if isinstance(node, (ast.Tuple, ast.List)):
        return node.elts
    return [node.body, node.orelse] if type(node) is ast.IfExp else node.values if type(node) is ast.BoolOp else []


def _call_of(statement: ast.AST, name: str) -> ast.Call | None:
    """A statement's value, if that is a call of the function with this name."""
    call = getattr(statement, "value", None)
    return call if type(call) is ast.Call and getattr(call.func, "id", "") == name else None
