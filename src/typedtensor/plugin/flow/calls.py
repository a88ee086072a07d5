"""The values of calls: to the libraries through their tables, and to the user's code through its signatures."""

from collections.abc import Sequence
from typing import NamedTuple

from mypy.argmap import map_actuals_to_formals
from mypy.erasetype import erase_typevars
from mypy.nodes import (
    ARG_NAMED,
    ARG_POS,
    ARG_STAR,
    ArgKind,
    CallExpr,
    Context,
    Expression,
    MemberExpr,
)
from mypy.subtypes import is_subtype
from mypy.types import CallableType, FunctionLike, Instance, Type, UninhabitedType, UnpackType, get_proper_type

from typedtensor.plugin.flow.builtin_functions import BUILTINS, HARMLESS_KEYWORDS
from typedtensor.plugin.flow.conformance import Conformer, with_hint
from typedtensor.plugin.flow.effects import (
    after_foreign_call,
    call_list_method,
    expects_failure,
)
from typedtensor.plugin.flow.frame import Frame, Mode, evaluates
from typedtensor.plugin.flow.loosening import loosen_container
from typedtensor.plugin.flow.objects import type_about
from typedtensor.plugin.flow.references import declared_tensor, instance_member
from typedtensor.plugin.flow.rows import apply_row
from typedtensor.plugin.flow.sequences import iterate, spread
from typedtensor.plugin.lattice import Public, join_all
from typedtensor.plugin.types.sizes import ANY
from typedtensor.shapes.dims import UNKNOWN, Axes, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.unify import Mismatch
from typedtensor.shapes.values import Array, Items, Other, Sizes, Value
from typedtensor.tables import find_row


class Argument(NamedTuple):
    expression: Expression
    value: Value
    kind: ArgKind = ARG_POS
    name: str | None = None


@evaluates(CallExpr)
def _call(frame: Frame, call: CallExpr) -> Value:
    if call.analyzed is not None:
        return frame.evaluate(call.analyzed)
    callee = frame.evaluate(call.callee)
    with frame.expecting_failure(expects_failure(call)):
        arguments = _arguments(frame, call)
    if isinstance(callee, Other) and isinstance(callee.about, Public):
        return _call_public(frame, call, callee.about, arguments)
    if (tensor := declared_tensor(frame, type_about(callee))) is not None:
        return _call_public(frame, call, Public(f"{tensor.family}.__new__", (tensor,)), arguments)
    if isinstance(typ := type_about(callee), Instance):
        callee = instance_member(frame, typ, "__call__")
    signatures = type_about(callee)
    result = _call_function(frame, call, signatures, arguments) if isinstance(signatures, FunctionLike) else UNKNOWN
    loosen_container(frame, call.callee.expr if isinstance(call.callee, MemberExpr) else None)
    after_foreign_call(frame, call, [argument.value for argument in arguments])
    return result


def call_method(
    frame: Frame, where: Context, receiver: Value, method: str, operands: Sequence[tuple[Expression, Value]]
) -> Value:
    """An operator of one of the user's classes."""
    typ = type_about(receiver)
    signatures = type_about(instance_member(frame, typ, method)) if isinstance(typ, Instance) else None
    if not isinstance(signatures, FunctionLike) or not frame.module.is_about_sizes(signatures):
        return UNKNOWN
    return _call_function(frame, where, signatures, [Argument(*operand) for operand in operands])


def _arguments(frame: Frame, call: CallExpr) -> list[Argument]:
    """A call's arguments, with each starred one spread out where its length is known."""
    arguments = []
    for expression, kind, name in zip(call.args, call.arg_kinds, call.arg_names, strict=True):
        value = frame.evaluate(expression)
        items = spread(iterate(frame, expression, value)) if kind is ARG_STAR else None
        if items is None:
            arguments.append(Argument(expression, value, kind, name))
        else:
            arguments += [Argument(expression, item) for item in items]
    return arguments


def _call_public(frame: Frame, call: CallExpr, callee: Public, arguments: list[Argument]) -> Value:
    positional = [argument.value for argument in arguments if argument.name is None]
    keywords = {argument.name: argument.value for argument in arguments if argument.name is not None}
    starred = [argument for argument in arguments if argument.kind not in (ARG_POS, ARG_NAMED)]
    if callee.name.startswith("builtins.list."):
        return call_list_method(frame, call, callee, None if starred else positional)
    if callee.name in BUILTINS:
        is_plain = positional and not starred and (not keywords or callee.name in HARMLESS_KEYWORDS)
        return BUILTINS[callee.name](frame, call, positional) if is_plain else UNKNOWN
    if find_row(callee.name) is None:
        if callee.name.startswith("numpy.testing."):
            after_foreign_call(frame, call, [argument.value for argument in arguments])
        is_generator = callee.name in ("numpy.random.default_rng", "numpy.random.Generator")
        return Other(Public("numpy.random.Generator", (UNKNOWN,))) if is_generator else UNKNOWN
    if not all(isinstance(argument.value, Sizes) and _takes_sizes(callee.name) for argument in starred):
        return UNKNOWN
    return apply_row(frame, call, callee.name, (*callee.bound, *positional), keywords)


