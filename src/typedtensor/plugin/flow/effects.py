"""What calls and assignments do besides giving a value: to lists, to aliases, and to mypy's types of variables."""

import re
from collections.abc import Sequence
from typing import Final

from mypy.nodes import CallExpr, Expression, MemberExpr, NameExpr, RefExpr, TupleExpr, Var
from mypy.types import Instance, PartialType, TupleType, get_proper_type

from typedtensor.plugin import names
from typedtensor.plugin.flow.frame import Frame, Mode
from typedtensor.plugin.flow.guards import sizes_in
from typedtensor.plugin.flow.objects import is_declared
from typedtensor.plugin.flow.sequences import change_list, concatenate, item_of, release
from typedtensor.plugin.flow.survey import is_self, variable_of
from typedtensor.plugin.lattice import Public, without_lists, without_ndarray_shapes
from typedtensor.plugin.types.parameters import holds_tensors, size_parameters
from typedtensor.plugin.types.sizes import ANY, is_size
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.shapes.unify import fits
from typedtensor.shapes.values import Array, Family, Items, Repeated, Value

_EXPECTING_CALLS: Final = re.compile(r"raises|^suppress$", re.IGNORECASE)
_VALIDATING_CALLS: Final = re.compile(r"assert|check|valid|verify|require|ensure|expect", re.IGNORECASE)
_SHAPE_FAILURES: Final = frozenset(
    "BaseException Exception ValueError IndexError LookupError TypeError ShapeError AxisError LinAlgError".split()
)


def callee_name(call: CallExpr) -> str:
    return call.callee.name if isinstance(call.callee, NameExpr | MemberExpr) else ""


def expects_failure(expression: Expression) -> bool:
    """Whether this is `pytest.raises(...)`, `self.assertRaises(...)`, `suppress(ValueError)` or the like."""
    if not isinstance(expression, CallExpr) or not _EXPECTING_CALLS.search(callee_name(expression)):
        return False
    return callee_name(expression) != "suppress" or any(map(catches_shape_errors, expression.args))


def catches_shape_errors(caught: Expression | None) -> bool:
    """Whether an `except` clause may catch what a shape mistake raises."""
    if isinstance(caught, TupleExpr):
        return any(map(catches_shape_errors, caught.items))
    if not isinstance(caught, RefExpr) or isinstance(caught.node, Var) or caught.node is None:
        return True
    return caught.node.name in _SHAPE_FAILURES


def after_foreign_call(frame: Frame, call: CallExpr, arguments: Sequence[Value]) -> None:
    """Let go of whatever code outside the tables may have changed."""
    if getattr(call.callee, "fullname", "").startswith("builtins.") and callee_name(call) != "setattr":
        return
    for argument in call.args:
        release(frame, argument)
    stores = frame.survey.attribute_stores
    frame.state.attributes = {
        name: value
        for name, value in frame.state.attributes.items()
        if all(scope is frame.scope for scope, _ in stores.get(name, ()))
    }
    if callee_name(call) in frame.survey.reshaping_functions:
        forget_reshaped(frame, UNKNOWN)
    if _VALIDATING_CALLS.search(callee_name(call)) and frame.current is call:
        # `check_same_shape(a, b)` is a guard that cannot be read.
        frame.state.forget(name for value in arguments for name in sizes_in(value))


def forget_reshaped(frame: Frame, reshaped: Value) -> None:
    """An array was reshaped in place. Every array that it may be an alias of is now of unknown shape."""
    if not isinstance(reshaped, Array) and reshaped is not UNKNOWN:
        return

    def forget(value: Value) -> Value:
        return without_ndarray_shapes(
            value, lambda shape: not isinstance(reshaped, Array) or fits(shape, reshaped.shape)
        )

    for variable, value in list(frame.state.variables.items()):
        frame.bind(variable, forget(value))
    frame.state.attributes = {name: forget(value) for name, value in frame.state.attributes.items()}


def call_list_method(frame: Frame, call: CallExpr, method: Public, arguments: Sequence[Value] | None) -> Value:
    (receiver,), name = method.bound, method.name.rpartition(".")[2]
    if name in ("copy", "count", "index") or not isinstance(receiver, Items | Repeated):
        return receiver if name == "copy" else UNKNOWN
    changed: Value = UNKNOWN
    if name in ("append", "extend") and arguments is not None and len(arguments) == 1:
        added = without_lists(arguments[0]) if name == "append" and release(frame, call.args[0]) else arguments[0]
        changed = concatenate([receiver, Items((added,)) if name == "append" else added], as_list=True)
    if isinstance(call.callee, MemberExpr):
        change_list(frame, call.callee.expr, changed)
        loosen_container(frame, call.callee.expr)
    return item_of(receiver) if name == "pop" else UNKNOWN


def assigned_variable(frame: Frame, target: Expression | None) -> Var | None:
    """The variable behind a name or `self.name`."""
    if isinstance(target, MemberExpr) and is_self(target.expr):
        owner = frame.scope.owner[0]
        symbol = owner.get(target.name) if owner else None
        return symbol.node if symbol and isinstance(symbol.node, Var) else None
    return variable_of(target) if isinstance(target, NameExpr) else None


def loosen_container(frame: Frame, receiver: Expression | None) -> None:
    """A list or dictionary without an annotation may come to hold tensors of any shape."""
    variable = assigned_variable(frame, receiver)
    typ = get_proper_type(variable.type) if variable is not None and not is_declared(variable) else None
    if (
        variable is not None
        and isinstance(typ, Instance)
        and typ.type.fullname.startswith(("builtins.", "collections."))
    ):
        loosen(frame, variable, UNKNOWN)


def loosen(frame: Frame, variable: Var, value: Value) -> None:
    """Take the sizes out of mypy's type for a variable that has more than one value.

    mypy gives a variable the type of its first value for good. Without this, that type would go on to other
    expressions, where nothing could tell it from a true one.
    """
    if frame.mode is not Mode.REAL or variable.type is None or isinstance(variable.type, PartialType):
        return
    typ = get_proper_type(variable.type)
    if isinstance(typ, Instance) and typ.type.fullname in (names.TENSOR, names.UNIT_VECTOR):
        declared = frame.types.read.declared(typ)
        if isinstance(declared, Array) and isinstance(value, Array):
            is_same = declared.element == value.element or value.element is None
            is_unit = declared.family is value.family is Family.UNIT_VECTOR
            tensor = frame.types.sizes.instance(
                typ.type.fullname if is_unit else names.TENSOR, ANY, typ.args[1] if is_same else ANY
            )
            variable.type = frame.types.erase(tensor)
            return
    items = typ.items if isinstance(typ, TupleType) else [typ]
    if items and all(is_size(get_proper_type(item)) for item in items) and variable not in frame.survey.parameters:
        variable.type = frame.types.erase_literals(typ)
    elif holds_tensors(typ) or (
        isinstance(typ, Instance) and size_parameters(typ.type) and typ.type.fullname != names.NDARRAY
    ):
        variable.type = frame.types.erase(typ)
