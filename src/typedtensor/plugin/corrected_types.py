"""The type that an expression would have if mypy knew what the engine knows of it."""

from typing import Final

from mypy.nodes import Expression, LambdaExpr, OpExpr, TupleExpr, UnaryExpr
from mypy.subtypes import is_subtype
from mypy.types import AnyType, CallableType, Instance, ProperType, TupleType, Type, UnionType, get_proper_type

from typedtensor.plugin import names
from typedtensor.plugin.bodies import Body
from typedtensor.plugin.module import Module
from typedtensor.plugin.types.parameters import parts, states_sizes
from typedtensor.plugin.types.refining import scalar_of
from typedtensor.plugin.types.sizes import ANY, is_instance, read_shape
from typedtensor.plugin.values import common, has_known_sizes
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Pattern, Poly
from typedtensor.values.kinds import Array, Family, Items, Repeated, Value

_WHOLE_SHAPES: Final = (names.NDARRAY, names.TENSOR)


class CorrectedTypes:
    def __init__(self, module: Module, body: Body) -> None:
        self._module, self._body, self._findings = module, body, module.findings

    def own(self, expression: Expression) -> ProperType:
        """The type that mypy gave it."""
        return self._module.checker.type_of(expression) or ANY

    def fits(self, expression: Expression, expected: Type) -> bool:
        """Whether the engine knows enough of an expression to show that it has a type."""
        if self.was_compared(expression):
            return is_subtype(self.shapeless(expression), self._body.erase(expected))
        return is_subtype(self.corrected(expression), expected)

    def was_compared(self, expression: Expression) -> bool:
        """Whether the engine found that it fits its declared shape, and knew no less of it than mypy does."""
        is_function = isinstance(self.own(expression), CallableType)
        return self._findings.fits(expression) and (is_function or self.is_covered(expression))

    def is_covered(self, expression: Expression) -> bool:
        return _covers(self._findings.value(expression), self.own(expression))

    def shapeless(self, expression: Expression) -> Type:
        return self._body.erase(self.corrected(expression))

    def corrected(self, expression: Expression) -> Type:
        """mypy's own type, the very object, if there is nothing in it to correct."""
        typ, value = self.own(expression), self._findings.value(expression)
        if isinstance(expression, LambdaExpr) and isinstance(typ, CallableType):
            result = self.corrected(expression.expr())
            return typ if result is self.own(expression.expr()) else typ.copy_modified(ret_type=result)
        if isinstance(expression, TupleExpr) and isinstance(typ, TupleType) and len(typ.items) == len(expression.items):
            items = list(map(self.corrected, expression.items))
            return typ if items == list(map(self.own, expression.items)) else typ.copy_modified(items=items)
        if isinstance(value, Array) and value.family is Family.NDARRAY:
            return self._ndarray(expression, typ, value)
        sizes = value.items if isinstance(value, Items) and not value.is_list else (value,)
        if sizes and all(isinstance(size, (int, Poly)) for size in sizes):
            is_size = any(isinstance(size, Poly) for size in sizes) or self._module.is_measured(expression, self._body)
            return self._body.refine(typ, value) if is_size else typ
        return self._body.refine(typ, value) if states_sizes(typ) and _covers(value, typ) else typ

    def _ndarray(self, expression: Expression, typ: ProperType, array: Array) -> Type:
        """NumPy's stubs may have the wrong shape, mistake a scalar for an array or the reverse, or lose a precision."""
        if ANY_AXES in array.shape or not _covers(array, typ):
            return typ
        is_array, scalar = is_instance(typ, names.NDARRAY), self._module.elements.of_ndarray(array.element)
        if not array.shape and not is_array:
            return scalar if scalar and _is_vague(typ, scalar) else typ
        if not array.shape and isinstance(typ, Instance) and self._is_never_an_array(expression):
            return scalar if scalar and _is_vague(scalar_of(typ), scalar) else scalar_of(typ)
        refined = get_proper_type(self._body.refine(typ, array))
        is_refined = isinstance(refined, Instance) and refined.type.fullname == names.NDARRAY
        if is_refined and isinstance(refined, Instance) and scalar and _is_vague(scalar_of(refined), scalar):
            return refined.copy_modified(
                args=[refined.args[0], self._body.refine.sizes.instance("numpy.dtype", scalar)]
            )
        return refined if states_sizes(typ) or not (is_array or isinstance(typ, AnyType)) else typ

    def _is_never_an_array(self, expression: Expression) -> bool:
        """The engine has one value for scalars and for arrays without axes. An operator gives the first."""
        variable = self._body.variable(expression)
        stores = self._body.stores.get(variable.name, []) if variable and not self._body.is_parameter(variable) else []
        sources = [getattr(statement, "rvalue", None) for statement, _ in stores] or [expression]
        return all(isinstance(source, (OpExpr, UnaryExpr)) for source in sources)


def _is_vague(stated: ProperType, scalar: Instance) -> bool:
    """Whether a scalar type, such as `floating[Any]`, leaves it open that it is `scalar`."""
    members = [get_proper_type(member) for member in stated.items] if isinstance(stated, UnionType) else [stated]
    known = [member for member in members if not isinstance(member, AnyType)]
    return any(is_subtype(scalar, member) for member in known) and not all(is_subtype(m, scalar) for m in known)


def _covers(value: Value, typ: Type) -> bool:
    """Whether the engine knows as many of the sizes in a value as a type states. If not, the type may be right."""
    if has_known_sizes(value):
        return True
    while isinstance(value, (Items, Repeated)):
        value = common(value.items) if isinstance(value, Items) else value.item
    arrays = [part for part in parts(typ) if isinstance(part, Instance) and part.type.fullname in _WHOLE_SHAPES]
    if not isinstance(value, Array):
        return not states_sizes(typ)
    return all(_known_in(value.shape) >= _known_in(read_shape(array.args[0])) for array in arrays)


def _known_in(shape: Pattern) -> int:
    """The number of sizes that are known, and one more if the axes are."""
    return sum(dim is not UNKNOWN and dim != ANY_AXES for dim in shape) + (ANY_AXES not in shape)
