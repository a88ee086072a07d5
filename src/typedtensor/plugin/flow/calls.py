"""The values of calls: to the libraries through their tables, and to the user's code through its signatures."""

from collections.abc import Sequence

from mypy.nodes import (
    ARG_NAMED,
    ARG_POS,
    ARG_STAR,
    CallExpr,
    Context,
    Expression,
    LambdaExpr,
    MemberExpr,
)
from mypy.types import CallableType, FunctionLike, Instance

from typedtensor.libraries import find_row
from typedtensor.libraries.callbacks import Callback
from typedtensor.plugin.flow.batches import call_batched
from typedtensor.plugin.flow.builtin_functions import BUILTINS, HARMLESS_KEYWORDS
from typedtensor.plugin.flow.dictionaries import call_dictionary_method
from typedtensor.plugin.flow.effects import (
    after_foreign_call,
    call_list_method,
    expects_failure,
)
from typedtensor.plugin.flow.frame import Frame, evaluates
from typedtensor.plugin.flow.inlining import inline
from typedtensor.plugin.flow.lambdas import lambda_result
from typedtensor.plugin.flow.loosening import loosen_container
from typedtensor.plugin.flow.objects import type_about
from typedtensor.plugin.flow.references import BATCHED, declared_tensor, instance_member
from typedtensor.plugin.flow.rows import apply_row
from typedtensor.plugin.flow.sequences import iterate, spread
from typedtensor.plugin.flow.signatures import Argument, call_function
from typedtensor.plugin.lattice import Public, entries_of
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import Other, Sizes, Value


@evaluates(CallExpr)
def _call(frame: Frame, call: CallExpr) -> Value:
    if call.analyzed is not None:
        return frame.evaluate(call.analyzed)
    frame.receiver = UNKNOWN
    callee, receiver = frame.evaluate(call.callee), frame.receiver
    public = callee.about if type(callee) is Other and type(callee.about) is Public else None
    signatures = None if public or callee is UNKNOWN else type_about(callee)
    if type(signatures) is Instance:
        signatures = type_about(instance_member(frame, signatures, "__call__"))
    elif signatures is not None and (tensor := declared_tensor(frame, signatures)) is not None:
        public = Public(f"{tensor.family}.__new__", (tensor,))
    is_solved = type(signatures) is CallableType and frame.module.is_about_sizes(signatures)
    if expects_failure(call):
        with frame.expecting_failure(True):
            arguments = _arguments(frame, call, with_lambdas=True)
    else:
        arguments = _arguments(frame, call, with_lambdas=public is not None or not is_solved)
    if public is not None:
        return _call_public(frame, call, public, arguments)
    result = call_function(frame, call, signatures, arguments) if isinstance(signatures, FunctionLike) else UNKNOWN
    if result is UNKNOWN and not frame.has_failed:
        result = inline(frame, call, receiver, arguments)
    if type(call.callee) is MemberExpr:
        loosen_container(frame, call.callee.expr)
    after_foreign_call(frame, call, arguments)
    return result


def call_method(
    frame: Frame, where: Context, receiver: Value, method: str, operands: Sequence[tuple[Expression, Value]]
) -> Value:
    """An operator of one of the user's classes."""
    typ = type_about(receiver)
    signatures = type_about(instance_member(frame, typ, method)) if isinstance(typ, Instance) else None
    if not isinstance(signatures, FunctionLike) or not frame.module.is_about_sizes(signatures):
        return UNKNOWN
    return call_function(frame, where, signatures, [Argument(*operand) for operand in operands])


def _arguments(frame: Frame, call: CallExpr, with_lambdas: bool) -> list[Argument]:
    """A call's arguments, with each starred one spread out where its length is known.

    Without `with_lambdas`, those are left until the signature has said what their parameters are.
    """
    arguments = []
    kinds, keywords = call.arg_kinds, call.arg_names
    for place, expression in enumerate(call.args):
        kind, name = kinds[place], keywords[place]
        value = frame.evaluate(expression) if with_lambdas or type(expression) is not LambdaExpr else UNKNOWN
        items = spread(iterate(frame, expression, value)) if kind is ARG_STAR else None
        if items is None:
            arguments.append(Argument(expression, value, kind, name))
        else:
            arguments += [Argument(expression, item) for item in items]
    return arguments


def _call_public(frame: Frame, call: CallExpr, callee: Public, arguments: list[Argument]) -> Value:
    positional, keywords, starred = [], {}, []
    for argument in arguments:
        value = argument.value
        if type(argument.expression) is LambdaExpr and callee.name.startswith("numpy."):
            value = _as_callback(frame, argument.expression)
        if argument.name is None:
            positional.append(value)
        else:
            keywords[argument.name] = value
        if argument.kind is not ARG_POS and argument.kind is not ARG_NAMED:
            starred.append(argument)
    if callee.name.startswith("builtins.list."):
        return call_list_method(frame, call, callee, None if starred else positional)
    if callee.bound and (entries := entries_of(callee.bound[0])):
        return call_dictionary_method(frame, call, entries, callee.name.rpartition(".")[2])
    if callee.name == BATCHED and isinstance(signature := type_about(callee.bound[0]), CallableType):
        return UNKNOWN if starred else call_batched(frame, call, signature, arguments)
    if callee.name in BUILTINS:
        is_plain = positional and not starred and (not keywords or callee.name in HARMLESS_KEYWORDS)
        return BUILTINS[callee.name](frame, call, positional) if is_plain else UNKNOWN
    if find_row(callee.name) is None:
        if callee.name.startswith("numpy.testing."):
            after_foreign_call(frame, call, arguments)
        is_generator = callee.name in ("numpy.random.default_rng", "numpy.random.Generator")
        return Other(Public("numpy.random.Generator", (UNKNOWN,))) if is_generator else UNKNOWN
    if not all(isinstance(argument.value, Sizes) and _takes_sizes(callee.name) for argument in starred):
        return UNKNOWN
    return apply_row(frame, call, callee.name, (*callee.bound, *positional), keywords)


def _as_callback(frame: Frame, function: LambdaExpr) -> Value:
    """Let a row, such as that of `fromfunction`, ask what a lambda returns."""
    return Other(Callback(lambda args, _: lambda_result(frame, function, args)))


def _takes_sizes(name: str) -> bool:
    """Whether a function takes a shape as separate arguments."""
    return name.rpartition(".")[2] in ("reshape", "rand", "randn") and name not in (
        "numpy.reshape",
        "typedtensor.reshape",
    )
