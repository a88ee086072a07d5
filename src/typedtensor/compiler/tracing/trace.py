"""Run a function on traced values, and make a plan of what it did."""

import dataclasses
from collections import Counter
from collections.abc import Callable
from typing import Any

from typedtensor.compiler.limits import MOST_NODES
from typedtensor.compiler.plan import Plan
from typedtensor.compiler.program import Output, Program
from typedtensor.compiler.scalar_ops import OPS
from typedtensor.compiler.tracing.graph import Abort, Graph, Refusal, Retrace, RunPlainly, TooLarge, recording
from typedtensor.compiler.tracing.guards import CURRENT_GUARDS, GuardRecorder
from typedtensor.compiler.tracing.paths import Paths, Scope
from typedtensor.compiler.tracing.proxies import refuse_write
from typedtensor.compiler.tracing.replaying import merged_paths
from typedtensor.compiler.tracing.reporting import cause_of
from typedtensor.compiler.tracing.results import template_of
from typedtensor.compiler.tracing.sandbox import admit
from typedtensor.compiler.tracing.shadows import was_changed
from typedtensor.runtime.dispatch.sizes import MOST_ELEMENTS

_INSTRUCTIONS_THAT_REPAY = 1500
_INSTRUCTIONS_PER_NUMPY_CALL = 300
"""Compiling saves NumPy's overhead on each call, and costs time for each instruction. A program with more instructions
than both of these is not compiled."""


@dataclasses.dataclass(frozen=True)
class Options:
    limit: int = MOST_NODES  # of the number of nodes
    is_operation: bool = False  # one of typedtensor's own, whose code never changes and is never a loop
    traces_ints: bool = True
    varying: frozenset[int] = frozenset()  # the arguments that change within one native loop
    follows_data: bool = False  # whether to trace only the path of this very call


class Untraceable(Exception):
    """A call could not be traced. Unless `is_certain`, the call itself may be at fault, and fail when run plainly."""

    def __init__(self, cause: BaseException, plain: Plan) -> None:
        self.cause, self.plain = cause, plain
        self.is_certain = isinstance(cause, Refusal)


def trace(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], options: Options | None = None
) -> Plan:
    """The plan for calls like this one. It has no program, but a cause, if the plain function is to run."""
    options = options or Options()
    guards = GuardRecorder(options.traces_ints, options.varying)
    outcome = _attempts(guards, function, args, kwargs, options)
    if isinstance(outcome, Plan):
        return outcome
    plain, inputs = Plan(len(args), tuple(kwargs), tuple(guards.recorded.values())), guards.inputs
    if any(source.dtype.kind != "f" and not source.shape and not guards.varies(source.read) for source in inputs):
        # Whatever went wrong may go right with constants for the integers.
        outcome = _attempts(GuardRecorder(False, options.varying), function, args, kwargs, options)
        if isinstance(outcome, Plan):
            return outcome
    plain = plain._replace(cause=cause_of(outcome))
    # Compiling is the point of calling with small arrays of floats. With others it is only a chance.
    arrays = [source for source in inputs if source.shape and source.read.argument is not None]
    has_other_arrays = any(source.dtype.kind != "f" or source.size > MOST_ELEMENTS for source in arrays)
    if isinstance(outcome, RunPlainly) or (has_other_arrays and not options.follows_data):
        return plain
    if options.varying and isinstance(
        _attempts(GuardRecorder(False, frozenset()), function, args, kwargs, options), Plan
    ):
        return plain  # It needs as a constant what changes from row to row.
    raise Untraceable(outcome, plain)


def _attempts(
    guards: GuardRecorder, function: Callable[..., Any], args: Any, kwargs: Any, options: Options
) -> Plan | BaseException:
    token = CURRENT_GUARDS.set(guards)
    try:
        while True:
            graph = _new_graph(guards, options)
            try:
                with recording(graph):
                    return _attempt(graph, guards, function, args, kwargs, options)
            except (Abort, Exception) as error:
                if not isinstance(failure := graph.abort or error, Retrace):
                    return failure
            guards.restart()
    finally:
        CURRENT_GUARDS.reset(token)


def _new_graph(guards: GuardRecorder, options: Options) -> Graph:
    def on_fork(scope: Scope) -> None:
        if scope is paths.scopes[0]:  # Replaying the whole function for each branch would take too long.
            guards.note_branch()

    graph = Graph(options.limit, guards.pin, paths := Paths(on_fork))
    graph.is_operation, graph.uses_loops = options.is_operation, not options.is_operation
    graph.compares_identity, graph.tests_identity_of_bools = guards.compares_identity, guards.tests_identity_of_bools
    if options.follows_data:
        graph.input_values = []
        paths.oracle = lambda condition: bool(graph.evaluation()[condition])
    return graph


def _attempt(
    graph: Graph, guards: GuardRecorder, function: Callable[..., Any], args: Any, kwargs: Any, options: Options
) -> Plan:
    given = enumerate((*args, *kwargs.values()))
    arguments = [admit(value, guards.read("argument", None, position)) for position, value in given]
    copy = admit(function, guards.fixed(function))

    def run() -> Any:
        result = copy(*arguments[: len(args)], **dict(zip(kwargs, arguments[len(args) :], strict=True)))
        if any(was_changed(proxy) for proxy, _ in guards.origins.values()):
            refuse_write()
        return result

    outputs: list[Output] = []
    template = template_of(merged_paths(run, may_differ=True), outputs)
    program = graph.finish(outputs)
    if not (options.is_operation or options.follows_data or graph.has_derivatives):
        _require_repayment(program, graph.numpy_calls)
    return Plan(len(args), tuple(kwargs), guards.finish(), program, template)


def _require_repayment(program: Program, numpy_calls: int) -> None:
    rows = Counter(
        step.row if step.op == "call" or not OPS[step.op].is_library_call else step for step in program.steps
    )
    instructions = sum(-(-lanes // 8) for lanes in rows.values())
    if instructions > max(_INSTRUCTIONS_THAT_REPAY, _INSTRUCTIONS_PER_NUMPY_CALL * numpy_calls):
        raise TooLarge("its arrays are large enough for NumPy to be about as fast")
