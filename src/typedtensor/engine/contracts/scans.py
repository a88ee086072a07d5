"""`scan(step, state, xs)`: a step that is repeated on a state that keeps its shapes, and whose outputs are stacked."""

from typedtensor.engine.contracts.array_trees import (
    common_length,
    family_of_stacks,
    is_number,
    map_parts,
    parts_of,
    row_of,
    stacked,
)
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.registry import models
from typedtensor.libraries.operands import as_array, as_size
from typedtensor.libraries.parameters import Parameters
from typedtensor.shapes.dims import show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.unify import fits
from typedtensor.values.kinds import LOST, SOME_INT, Array, Items, Number, Untracked, Value
from typedtensor.values.objects import DictObject

_PARAMETERS = Parameters("step: value, state: value, xs, length, *, reverse")


@models("typedtensor.scan")
def _scan(frame: Frame, call: Call) -> Value:
    given = _PARAMETERS.bind(call.args, call.keywords) if call.is_plain else None
    if given is None:
        return frame.call_unknown(LOST, call)
    step, xs, state = given["step"], given.get("xs"), map_parts(frame, given["state"], _at_any_step)
    inputs, before = parts_of(frame, xs), parts_of(frame, state)
    try:
        length = common_length(inputs, "scan over", as_size(given.get("length")))
        result = frame.call(step, Call(call.node, (state, map_parts(frame, xs, row_of))))
        frame.run.escape(step, is_kept=False)  # It runs any number of times.
        frame.run.run_unknown_code()
        if not isinstance(result, Items) or len(result.items) != 2:
            frame.run.escape(result)
            return Items((LOST, LOST))
        last, outputs = result.items
        _check_state(frame, state, last)
    except ShapeError as error:
        frame.fail(call.node, error)
        return LOST
    last = state if isinstance(last, Untracked) else last
    stacks = stacked(frame, outputs, length, family_of_stacks([*before, *inputs]))
    return Items((map_parts(frame, last, _at_any_step), stacks))


def _at_any_step(part: Value) -> Value:
    """The value of a number holds only for one step."""
    return Number(part.element) if isinstance(part, Number) else SOME_INT if is_number(part) else part


def _check_state(frame: Frame, state: Value, following: Value) -> None:
    """Parts are paired wherever it is clear which goes with which."""
    if isinstance(state, DictObject) and isinstance(following, DictObject):
        for key, part in state.content.known.items():
            _check_state(frame, part, following.content.known.get(key, LOST))
        return
    if isinstance(state, Items) and isinstance(following, Items):
        for part, other in zip(state.items, following.items, strict=False):
            _check_state(frame, part, other)
        return
    before, after = parts_of(frame, state), parts_of(frame, following)
    is_paired = len(before) == len(after) and all(isinstance(p, Array) or is_number(p) for p in (*before, *after))
    for old, new in zip(map(as_array, before), map(as_array, after), strict=True) if is_paired else ():
        if not fits(old.shape, new.shape) and not (old.history.is_assumed or new.history.is_assumed):
            raise ShapeError(f"Cannot scan: the step turns a state of shape {show(old.shape)} into {show(new.shape)}")
