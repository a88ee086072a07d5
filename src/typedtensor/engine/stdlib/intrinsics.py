"""What libraries' models ask of the engine. `libraries/intrinsics.pyi` says what each of these does."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Final, TypeVar

from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.layers import LISTED, Child, children_of, is_layer, walk
from typedtensor.engine.members import class_member
from typedtensor.engine.registry import CONSTANTS, INTRINSICS
from typedtensor.engine.stdlib.signatures import UNREAD, function
from typedtensor.engine.streams import give_up
from typedtensor.engine.unknowns import as_loaded
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import FALSE, LOST, SOME_BOOL, SOME_INT, SOME_TEXT, TRUE, Items, Reason, Repeated, Value
from typedtensor.values.objects import Function, Instance, ListObject, Partial
from typedtensor.values.sequences import Sequence, as_size

F = TypeVar("F", bound=Callable[..., Value])

_MOST_ROUNDS: Final = 3

CONSTANTS.update(
    {f"{INTRINSICS}.ANYTHING": LOST, f"{INTRINSICS}.ANY_FLAG": SOME_BOOL, f"{INTRINSICS}.ANY_INT": SOME_INT}
)
CONSTANTS[f"{INTRINSICS}.Unlisted"] = LOST


def _intrinsic(receiver: type = object) -> Callable[[F], F]:
    return lambda body: function(f"{INTRINSICS}.{body.__name__.lstrip('_')}", receiver=receiver)(body)


@_intrinsic()
def _is_of_model_class(frame: Frame, node: ast.AST, value: Value, /) -> Value:
    is_own = type(value) is Instance and value.is_exact and value.cls.scope.module.is_model
    return TRUE if is_own else FALSE


@_intrinsic()
def _loaded(frame: Frame, node: ast.AST, array: Value, source: Value, /) -> Value:
    user, call = frame.outside_models(node)
    return as_loaded(array, Reason("load", str(source), user.path, getattr(call, "lineno", 1)))


@_intrinsic(str)
def _new_size(frame: Frame, node: ast.AST, name: str, /) -> Value:
    return frame.run.new_size(name)


@_intrinsic()
def _repeated(frame: Frame, node: ast.AST, item: Value, count: Value, /) -> Value:
    length = as_size(count)
    return Repeated(frame.run.item_for([item]), UNKNOWN if length is None else length)


@_intrinsic()
def _surely(frame: Frame, node: ast.AST, condition: Value, /) -> Value:
    return TRUE if condition == TRUE else FALSE


@_intrinsic()
def _forget(frame: Frame, node: ast.AST, /, *values: Value) -> None:
    if any(value is not None for value in values):
        frame.run.escape(Items(values))
        frame.run.run_unknown_code()


@_intrinsic()
def _returns_nothing(frame: Frame, node: ast.AST, callee: Value, /) -> Value:
    while type(callee) is Partial:
        callee = callee.function
    if type(callee) is not Function or isinstance(callee.node, ast.Lambda):
        return FALSE
    results = (part.value for part in frame.run.info_of(callee.node).statements if type(part) is ast.Return)
    return FALSE if any(result and getattr(result, "value", True) is not None for result in results) else TRUE


@_intrinsic()
def _count_parameters(frame: Frame, node: ast.AST, callee: Value, /) -> Value:
    bound = 0
    if type(callee) is Partial and not callee.keywords:
        bound = len(callee.args)
        callee = callee.function
    if type(callee) is not Function or callee.node.args.vararg or getattr(callee.node, "decorator_list", None):
        return SOME_INT
    return len(callee.node.args.posonlyargs) + len(callee.node.args.args) - bound


@_intrinsic()
def _keep_arguments(frame: Frame, node: ast.AST, /) -> None:
    assert frame.function is not None
    parameters = frame.function.node.args
    receiver, *names = (parameter.arg for parameter in (*parameters.args, *parameters.kwonlyargs))
    owner = frame.given[receiver]
    # The library's own classes have no properties or hooks in the way.
    is_plain = type(owner) is Instance and owner.cls.scope.module.is_model
    for name in names:
        if is_plain and isinstance(owner, Instance):
            frame.run.update(owner, name, frame.scope.slots[name])
        else:
            frame.set_attribute(owner, name, frame.scope.slots[name], node)


def _as_sequence(frame: Frame, found: list[Child], is_named: bool, is_visit: bool) -> Sequence:
    """A loop that only visits each layer can do without their exact number and positions."""
    items = Items(tuple(Items((child.name, child.value)) if is_named else child.value for child in found))
    return items if is_visit or all(child.is_certain for child in found) else give_up(frame.run, items)


def _is_looped_over(frame: Frame, node: ast.AST) -> bool:
    """Whether the user's call that led here is what a `for` statement goes through."""
    frame, node = frame.outside_models(node)
    return type(frame.statement) is ast.For and frame.statement.iter is node


