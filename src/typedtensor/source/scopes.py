"""What can be read off the statements of a scope before it is run: which names it binds, and what it changes."""

from __future__ import annotations

import ast
import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Final

_FUNCTIONS: Final = (ast.FunctionDef, ast.AsyncFunctionDef)
_BLOCKS: Final[dict[type, tuple[str, ...]]] = {
    **dict.fromkeys((ast.If, ast.For, ast.AsyncFor, ast.While), ("body", "orelse")),
    **dict.fromkeys((ast.With, ast.AsyncWith, ast.ExceptHandler, ast.match_case), ("body",)),
    **dict.fromkeys((ast.Try, ast.TryStar), ("body", "handlers", "orelse", "finalbody")),
    ast.Match: ("cases",),
}
_CHANGES_AND_GIVES: Final = frozenset(("pop", "popitem", "popleft", "setdefault"))


def statements_in(body: Iterable[ast.AST]) -> list[ast.AST]:
    """The statements of one scope, at any depth. The bodies of functions and classes are other scopes."""
    found = list(body)
    for statement in found:
        for block in _BLOCKS.get(type(statement), ()):
            found += getattr(statement, block)
    return found


def targets_of(statement: ast.AST) -> list[ast.expr]:
    """The names, attributes and subscripts that a statement itself assigns or deletes."""
    if type(statement) is ast.Assign or type(statement) is ast.Delete:
        waiting = list(statement.targets)
    elif isinstance(statement, (ast.AugAssign, ast.For, ast.AsyncFor)) or (
        type(statement) is ast.AnnAssign and statement.value is not None
    ):
        waiting = [statement.target]
    elif isinstance(statement, (ast.With, ast.AsyncWith)):
        waiting = [item.optional_vars for item in statement.items if item.optional_vars]
    else:
        return []
    found = []
    for target in waiting:
        if type(target) is ast.Tuple or type(target) is ast.List:
            waiting += target.elts
        elif type(target) is ast.Starred:
            waiting.append(target.value)
        else:
            found.append(target)
    return found


