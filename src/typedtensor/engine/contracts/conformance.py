"""Checking values against the types that they meet, and solving for type variables on the way."""

from __future__ import annotations

import enum
import itertools
from typing import Final

from typedtensor.engine.contracts.declarations import TypeValue, class_parameters, class_sizes, reader_of, signature_of
from typedtensor.engine.contracts.description import DECLARED_CALLABLE, value_of
from typedtensor.engine.contracts.instances import attribute_type, bindings_for, type_of_instance
from typedtensor.engine.contracts.membership import belongs, fits_element, is_family_of
from typedtensor.engine.contracts.stretching import StretchingRun, check_stretching, stretching_run, unstretched
from typedtensor.engine.frame import Frame
from typedtensor.libraries.operands import as_array, is_opaque
from typedtensor.libraries.type_names import SCALAR_FAMILY
from typedtensor.notation import forms
from typedtensor.notation.classes import own_type
from typedtensor.notation.forms import (
    ANYTHING,
    INTEGER,
    ArrayType,
    CallableType,
    ClassType,
    CollectionType,
    Declared,
    NumberType,
    RecordType,
    ShapeType,
    SizeType,
    TupleType,
    TypeParameter,
    UnionType,
    has_shapes,
    variables_in,
)
from typedtensor.notation.free_variables import free_variables, is_free
from typedtensor.notation.substitution import substitute
from typedtensor.shapes import dims
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, Pattern, Poly, Variable, VariadicDim, symbol
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.unify import Mismatch, Solver
from typedtensor.values.array_likes import converted
from typedtensor.values.kinds import LOST, Array, External, Items, Number, OneOf, Reason, Repeated, Untracked, Value
from typedtensor.values.objects import ABSENT, CONTENT, Class, DictObject, Function, Instance, ListObject, Stream
from typedtensor.values.sequences import as_shape, as_size, items_of
from typedtensor.values.substitution import substitute_shape

_NO_REASON: Final = Reason("expression", "", "", 0)


class Fit(enum.IntEnum):
    """How much was checked of a value that has no mismatch."""

    UNCHECKED = 0
    SHAPES = 1
    """Its shapes fit, and nothing is said of the rest of its type."""
    WHOLLY = 2


def with_free_arguments(frame: Frame, known: ClassType | Class) -> ClassType:
    """A class with the type arguments that are known, and free variables for the others."""
    own = own_type(reader_of(frame), known if isinstance(known, Class) else known.cls)
    free = free_variables([own])
    arguments = () if isinstance(known, Class) else known.arguments
    pairs = itertools.zip_longest(own.arguments, arguments, fillvalue=ANYTHING)
    return ClassType(
        own.cls, tuple(substitute(mine, free) if got in (ANYTHING, INTEGER) else got for mine, got in pairs)
    )


