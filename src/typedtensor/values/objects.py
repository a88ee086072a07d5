"""The values that have identity: mutable objects, functions, classes and modules."""

from __future__ import annotations

import ast
import enum
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple, TypeAlias

from typedtensor.values.kinds import External, Items, OneOf, Reference, Repeated, Value


class Key(enum.Enum):
    """The slots of a cell that are not attributes or variables."""

    BORN = enum.auto()
    """Present on the paths where the cell exists."""
    CONTENT = enum.auto()
    ESCAPED = enum.auto()
    """Present once code that was not followed has had the cell. `TRUE` if it may have kept it."""
    IMPORTED = enum.auto()
    """Present in a module once what it does to other modules has been done."""

    __hash__ = object.__hash__  # Enum's own is written in Python.


BORN: Final = Key.BORN
CONTENT: Final = Key.CONTENT
ESCAPED: Final = Key.ESCAPED


class Absent(Reference):
    """What a variable, attribute or key that is not set holds."""

    __slots__ = ()


ABSENT: Final = Absent()


class Cell(Reference):
    """Something that can change. `slots` is read directly, but written only through the engine's heap."""

    __slots__ = ("is_finished", "is_many", "members", "owner", "slots", "summaries")

    def __init__(self, slots: dict[Hashable, Value]) -> None:
        self.slots = slots
        self.owner: object = None
        """The heap that made it. What another heap writes to it is undone when that heap's run ends."""
        self.is_finished = False
        """Whether nothing can read it any more, as with the variables of a call that has returned."""
        self.is_many = False
        """Whether it stands for several objects at once, as the item of a long list does."""
        self.members: Collection[Cell] = ()
        """If it stands for any one of several cells, those."""
        self.summaries: Sequence[Cell] = ()
        """The cells that have this one among their `members`."""


class ListObject(Cell):
    __slots__ = ()

    @property
    def content(self) -> Items | Repeated:
        content = self.slots[CONTENT]
        assert isinstance(content, (Items, Repeated))
        return content


@dataclass(slots=True)
class Entries(Reference):
    """What a dictionary holds. `rest` describes the values of keys that are not known, and is `ABSENT` if none are.

    A key that only some paths have set holds a `OneOf` with `ABSENT` among its members.
    """

    known: Mapping[Value, Value]
    rest: Value = ABSENT


class DictObject(Cell):
    __slots__ = ()

    @property
    def content(self) -> Entries:
        content = self.slots[CONTENT]
        assert isinstance(content, Entries)
        return content


class Scope(Cell):
    """The variables of one call of a function, or of one comprehension or class body."""

    __slots__ = ("is_captured", "module", "node", "parent")

    def __init__(self, slots: dict[Hashable, Value], node: ast.AST, parent: Scope | None) -> None:
        Cell.__init__(self, slots)
        self.node, self.parent = node, parent
        self.module: Module = parent.module if parent is not None else self  # type: ignore[assignment]
        self.is_captured = False
        """Whether a function was defined in it, which may outlive the call."""


class Module(Scope):
    """A module, which is also the scope of its top level."""

    __slots__ = ("is_model", "name", "path", "stars")

    def __init__(self, name: str, path: str, tree: ast.Module, is_model: bool = False) -> None:
        super().__init__({}, tree, None)
        self.name, self.path, self.is_model = name, path, is_model
        """A model is typedtensor's own stand-in for a part of a library."""
        self.stars: list[Import] = []
        """The modules that it imports `*` from."""


@dataclass(slots=True, unsafe_hash=True)
class Import(Reference):
    """What an import statement binds, until it is first used: `name` in a module, or with no name the module."""

    importer: Module
    module: str
    level: int = 0
    name: str | None = None
    described: Value = field(default=None, compare=False)
    """What it has turned out to be, if that is in a library whose source is not read."""


FunctionNode: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Function(Cell):
    """A function with source. `scope` is where it was defined, and `slots` holds the attributes set on it."""

    __slots__ = ("cls", "defaults", "is_expected_to_fail", "node", "overloads", "scope")

    def __init__(self, node: FunctionNode, scope: Scope, defaults: dict[str, Value]) -> None:
        super().__init__({})
        self.node, self.scope, self.defaults = node, scope, defaults
        self.cls: Class | None = None
        """The class in whose body it was defined."""
        self.overloads: tuple[Function, ...] = ()
        self.is_expected_to_fail = False

    @property
    def name(self) -> str:
        return "<lambda>" if isinstance(self.node, ast.Lambda) else self.node.name


class Field(NamedTuple):
    """A field of a dataclass or named tuple. `default` is `ABSENT` if it has none; `factory` is called for one."""

    name: str
    default: Value = ABSENT
    factory: Value = ABSENT
    is_parameter: bool = True
    is_keyword_only: bool = False
    is_stored: bool = True