def parameters_of(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[ast.arg]:
    given = function.args
    starred = [parameter for parameter in (given.vararg, given.kwarg) if parameter]
    return [*given.posonlyargs, *given.args, *given.kwonlyargs, *starred]


class ScopeInfo:
    """Of a module, a class body or a function."""

    def __init__(self, node: ast.AST) -> None:
        self.node = node
        body = getattr(node, "body", None)
        self.statements = statements_in(body) if isinstance(body, list) else []
        self.globals: set[str] = set()
        self.nonlocals: set[str] = set()
        self.annotations: dict[str, ast.expr] = {}
        """Of its variables. A parameter's holds on entry only, and is not here."""
        self.bindings: Counter[str] = Counter()
        """How many statements assign each name."""
        self.is_generator = False
        for statement in self.statements:
            self._add(statement)
        if isinstance(node, (*_FUNCTIONS, ast.Lambda)):
            self.bindings.update(parameter.arg for parameter in parameters_of(node))

    def _add(self, statement: ast.AST) -> None:
        if type(statement) is ast.Global:
            self.globals.update(statement.names)
        elif type(statement) is ast.Nonlocal:
            self.nonlocals.update(statement.names)
        elif type(statement) is ast.AnnAssign and type(statement.target) is ast.Name:
            self.annotations.setdefault(statement.target.id, statement.annotation)
        elif isinstance(statement, (*_FUNCTIONS, ast.ClassDef)):
            self.bindings[statement.name] += 1
        if type(getattr(statement, "value", None)) in (ast.Yield, ast.YieldFrom):
            self.is_generator = True
        for target in targets_of(statement):
            if type(target) is ast.Name:
                self.bindings[target.id] += 1

    @functools.cached_property
    def mentioned(self) -> frozenset[str]:
        """Every name in it, those of the scopes inside included."""
        return frozenset(part.id for part in ast.walk(self.node) if type(part) is ast.Name)

    @functools.cached_property
    def nonlocals_inside(self) -> frozenset[str]:
        """The names that the functions inside it declare `nonlocal`."""
        inner = [ScopeInfo(part) for part in self.statements if isinstance(part, (*_FUNCTIONS, ast.ClassDef))]
        return frozenset(name for info in inner for name in info.nonlocals | info.nonlocals_inside)

    @functools.cached_property
    def stored_on_self(self) -> frozenset[str]:
        """The attributes that a method assigns on its first parameter."""
        return frozenset(target.attr for target, _ in self._on_self(targets_of))

    @functools.cached_property
    def annotated_on_self(self) -> dict[str, ast.expr]:
        found = self._on_self(lambda statement: [statement.target] if type(statement) is ast.AnnAssign else [])
        return {target.attr: statement.annotation for target, statement in found}  # type: ignore[attr-defined]

    def _on_self(self, targets: Callable[[ast.AST], list[ast.expr]]) -> Iterator[tuple[ast.Attribute, ast.AST]]:
        this = receiver_name(self.node)
        for statement in self.statements:
            for target in targets(statement):
                if type(target) is ast.Attribute and type(target.value) is ast.Name and target.value.id == this:
                    yield target, statement


def receiver_name(node: ast.AST) -> str | None:
    if not isinstance(node, _FUNCTIONS):
        return None
    return next((parameter.arg for parameter in (*node.args.posonlyargs, *node.args.args)), None)


class ModuleChanges:
    """What a module's functions may change, whenever they are called."""

    def __init__(self, tree: ast.Module, info_of: Callable[[ast.AST], ScopeInfo]) -> None:
        self.rebound: set[str] = set()
        """Global variables that are assigned."""
        self.mutated: set[str] = set()
        """Global variables whose objects may be changed in place."""
        self.mutated_attributes: set[str] = set()
        """The same for attributes, of any object."""
        self.set_from_outside: set[str] = set()
        """Attributes that are assigned other than on `self` in a method."""
        self.imported: set[str] = set()
        """The top-level packages that it imports."""
        self.members: defaultdict[str, set[str]] = defaultdict(set)
        """By the name of each class, what its body defines and what its methods set on `self`."""
        self._bases: defaultdict[str, set[str]] = defaultdict(set)
        self._subclasses: defaultdict[str, set[str]] = defaultdict(set)
        self._relatives: dict[str, set[str]] = {}
        waiting: list[tuple[ast.AST, str | None]] = [(tree, None)]
        for node, this in waiting:
            info = info_of(node)
            self.rebound |= info.globals
            for statement in info.statements:
                if type(statement) is ast.ClassDef:
                    self._add_class(statement, info_of)
                    waiting.append((statement, None))
                elif isinstance(statement, _FUNCTIONS):
                    waiting.append((statement, receiver_name(statement) if type(node) is ast.ClassDef else None))
                else:
                    self._add(statement, info, this)
        self.changing = sorted(self.rebound | (self.mutated & info_of(tree).bindings.keys()))
        """The global variables of both kinds."""

    def _add_class(self, node: ast.ClassDef, info_of: Callable[[ast.AST], ScopeInfo]) -> None:
        info = info_of(node)
        self.members[node.name].update(info.bindings)
        for method in info.statements:
            if isinstance(method, _FUNCTIONS):
                self.members[node.name] |= info_of(method).stored_on_self
        for base in node.bases:
            named = base.value if type(base) is ast.Subscript else base
            if type(named) is ast.Name:
                self._bases[node.name].add(named.id)
                self._subclasses[named.id].add(node.name)

    def relatives(self, name: str) -> set[str]:
        """The subclasses that a class has in the module, and their ancestors."""
        if name not in self._relatives:
            self._relatives[name] = _closure(_closure({name}, self._subclasses), self._bases)
        return self._relatives[name]

    def _add(self, statement: ast.AST, info: ScopeInfo, this: str | None) -> None:
        if type(statement) is ast.Import:
            self.imported.update(alias.name.partition(".")[0] for alias in statement.names)
        elif type(statement) is ast.ImportFrom and statement.module and not statement.level:
            self.imported.add(statement.module.partition(".")[0])
        changed: list[ast.expr] = []
        for target in targets_of(statement):
            if type(target) is ast.Attribute or type(target) is ast.Subscript:
                changed.append(target.value)
            if type(target) is ast.Attribute and getattr(target.value, "id", "") != this:
                self.set_from_outside.add(target.attr)
        if type(statement) is ast.AugAssign:
            changed.append(statement.target)
        if type(call := getattr(statement, "value", None)) is ast.Call:
            is_for_effect = type(statement) is ast.Expr
            changed += call.args if is_for_effect else ()
            if type(call.func) is ast.Attribute and (is_for_effect or call.func.attr in _CHANGES_AND_GIVES):
                changed.append(call.func.value)
        for part in changed:
            while type(part) is ast.Attribute or type(part) is ast.Subscript:
                if type(part) is ast.Attribute:
                    self.mutated_attributes.add(part.attr)
                part = part.value
            if type(part) is ast.Name and isinstance(info.node, _FUNCTIONS) and part.id not in info.bindings:
                self.mutated.add(part.id)


def _closure(names: set[str], edges: Mapping[str, set[str]]) -> set[str]:
    waiting = list(names)
    for name in waiting:
        added = edges.get(name, set()) - names
        names |= added
        waiting += added
    return names
