"""Calls of small functions in the same module that have no return annotation: their bodies stand in for one."""

from __future__ import annotations

from typing import Final

from mypy.argmap import map_actuals_to_formals
from mypy.nodes import CallExpr, FuncDef, MemberExpr, NameExpr, Var
from mypy.types import AnyType, CallableType, Instance, TypeOfAny, get_proper_type

from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.objects import type_about
from typedtensor.plugin.flow.signatures import Argument
from typedtensor.plugin.flow.state import State, merge
from typedtensor.plugin.flow.survey import Scope
from typedtensor.plugin.lattice import holds_mutables, join_all, without_mutables
from typedtensor.plugin.types.sizes import ANY
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN
from typedtensor.shapes.errors import ShapeError, ShapeIndexError
from typedtensor.values.kinds import Array, Value

MAX_STATEMENTS: Final = 30
MAX_DEPTH: Final = 3


def inline(frame: Frame, call: CallExpr, receiver: Value, arguments: list[Argument]) -> Value:
    """What a call returns, by its callee's body. It is a mistake if every path through the body fails."""
    scope = _body_of(frame, call, receiver)
    if scope is None or scope.function is None or len(frame.callers) >= MAX_DEPTH:
        return UNKNOWN
    is_given_shapes = any(isinstance(given.value, Array) and given.value.shape != ANY_SHAPE for given in arguments)
    if scope in frame.callers or not (is_given_shapes or scope.uses_libraries):
        return UNKNOWN
    if isinstance(call.callee, MemberExpr):
        arguments = [Argument(call.callee.expr, receiver), *arguments]
    given = _bind(scope.function, arguments)
    if given is None:
        return UNKNOWN
    callee = frame.module.rehearse_call(scope, frame, given)
    if callee.exits:
        results = [state.narrow(value) for state, value in callee.exits]
        # The callee's own guards hold for the caller from here on.
        frame.state.equalities = merge(*(State(equalities=state.equalities) for state, _ in callee.exits)).equalities
        is_shared = any(holds_mutables(value) for value in given.values())
        return without_mutables(join_all(results)) if is_shared else join_all(results)
    # A mistake that does not depend on the arguments is the callee's own.
    if callee.failure is not None and frame.module.rehearse(scope, frame, dict.fromkeys(given, UNKNOWN)).exits:
        line, error = callee.failure
        frame.fail(
            call,
            (ShapeIndexError if isinstance(error, IndexError) else ShapeError)(
                f'{error} (in "{scope.function.name}", line {line})', error.hint
            ),
        )
    return UNKNOWN


def _body_of(frame: Frame, call: CallExpr, receiver: Value) -> Scope | None:
    function: object = call.callee.node if type(call.callee) is NameExpr else None
    if type(call.callee) is MemberExpr and isinstance(instance := type_about(receiver), Instance):
        name, survey = call.callee.name, frame.survey
        is_overridden = survey.class_attributes[name] != 1 or name in survey.attribute_stores
        function = None if is_overridden else instance.type.get_method(name)
    if type(function) is not FuncDef or (scope := frame.survey.scopes.get(function)) is None:
        return None
    if function.is_generator or function.is_coroutine or function.is_conditional or function.is_decorated:
        return None
    result = get_proper_type(function.type.ret_type) if isinstance(function.type, CallableType) else None
    if result is not None and not (isinstance(result, AnyType) and result.type_of_any == TypeOfAny.unannotated):
        return None
    return scope if len(scope.statements) <= MAX_STATEMENTS else None


def _bind(function: FuncDef, arguments: list[Argument]) -> dict[Var, Value] | None:
    """The parameters that a call gives values to, or None if that cannot be told."""
    kinds, keywords = [given.kind for given in arguments], [given.name for given in arguments]
    if any(kind.is_star() for kind in kinds):
        return None
    places = map_actuals_to_formals(kinds, keywords, function.arg_kinds, function.arg_names, lambda _: ANY)
    return {
        parameter.variable: UNKNOWN if parameter.kind.is_star() else arguments[found[0]].value
        for parameter, found in zip(function.arguments, places, strict=True)
        if found
    }