class Class(Cell):
    """A class with source. `slots` holds its attributes, and `scope` is where it was defined."""

    __slots__ = (
        "annotations",
        "bases",
        "fields",
        "foreign_bases",
        "is_open",
        "kind",
        "methods",
        "mro",
        "name",
        "node",
        "scope",
    )

    def __init__(self, name: str, node: ast.AST, scope: Scope, bases: tuple[Value, ...]) -> None:
        super().__init__({})
        self.name, self.node, self.scope = name, node, scope
        self.bases = bases
        """As they were written, type arguments included."""
        self.mro: tuple[Class, ...] = (self,)
        self.foreign_bases: tuple[str, ...] = ()
        """The names of the ancestors that have no source. One that is wholly unknown is ""."""
        self.is_open = False
        """Whether an ancestor, a metaclass or a decorator may give it members that are not known."""
        self.kind = ""
        """One of "enum", "namedtuple", "dataclass", "typeddict" and, for an ancestor without source, "foreign"."""
        self.annotations: dict[str, ast.expr] = {}
        self.methods: tuple[Function, ...] = ()
        """The functions that its body defines, without their decorators."""
        self.fields: tuple[Field, ...] | None = None
        """The fields from which its `__init__` is made, if it is."""


class Instance(Cell):
    """An instance of a class with source. `slots` holds its attributes."""

    __slots__ = ("arguments", "cls", "is_exact", "made_at")

    def __init__(self, cls: Class, is_exact: bool = True) -> None:
        super().__init__({})
        self.cls = cls
        self.is_exact = is_exact
        """False if no call was seen to make it, so that it may be of a subclass and have any other attribute."""
        self.arguments: tuple[Value, ...] = ()
        """What the type parameters of a generic class stand for."""
        self.made_at: tuple[str, ast.AST, tuple[Value, ...]] | None = None
        """The path and the call in the user's code that made it, and what its class was given."""


@dataclass(slots=True, unsafe_hash=True)
class Partial(Reference):
    """A callable with some of its arguments given: a bound method, or a `functools.partial`."""

    function: Value
    args: tuple[Value, ...]
    keywords: tuple[tuple[str, Value], ...] = ()


@dataclass(slots=True, unsafe_hash=True)
class Descriptor(Reference):
    """A function in a class under "property", "cached_property", "staticmethod" or "classmethod"."""

    kind: str
    function: Value
    setter: Value = None


@dataclass(slots=True, unsafe_hash=True)
class Super(Reference):
    after: Class
    receiver: Value


@dataclass(slots=True, unsafe_hash=True)
class Range(Reference):
    """A `range`. The bounds are integers, sizes or `SOME_INT`."""

    start: Value
    stop: Value
    step: Value


class Stream(Cell):
    """An iterator, or a view of a dictionary. Its `CONTENT` is what it has left to give."""

    __slots__ = ("inputs", "is_reusable", "made_by", "remake")

    def __init__(self, content: Items | Repeated, is_reusable: bool = False) -> None:
        super().__init__({CONTENT: content})
        self.is_reusable = is_reusable
        self.inputs: dict[tuple[Cell, Hashable], Value] = {}
        """The slots from which its items were worked out, with what they held then."""
        self.made_by: ast.AST | None = None
        self.remake: Callable[[], Items | Repeated] | None = None
        """Works out all its items again from its inputs as they are now, if that runs none of the program's code."""


@dataclass(slots=True, unsafe_hash=True)
class Members(Reference):
    """A set that no code changes, whose members are all known."""

    items: frozenset[Value]


@dataclass(slots=True, unsafe_hash=True)
class Subscripted(Reference):
    """A type with arguments, such as `list[int]`. For `A | B`, the origin is `typing.Union`."""

    origin: Value
    arguments: tuple[Value, ...]


@dataclass(slots=True, eq=False)
class TypeVariable(Reference):
    """A `TypeVar`, or with `is_variadic` a `TypeVarTuple`."""

    name: str
    bound: Value = None
    constraints: tuple[Value, ...] = field(default=())
    is_variadic: bool = False
    scope: str = ""
    """Where it is defined, which tells it from others of its name."""


_MUTABLE: Final = frozenset((ListObject, DictObject, Instance, Stream, Partial, Super))


def is_immutable(value: Value, depth: int = 4) -> bool:
    """Whether nothing that a value leads to can change, the members of functions, classes and modules aside."""
    if type(value) is Items or type(value) is OneOf or type(value) is External:
        parts = value.items if type(value) is Items else value.members if type(value) is OneOf else value.bound  # type: ignore[union-attr]
    elif type(value) is Repeated:
        parts = (value.item,)
    else:
        return type(value) not in _MUTABLE
    for part in parts:  # noqa: SIM110 (every followed call comes here)
        if not depth or not is_immutable(part, depth - 1):
            return False
    return True
