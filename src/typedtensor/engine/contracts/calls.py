"""Calls of annotated functions: checking the arguments, and working out the result."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Final

from typedtensor.engine.contracts.axis_names import argument_sizes
from typedtensor.engine.contracts.checks import (
    Claim,
    ReportedError,
    check,
    parameter_reason,
    record,
    report,
    solve,
    with_hint,
)
from typedtensor.engine.contracts.conformance import Conformer, with_free_arguments
from typedtensor.engine.contracts.declarations import (
    BINDINGS,
    BoundVariables,
    bindings_around,
    class_parameters,
    closed,
    may_have_shapes,
    signature_of,
)
from typedtensor.engine.contracts.instances import arguments_of, bindings_for, type_of_instance
from typedtensor.engine.contracts.overloads import is_decided, viable_overloads
from typedtensor.engine.contracts.sharpening import sharpen
from typedtensor.engine.frame import Frame
from typedtensor.engine.results import Note, place_of
from typedtensor.notation.forms import (
    ANYTHING,
    NEVER,
    ArrayType,
    ClassType,
    Declared,
    NumberType,
    SizeType,
    Spread,
    has_shapes,
    union_of,
)
from typedtensor.notation.free_variables import free_variables
from typedtensor.notation.signatures import Signature, parameter_nodes
from typedtensor.notation.substitution import Bindings
from typedtensor.notation.vocabulary import tuple_type
from typedtensor.shapes.dims import show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.unify import Mismatch
from typedtensor.values.kinds import LOST, Array, External, Items, OneOf, Reason, Repeated, Untracked, Value
from typedtensor.values.objects import Class, DictObject, Function, Instance, Scope, Subscripted
from typedtensor.values.sequences import items_of

_COROUTINE: Final = "collections.abc.Coroutine()"
_NO_NODES: Final[Mapping[str, ast.expr]] = {}


@dataclass(slots=True)
class _Contract:
    """A signature as one call meets it: the variables that are not yet known are free, and the others filled in."""

    signature: Signature
    bindings: Bindings
    receiver: ClassType | None
    claims: list[Claim]


def call_function(
    frame: Frame,
    function: Function,
    given: dict[str, Value],
    node: ast.AST,
    follow: Callable[[bool], Value],
    nodes: Mapping[str, ast.expr] = _NO_NODES,
) -> Value:
    """The result of a call. `follow(is_silent)` runs the body on `given`, which may first be changed.

    `nodes` has the expressions of the arguments, by the names of their parameters.
    """
    if any(signature_of(frame, overload).has_shapes for overload in function.overloads):
        return _call_overloaded(frame, function, given, node, follow, nodes)
    if may_have_shapes(frame, function) and _is_about_shapes(frame, function, given):
        contract = _contract(frame, function, given, nodes)
        if contract.signature.has_shapes:
            return _call_contract(frame, function, contract, given, node, follow)
    result = follow(False)
    if not isinstance(result, Untracked) or getattr(function.node, "returns", None) is None:
        return result
    return _as_result(frame, function, closed(signature_of(frame, function).result, {}), result)


def _is_about_shapes(frame: Frame, function: Function, given: Mapping[str, Value]) -> bool:
    """A method of `Box[T]` has shapes if it is called on a `Box[Vector[N]]`."""
    receiver = next(iter(given.values()), None) if function.cls else None
    return signature_of(frame, function).has_shapes or (isinstance(receiver, Instance) and bool(receiver.arguments))


def _call_contract(
    frame: Frame,
    function: Function,
    contract: _Contract,
    given: dict[str, Value],
    node: ast.AST,
    follow: Callable[[bool], Value],
) -> Value:
    conformer = check(frame, contract.claims, node)
    if conformer is None:
        return _after_mismatch(frame, given)
    _prepare_body(frame, function, contract, conformer, given)
    result, declared = follow(False), conformer.solved(contract.signature.result)
    if has_shapes(declared) and frame.run.is_reachable and not _keeps_promise(frame, function, declared, result, node):
        frame.run.escape(result)
        return LOST
    return _as_result(frame, function, declared, result)


def _keeps_promise(frame: Frame, function: Function, declared: Declared, result: Value, call: ast.AST) -> bool:
    """Whether what the body gave fits the declared result. It may not for only some sizes, as with `squeeze`."""
    try:
        Conformer(frame).meet(declared, result, "Return value")
    except Mismatch as mismatch:
        exits = [part for part in frame.run.info_of(function.node).statements if isinstance(part, ast.Return)]
        is_certain = not (frame.is_guarded or frame.is_tentative)
        if is_certain and len(exits) == 1 and exits[0].value and function.scope.module is frame.scope.module:
            # The arguments fit, so the mistake is the function's and not its caller's.
            callee = type(frame)(frame.run, Scope({}, function.node, function.scope), function)
            note = Note(place_of(frame.path, call), "it does for the sizes in this call")
            report(callee, exits[0].value, with_hint(mismatch), (note,))
        return False
    return True


def _after_mismatch(frame: Frame, given: Mapping[str, Value]) -> Value:
    """One mistake gives one error, so the body is not run, and whatever it might do is unknown."""
    frame.run.escape(Items(tuple(given.values())), is_kept=False)
    return LOST


def _as_result(frame: Frame, function: Function, declared: Declared, result: Value) -> Value:
    if declared == NEVER:
        frame.run.is_reachable = False
    if not frame.run.is_reachable:
        return LOST
    reason = Reason("return", function.name, function.scope.module.path, function.node.lineno)
    if isinstance(declared, ArrayType) and has_shapes(declared) and not isinstance(result, (Array, Untracked, OneOf)):
        frame.run.escape(result)
        result = LOST
    result = sharpen(frame, declared, result, reason)
    is_coroutine = isinstance(function.node, ast.AsyncFunctionDef) and not frame.run.info_of(function.node).is_generator
    return External(_COROUTINE, (result,)) if is_coroutine and not isinstance(result, Untracked) else result


def awaited(value: Value) -> Value:
    """What `await` gives for a value."""
    return value.bound[0] if isinstance(value, External) and value.name == _COROUTINE else LOST


def _contract(frame: Frame, function: Function, given: Mapping[str, Value], nodes: Mapping[str, ast.expr]) -> _Contract:
    signature = signature_of(frame, function)
    bindings = free_variables(signature.types) | bindings_around(function.scope)
    bindings.update(argument_sizes(frame, function, signature, given))
    receiver, claims = None, []
    if function.cls and signature.parameters and signature.parameters[0].declared == ANYTHING:
        value = given.get(signature.parameters[0].name)
        receiver = _receiver_type(frame, function.cls, value)
        if receiver is not None:
            bindings |= bindings_for(frame, receiver, function.cls)
            claims += [Claim(receiver, value, "The receiver")] if isinstance(value, Items) else []
    signature = signature.substitute(bindings)
    claims += _claims(signature, given, nodes, _name_of(function))
    return _Contract(signature, bindings, receiver, claims)


def _receiver_type(frame: Frame, owner: Class, receiver: Value) -> ClassType | None:
    """The type of `self` or of what `cls` makes, if it is generic, with free variables for what is not known."""
    if isinstance(receiver, Subscripted) and receiver.origin == External("builtins.type"):
        receiver = receiver.arguments[0]
    cls = receiver.cls if isinstance(receiver, (Instance, Items)) else receiver
    if not isinstance(cls, Class) or owner not in cls.mro or not class_parameters(frame, owner):
        return None
    return with_free_arguments(frame, type_of_instance(frame, receiver) if isinstance(receiver, Instance) else cls)


def _name_of(function: Function) -> str:
    return function.cls.name if function.cls and function.name in ("__call__", "__init__") else function.name


def _claims(
    signature: Signature, given: Mapping[str, Value], nodes: Mapping[str, ast.expr], function: str
) -> Iterator[Claim]:
    for name, kind, declared in signature.parameters:
        value, source = given.get(name, LOST), f'Argument "{name}" of "{function}"'
        if kind in ("positional", "keyword"):
            yield Claim(declared, value, source, nodes.get(name))
        elif isinstance(declared, Spread):
            yield Claim(tuple_type([declared]) if kind == "*" else declared.inner, value, source)
        elif isinstance(value, (Items, Repeated)):
            yield from (Claim(declared, item, source) for item in items_of(value))
        elif isinstance(value, DictObject):
            yield from (Claim(declared, item, source) for item in value.content.known.values())


def _prepare_body(
    frame: Frame, function: Function, contract: _Contract, conformer: Conformer, given: dict[str, Value]
) -> None:
    """Give the body what the signature says of its arguments and of its variables."""
    receiver = next(iter(given.values()), None)
    if contract.receiver and function.name == "__init__" and isinstance(receiver, Instance):
        made = conformer.solved(contract.receiver)
        assert isinstance(made, ClassType)
        receiver.arguments = arguments_of(frame, made)
    nodes = {node.arg: node for node, _ in parameter_nodes(function.node)}
    for name, kind, declared in contract.signature.parameters:
        if kind in ("positional", "keyword") and name in given and (has_shapes(declared) or _is_number(declared)):
            reason = parameter_reason(function, nodes[name])
            given[name] = sharpen(frame, conformer.solved(declared), given[name], reason)
    if contract.bindings:
        given[BINDINGS] = BoundVariables(tuple((key, conformer.solved(t)) for key, t in contract.bindings.items()))


def _is_number(declared: Declared) -> bool:
    return isinstance(declared, (NumberType, SizeType))


def _call_overloaded(
    frame: Frame,
    function: Function,
    given: dict[str, Value],
    node: ast.AST,
    follow: Callable[[bool], Value],
    nodes: Mapping[str, ast.expr],
) -> Value:
    """The first overload that surely fits is the one that is taken. Any that may fit before it count as well."""
    viable = list(viable_overloads(frame, function, given, nodes))
    taken = [[each.declared for each in signature_of(frame, overload).parameters] for overload, _, _ in viable]
    results: list[Declared] = []
    mismatches: list[Mismatch] = []
    for place, (overload, arguments, argument_nodes) in enumerate(viable):
        contract = _contract(frame, overload, arguments, argument_nodes)
        if len(function.overloads) == 1 and arguments.keys() == given.keys():
            return _call_contract(frame, function, contract, given, node, follow)
        try:
            conformer, outcomes = solve(frame, contract.claims, node)
        except Mismatch as mismatch:
            mismatches.append(mismatch)
            continue
        except ReportedError:
            return _after_mismatch(frame, given)
        results.append(conformer.solved(contract.signature.result))
        record(frame, contract.claims, outcomes)
        # Two that take the same, as far as their types could be read, differ in what was not.
        if all(map(is_decided, contract.claims)) and taken[place] not in taken[place + 1 :]:
            break
    if mismatches and not results:
        report(frame, node, with_hint(mismatches[0]) if len(mismatches) == 1 else _no_overload(function, given))
        return _after_mismatch(frame, given)
    result = follow(bool(results))
    return _as_result(frame, function, union_of(tuple(results)), result)


def _no_overload(function: Function, given: Mapping[str, Value]) -> ShapeError:
    values = [item for value in given.values() for item in (value.items if isinstance(value, Items) else (value,))]
    shapes = [show(value.shape) for value in values if isinstance(value, Array)]
    return ShapeError(f'No overload of "{_name_of(function)}" accepts {" and ".join(shapes) or "these sizes"}')
