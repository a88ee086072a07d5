"""A traced call: what it read from the outside world, the program it computes, and how to build its result."""

import dataclasses
import operator
from collections.abc import Callable, Sequence
from math import prod
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from typedtensor.compiler.limits import MOST_INTEGER
from typedtensor.compiler.program import Cause, DType, Program
from typedtensor.runtime.storage import Storage, wrap

ReadKind: TypeAlias = Literal["argument", "fixed", "attribute", "item", "call"]
Test: TypeAlias = Literal["is", "equals", "type", "length", "lacks", "same", "differs"]


DECLINED: Any = object()
"""What a kernel gives for a call that it does not compute."""


class Read:
    """A path to an object that can change between calls, such as `arguments[0].gain` or `globals["dt"]`."""

    def __init__(self, kind: ReadKind, parent: "Read | None", key: Any) -> None:
        self.kind = kind
        self.parent = parent
        self.argument: int | None = parent.argument if parent else key if kind == "argument" else None
        """The position of the argument from which the path starts, if it starts from one."""
        self.key = key  # the argument's position, the fixed object, the name, the index, or the function to call

    @property
    def path(self) -> list["Read"]:
        """The reads that lead here, from an argument or a fixed object to this one."""
        return [*self.parent.path, self] if self.parent else [self]

    def fetch(self, arguments: Sequence[Any]) -> Any:
        """The object as it is now."""
        if self.parent is None:
            return arguments[self.key] if self.kind == "argument" else self.key
        parent = self.parent.fetch(arguments)
        if self.kind == "call":
            return self.key(parent)
        return getattr(parent, self.key) if self.kind == "attribute" else parent[self.key]


class Guard(NamedTuple):
    """Something that the trace took for granted. For "same" and "differs", `expected` is another `Read`."""

    read: Read
    test: Test
    expected: Any

    def holds(self, arguments: Sequence[Any]) -> bool:
        expected = self.expected.fetch(arguments) if isinstance(self.expected, Read) else self.expected
        return _TESTS[self.test](self.read.fetch(arguments), expected)


_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "is": operator.is_,
    "same": operator.is_,
    "differs": operator.is_not,
    "equals": lambda value, expected: value is expected or (type(value) is type(expected) and value == expected),
    "type": lambda value, expected: type(value) is expected,
    "length": lambda container, expected: len(container) == expected,
    "lacks": lambda container, key: key not in container,
}


class Input(NamedTuple):
    """An array, tensor or number whose elements the program reads."""

    read: Read
    cls: type
    dtype: DType
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return prod(self.shape)

    def holds(self, arguments: Sequence[Any]) -> bool:
        value = self.read.fetch(arguments)
        if type(value) is not self.cls or (type(value) is int and abs(value) > MOST_INTEGER):
            return False
        array = array_of(value)
        return (array.shape, array.dtype.char) == (self.shape, self.dtype.char)


class Leaf(NamedTuple):
    """A part of the result that is one of the program's outputs, as an instance of `cls`."""

    output: int
    cls: type


class Built(NamedTuple):
    """A part of the result that is `build(*parts)`."""

    build: Callable[..., Any]
    parts: tuple["Template", ...]


class Choice(NamedTuple):
    """A part of the result whose class or shape depends on the data: `one if condition else other`."""

    condition: Leaf
    one: "Template"
    other: "Template"


Template: TypeAlias = Leaf | Built | Choice | Read


class Plan(NamedTuple):
    """What to do for calls with these keywords for which all of `guards` hold. With no program, `cause` says why."""

    positional: int
    keywords: tuple[str, ...]
    guards: tuple[Guard | Input, ...]
    program: Program | None = None
    result: Template | None = None
    cause: Cause | None = None

    @property
    def inputs(self) -> list[Input]:
        return [guard for guard in self.guards if isinstance(guard, Input)]

    def read_inputs(self, arguments: Sequence[Any]) -> list[list[Any]]:
        """The elements of each input, for a program that runs as Python."""
        return [array_of(source.read.fetch(arguments)).ravel().tolist() for source in self.inputs]

    def build_result(self, outputs: Sequence[Sequence[Any]], arguments: Sequence[Any]) -> Any:
        """The result, from the elements of each output."""
        assert self.program and self.result is not None
        forms = self.program.outputs

        def make(leaf: Leaf) -> Any:
            form = forms[leaf.output]
            return as_instance(leaf.cls, np.array(outputs[leaf.output], form.dtype).reshape(form.shape))

        return fill(self.result, make, arguments)

    def covers(self, args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
        """Whether this plan is for that call, as things are now. A kernel makes the same tests natively."""
        if len(args) != self.positional or tuple(kwargs) != self.keywords:
            return False
        arguments = (*args, *kwargs.values())
        try:
            return all(guard.holds(arguments) for guard in self.guards)
        except (AttributeError, LookupError, TypeError, ValueError):  # what was read is gone
            return False


def pack(*parts: Any) -> tuple[Any, ...]:
    """The `build` of a plain tuple."""
    return parts


def listed(*parts: Any) -> list[Any]:
    return list(parts)


@dataclasses.dataclass(frozen=True)
class NamedTupleOf:
    """The `build` of a subclass of tuple."""

    cls: type[Any]

    def __call__(self, *parts: Any) -> Any:
        return tuple.__new__(self.cls, parts)


@dataclasses.dataclass(frozen=True)
class InstanceOf:
    """The `build` of an object. Its initialiser has been traced, and must not run again on what it computed."""

    cls: type[Any]
    names: tuple[str, ...]

    def __call__(self, *parts: Any) -> Any:
        instance = object.__new__(self.cls)
        for name, part in zip(self.names, parts, strict=True):
            object.__setattr__(instance, name, part)
        return instance


def leaves(template: Template) -> list[Leaf]:
    """The leaves of a template, in the order of the program's outputs."""
    if isinstance(template, Built | Choice):
        return [leaf for part in (template.parts if isinstance(template, Built) else template) for leaf in leaves(part)]
    return [template] if isinstance(template, Leaf) else []


def fill(template: Template, make_leaf: Callable[[Leaf], Any], arguments: Sequence[Any]) -> Any:
    """The result that a template describes."""
    if isinstance(template, Built):
        return template.build(*(fill(part, make_leaf, arguments) for part in template.parts))
    if isinstance(template, Choice):
        return fill(template.one if make_leaf(template.condition) else template.other, make_leaf, arguments)
    return make_leaf(template) if isinstance(template, Leaf) else template.fetch(arguments)


def as_instance(cls: type[Any], array: np.ndarray[Any, Any]) -> Any:
    """A new array as a tensor, an ndarray or a scalar."""
    if issubclass(cls, Storage):
        return wrap(array, cls)
    return array if cls is np.ndarray else cls(array)


def array_of(value: Any) -> np.ndarray[Any, Any]:
    """The elements of a tensor, an ndarray or a number."""
    return value._array if isinstance(value, Storage) else np.asarray(value)
