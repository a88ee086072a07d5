"""What can be read off the statements of a scope before it is run: which names it binds, and what it changes."""

from __future__ import annotations

import ast
import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Final, NamedTuple

_FUNCTIONS: Final = (ast.FunctionDef, ast.AsyncFunctionDef)
_BLOCKS: Final[dict[type, tuple[str, ...]]] = {
    **dict.fromkeys((ast.If, ast.For, ast.AsyncFor, ast.While), ("body", "orelse")),
    **dict.fromkeys((ast.With, ast.AsyncWith, ast.ExceptHandler, ast.match_case), ("body",)),
    **dict.fromkeys((ast.Try, ast.TryStar), ("body", "handlers", "orelse", "finalbody")),
    ast.Match: ("cases",),
}
_WITH_VALUE: Final = frozenset((ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return))
_WITH_TARGETS: Final = frozenset(
    (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Delete, ast.For, ast.AsyncFor, ast.With, ast.AsyncWith)
)
_DECLARATIONS: Final = frozenset((*_FUNCTIONS, ast.ClassDef, ast.Global, ast.Nonlocal))
_DISPLAYS: Final = (ast.Tuple, ast.List)
_NO_NAMES: Final[frozenset[str]] = frozenset()
_CHANGES_AND_GIVES: Final = frozenset(("pop", "popitem", "popleft", "setdefault"))
_SETTERS: Final = ("setattr", "self.__dict__.update", "vars(self).update")
_FLAT_FIELDS: Final = ("arg", "attr", "ctx", "id", "kind", "op", "ops", "type_comment")
_NESTING_FIELDS: Final[dict[type, tuple[str, ...]]] = {
    kind: tuple(name for name in kind._fields if name not in _FLAT_FIELDS and kind is not ast.Constant)
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST) and kind._fields
}
"""For each class of node that has fields, those that may hold other such nodes."""


def statements_in(body: Iterable[ast.AST]) -> list[ast.AST]:
    """The statements of one scope, at any depth. The bodies of functions and classes are other scopes."""
    found = list(body)
    for statement in found:
        for block in _BLOCKS.get(type(statement), ()):
            found += getattr(statement, block)
    return found


def nodes_in(root: ast.AST) -> list[ast.AST]:
    """What `ast.walk` gives, less operators, contexts and the likes of `pass`, and several times as fast."""
    found = [root]
    for node in found:
        for name in _NESTING_FIELDS.get(type(node), ()):
            child = getattr(node, name, None)
            if type(child) is list:
                found += [item for item in child if type(item) in _NESTING_FIELDS]
            elif type(child) in _NESTING_FIELDS:
                found.append(child)  # type: ignore[arg-type]
    return found


def targets_of(statement: ast.AST) -> list[ast.expr]:
    """The names, attributes and subscripts that a statement itself assigns or deletes."""
    if type(statement) is ast.Assign or type(statement) is ast.Delete:
        if len(statement.targets) == 1 and type(statement.targets[0]) not in _DISPLAYS:
            return statement.targets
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


def _root(node: ast.expr) -> ast.expr:
    while type(node) is ast.Attribute or type(node) is ast.Subscript:
        node = node.value
    return node


