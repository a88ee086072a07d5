"""Calls of the user's own functions: checking the arguments and solving the result from the signature."""

from dataclasses import dataclass

from mypy.argmap import map_actuals_to_formals
from mypy.erasetype import erase_typevars
from mypy.nodes import (
    ARG_POS,
    ARG_STAR,
    ArgKind,
    Context,
    Expression,
    LambdaExpr,
)
from mypy.subtypes import is_subtype
from mypy.types import CallableType, FunctionLike, Type, UninhabitedType, UnpackType, get_proper_type
from mypy.types_utils import remove_optional

from typedtensor.plugin.flow.conformance import Conformer, result_of, with_hint
from typedtensor.plugin.flow.frame import Frame, Mode
from typedtensor.plugin.flow.lambdas import lambda_result
from typedtensor.plugin.lattice import join_all
from typedtensor.plugin.types.sizes import ANY
from typedtensor.shapes.dims import UNKNOWN, VariadicDim, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.unify import Mismatch
from typedtensor.values.kinds import Array, Items, Value


@dataclass(slots=True)
class Argument:
    expression: Expression
    value: Value
    kind: ArgKind = ARG_POS
    name: str | None = None


def call_function(frame: Frame, where: Context, callee: FunctionLike, arguments: list[Argument]) -> Value:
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
            results.append(_solve(frame, signature, arguments, takes_lambdas=signature is callee))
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
        return all(dim is not UNKNOWN and not isinstance(dim, VariadicDim) for dim in value.shape)
    return value is not UNKNOWN and frame.type_of(argument.expression) is not None


def parameters_of(signature: CallableType, arguments: list[Argument]) -> list[list[int]]:
    kinds, names = [argument.kind for argument in arguments], [argument.name for argument in arguments]
    return map_actuals_to_formals(kinds, names, signature.arg_kinds, signature.arg_names, lambda _: ANY)


def _is_viable(frame: Frame, signature: CallableType, arguments: list[Argument]) -> bool:
    """Whether an overload takes these arguments if shapes are left aside."""
    parameters = parameters_of(signature, arguments)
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


def _solve(frame: Frame, signature: CallableType, arguments: list[Argument], takes_lambdas: bool) -> Type:
    """The type that a call returns."""
    conformer = Conformer(frame, signature.variables)
    function = _name_of(signature)
    has_star, lambdas = False, []
    for place, (typ, places) in enumerate(zip(signature.arg_types, parameters_of(signature, arguments), strict=True)):
        name = signature.arg_names[place]
        source = (f'Argument "{name}"' if name else f"Argument {place + 1}") + function
        has_star |= any(arguments[index].kind is ARG_STAR for index in places)
        given = [arguments[index] for index in places if arguments[index].name or not has_star]
        if signature.arg_kinds[place] is ARG_STAR and isinstance(typ, UnpackType):
            sizes = [argument.value for argument in given]
            conformer.meet(frame.types.sizes.tuple([typ]), UNKNOWN if has_star else Items(tuple(sizes)), source)
            continue
        for argument in given:
            if isinstance(argument.expression, LambdaExpr):
                lambdas.append((argument.expression, get_proper_type(remove_optional(typ)), source))
            elif not argument.kind.is_star():
                conformer.meet(typ, argument.value, source)
    conformer.finish()
    for expression, expected, source in lambdas if takes_lambdas else ():
        parameters = expected.arg_types if isinstance(expected, CallableType) else []
        result = lambda_result(frame, expression, [frame.types.read.declared(conformer.solved(t)) for t in parameters])
        if isinstance(expected, CallableType):
            conformer.meet(expected.ret_type, result, result_of(source))
    conformer.finish()
    return conformer.solved(signature.ret_type)


def _name_of(signature: CallableType) -> str:
    name, _, owner = (signature.name or "").partition(" of ")
    return f' of "{owner if name == "__call__" else name}"' if name else ""


def _no_overload(signature: CallableType, arguments: list[Argument]) -> ShapeError:
    shapes = [show(argument.value.shape) for argument in arguments if isinstance(argument.value, Array)]
    return ShapeError(f"No overload{_name_of(signature)} accepts {' and '.join(shapes) or 'these sizes'}")
