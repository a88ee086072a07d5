"""Reading the annotations of `typing` into declared types."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Final

from typedtensor.notation.arrays import array_type
from typedtensor.notation.axis_strings import is_dtype_class, with_axes, without_axis_names
from typedtensor.notation.forms import (
    ANYTHING,
    INTEGER,
    NONE,
    CallableType,
    ClassType,
    CollectionType,
    ConstantType,
    Declared,
    NamedType,
    RecordType,
    ShapeType,
    SizeType,
    TypeParameter,
    union_of,
)
from typedtensor.notation.substitution import bind_arguments, substitute
from typedtensor.notation.syntax import (
    LazyAlias,
    Lookup,
    Namespace,
    Unsubscripted,
    annotation_value,
    class_namespace,
    declare_variables,
    parse_annotation,
)
from typedtensor.notation.vocabulary import CALLABLES, ELLIPSIS, LITERALS, TUPLES, standard_type
from typedtensor.shapes.dims import Variable, VariadicDim, symbol
from typedtensor.values.kinds import External, Items, Number, Untracked, Value
from typedtensor.values.objects import Class, Subscripted, TypeVariable

NEW_TYPE: Final = "typing.NewType()"
"""The name of the `External` that `NewType` gives, which has the base type bound to it."""
MOST_PARTS: Final = 2000
"""What an annotation has beyond this many parts, with its aliases expanded, or below this depth, is `ANYTHING`."""
MOST_DEPTH: Final = 40

_GENERIC_BASES: Final = (External("typing.Generic"), External("typing.Protocol"))
_SHAPE_BOUNDS: Final = (CollectionType("tuple", INTEGER), CollectionType("tuple", ANYTHING))


class Reader:
    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self.is_complete = True
        """False once it has met a name with no known value, which may be defined further down its module."""
        self._mentioned: list[TypeVariable] = []
        self._entered: list[object] = []
        self._bounds: dict[TypeVariable, Declared] = {}
        self._class_parameters: dict[Class, tuple[TypeVariable, ...]] = {}
        self._parts = self._depth = 0

    def annotation(self, node: ast.expr | None, namespace: Namespace) -> Declared:
        return ANYTHING if node is None else self.value(annotation_value(node, namespace, self._lookup), namespace)

    def value(self, value: Value, namespace: Namespace) -> Declared:
        """The type that a value stands for. Any strings in it are read in the namespace."""
        self._parts = self._parts + 1 if self._depth else 0
        if self._parts > MOST_PARTS or self._depth > MOST_DEPTH:
            return ANYTHING
        self._depth += 1
        try:
            return self._read(value, namespace)
        finally:
            self._depth -= 1

    def class_parameters(self, cls: Class) -> tuple[TypeVariable, ...]:
        """The type parameters of a generic class, in the order of its arguments."""
        if nodes := getattr(cls.node, "type_params", ()):
            return tuple(declare_variables(nodes, Namespace(cls.scope)).values())
        bases = [base for base in cls.bases if isinstance(base, Subscripted)]
        if not bases or cls.node in self._entered:
            return ()
        if cls not in self._class_parameters:
            with self._entering(cls.node), self._collecting() as parameters:
                for base in [base for base in bases if base.origin in _GENERIC_BASES] or bases:
                    self.value(base, Namespace(cls.scope))
            self._class_parameters[cls] = tuple(parameters)
        return self._class_parameters[cls]

    def variable(self, variable: TypeVariable, namespace: Namespace) -> Declared:
        if variable.is_variadic:
            return ShapeType((VariadicDim(variable.name, variable.scope),))
        bound: Declared = ANYTHING
        if variable in self._bounds:
            bound = self._bounds[variable]
        elif variable.bound is not None and variable.scope not in self._entered:
            with self._entering(variable.scope), self._collecting():
                bound = self._bounds[variable] = self.value(variable.bound, namespace)
        if bound == INTEGER:
            return SizeType(symbol(Variable(variable.name, variable.scope)))
        if bound in _SHAPE_BOUNDS:
            return ShapeType((VariadicDim(variable.name, variable.scope),))
        return TypeParameter(Variable(variable.name, variable.scope), bound)

    def _read(self, value: Value, namespace: Namespace) -> Declared:
        match value:
            case None:
                return NONE
            case str():
                return self.annotation(parse_annotation(value), namespace)
            case TypeVariable():
                self._mentioned.append(value)
                return self.variable(value, namespace)
            case Unsubscripted(alias):
                return self._apply(alias, None, namespace)
            case Subscripted(LazyAlias() as alias, ()):
                return self._expand(alias) if alias.parameters is None else self._apply(value, None, namespace)
            case Subscripted(origin, arguments):
                return self._apply(origin, arguments, namespace)
        return ELLIPSIS if value is ... else self._apply(value, None, namespace)

    def _apply(self, origin: Value, arguments: tuple[Value, ...] | None, namespace: Namespace) -> Declared:
        """`origin[*arguments]`, or `origin` alone."""
        if isinstance(origin, External) and (special := self._special_form(origin, arguments, namespace)):
            return special
        if is_dtype_class(origin):
            is_pair = arguments is not None and len(arguments) == 2
            return (
                with_axes(origin, self.value(arguments[0], namespace), arguments[1])
                if arguments and is_pair
                else ANYTHING
            )
        if arguments == (Items(()),):
            arguments = ()
        given = None if arguments is None else [self.value(argument, namespace) for argument in arguments]
        if isinstance(origin, Subscripted):
            return self._alias(origin, given, namespace)
        if isinstance(origin, Class):
            return self._class(origin, given)
        if isinstance(origin, External) and (known := standard_type(origin.name, given or ())):
            return known
        if isinstance(origin, Untracked):
            self.is_complete = False
        return array_type(origin, given or ()) or (NamedType(origin.name) if isinstance(origin, External) else ANYTHING)

    def _special_form(
        self, origin: External, arguments: tuple[Value, ...] | None, namespace: Namespace
    ) -> Declared | None:
        """The types whose arguments are not all types."""
        if origin.name in LITERALS:
            return union_of(tuple(self._literal(argument, namespace) for argument in arguments or ()))
        if origin.name == "typing.Annotated":
            return self.value(arguments[0], namespace) if arguments else ANYTHING
        if origin.name == NEW_TYPE:
            return self.value(origin.bound[0], namespace)
        if origin.name in TUPLES and (arguments is None or _lists_sizes_in_one_literal(arguments)):
            return CollectionType("tuple", ANYTHING)
        if origin.name not in CALLABLES:
            return None
        if arguments is None or len(arguments) != 2:
            return CallableType(None, ANYTHING)
        listed = arguments[0]
        parameters = tuple(self.value(item, namespace) for item in listed.items) if isinstance(listed, Items) else None
        return without_axis_names(CallableType(parameters, self.value(arguments[1], namespace)))

    def _literal(self, value: Value, namespace: Namespace) -> Declared:
        if isinstance(value, int):
            return SizeType(value)
        if value is None or isinstance(value, str) or (isinstance(value, Number) and value.value is not None):
            return ConstantType(value)
        if isinstance(value, Untracked):
            self.is_complete = False
        return self.value(value, namespace) if isinstance(value, (Subscripted, Unsubscripted)) else ANYTHING

    def _alias(self, alias: Subscripted, given: Sequence[Declared] | None, namespace: Namespace) -> Declared:
        lazy = alias.origin if isinstance(alias.origin, LazyAlias) and not alias.arguments else None
        with self._collecting() as mentioned:
            body = self.value(alias, namespace) if lazy is None else self._expand(lazy)
        parameters = mentioned if lazy is None or lazy.parameters is None else lazy.parameters
        return substitute(body, bind_arguments(parameters, given))

    def _expand(self, alias: LazyAlias) -> Declared:
        if alias in self._entered:
            return ANYTHING
        with self._entering(alias):
            return self.annotation(alias.definition, alias.namespace)

    def _class(self, cls: Class, given: Sequence[Declared] | None) -> Declared:
        bindings = bind_arguments(self.class_parameters(cls), given)
        if cls.kind != "typeddict":
            return ClassType(cls, tuple(bindings.values()))
        if cls in self._entered:
            return ANYTHING
        with self._entering(cls), self._collecting():
            fields = {
                name: self.annotation(node, class_namespace(owner))
                for owner in reversed(cls.mro)
                for name, node in owner.annotations.items()
            }
            inherited = bind_arguments([p for owner in cls.mro[1:] for p in self.class_parameters(owner)], None)
        return substitute(RecordType(tuple(fields), tuple(fields.values())), inherited | bindings)

    @contextmanager
    def _entering(self, definition: object) -> Iterator[None]:
        self._entered.append(definition)
        try:
            yield
        finally:
            self._entered.pop()

    @contextmanager
    def _collecting(self) -> Iterator[list[TypeVariable]]:
        """Gives a list that ends up with the variables read meanwhile, which do not count for the type around."""
        outer, self._mentioned = self._mentioned, []
        found: list[TypeVariable] = []
        try:
            yield found
        finally:
            found += {variable.scope: variable for variable in self._mentioned}.values()
            self._mentioned = outer


def _lists_sizes_in_one_literal(arguments: tuple[Value, ...]) -> bool:
    """People write `tuple[Literal[3, 3]]` for two axes, though to a type checker it has one."""
    match arguments:
        case (Subscripted(External(name), (int(), int(), *_)),):
            return name in LITERALS
    return False
