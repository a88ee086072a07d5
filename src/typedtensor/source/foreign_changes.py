"""What a file's statements may change in other modules, such as `config.DIM = 4`.

This goes by names alone, without resolving imports, so it may find too much.
"""

from __future__ import annotations

import ast
import re
from collections import ChainMap
from collections.abc import Container
from typing import Final
from weakref import WeakKeyDictionary

from typedtensor.source.files import SourceFile
from typedtensor.source.scopes import ScopeInfo

_REFLECTION: Final = re.compile(r"setattr\(|vars\(|__dict__")
_FOUND: Final[WeakKeyDictionary[SourceFile, ForeignChanges]] = WeakKeyDictionary()


def may_reflect(text: str) -> bool:
    """Whether a text may change a member without naming it."""
    return _REFLECTION.search(text) is not None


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
        """The modules and classes of which any member may be assigned, by `setattr` or through `__dict__`."""
        self._aliases: dict[str, str] = {}
        scopes = [(top := ScopeInfo(tree), ChainMap(top.bindings))]
        for info, own in scopes:
            scopes += [(inner, own.new_child(inner.bindings)) for inner in map(ScopeInfo, info.definitions)]
            imports = (part for part in info.statements if isinstance(part, (ast.Import, ast.ImportFrom)))
            self._aliases |= {name.asname: name.name for part in imports for name in part.names if name.asname}
        for info, own in scopes:
            self._add(info, own)

    def assigns(self, owner: str, name: str) -> bool:
        """`owner` is the last name of the module or class that has the member."""
        return name in self._assigned or owner in self._rewritten

    def mutates(self, name: str) -> bool:
        """Whether the object that a member holds may be changed in place."""
        return name in self._mutated

    def _add(self, info: ScopeInfo, own: Container[str]) -> None:
        for _, target in info.stores:
            if type(target) is ast.Attribute:
                self._assigned.update(self._names(target, own)[-1:])
        handed = [(statement, part) for statement, part in info.handed_over() if not _call_of(statement, "print")]
        for statement, part in info.changes() + handed:
            names = self._names(part, own)
            self._mutated.update(names)
            if (call := _call_of(statement, "setattr")) and call.args[:1] == [part]:
                self._rewritten.update(names[-1:])
            elif names[-1:] == ["__dict__"]:
                self._rewritten.update(names[-2:-1])

    def _names(self, node: ast.expr, own: Container[str]) -> list[str]:
        """Those along an expression such as `a.b[0].c`. There are none if it starts at a variable of the file's own."""
        if type(node) is ast.Name:
            return [] if node.id in own else self._aliases.get(node.id, node.id).split(".")
        if type(node) is ast.Subscript:
            return self._names(node.value, own)
        if type(node) is ast.Attribute:
            names = self._names(node.value, own)
            return names and [*names, node.attr]
        if type(node) is ast.Call and getattr(node.func, "id", "") == "vars" and node.args:
            return [*self._names(node.args[0], own), "__dict__"]
        return []


def _call_of(statement: ast.AST, name: str) -> ast.Call | None:
    """A statement's value, if that is a call of the function with this name."""
    call = getattr(statement, "value", None)
    return call if type(call) is ast.Call and getattr(call.func, "id", "") == name else None
