"""All that the engine is told of an array library."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from typedtensor.shapes.dims import Pattern
from typedtensor.values.kinds import Element, Family, Value

AnyRow: TypeAlias = Callable[[tuple[Value, ...], Mapping[str, Value]], Value]
"""What a function gives for its positional and keyword arguments. It raises `ShapeError` if they do not fit."""


@dataclass(frozen=True, eq=False)
class Library:
    """Every name is public and complete: "numpy.sum", or for a method or operator "numpy.ndarray.__add__"."""

    rows: Mapping[str, AnyRow]
    attributes: Mapping[str, AnyRow] = field(default_factory=dict)
    """Their only argument is the receiver."""
    array_classes: Mapping[str, Family] = field(default_factory=dict)
    dtypes: Mapping[str, Element] = field(default_factory=dict)
    constants: Mapping[str, Value] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other names for a module or a function."""
    exact: Mapping[str, AnyRow] = field(default_factory=dict)
    """Tried before `rows`: what a function gives beyond a shape, such as a known number, or else `UNKNOWN`."""
    warnings: Mapping[str, AnyRow] = field(default_factory=dict)
    """Tried after `rows`: they raise `ShapeError` for shapes that the library accepts, but warns of."""
    objects: Mapping[str, str] = field(default_factory=dict)
    """For a function that makes an object, the class under whose name the object's methods have their rows."""
    accessors: frozenset[str] = frozenset()
    """Attributes of arrays that have rows of their own, as `flat` has `flat.__getitem__`."""
    members: Mapping[Family, frozenset[str]] = field(default_factory=dict)
    """For arrays that can be given no other attributes, the public ones that they have in any version."""
    reshapers: frozenset[str] = frozenset()
    """Methods that change their receiver's shape, and attributes that do when they are set."""
    resizes_out: bool = False
    """Whether an `out` argument takes on the shape of the result."""
    asserts: frozenset[str] = frozenset()
    """Functions that are an `assert` of their first argument."""
    loaders: frozenset[str] = frozenset()
    """Functions that read data."""
    questions: frozenset[str] = frozenset()
    """Functions that answer with a size, a shape or a flag, and never with an array."""
    assertions: tuple[str, ...] = ()
    """The beginnings of the names of functions that raise unless their arguments agree."""
    inserts_axis: frozenset[str] = frozenset()
    """The functions and methods, by the last part of their names, that people call to add an axis on purpose."""
    layouts: Mapping[str, str] = field(default_factory=dict)
    """For a function that lays elements out in another shape, the method that would move axes instead."""
    fills: frozenset[str] = frozenset()
    """The functions, by the last part of their names, that fill a new array with constant or random numbers."""
    takes_iterators: Callable[[str], bool] = lambda _: False
    """Whether a function reads an iterator as it does a list."""
    raises: Callable[[str], frozenset[str]] = lambda _: frozenset(("ValueError", "IndexError", "TypeError"))
    """The classes, by their last names, of what a function may raise for shapes that do not fit."""
    operand_shapes: Callable[[str, tuple[Value, ...], Mapping[str, Value]], list[Pattern]] | None = None
    """For a library that takes the arrays of any other: what a call says of the shapes of its first arguments."""
    with_subclasses: Callable[[str, tuple[Value, ...], Mapping[str, Value]], Value] | None = None
    """Stands in for the row of a name whenever an argument is of one of the `SUBCLASSES`."""
    takes_sparse: bool = False
    """Whether its rows are given arrays of the `SPARSE` families."""
    converters: frozenset[str] = frozenset()
    """Functions that take an instance of a model class for what its `__array__` gives."""
    refuses_none: Callable[[str], bool] = lambda _: False
    """Whether a function's argument that is an array or `None` must be the array."""
    changes_arguments: bool = False
    """Whether a function with no rule may change the objects that it is given."""
    models: Mapping[str, str] = field(default_factory=dict)
    """For a class or function that is described by Python source for the engine to follow, the path of that source."""
    part_with: Callable[[str], "Library"] | None = None
    """For a library that is described in parts, which are loaded one by one: the part that a name is in."""
