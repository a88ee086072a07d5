"""Telling, while mypy checks a NumPy expression, that its value is bound for a shape annotation."""

from typing import Final

from mypy.erasetype import replace_meta_vars
from mypy.nodes import AssignmentStmt, Context, Expression, MemberExpr, NameExpr, Var
from mypy.types import CallableType, Instance, NoneType, Type, TypeAliasType, UnionType, get_proper_type

from typedtensor.plugin import names
from typedtensor.plugin.flow.objects import is_declared
from typedtensor.plugin.flow.survey import Scope, Survey, is_self, variable_of
from typedtensor.plugin.types.sizes import ANY, read_shape
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN

_MOST_MEMBERS: Final = 4
"""Of a union that users write for an array. Longer ones are NumPy's own, such as `ArrayLike`."""


def declared_shape(expected: Type | None) -> Type | None:
    """The shape in a type that mypy expects of a value, if that looks like a user's annotation."""
    if type(expected) is TypeAliasType and expected.alias and expected.alias.fullname.startswith("numpy."):
        return None  # `ArrayLike` and its kin are met at every call, and are slow to expand.
    expected = get_proper_type(expected)
    if not isinstance(expected, (Instance, UnionType)):
        return None
    members = expected.items if isinstance(expected, UnionType) else [expected]
    is_optional = len(members) == 2 and isinstance(get_proper_type(members[1]), NoneType)
    for member in map(get_proper_type, members[:_MOST_MEMBERS]):
        if isinstance(member, Instance) and member.type.fullname == names.NDARRAY:
            # NumPy's own signatures state ranks too, to choose an overload, but no sizes.
            stated = replace_meta_vars(member.args[0], ANY)
            shape = read_shape(stated)
            if shape != ANY_SHAPE and (is_optional or any(dim is not UNKNOWN for dim in shape)):
                return stated
    return None


def indirect_sources(survey: Survey) -> set[Context]:
    """The `np.zeros(n)` of `zeros = np.zeros(n); y = zeros`, where `y` is declared as a shaped array or `None`."""
    sources: set[Context] = set()
    for scope in survey.top.descendants():
        assignments = [statement for statement in scope.statements if type(statement) is AssignmentStmt]
        passed_on = {
            statement.rvalue.node
            for statement in assignments
            if type(statement.rvalue) is NameExpr and _is_narrowed(statement.lvalues[0], scope)
        }
        if passed_on:
            sources.update(found.rvalue for found in assignments if variable_of(found.lvalues[0]) in passed_on)
    return sources


def _is_narrowed(target: Expression, scope: Scope) -> bool:
    typ = get_proper_type(_annotation_of(target, scope))
    return isinstance(typ, UnionType) and declared_shape(typ) is not None


def _annotation_of(target: Expression, scope: Scope) -> Type | None:
    variable, function, owner = variable_of(target), scope.function, scope.owner[0]
    if isinstance(target, MemberExpr) and is_self(target.expr) and owner and (symbol := owner.get(target.name)):
        variable = symbol.node if isinstance(symbol.node, Var) else None
    elif function is not None and isinstance(function.type, CallableType):
        for argument, typ in zip(function.arguments, function.type.arg_types, strict=False):
            if argument.variable is variable:
                return typ
    return variable.type if variable is not None and is_declared(variable) else None
