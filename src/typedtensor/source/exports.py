"""Which names `from module import *` may bind. Few files are parsed for this, as a package may gather thousands."""

import ast
import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from typedtensor.source.files import SourceError, SourceFile
from typedtensor.source.project import Project
from typedtensor.source.scopes import ScopeInfo, nodes_in

_PLAIN_ALL: Final = re.compile(r"""(?m)^__all__ = \[\s*((?:["']\w+["'],?\s*)*)\]\s*$""")
_RELATIVE_STAR: Final = re.compile(r"\bfrom (\.+)([\w.]*) import \*")


class _Outline(NamedTuple):
    listed: frozenset[str] | None = None
    """The names in `__all__`, if it is a list of strings that nothing else mentions."""
    starred: tuple[SourceFile, ...] | None = None
    """The files from which it imports everything, if they are all known."""


class Exports:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._outlines: dict[SourceFile, _Outline] = {}
        self._bound: dict[SourceFile, frozenset[str]] = {}

    def may_have(self, file: SourceFile, name: str) -> bool:
        waiting, seen = [file], {file}
        while waiting:
            file = waiting.pop()
            listed, starred = self._outline(file)
            if listed is not None:
                if name in listed:
                    return True
            elif starred is None or self._may_bind(file, name):
                return True
            else:
                waiting += [other for other in starred if other not in seen]
                seen.update(starred)
        return False

    def forget(self, paths: set[str]) -> set[str]:
        """Drop what is known of changed files. Gives their paths, with those of the files that pass their names on."""
        changed, count = set(paths), 0
        while count < len(changed):
            count = len(changed)
            for file, outline in self._outlines.items():
                if any(other.path in changed for other in outline.starred or ()):
                    changed.add(file.path)
        self._outlines = {file: outline for file, outline in self._outlines.items() if file.path not in changed}
        self._bound = {file: names for file, names in self._bound.items() if file.path not in changed}
        return changed

    def _may_bind(self, file: SourceFile, name: str) -> bool:
        try:
            if name in file.text and name in self._bindings(file):
                return True
        except SourceError:
            return True
        return file.is_package and self._project.submodule(file, name) is not None

    def _bindings(self, file: SourceFile) -> frozenset[str]:
        if file not in self._bound:
            self._bound[file] = frozenset((*ScopeInfo(file.tree).bindings, *_otherwise_bound(file.tree)))
        return self._bound[file]

    def _outline(self, file: SourceFile) -> _Outline:
        if file not in self._outlines:
            try:
                self._outlines[file] = _Outline(_plainly_listed(file.text), self._starred(file))
            except SourceError:
                self._outlines[file] = _Outline()
        return self._outlines[file]

    def _starred(self, file: SourceFile) -> tuple[SourceFile, ...] | None:
        count = file.text.count("import *")
        stars = _RELATIVE_STAR.findall(file.text) if count else ()
        found = [other for dots, module in stars if (other := self._project.find(module, file, len(dots)))]
        return tuple(found) if len(found) == count else None


def _plainly_listed(text: str) -> frozenset[str] | None:
    listed = _PLAIN_ALL.search(text) if text.count("__all__") == 1 else None
    if listed is None or text.count('"""', listed.end()) % 2:  # It may be an example in a docstring.
        return None
    return frozenset(re.findall(r"\w+", listed[1]))


def _otherwise_bound(tree: ast.Module) -> Iterator[str]:
    """The names that may be bound without an assignment or a definition at the top level."""
    for node in nodes_in(tree):
        if isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Global):
            yield from node.names
        elif isinstance(node, ast.NamedExpr):
            yield node.target.id
        elif isinstance(node, (ast.MatchAs, ast.MatchStar)) and node.name:
            yield node.name
        elif type(node).__name__ == "TypeAlias":
            yield node.name.id  # type: ignore[attr-defined]
