"""Checking values against the annotations they meet, and solving a signature's type variables on the way."""

from collections.abc import Sequence

from mypy.expandtype import expand_type
from mypy.maptype import map_instance_to_supertype
from mypy.nodes import Context
from mypy.types import (
    CallableType,
    Instance,
    LiteralType,
    NoneType,
    ProperType,
    TupleType,
    Type,
    TypeAliasType,
    TypeVarId,
    TypeVarLikeType,
    TypeVarTupleType,
    TypeVarType,
    UnionType,
    UnpackType,
    flatten_nested_unions,
    get_proper_type,
)

from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.objects import arguments_as, type_about
from typedtensor.plugin.lattice import as_shape, as_size, items_of, substitute_shape, without_none
from typedtensor.plugin.types.parameters import arguments_of, holds_shapes, parts, size_parameters, stands_for_axes
from typedtensor.plugin.types.reading import FAMILIES
from typedtensor.plugin.types.sizes import ANY, is_shape_variable, is_size, read_shape, read_size, scope_of
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Dim, Pattern, Variable, VariadicDim, show, substitute, symbol
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.unify import Mismatch, Solver, fits, split
from typedtensor.values.kinds import Array, Family, Items, Repeated, Sizes, Value


class Conformer:
    """Matches values with declared types, of which `variables` are to be solved and the others are rigid."""

    def __init__(self, frame: Frame, variables: Sequence[TypeVarLikeType] = ()) -> None:
        self._frame = frame
        self._variables = {scope_of(variable): variable for variable in variables}
        self._solver = Solver(self._is_free)
        self._elements: dict[TypeVarId, Type] = {}

    def _is_free(self, name: Variable | VariadicDim) -> bool:
        return name.scope in self._variables

    def _guarded(self, name: Variable | VariadicDim) -> Dim:
        return symbol(name) if self._is_free(name) else self._frame.state.size_of(name)

    def meet(self, declared: Type, value: Value, source: str) -> None:
        """Raises `Mismatch`, now or in `finish`."""
        value = without_none(value)
        if value is UNKNOWN or value is None or (isinstance(declared, TypeAliasType) and declared.is_recursive):
            return
        typ = get_proper_type(declared)
        if is_size(typ) and not isinstance(typ, LiteralType):  # A plain literal is mypy's business.
            if (size := as_size(value)) is not None:
                self._solver.match_size(substitute(read_size(typ), self._guarded), size, source)
        elif isinstance(typ, Instance):
            self._meet_instance(typ, value, source)
        elif isinstance(typ, TupleType):
            self._meet_tuple(typ, value, source)
        elif isinstance(typ, UnionType):
            self._meet_union(typ, value, source)
        elif isinstance(typ, CallableType):
            self._meet_callable(typ, type_about(value), source)
        elif is_shape_variable(typ) and (shape := as_shape(value)) is not None:
            self._match(read_shape(typ), shape, source)

    def finish(self) -> None:
        self._solver.finish()

    def solved(self, typ: Type) -> Type:
        """A type with the sizes filled in. Its other variables are `Any`, and left to mypy."""
        sizes, solution = self._frame.types.sizes, dict[TypeVarId, Type]()
        for variable in self._variables.values():
            if stands_for_axes(variable):
                shape = self._solver.resolve(read_shape(variable))
                is_open = shape == ANY_SHAPE and not isinstance(variable, TypeVarTupleType)
                solution[variable.id] = ANY if is_open else sizes.shape(shape)
            elif isinstance(variable, TypeVarType) and variable.id not in self._elements:
                solution[variable.id] = sizes.size(self._solver.resolve_size(read_size(variable)))
            else:
                solution[variable.id] = self._elements.get(variable.id, ANY)
        return expand_type(typ, solution)

    def _match(self, declared: Pattern, actual: Pattern, source: str) -> None:
        self._solver.match(
            substitute_shape(declared, self._guarded) if self._frame.state.equalities else declared, actual, source
        )

    def _meet_instance(self, typ: Instance, value: Value, source: str) -> None:
        if typ.type.fullname in FAMILIES:
            declared = self._frame.types.read.declared(typ)
            if isinstance(value, Array) and isinstance(declared, Array):
                self._match(declared.shape, value.shape, source)
                self._meet_element(declared, value)
        elif isinstance(value, (Items, Repeated)):
            arguments = arguments_as(typ, "typing.Iterable")
            if arguments and holds_shapes(arguments[0]):
                for item in items_of(value):
                    self.meet(arguments[0], item, _part_of(source))
        elif isinstance(actual := type_about(value), Instance) and typ.args and actual.type.has_base(typ.type.fullname):
            self._meet_arguments(typ, map_instance_to_supertype(actual, typ.type), source)

    def _meet_element(self, declared: Array, value: Array) -> None:
        variable = declared.element
        if isinstance(variable, TypeVarType) and scope_of(variable) in self._variables:
            element = ANY if value.family is Family.NDARRAY else self._frame.types.write.element(value.element)
            self._elements[variable.id] = element if self._elements.get(variable.id, element) == element else ANY

    def _meet_arguments(self, typ: Instance, actual: Instance, source: str) -> None:
        sizes, state = size_parameters(typ.type), self._frame.state
        parameters = zip(typ.type.defn.type_vars, arguments_of(typ), arguments_of(actual), strict=False)
        for place, (parameter, wanted, got) in enumerate(parameters):
            label = f"{parameter.name} of {_lower(source)}"
            if place not in sizes:
                if holds_shapes(wanted):
                    self.meet(wanted, state.narrow(self._frame.types.read.declared(got)), _part_of(source))
            elif stands_for_axes(parameter):
                self._match(read_shape(wanted), substitute_shape(read_shape(got), state.size_of), f"Shape {label}")
            else:
                size = substitute(read_size(got), state.size_of)
                self._solver.match_size(substitute(read_size(wanted), self._guarded), size, f"Size {label}")

    def _meet_tuple(self, typ: TupleType, value: Value, source: str) -> None:
        if isinstance(value, Sizes) or any(isinstance(item, UnpackType) for item in typ.items):
            if isinstance(self._frame.types.read.declared(typ), Sizes) and (shape := as_shape(value)) is not None:
                self._match(read_shape(typ), shape, source)
        elif isinstance(value, Items) and len(value.items) == len(typ.items):
            for place, (declared, item) in enumerate(zip(typ.items, value.items, strict=True)):
                self.meet(declared, item, f"Item {place} of {_lower(source)}")

    def _meet_callable(self, typ: CallableType, actual: ProperType | None, source: str) -> None:
        """A function with variables of its own may be at any sizes, so it says nothing."""
        if isinstance(actual, CallableType) and not actual.variables:
            read, narrow = self._frame.types.read.declared, self._frame.state.narrow
            parameters = zip(typ.arg_types, actual.arg_types, actual.arg_kinds, strict=False)
            for place, (wanted, got, kind) in enumerate(parameters, 1):
                if kind.is_positional():
                    self.meet(wanted, narrow(read(got)), f"Parameter {place} of {_lower(source)}")
            self.meet(typ.ret_type, narrow(read(actual.ret_type)), result_of(source))

    def _meet_union(self, typ: UnionType, value: Value, source: str) -> None:
        members = [get_proper_type(item) for item in flatten_nested_unions(typ.items, handle_recursive=False)]
        candidates = [member for member in members if _may_hold(member, value)]
        if len(candidates) == 1:
            self.meet(candidates[0], value, source)
            return
        failures = []
        for member in candidates:
            try:
                Conformer(self._frame, list(self._variables.values())).meet(member, value, source)
            except Mismatch as failure:
                failures.append(failure)
        if failures and len(failures) == len(candidates):
            raise failures[0]


