"""Which of a function's overloads, or of the signatures in its stub, a call may mean when shapes are left aside."""

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from typedtensor.engine.contracts.checks import Claim
from typedtensor.engine.contracts.declarations import signature_of
from typedtensor.engine.contracts.membership import belongs
from typedtensor.engine.frame import Frame
from typedtensor.notation.forms import ANYTHING, ArrayType
from typedtensor.notation.signatures import parameter_nodes
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Poly
from typedtensor.values.kinds import LOST, Array, Items, Value
from typedtensor.values.objects import ABSENT, DictObject, Function


class Candidate(NamedTuple):
    overload: Function
    given: dict[str, Value]
    nodes: dict[str, ast.expr]


class _Argument(NamedTuple):
    """`name` is that of the implementation's parameter, or the keyword, and is empty for one of `*args`."""

    name: str
    value: Value
    is_positional: bool
    may_be_default: bool = False


def viable_overloads(
    frame: Frame, function: Function, given: Mapping[str, Value], nodes: Mapping[str, ast.expr]
) -> Iterator[Candidate]:
    """`given` and `nodes` are by the parameters of the implementation. Gives none if the arguments are not known."""
    arguments = _arguments(function, given)
    for overload in function.overloads if arguments is not None else ():
        matched = _match(overload, arguments or [])
        if matched is None:
            continue
        values = {name: argument.value for name, argument in matched.items()}
        parameters = signature_of(frame, overload).parameters
        if all(
            belongs(values[name], declared) is not False or matched[name].may_be_default
            for name, _, declared in parameters
            if name in values
        ):
            named = {name: nodes[argument.name] for name, argument in matched.items() if argument.name in nodes}
            yield Candidate(overload, values, named)


def _arguments(function: Function, given: Mapping[str, Value]) -> list[_Argument] | None:
    arguments = []
    for node, kind in parameter_nodes(function.node):
        value = given.get(node.arg, LOST)
        if kind in ("positional", "keyword"):
            may_be_default = function.defaults.get(node.arg, ABSENT) == value
            arguments.append(_Argument(node.arg, value, kind == "positional", may_be_default))
        elif isinstance(value, Items):
            arguments += [_Argument("", item, True) for item in value.items]
        elif isinstance(value, DictObject) and value.content.rest is ABSENT:
            arguments += [_Argument(str(key), item, False) for key, item in value.content.known.items()]
        else:
            return None
    return arguments


def _match(overload: Function, arguments: list[_Argument]) -> dict[str, _Argument] | None:
    """The argument for each parameter: the one of its name, or else the next in order."""
    parameters = {node.arg: kind for node, kind in parameter_nodes(overload.node)}
    named = [name for name, kind in parameters.items() if kind in ("positional", "keyword")]
    matched = {argument.name: argument for argument in arguments if argument.name in named}
    waiting = [name for name, kind in parameters.items() if kind == "positional" and name not in matched]
    for argument in arguments:
        if argument.name in named:
            continue
        if argument.is_positional and waiting:
            matched[waiting.pop(0)] = argument
        elif not argument.may_be_default and ("*" if argument.is_positional else "**") not in parameters.values():
            return None
    return matched if all(name in matched or name in overload.defaults for name in named) else None


def is_decided(claim: Claim) -> bool:
    """Whether a value that may fit an overload surely does."""
    value = claim.value
    if isinstance(value, Array) and isinstance(claim.declared, ArrayType):
        is_vague = (dim is UNKNOWN or (isinstance(dim, Poly) and dim.is_inferred) for dim in value.shape)
        if ANY_AXES in value.shape or any(is_vague) or value.history.is_assumed:
            return False
    return claim.declared == ANYTHING or bool(belongs(value, claim.declared))