class Conformer:
    """`meet` each value with its type, then `finish`; either raises `Mismatch`. `solved` then fills in any type."""

    def __init__(self, frame: Frame) -> None:
        self._frame, self._facts = frame, frame.run.facts
        self._solver = Solver(is_free)
        self._elements: dict[str, Declared] = {}
        self._stretching: list[StretchingRun] = []
        self.callbacks: list[tuple[CallableType, Value, str]] = []
        """The functions that met a `Callable`, and have to be called to see whether they fit it."""

    def meet(self, declared: Declared, value: Value, source: str) -> Fit:
        """`source` starts the message of a mismatch, as in 'Argument "x" of "f"'."""
        value = self._facts.narrow(value)
        if isinstance(value, Untracked):
            return Fit.UNCHECKED
        if isinstance(value, OneOf):
            return self._meet_either(declared, value, source)
        match declared:
            case ArrayType(is_like=True):
                return self._meet_array_like(declared, value, source)
            case ArrayType():
                return self._meet_array(declared, value, source) if isinstance(value, Array) else Fit.UNCHECKED
            case SizeType(Poly() as wanted) if (size := as_size(value)) is not None:
                self._solver.match_size(dims.substitute(wanted, self._facts.size_of), size, source)
                return Fit.WHOLLY
            case ShapeType(wanted_shape) if (shape := as_shape(value)) is not None:
                return self._match(wanted_shape, shape, source)
            case TupleType(types) if isinstance(value, Items) and len(types) == len(value.items):
                return self._meet_items(types, value, source)
            case CollectionType() | RecordType():
                return self._meet_container(declared, value, source)
            case UnionType():
                return self._meet_union(declared, value, source)
            case CallableType() if has_shapes(declared):
                return self._meet_callable(declared, value, source)
            case ClassType() if declared.arguments:
                return self._meet_instance(declared, value, source)
        if belongs(value, declared) or _is_python_number(value, declared):
            return Fit.WHOLLY
        return Fit.UNCHECKED if has_shapes(declared) or belongs(value, declared) is False else Fit.SHAPES

    def finish(self) -> None:
        self._solver.finish()
        check_stretching(self._stretching, self._solver)

    def solved(self, declared: Declared) -> Declared:
        """A type with its free variables filled in. Those that nothing has met are left open."""
        solution: dict[str, Declared] = {}
        for scope, name in variables_in(declared).items():
            if scope in self._elements:
                solution[scope] = self._elements[scope]
            elif is_free(name):
                size = self._solver.resolve_size(symbol(Variable(name.name, scope)))
                shape = self._solver.resolve((VariadicDim(name.name, scope),))
                is_size = size is not dims.UNKNOWN
                solution[scope] = SizeType(size) if is_size else ShapeType(shape) if shape != ANY_SHAPE else ANYTHING
        return substitute(declared, solution)

    def _match(self, declared: Pattern, actual: Pattern, source: str) -> Fit:
        if self._facts.equalities:
            declared = substitute_shape(declared, self._facts.size_of)
        self._solver.match(declared, actual, source)
        return Fit.UNCHECKED if ANY_AXES in actual and declared != ANY_SHAPE else Fit.WHOLLY

    def _meet_array(self, declared: ArrayType, value: Array, source: str) -> Fit:
        fit = self._match(unstretched(declared, value.shape), value.shape, source)
        if (run := stretching_run(declared, value.shape, source)) is not None:
            self._stretching.append(run)
        if not is_family_of(value, declared) or value.history.is_assumed:
            return Fit.UNCHECKED
        if isinstance(declared.element, TypeParameter) and is_free(declared.element.variable):
            family = value.family if value.family is SCALAR_FAMILY else None
            element = ANYTHING if value.element is None else NumberType(value.element, family)
            scope = declared.element.variable.scope
            self._elements[scope] = element if self._elements.get(scope, element) == element else ANYTHING
        return min(fit, Fit.WHOLLY if fits_element(value.element, declared) else Fit.SHAPES)

    def _meet_array_like(self, declared: ArrayType, value: Value, source: str) -> Fit:
        frozen = converted(value) or self._frame.freeze(value)
        if is_opaque(frozen):
            return Fit.UNCHECKED
        try:
            shape = as_array(self._facts.narrow(frozen)).shape
        except ShapeError as ragged:
            length = len(frozen.items) if isinstance(frozen, Items) else dims.UNKNOWN
            raise Mismatch(source, declared.shape, (length, ANY_AXES), _lower(str(ragged))) from None
        return min(Fit.SHAPES, self._match(declared.shape, shape, source))

    def _meet_either(self, declared: Declared, value: OneOf, source: str) -> Fit:
        """Of two arrays, or two containers, it is not known which comes here, so neither is held against the type."""
        members = [member for member in value.members if member is not ABSENT]
        plain = [member for member in members if member is None or isinstance(member, (int, Poly, str, Number))]
        others = [member for member in members if member not in plain]
        if len(others) > 1:
            return Fit.UNCHECKED
        numbers = [member for member in plain if member is not None]
        checked = others or (numbers if len(numbers) == 1 else [])
        fits = [self.meet(declared, member, source) for member in checked]
        fits += [
            Fit.WHOLLY if belongs(member, declared) else Fit.UNCHECKED for member in plain if member not in checked
        ]
        return min(fits, default=Fit.UNCHECKED)

    def _meet_items(self, types: tuple[Declared, ...], value: Items, source: str) -> Fit:
        pairs = enumerate(zip(types, value.items, strict=True))
        fits = [self.meet(typ, item, f"Item {place} of {_lower(source)}") for place, (typ, item) in pairs]
        return min(fits, default=Fit.WHOLLY)

    def _meet_container(self, declared: CollectionType | RecordType, value: Value, source: str) -> Fit:
        pairs: list[tuple[Declared, Value, str]]
        part = f"An item of {_lower(source)}"
        is_keyed = isinstance(declared, RecordType) or declared.kind == "mapping"
        content = value.slots[CONTENT] if isinstance(value, (ListObject, Stream)) else value
        if isinstance(value, DictObject) and isinstance(declared, RecordType):
            known = value.content.known
            fields = zip(declared.keys, declared.items, strict=True)
            pairs = [(typ, known[key], f'Item "{key}" of {_lower(source)}') for key, typ in fields if key in known]
        elif isinstance(value, DictObject) and isinstance(declared, CollectionType) and is_keyed:
            items = (*value.content.known.values(), value.content.rest)
            pairs = [(declared.item, item, part) for item in items if item is not ABSENT]
        elif isinstance(content, (Items, Repeated)) and isinstance(declared, CollectionType) and not is_keyed:
            is_empty = isinstance(content, Repeated) and content.length == 0
            pairs = [] if is_empty else [(declared.item, item, part) for item in items_of(content)]
        else:
            return Fit.UNCHECKED
        return min([Fit.SHAPES, *(self.meet(*pair) for pair in pairs)])

    def _meet_union(self, declared: UnionType, value: Value, source: str) -> Fit:
        possible = [member for member in declared.members if belongs(value, member) is not False]
        if isinstance(value, Array) and not value.history.is_assumed:
            others = [typ for typ in possible if isinstance(typ, ArrayType) and not is_family_of(value, typ)]
            has_own = any(isinstance(typ, ArrayType) and typ not in others for typ in possible)
            possible = [typ for typ in possible if not (has_own and typ in others)]
        fitting, mismatches = [], []
        for member in possible if len(possible) > 1 else ():
            try:
                fitting.append((Conformer(self._frame).meet(member, value, source), member))
            except Mismatch as mismatch:
                mismatches.append(mismatch)
        if len(possible) == 1 or len(fitting) == 1:
            return self.meet(fitting[0][1] if fitting else possible[0], value, source)
        if mismatches and not fitting:
            # A member with the right number of axes is most likely the one that was meant.
            raise min(mismatches, key=lambda mismatch: not mismatch.reason.startswith("axis"))
        return max((fit for fit, _ in fitting), default=Fit.UNCHECKED)

    def _meet_instance(self, declared: ClassType, value: Value, source: str) -> Fit:
        frame, cls = self._frame, declared.cls
        if isinstance(value, Items) and value.cls is cls:
            return self._meet_items(tuple(attribute_type(frame, declared, name) for name in value.names), value, source)
        if not isinstance(value, Instance) or cls not in value.cls.mro:
            return Fit.UNCHECKED
        actual, sizes, fit = (
            bindings_for(frame, type_of_instance(frame, value), cls),
            class_sizes(frame, cls),
            Fit.SHAPES,
        )
        for parameter, wanted in zip(class_parameters(frame, cls), declared.arguments, strict=False):
            got, label = actual[parameter.scope], f"{parameter.name} of {_lower(source)}"
            if wanted == ANYTHING:
                continue
            if parameter.scope not in sizes or got == ANYTHING:
                item = value_of(frame, got, _NO_REASON) if has_shapes(wanted) else LOST
                fit = min(fit, self.meet(wanted, item, f"An item of {_lower(source)}"))
            elif isinstance(got, (ShapeType, TupleType)):
                fit = min(fit, self._match(forms.as_shape(wanted), forms.as_shape(got), f"Shape {label}"))
            else:
                size = dims.substitute(forms.as_size(wanted), self._facts.size_of)
                self._solver.match_size(size, forms.as_size(got), f"Size {label}")
        return fit

    def _meet_callable(self, declared: CallableType, value: Value, source: str) -> Fit:
        actual = self._fixed_type(value)
        if actual is None:
            self.callbacks.append((declared, value, source))
            return Fit.SHAPES if isinstance(value, Function) else Fit.UNCHECKED
        pairs = enumerate(zip(declared.parameters or (), actual.parameters or (), strict=False), 1)
        for place, (wanted, got) in pairs:
            self.meet(wanted, value_of(self._frame, got, _NO_REASON), f"Parameter {place} of {_lower(source)}")
        self.meet(declared.result, value_of(self._frame, actual.result, _NO_REASON), result_of(source))
        return Fit.SHAPES

    def _fixed_type(self, value: Value) -> CallableType | None:
        """The type of a function whose annotations give its sizes, and leave none for its callers to choose."""
        if isinstance(value, External) and value.name == DECLARED_CALLABLE and isinstance(value.bound[0], TypeValue):
            return value.bound[0].declared if isinstance(value.bound[0].declared, CallableType) else None
        if not isinstance(value, Function) or value.overloads:
            return None
        signature = signature_of(self._frame, value)
        if not has_shapes(signature.result) or variables_in(*signature.types):
            return None
        positional = tuple(typ for _, kind, typ in signature.parameters if kind == "positional")
        return CallableType(positional, signature.result)


def _is_python_number(value: Value, declared: Declared) -> bool:
    """Whether a value is one of the scalars of an array library that inherit from `float` or `complex`."""
    if not isinstance(value, Array) or value.shape != () or value.family is not SCALAR_FAMILY:
        return False
    return value.element in ("float64", "complex128") and bool(belongs(Number(value.element), declared))


def _lower(source: str) -> str:
    return source[0].lower() + source[1:]


def result_of(source: str) -> str:
    return f"The result of {_lower(source)}"