def _may_hold(member: ProperType, value: Value) -> bool:
    """Whether a member of a union may be the one that a value belongs to."""
    if isinstance(member, NoneType):
        return False
    is_plain = isinstance(member, Instance) and member.type.fullname in (
        "builtins.float",
        "builtins.int",
        "builtins.str",
    )
    return not (is_plain and isinstance(value, Array) and value.shape != () and split(value.shape)[1] is None)


def _lower(source: str) -> str:
    return source[0].lower() + source[1:]


def result_of(source: str) -> str:
    return f"The result of {_lower(source)}"


def _part_of(source: str) -> str:
    return f"An item of {_lower(source)}"


def check_value(
    frame: Frame, where: Context, declared: Type, value: Value, source: str, free: Sequence[TypeVarLikeType] = ()
) -> bool:
    """Whether a value fits an annotation. If not, that is reported."""
    conformer = Conformer(frame, free)
    try:
        conformer.meet(declared, value, source)
        conformer.finish()
    except Mismatch as mismatch:
        frame.fail(where, with_hint(mismatch))
        return False
    return True


def check_result(frame: Frame, where: Context, declared: Type | None, value: Value, source: str) -> None:
    """The same for what a function returns. A variable that only its result mentions stands for some size."""
    if declared is None or not frame.module.is_about_sizes(declared):
        return
    signature = frame.scope.function and frame.scope.function.type
    free = []
    if isinstance(signature, CallableType) and signature.variables:
        given = {part.id for typ in signature.arg_types for part in parts(typ) if isinstance(part, TypeVarLikeType)}
        free = [variable for variable in signature.variables if variable.id not in given]
    check_value(frame, where, declared, value, source, free)


def with_hint(mismatch: Mismatch) -> ShapeError:
    declared, actual = mismatch.declared, mismatch.actual
    if isinstance(declared, tuple) and isinstance(actual, tuple) and len(actual) == 2 and fits(declared, actual[::-1]):
        return ShapeError(str(mismatch), f"Transposing it would give {show(actual[::-1])}")
    return mismatch
