"""Lets a model be written with the parameters of the function that it stands for."""

import functools
import inspect
from collections.abc import Callable
from typing import Final, TypeVar

from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.registry import models
from typedtensor.engine.streams import watch_code, watch_containers
from typedtensor.engine.unknowns import unknown_from
from typedtensor.values.kinds import LOST, External, Untracked, Value
from typedtensor.values.objects import Absent, Function, Instance, Partial, Stream

F = TypeVar("F", bound=Callable[..., Value])

UNREAD: Final = Absent()
"""What such a model gives for arguments that it cannot read. The call is then one that is not followed."""


def function(*names: str, receiver: type | tuple[type, ...] = object) -> Callable[[F], F]:
    """Register a model that takes the frame, the node, and then the call's own arguments.

    A call is not read if it does not fit the parameters, or if its first argument is not of the `receiver` type.
    """

    def register(body: F) -> F:
        @models(*names)
        def model(frame: Frame, call: Call) -> Value:
            is_read = call.is_plain and _accepts(body, len(call.args), tuple(call.keywords))
            if is_read and (not call.args or isinstance(call.args[0], receiver)):
                result = body(frame, call.node, *call.args, **call.keywords)
                if type(result) is Stream and result not in call.args and not result.inputs:
                    _watch(frame, result, call, model)
                if result is not UNREAD:
                    return result
            return frame.call_unknown(LOST, call)

        return body

    return register


def _watch(frame: Frame, stream: Stream, call: Call, model: Callable[[Frame, Call], Value]) -> None:
    """Note what an iterator that a model has made depends on."""
    if any(isinstance(value, (Function, Partial, Instance)) for value in call.values):
        watch_code(frame.run, stream, call.values)
        return
    watch_containers(stream, call.values)
    if not any(type(value) is External or (type(value) is Stream and not value.is_reusable) for value in call.values):
        stream.made_by = call.node
        stream.remake = lambda: frame.iterate(model(frame, call), call.node)


@functools.lru_cache(maxsize=1024)
def _accepts(body: Callable[..., Value], count: int, keywords: tuple[str, ...]) -> bool:
    try:
        inspect.signature(body).bind(*range(count + 2), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def raises(frame: Frame) -> Value:
    """A call is sure to raise. That ends the path if the program expects exceptions; if not, the rest is checked."""
    frame.run.impurities += 1
    if frame.run.catching:
        frame.run.is_reachable = False
    return LOST


def unless_guarded(result: Value, *operands: Value) -> Value:
    """A vague result, or an unknown in its place if that is needed to remember that it was worked out from shapes."""
    guarded = [operand for operand in operands if type(operand) is Untracked and operand.guards is not None]
    return unknown_from(*guarded) if guarded else result
