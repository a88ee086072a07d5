"""The statements and calls that make types, and the functions that take them."""

import ast
from collections.abc import Sequence
from typing import Final

from typedtensor.engine.contracts.checks import Claim, check, reason_at
from typedtensor.engine.contracts.declarations import TypeValue, local_type, type_from_value
from typedtensor.engine.contracts.description import DECLARED_CALLABLE, value_of
from typedtensor.engine.contracts.membership import belongs
from typedtensor.engine.contracts.sharpening import sharpen
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.registry import models
from typedtensor.notation.forms import ArrayType, CallableType, Declared, Spread, has_shapes
from typedtensor.notation.reading import NEW_TYPE
from typedtensor.notation.syntax import (
    LazyAlias,
    Namespace,
    annotation_value,
    declare_variables,
    parse_annotation,
    scope_of_variable,
)
from typedtensor.values.kinds import LOST, TRUE, Array, External, Items, Untracked, Value
from typedtensor.values.objects import Subscripted, TypeVariable
from typedtensor.values.substitution import sizes_in

_IS_SHAPED: Final = External("typedtensor.is_shaped")


def type_parameters(frame: Frame, nodes: Sequence[ast.AST]) -> dict[str, Value]:
    """The variables in the square brackets of a definition."""
    return dict(declare_variables(nodes, Namespace(frame.scope)))


def type_alias(frame: Frame, statement: ast.AST) -> Value:
    """What a `type` statement binds."""
    fields = dict(ast.iter_fields(statement))
    variables = declare_variables(fields["type_params"], Namespace(frame.scope))
    return Subscripted(LazyAlias(fields["value"], Namespace(frame.scope, variables), tuple(variables.values())), ())


def declared_array(frame: Frame, value: Value) -> Array | None:
    """The array that a type such as `Matrix[M, L[3], float]` describes."""
    return _array_of(frame, type_from_value(frame, value)) if isinstance(value, (Subscripted, External)) else None


def tested_array(frame: Frame, call: ast.Call) -> Array | None:
    """If a call is `is_shaped(x, T)`, the array that `x` is wherever it holds."""
    if len(call.args) != 2 or annotation_value(call.func, Namespace(frame.scope), frame.evaluate_in) != _IS_SHAPED:
        return None
    return _array_of(frame, local_type(frame, call.args[1]))


def _array_of(frame: Frame, declared: Declared) -> Array | None:
    if not isinstance(declared, ArrayType):
        return None
    array = value_of(frame, declared, reason_at(frame, "variable", "the declared type", frame.statement))
    array = frame.run.facts.narrow(array)
    return array if isinstance(array, Array) else None


def _variable(frame: Frame, call: Call, is_tuple: bool) -> Value:
    name = call.args[0] if call.args else call.keywords.get("name")
    if not isinstance(name, str) or not call.is_plain:
        return LOST
    scope = scope_of_variable(name, frame.scope.module.name, call.node, is_tuple)
    bound = call.keywords.get("bound")
    quoted = parse_annotation(bound) if isinstance(bound, str) else None
    if quoted is not None:
        bound = Subscripted(LazyAlias(quoted, Namespace(frame.scope), ()), ())
    return TypeVariable(name, bound, call.args[1:], is_tuple, scope)


@models("typing.TypeVar", "typing.ParamSpec")
def _type_var(frame: Frame, call: Call) -> Value:
    return _variable(frame, call, is_tuple=False)


@models("typing.TypeVarTuple")
def _type_var_tuple(frame: Frame, call: Call) -> Value:
    return _variable(frame, call, is_tuple=True)


@models("typing.NewType")
def _new_type(frame: Frame, call: Call) -> Value:
    return External(NEW_TYPE, call.values[1:]) if call.is_plain and len(call.values) == 2 else LOST


@models(NEW_TYPE, f"{NEW_TYPE.removesuffix('()')}.__call__")
def _new_type_call(frame: Frame, call: Call) -> Value:
    return call.args[-1] if call.is_plain and len(call.args) == 2 else frame.call_unknown(LOST, call)


@models("typing.assert_type", "typing.reveal_type", "builtins.reveal_type", "typedtensor.checked", "typedtensor.unroll")
def _first_argument(frame: Frame, call: Call) -> Value:
    return call.args[0] if call.args and 0 not in call.starred else frame.call_unknown(LOST, call)


@models("typing.cast")
def _cast(frame: Frame, call: Call) -> Value:
    """A shape is taken at the author's word. Any other type says something only of a value that is not known."""
    if not call.is_plain or len(call.args) != 2:
        return frame.call_unknown(LOST, call)
    written = call.node.args[0] if isinstance(call.node, ast.Call) and len(call.node.args) == 2 else None
    declared = type_from_value(frame, call.args[0]) if written is None else local_type(frame, written)
    value = call.args[1]
    if has_shapes(declared) and belongs(value, declared) is False:
        frame.run.escape(value)
        value = LOST
    return sharpen(frame, declared, value, reason_at(frame, "variable", "cast", call.node))


@models(_IS_SHAPED.name)
def _is_shaped(frame: Frame, call: Call) -> Value:
    subject = call.args[0] if call.args else LOST
    if isinstance(subject, Untracked):
        return LOST
    declared = declared_array(frame, call.args[-1]) if isinstance(subject, Array) else None
    is_fixed = declared is not None and declared.element is not None and all(type(n) is int for n in declared.shape)
    if is_fixed and declared == subject:
        return TRUE
    return Untracked(guards=frozenset(name for value in call.values for name in sizes_in(value)))


@models(DECLARED_CALLABLE)
def _declared_callable(frame: Frame, call: Call) -> Value:
    holder, *arguments = call.args
    assert isinstance(holder, TypeValue) and isinstance(holder.declared, CallableType)
    parameters = holder.declared.parameters or ()
    is_readable = not call.starred and not any(isinstance(declared, Spread) for declared in parameters)
    nodes = call.node.args if isinstance(call.node, ast.Call) and len(call.node.args) == len(arguments) else None
    claims = [
        Claim(declared, value, f"Argument {place + 1}", nodes[place] if nodes else None)
        for place, (declared, value) in enumerate(zip(parameters if is_readable else (), arguments, strict=False))
    ]
    is_right = check(frame, claims, call.node) is not None
    frame.run.escape(Items(call.values))
    frame.run.run_unknown_code()
    name = ast.unparse(call.node.func) if isinstance(call.node, ast.Call) else "the function"
    return value_of(frame, holder.declared.result, reason_at(frame, "return", name, call.node)) if is_right else LOST
