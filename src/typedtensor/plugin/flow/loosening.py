"""Taking the sizes out of mypy's type for a variable that has more than one value.

mypy gives a variable the type of its first value for good. Left alone, that type would go on to other
expressions, where nothing could tell it from a true one.
"""

from mypy.nodes import Expression, MemberExpr, NameExpr, Var
from mypy.types import AnyType, Instance, ProperType, TupleType, Type, find_unpack_in_list, get_proper_type

from typedtensor.plugin import names
from typedtensor.plugin.flow.frame import Frame, Mode
from typedtensor.plugin.flow.objects import is_declared
from typedtensor.plugin.flow.survey import is_self, variable_of
from typedtensor.plugin.types.parameters import has_sizes_to_solve, holds_tensors
from typedtensor.plugin.types.sizes import ANY, is_size
from typedtensor.shapes.dims import UNKNOWN, Pattern
from typedtensor.shapes.unify import split
from typedtensor.values.kinds import Array, Family, Value


def assigned_variable(frame: Frame, target: Expression | None) -> Var | None:
    """The variable behind a name or `self.name`."""
    if isinstance(target, MemberExpr) and is_self(target.expr):
        owner = frame.scope.owner[0]
        symbol = owner.get(target.name) if owner else None
        return symbol.node if symbol and isinstance(symbol.node, Var) else None
    return variable_of(target) if isinstance(target, NameExpr) else None


def stated_rank(typ: Type | None) -> int | None:
    """The rank that a type gives an ndarray, if it gives one."""
    typ = get_proper_type(typ)
    if type(typ) is not Instance or typ.type.fullname != names.NDARRAY:
        return None
    shape = get_proper_type(typ.args[0])
    return len(shape.items) if type(shape) is TupleType and find_unpack_in_list(shape.items) is None else None


def rank_of(shape: Pattern) -> int | None:
    return None if split(shape)[1] else len(shape)


def loosen_container(frame: Frame, receiver: Expression | None) -> None:
    """A list or dictionary without an annotation may come to hold tensors of any shape."""
    variable = assigned_variable(frame, receiver)
    if variable is None or type(typ := get_proper_type(variable.type)) is not Instance or not typ.args:
        return
    if typ.type.module_name in ("builtins", "collections") and not is_declared(variable):
        loosen(frame, variable, UNKNOWN)


def loosen(frame: Frame, variable: Var, value: Value) -> None:
    typ = get_proper_type(variable.type)
    if typ is None or type(typ) is AnyType or frame.mode is Mode.REHEARSAL:
        return
    loosened = _loosened(frame, typ, value, variable in frame.survey.parameters)
    if loosened is not None:
        variable.type = loosened
        frame.has_changed_rank |= stated_rank(typ) != stated_rank(loosened)
        if holds_tensors(loosened):
            frame.module.loosened.add(variable.name if variable.info else variable)


def _loosened(frame: Frame, typ: ProperType, value: Value, is_parameter: bool) -> Type | None:
    types = frame.types
    first = types.read.declared(typ) if isinstance(typ, Instance) else None
    if isinstance(first, Array) and first.family is Family.NDARRAY:
        # The rank picks NumPy's overloads, and so the dtypes of results. It stays for as long as it is true.
        is_stale = isinstance(value, Array) and len({stated_rank(typ), rank_of(value.shape)} - {None}) == 2
        return types.erase(typ) if is_stale else None
    if isinstance(typ, Instance) and isinstance(first, Array) and isinstance(value, Array):
        if value.family is Family.TENSOR:
            element = typ.args[1] if value.element in (None, first.element) else ANY
            return types.erase(types.sizes.instance(names.TENSOR, ANY, element))
        return types.erase(typ)
    if is_measurement(typ):
        return None if is_parameter else types.erase_literals(typ)
    return types.erase(typ) if has_sizes_to_solve(typ) else None


def is_measurement(typ: ProperType) -> bool:
    """Whether a type is that of one known size, or of a tuple of them."""
    items = typ.items if isinstance(typ, TupleType) else [typ]
    return bool(items) and all(is_size(get_proper_type(item)) for item in items)
