"""`jacobian(f)`: a function whose results have the axes of those of `f`, and then the axes of an argument."""

from typing import Final

from typedtensor.engine.contracts.array_trees import is_number, map_parts
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.registry import models
from typedtensor.libraries.elements import FLOATING, kind
from typedtensor.libraries.operands import as_array
from typedtensor.notation.forms import limited
from typedtensor.values.kinds import LOST, Array, External, Family, Items, Number, Value
from typedtensor.values.objects import Partial

_JACOBIAN: Final = External("typedtensor.Jacobian.__call__")


def differentiated(callee: Value) -> Value:
    """The function that this is a derivative of, whose parameters it has, or else the callee itself."""
    while isinstance(callee, Partial) and callee.function == _JACOBIAN and len(callee.args) == 2:
        callee = callee.args[0]
    return callee


@models("typedtensor.jacobian")
def _jacobian(frame: Frame, call: Call) -> Value:
    if not call.is_plain or not call.args or len(call.values) > 2:
        return frame.call_unknown(LOST, call)
    return Partial(_JACOBIAN, (*call.values, 0)[:2])


@models(_JACOBIAN.name)
def _call(frame: Frame, call: Call) -> Value:
    function, chosen, *arguments = call.args
    if not call.is_plain:
        return frame.call_unknown(LOST, call)
    result = frame.call(function, Call(call.node, tuple(arguments), call.keywords))

    def by(part: Value, place: Value) -> Value:
        is_given = isinstance(place, int) and 0 <= place < len(arguments)
        return _derivative(part, arguments[place]) if isinstance(place, int) and is_given else LOST

    def derivatives(part: Value) -> Value:
        if part is None or isinstance(part, str):
            return part
        if isinstance(chosen, Items) and (isinstance(part, Array) or is_number(part)):
            return Items(tuple(by(part, place) for place in chosen.items))
        return by(part, chosen)

    return map_parts(frame, result, derivatives)


def _derivative(output: Value, argument: Value) -> Value:
    if not all(isinstance(value, Array) or is_number(value) for value in (output, argument)):
        return LOST
    top, bottom = as_array(output), as_array(argument)
    shape, element = limited(top.shape + bottom.shape), top.element if kind(top.element) == FLOATING else None
    family = Family.NDARRAY if top.family is bottom.family is Family.NDARRAY else Family.TENSOR
    history = top.history._replace(is_assumed=top.history.is_assumed or bottom.history.is_assumed)
    return Array(shape, element, family, history) if shape else Number(element)
