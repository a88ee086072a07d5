"""Run a function on traced values, and make a plan of what it did."""

from collections.abc import Callable
from typing import Any

from typedtensor.compiler.plan import Plan
from typedtensor.compiler.program import INT64, Output
from typedtensor.compiler.tracing.functions import Function, sandboxed
from typedtensor.compiler.tracing.graph import Abort, Graph, Refusal, RunPlainly, recording
from typedtensor.compiler.tracing.guards import CURRENT_GUARDS, GuardRecorder, Retrace
from typedtensor.compiler.tracing.proxies import refuse_write
from typedtensor.compiler.tracing.results import template_of
from typedtensor.compiler.tracing.sandbox import admit
from typedtensor.compiler.tracing.shadows import was_changed
from typedtensor.compiler.tracing.values import TracedNumber


class Untraceable(Exception):
    """A call could not be traced. Unless `is_certain`, the call itself may be at fault, and fail when run plainly."""

    def __init__(self, cause: BaseException, plain: Plan) -> None:
        self.cause, self.plain = cause, plain
        self.is_certain = isinstance(cause, Refusal)


def trace(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], limit: int, trace_ints: bool = False
) -> Plan:
    """The plan for calls like this one. It has no program if that would take more than `limit` nodes."""
    guards = GuardRecorder()
    token = CURRENT_GUARDS.set(guards)
    try:
        while True:
            graph = Graph(limit, guards.tests_identity_of_bools)
            try:
                with recording(graph):
                    return _attempt(graph, guards, function, args, kwargs, trace_ints)
            except (Abort, Exception) as error:
                failure = graph.abort or error
            if not (isinstance(failure, Retrace) or (isinstance(failure, Refusal) and guards.pin(failure.needs))):
                break
            guards.restart()
    finally:
        CURRENT_GUARDS.reset(token)
    plain = Plan(len(args), tuple(kwargs), tuple(guards.recorded.values()))
    if isinstance(failure, RunPlainly):
        return plain
    raise Untraceable(failure, plain)


def _attempt(
    graph: Graph,
    guards: GuardRecorder,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    trace_ints: bool,
) -> Plan:
    def argument(position: int, value: object) -> Any:
        read = guards.read("argument", None, position)
        if trace_ints and type(value) is int:
            return TracedNumber(guards.input(read, int, INT64, ()))
        return admit(value, read)

    arguments = [argument(*numbered) for numbered in enumerate((*args, *kwargs.values()))]
    copy = admit(function, guards.fixed(function))
    if isinstance(copy, Function):  # without the guard on its code, which only a helper needs
        copy = sandboxed(copy._real, admit)
    result = copy(*arguments[: len(args)], **dict(zip(kwargs, arguments[len(args) :], strict=True)))
    if graph.abort:
        raise graph.abort
    if any(was_changed(proxy) for proxy, _ in guards.origins.values()):
        refuse_write()
    outputs: list[Output] = []
    template = template_of(result, outputs)
    return Plan(len(args), tuple(kwargs), guards.finish(), graph.finish(outputs), template)