def _only_alike(layer: Instance, found: list[Child]) -> Repeated | None:
    """The children, if they are nothing but a list that is known by what its items share."""
    listed = layer.slots.get(LISTED)
    content = listed.content if type(listed) is ListObject and len(found) == 1 else None
    return Repeated(content.item, content.length) if type(content) is Repeated else None


@_intrinsic(Instance)
def _children(frame: Frame, node: ast.AST, layer: Instance, /, named: Value = FALSE, distinct: Value = FALSE) -> Value:
    found = children_of(layer)
    if (alike := _only_alike(layer, found)) is not None:
        item = Items((SOME_TEXT, alike.item)) if named == TRUE else alike.item
        return Repeated(item, UNKNOWN if distinct == TRUE else alike.length)
    if distinct == TRUE:
        first = {child.value: child for child in reversed(found)}
        found = [child for child in found if not is_layer(child.value) or first[child.value] is child]
    is_visit = _is_looped_over(frame, node)
    if is_visit:
        frame.run.escape(Items(tuple(child.value for child in found if not child.is_certain)))
        found = [child if child.is_certain else child._replace(value=LOST) for child in found]
    return _as_sequence(frame, found, named == TRUE, is_visit)


@_intrinsic(Instance)
def _is_all_listed(frame: Frame, node: ast.AST, layer: Instance, /) -> Value:
    return FALSE if any(is_layer(member) for value in layer.slots.values() for member in members_of(value)) else TRUE


@_intrinsic(Instance)
def _descendants(
    frame: Frame, node: ast.AST, layer: Instance, /, named: Value = FALSE, upwards: Value = FALSE
) -> Value:
    found = list(walk(Child("", layer), upwards == TRUE, set()))
    is_visit = type(frame.statement) is ast.For or _is_looped_over(frame, node)
    return _as_sequence(frame, found, named == TRUE, is_visit)


@_intrinsic(Instance)
def _call_in_turn(frame: Frame, node: ast.AST, layer: Instance, value: Value, /) -> Value:
    found = children_of(layer)
    if (alike := _only_alike(layer, found)) is not None:
        return _call_repeatedly(frame, node, alike.item, value)
    if not all(child.is_certain for child in found):
        return UNREAD
    for child in found:
        value = frame.call(child.value, Call(node, (value,)))
    return value


def _call_repeatedly(frame: Frame, node: ast.AST, layer: Value, value: Value) -> Value:
    """What is true of a value after any number of calls."""

    def once(given: Value, callee: Value) -> Value:
        return given if callee is None else frame.call(callee, Call(node, (given,)))

    for _ in range(_MOST_ROUNDS):
        result = frame.either((None, *members_of(layer)), partial(once, value))
        if result == value:
            return result
        value = result
    return frame.call_unknown(layer, Call(node, (value,)))


@_intrinsic(Instance)
def _pass_down(frame: Frame, node: ast.AST, layer: Instance, method: str, attribute: str, value: Value, /) -> None:
    waiting, seen = [layer], {layer}
    for parent in waiting:
        frame.run.update(parent, attribute, value)
        for member in (member for child in children_of(parent) for member in members_of(child.value)):
            if type(member) is Instance and member not in seen and is_layer(member):
                seen.add(member)
                own = class_member(member.cls, method)
                if type(own) is Function and own.scope.module.is_model:
                    waiting.append(member)
                else:
                    frame.call_method(member, method, node, value)