def _takes_sizes(name: str) -> bool:
    """Whether a function takes a shape as separate arguments."""
    return name.rpartition(".")[2] in ("reshape", "rand", "randn") and name not in (
        "numpy.reshape",
        "typedtensor.reshape",
    )


def _call_function(frame: Frame, where: Context, callee: FunctionLike, arguments: list[Argument]) -> Value:
    read = frame.types.read
    if not frame.module.is_about_sizes(callee):
        if not isinstance(callee, CallableType):
            return UNKNOWN
        result = get_proper_type(callee.ret_type)
        if isinstance(result, UninhabitedType):
            frame.state.is_reachable = False
        return UNKNOWN if callee.variables else read.declared(result)
    signatures = [item for item in callee.items if callee is item or _is_viable(frame, item, arguments)]
    results, failures = [], []
    for signature in signatures:
        try:
            results.append(_solve(frame, signature, arguments))
        except Mismatch as mismatch:
            failures.append(mismatch)
    if failures and not results:
        frame.fail(where, with_hint(failures[0]) if len(failures) == 1 else _no_overload(signatures[0], arguments))
    if not results:
        return UNKNOWN
    if all(_is_settled(frame, argument) for argument in arguments):
        del results[1:]
    if len(results) == 1 and frame.mode is not Mode.REHEARSAL:
        frame.call_types[where] = results[0]
    return join_all(map(read.declared, results))


def _is_settled(frame: Frame, argument: Argument) -> bool:
    """Whether enough is known of an argument that the first overload it fits is the one it takes."""
    value = argument.value
    if isinstance(value, Array):
        return all(dim is not UNKNOWN and not isinstance(dim, Axes) for dim in value.shape)
    return value is not UNKNOWN and frame.type_of(argument.expression) is not None


def _parameters(signature: CallableType, arguments: list[Argument]) -> list[list[int]]:
    kinds, names = [argument.kind for argument in arguments], [argument.name for argument in arguments]
    return map_actuals_to_formals(kinds, names, signature.arg_kinds, signature.arg_names, lambda _: ANY)


def _is_viable(frame: Frame, signature: CallableType, arguments: list[Argument]) -> bool:
    """Whether an overload takes these arguments if shapes are left aside."""
    parameters = _parameters(signature, arguments)
    if {place for places in parameters for place in places} != set(range(len(arguments))):
        return any(argument.kind.is_star() for argument in arguments)
    for typ, kind, places in zip(signature.arg_types, signature.arg_kinds, parameters, strict=True):
        if kind.is_required() and not places:
            return False
        for argument in (arguments[place] for place in places if not arguments[place].kind.is_star()):
            actual = frame.type_of(argument.expression) or frame.types.write(argument.value)
            if not is_subtype(frame.types.erase(actual), erase_typevars(frame.types.erase(typ))):
                return False
    return True


def _solve(frame: Frame, signature: CallableType, arguments: list[Argument]) -> Type:
    """The type that a call returns."""
    conformer = Conformer(frame, signature.variables)
    function = _name_of(signature)
    has_star = False
    for place, (typ, places) in enumerate(zip(signature.arg_types, _parameters(signature, arguments), strict=True)):
        name = signature.arg_names[place]
        source = (f'Argument "{name}"' if name else f"Argument {place + 1}") + function
        has_star |= any(arguments[index].kind is ARG_STAR for index in places)
        given = [arguments[index] for index in places if arguments[index].name or not has_star]
        if signature.arg_kinds[place] is ARG_STAR and isinstance(typ, UnpackType):
            sizes = [argument.value for argument in given]
            conformer.meet(frame.types.sizes.tuple([typ]), UNKNOWN if has_star else Items(tuple(sizes)), source)
            continue
        for argument in given:
            if not argument.kind.is_star():
                conformer.meet(typ, argument.value, source)
    conformer.finish()
    return conformer.solved(signature.ret_type)


def _name_of(signature: CallableType) -> str:
    name, _, owner = (signature.name or "").partition(" of ")
    return f' of "{owner if name == "__call__" else name}"' if name else ""


def _no_overload(signature: CallableType, arguments: list[Argument]) -> ShapeError:
    shapes = [show(argument.value.shape) for argument in arguments if isinstance(argument.value, Array)]
    return ShapeError(f"No overload{_name_of(signature)} accepts {' and '.join(shapes) or 'these sizes'}")