def parameters_of(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[ast.arg]:
    given = function.args
    return [*given.posonlyargs, *given.args, *given.kwonlyargs, *filter(None, (given.vararg, given.kwarg))]


class ParameterNames(NamedTuple):
    positional: tuple[str, ...]
    single: tuple[str, ...]
    """All but `*args` and `**kwargs`."""
    by_keyword: frozenset[str]
    vararg: str | None
    kwarg: str | None


class ScopeInfo:
    """Of a module, a class body or a function."""

    def __init__(self, node: ast.AST) -> None:
        self.node = node
        body = getattr(node, "body", None)
        self.statements = statements_in(body) if isinstance(body, list) else []
        self.globals = self.nonlocals = _NO_NAMES
        self.annotations: dict[str, ast.expr] = {}
        """Of its variables. A parameter's holds on entry only, and is not here."""
        self.bindings: dict[str, int] = {}
        """How many statements assign each name."""
        self.stores: list[tuple[ast.AST, ast.expr]] = []
        """The attributes and subscripts that it assigns or deletes, each after its statement."""
        self.calls: list[tuple[ast.AST, ast.Call]] = []
        """The statements whose value is a call."""
        self.definitions: list[ast.AST] = []
        """The functions and classes directly in it."""
        self.is_generator = False
        self.is_annotated = getattr(node, "returns", None) is not None
        """Whether it is a function with a type for its result or for a parameter."""
        self._add_statements()
        self.is_plain = type(node) is not ast.Module and not (self.globals or self.nonlocals or self.annotations)
        """Whether all that it assigns are local variables without annotations."""
        if isinstance(node, (*_FUNCTIONS, ast.Lambda)):
            for parameter in parameters_of(node):
                self.bindings[parameter.arg] = self.bindings.get(parameter.arg, 0) + 1
                self.is_annotated |= parameter.annotation is not None

    def _add_statements(self) -> None:
        bindings = self.bindings
        for statement in self.statements:
            kind = type(statement)
            if kind in _WITH_VALUE:
                value = statement.value  # type: ignore[attr-defined]
                if type(value) is ast.Call:
                    self.calls.append((statement, value))
                elif type(value) is ast.Yield or type(value) is ast.YieldFrom:
                    self.is_generator = True
            if kind in _WITH_TARGETS:
                for target in targets_of(statement):
                    if type(target) is ast.Name:
                        bindings[target.id] = bindings.get(target.id, 0) + 1
                    else:
                        self.stores.append((statement, target))
                if type(statement) is ast.AnnAssign and type(statement.target) is ast.Name:
                    self.annotations.setdefault(statement.target.id, statement.annotation)
            elif kind in _DECLARATIONS:
                self._declare(statement)

    def _declare(self, statement: ast.AST) -> None:
        if isinstance(statement, (*_FUNCTIONS, ast.ClassDef)):
            self.bindings[statement.name] = self.bindings.get(statement.name, 0) + 1
            self.definitions.append(statement)
        elif type(statement) is ast.Global:
            self.globals |= frozenset(statement.names)
        elif type(statement) is ast.Nonlocal:
            self.nonlocals |= frozenset(statement.names)

    @functools.cached_property
    def parameters(self) -> ParameterNames:
        """Of a function."""
        assert isinstance(self.node, (*_FUNCTIONS, ast.Lambda))
        given = self.node.args
        groups = given.posonlyargs, given.args, given.kwonlyargs
        unnamed, either, keyword_only = (tuple([parameter.arg for parameter in group]) for group in groups)
        rest, more = (parameter.arg if parameter else None for parameter in (given.vararg, given.kwarg))
        positional = unnamed + either
        return ParameterNames(positional, positional + keyword_only, frozenset(either + keyword_only), rest, more)

    @functools.cached_property
    def mentioned(self) -> frozenset[str]:
        """Every name in it, those of the scopes inside included."""
        return frozenset([part.id for part in nodes_in(self.node) if type(part) is ast.Name])

    @functools.cached_property
    def attributes(self) -> tuple[str, ...]:
        """The same for the names of attributes."""
        return tuple(dict.fromkeys([part.attr for part in nodes_in(self.node) if type(part) is ast.Attribute]))

    def changes(self) -> list[tuple[ast.AST, ast.expr]]:
        """The expressions whose objects its statements may change, other than by handing them to a function."""
        changed = [(statement, target.value) for statement, target in self.stores]  # type: ignore[attr-defined]
        changed += [(statement, statement.target) for statement in self.statements if type(statement) is ast.AugAssign]
        for statement, call in self.calls:
            method = call.func
            if type(method) is ast.Attribute and (type(statement) is ast.Expr or method.attr in _CHANGES_AND_GIVES):
                changed.append((statement, method.value))
        return changed

    def handed_over(self) -> list[tuple[ast.AST, ast.expr]]:
        """The arguments of the calls whose results it drops, which may be made to change them."""
        return [(part, argument) for part, call in self.calls if type(part) is ast.Expr for argument in call.args]

    @functools.cached_property
    def changed_in_place(self) -> frozenset[str]:
        """The variables whose objects its own statements may change."""
        return frozenset([root.id for _, part in self.changes() if type(root := _root(part)) is ast.Name])

    @functools.cached_property
    def nonlocals_inside(self) -> frozenset[str]:
        """The names that the functions inside it declare `nonlocal`."""
        inner = map(ScopeInfo, self.definitions)
        return frozenset(name for info in inner for name in info.nonlocals | info.nonlocals_inside)

    @functools.cached_property
    def stored_on_self(self) -> frozenset[str]:
        """The attributes that a method assigns on its first parameter."""
        return frozenset(self._on_self(self.stores))

    @functools.cached_property
    def sets_any_attribute(self) -> bool:
        """Whether a method sets attributes by names that are worked out."""
        called = (call.func for statement, call in self.calls if type(statement) is ast.Expr)
        suspects = (part for part in called if getattr(part, "id", getattr(part, "attr", "")) in ("setattr", "update"))
        return any(ast.unparse(part) in _SETTERS for part in suspects)

    def annotated_on_self(self) -> dict[str, ast.expr]:
        found = self._on_self([(part, part.target) for part in self.statements if type(part) is ast.AnnAssign])
        return {name: statement.annotation for name, statement in found.items()}  # type: ignore[attr-defined]

    def _on_self(self, targets: list[tuple[ast.AST, ast.expr]]) -> dict[str, ast.AST]:
        this = receiver_name(self.node) if targets else None
        return {
            target.attr: statement
            for statement, target in targets
            if type(target) is ast.Attribute and type(target.value) is ast.Name and target.value.id == this
        }


class ScopeInfos(dict[ast.AST, ScopeInfo]):
    """What has been read off each scope, which is done when it is first asked for."""

    def __missing__(self, node: ast.AST) -> ScopeInfo:
        info = self[node] = ScopeInfo(node)
        return info


def receiver_name(node: ast.AST) -> str | None:
    if not isinstance(node, _FUNCTIONS):
        return None
    positional = node.args.posonlyargs or node.args.args
    return positional[0].arg if positional else None


def takes_class(method: ast.AST) -> bool:
    """Whether a method's first parameter is its class."""
    is_special = getattr(method, "name", "") in ("__new__", "__init_subclass__", "__class_getitem__")
    return is_special or any(getattr(part, "id", "") == "classmethod" for part in getattr(method, "decorator_list", ()))


class ModuleChanges:
    """What a module's functions may change, whenever they are called."""

    def __init__(self, tree: ast.Module, info_of: Callable[[ast.AST], ScopeInfo]) -> None:
        self.rebound: set[str] = set()
        """Global variables that are assigned."""
        self.mutated: set[str] = set()
        """Global variables whose objects may be changed in place."""
        self.mutations: defaultdict[str, list[ast.AST | None]] = defaultdict(list)
        """For each of those, the statements that may do it. `None` stands for a call of a method that writes."""
        self.mutated_attributes: set[str] = set()
        """The same for attributes, of any object."""
        self.set_from_outside: set[str] = set()
        """Attributes that are assigned other than on `self` in a method."""
        self.changed_members: dict[str, dict[str, bool]] = {}
        """By the name of a class or function, its members that may change, and whether they are assigned."""
        self.imported: set[str] = set()
        """The top-level packages that it imports."""
        self.members: defaultdict[str, set[str]] = defaultdict(set)
        """By the name of each class, what its body defines and what its methods set on `self`."""
        self._bases: defaultdict[str, set[str]] = defaultdict(set)
        self._subclasses: defaultdict[str, set[str]] = defaultdict(set)
        self._relatives: dict[str, set[str]] = {}
        self._classes: dict[ast.AST, ScopeInfo] = {}
        """The class of each method."""
        self._called: set[tuple[str, str]] = set()
        """Global variables, each with a method of it that a function calls for its result."""
        waiting: list[tuple[ast.AST, str | None]] = [(tree, None)]
        for node, this in waiting:
            info = info_of(node)
            self.rebound |= info.globals
            for inner in info.definitions:
                if type(inner) is ast.ClassDef:
                    self._add_class(inner, info_of)
                waiting.append((inner, receiver_name(inner) if type(node) is ast.ClassDef else None))
            self._add(info, this)
        writers = {
            getattr(method, "name", "")
            for method in (self._classes if self._called else ())
            if receiver_name(method) in info_of(method).changed_in_place
        }
        for name in {name for name, method in self._called if method in writers}:
            self.mutated.add(name)
            self.mutations[name].append(None)
        self.changing = sorted(self.rebound | (self.mutated & info_of(tree).bindings.keys()))
        """The global variables of both kinds."""
        for name, members in list(self.changed_members.items()):
            for subclass in sorted(self.descendants(name) - {name}):
                self.changed_members[subclass] = members | self.changed_members.get(subclass, {})

    def _add_class(self, node: ast.ClassDef, info_of: Callable[[ast.AST], ScopeInfo]) -> None:
        info = info_of(node)
        self.members[node.name].update(info.bindings)
        for method in info.definitions:
            if isinstance(method, _FUNCTIONS):
                self.members[node.name] |= info_of(method).stored_on_self
                self._classes[method] = info
        for base in node.bases:
            named = base.value if type(base) is ast.Subscript else base
            if type(named) is ast.Name:
                self._bases[node.name].add(named.id)
                self._subclasses[named.id].add(node.name)

    def descendants(self, name: str) -> set[str]:
        """A class and the subclasses that it has in the module."""
        return _closure({name}, self._subclasses)

    def relatives(self, name: str) -> set[str]:
        """The subclasses that a class has in the module, and their ancestors."""
        if name not in self._relatives:
            self._relatives[name] = _closure(self.descendants(name), self._bases)
        return self._relatives[name]

    def _add(self, info: ScopeInfo, this: str | None) -> None:
        for statement in info.statements:
            if type(statement) is ast.Import:
                self.imported.update(alias.name.partition(".")[0] for alias in statement.names)
            elif type(statement) is ast.ImportFrom and statement.module and not statement.level:
                self.imported.add(statement.module.partition(".")[0])
        is_in_function = isinstance(info.node, _FUNCTIONS)
        for _, target in info.stores:
            if type(target) is ast.Attribute and getattr(target.value, "id", "") != this:
                self.set_from_outside.add(target.attr)
            if type(target) is ast.Attribute and is_in_function:
                self._add_member(target, info, this, is_assigned=True)
        for statement, call in info.calls:
            if type(statement) is not ast.Expr and is_in_function and type(call.func) is ast.Attribute:
                owner = call.func.value
                if type(owner) is ast.Name and owner.id not in info.bindings:
                    self._called.add((owner.id, call.func.attr))
        for statement, part in info.changes() + info.handed_over():
            while type(part) is ast.Attribute or type(part) is ast.Subscript:
                if type(part) is ast.Attribute:
                    self.mutated_attributes.add(part.attr)
                    if is_in_function:
                        self._add_member(part, info, this, is_assigned=False)
                part = part.value
            if type(part) is ast.Name and is_in_function and part.id not in info.bindings:
                self.mutated.add(part.id)
                self.mutations[part.id].append(statement)

    def _add_member(self, member: ast.Attribute, info: ScopeInfo, this: str | None, is_assigned: bool) -> None:
        """Note a change by a function, if it may be to a member of a class, a function or a module."""
        owner, cls = member.value, self._classes.get(info.node)
        if type(owner) is ast.Name and (owner.id not in info.bindings or _defines_class(info, owner.id)):
            name = owner.id
        elif cls is None:
            return
        elif type(owner) is ast.Name and owner.id == this:
            if not (takes_class(info.node) if is_assigned else member.attr in cls.bindings):
                return
            name = getattr(cls.node, "name", "")
        elif getattr(owner, "attr", "") == "__class__" or getattr(getattr(owner, "func", None), "id", "") == "type":
            name = getattr(cls.node, "name", "")
        else:
            return
        members = self.changed_members.setdefault(name, {})
        members[member.attr] = is_assigned or members.get(member.attr, False)


def _defines_class(info: ScopeInfo, name: str) -> bool:
    return any(type(node) is ast.ClassDef and node.name == name for node in info.definitions)


def _closure(names: set[str], edges: Mapping[str, set[str]]) -> set[str]:
    waiting = list(names)
    for name in waiting:
        added = edges.get(name, set()) - names
        names |= added
        waiting += added
    return names
