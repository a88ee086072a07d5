"""What calls do besides giving a value: to lists, to aliases, and to what counts as a mistake."""

import re
from collections.abc import Sequence
from typing import Final

from mypy.nodes import CallExpr, Expression, MemberExpr, NameExpr, RefExpr, TryStmt, TupleExpr, Var, WithStmt

from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.guards import sizes_in
from typedtensor.plugin.flow.loosening import loosen_container
from typedtensor.plugin.flow.sequences import change_container, concatenate, item_of, release
from typedtensor.plugin.flow.signatures import Argument
from typedtensor.plugin.lattice import Public, without_mutables, without_ndarray_shapes
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.shapes.unify import fits
from typedtensor.values.kinds import Array, Items, Repeated, Value

_VALIDATING_CALLS: Final = re.compile(r"assert|check|valid|verify|require|ensure|expect", re.IGNORECASE)
_SHAPE_FAILURES: Final = frozenset(
    ("BaseException", "Exception", "ValueError", "IndexError", "LookupError", "ShapeError", "AxisError", "LinAlgError")
)


def callee_name(call: CallExpr) -> str:
    callee = call.callee
    return callee.name if type(callee) is MemberExpr or type(callee) is NameExpr else ""


def expects_failure(expression: Expression) -> bool:
    """Whether this is `pytest.raises(...)`, `self.assertRaises(...)`, `suppress(ValueError)` or the like."""
    if not isinstance(expression, CallExpr):
        return False
    name = callee_name(expression)
    return "raises" in name.lower() or (name == "suppress" and any(map(catches_shape_errors, expression.args)))


def shields(statement: WithStmt | TryStmt) -> bool:
    """Whether a statement expects its body to fail as a shape mistake would."""
    if isinstance(statement, WithStmt):
        return any(map(expects_failure, statement.expr))
    return any(map(catches_shape_errors, statement.types))


def catches_shape_errors(caught: Expression | None) -> bool:
    """Whether an `except` clause may catch what a shape mistake raises."""
    if isinstance(caught, TupleExpr):
        return any(map(catches_shape_errors, caught.items))
    if not isinstance(caught, RefExpr) or isinstance(caught.node, Var) or caught.node is None:
        return True
    return caught.node.name in _SHAPE_FAILURES


def after_foreign_call(frame: Frame, call: CallExpr, arguments: Sequence[Argument]) -> None:
    """Let go of whatever code outside the tables may have changed."""
    callee = callee_name(call)
    if getattr(call.callee, "fullname", "").startswith("builtins.") and callee != "setattr":
        return
    for expression in call.args:
        release(frame, expression)
    if known := frame.state.attributes:
        stores = frame.survey.attribute_stores
        for name in [name for name in known if any(scope is not frame.scope for scope, _ in stores.get(name, ()))]:
            del known[name]
    if callee in frame.survey.reshaping_functions:
        forget_reshaped(frame, UNKNOWN)
    if frame.current is call and _VALIDATING_CALLS.search(callee):
        # `check_same_shape(a, b)` is a guard that cannot be read.
        frame.state.forget(name for argument in arguments for name in sizes_in(argument.value))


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
    if name in ("copy", "count", "index") or not isinstance(receiver, (Items, Repeated)):
        return receiver if name == "copy" else UNKNOWN
    changed: Value = UNKNOWN
    if name in ("append", "extend") and arguments is not None and len(arguments) == 1:
        added = without_mutables(arguments[0]) if name == "append" and release(frame, call.args[0]) else arguments[0]
        changed = concatenate([receiver, Items((added,)) if name == "append" else added], as_list=True)
    if isinstance(call.callee, MemberExpr):
        change_container(frame, call.callee.expr, changed)
        loosen_container(frame, call.callee.expr)
    return item_of(receiver) if name == "pop" else UNKNOWN
