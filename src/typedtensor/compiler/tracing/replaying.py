"""Tracing every path through a piece of code, by running it again for each answer that `bool` can give."""

import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn, TypeVar

from typedtensor.compiler.program import Path
from typedtensor.compiler.tracing.graph import Abort, Refusal, Retrace, TooLarge, current_graph
from typedtensor.compiler.tracing.heap import Either, Heap, read_cell, write_cell
from typedtensor.compiler.tracing.merging import Outcome, merge_outcomes
from typedtensor.compiler.tracing.paths import Scope
from typedtensor.compiler.tracing.reporting import cause_of

T = TypeVar("T")

_MOST_PATHS = 256


def each_path(run: Callable[[], T], heap: Heap, on_end: Callable[[Path, T], None]) -> None:
    """Run code from the same state for each of its paths. `on_end` gets each, or `()` if the code did not branch.

    A path that fails is left to the plain function. If they all do, so does this.
    """
    graph, start = current_graph(), heap.save()
    untaken: list[Path] = [()]
    failures: list[BaseException] = []
    first_variable = last_variable = graph.variable_count
    for runs in range(1, _MOST_PATHS + 1):
        graph.variable_count = first_variable  # A replay has to come to the same conditions.
        with graph.paths.inside(scope := Scope(untaken.pop(), untaken)):
            try:
                for cell in heap.captured:
                    resolve(cell)
                result = run()
                raise_hidden_abort()
            except (Abort, Exception) as error:
                if not scope.branches:
                    raise
                failures.append(abandon_path(error))
            else:
                on_end(scope.branches, result)
        graph.variable_count = last_variable = max(last_variable, graph.variable_count)
        if not untaken:
            return raise_most_telling(failures) if len(failures) == runs else None
        start.restore()
    raise TooLarge(f"one statement, or a function whose source cannot be read, has more than {_MOST_PATHS} paths")


def merged_paths(run: Callable[[], Any], roots: Iterable[object] = (), *, may_differ: bool = False) -> Any:
    """What `run()` returns on all its paths, as one value. It can change only what `roots` lead to.

    Values that cannot be merged are returned as an `Either` if they `may_differ`. Otherwise the code around this
    is replayed for each.
    """
    if not (heap := Heap()).add(roots):
        return run()
    result = types.CellType()
    outcomes: list[Outcome] = []

    def on_end(path: Path, value: Any) -> None:
        write_cell(result, value)
        if path:
            outcomes.append(Outcome(path, heap.extended([result]).save()))

    each_path(run, heap, on_end)
    if outcomes:
        merge_outcomes(outcomes).state.restore()
    return read_cell(result) if may_differ else resolve(result)


def resolve(cell: types.CellType) -> Any:
    """Give a variable the value that it has on the current path, and return that."""
    if type(value := read_cell(cell)) is Either:
        write_cell(cell, value := value.resolved())
    return value


def raise_hidden_abort() -> None:
    """Traced code may have caught an abort."""
    if abort := current_graph().abort:
        raise abort


def abandon_path(error: BaseException) -> BaseException:
    """Leave the calls that take the current path, on which tracing has failed, to the plain function."""
    graph = current_graph()
    failure = graph.abort or error
    if isinstance(failure, Retrace | TooLarge):
        raise failure
    if isinstance(failure, RecursionError):
        graph.abort = None
        raise TooLarge("it calls itself to a depth that depends on its arguments") from failure
    graph.abort = None
    graph.require([graph.builder.false], cause_of(failure))
    return failure


def raise_most_telling(failures: Sequence[BaseException]) -> NoReturn:
    """Of the failures of all paths: what cannot be traced, rather than what the code itself raises."""
    failure = max(failures, key=lambda failure: (isinstance(failure, Refusal), isinstance(failure, Abort)))
    current_graph().abort = failure if isinstance(failure, Abort) else None
    raise failure
