"""Going through a sequence on behalf of a function such as `map` or `sum`."""

import ast
from collections.abc import Callable, Iterable
from typing import Final

from typedtensor.engine.frame import ON_SHAPES, Call, Frame
from typedtensor.engine.sequences import concatenate, item_of
from typedtensor.shapes.dims import UNKNOWN, Dim
from typedtensor.values.kinds import LOST, Items, Repeated, Value
from typedtensor.values.objects import Stream
from typedtensor.values.sequences import Sequence, length_of, spread

MOST_UNROLLED: Final = 64
_ROUNDS_BEFORE_WIDENING: Final = 2
_MOST_ROUNDS: Final = 8


def unrolled(sequence: Sequence) -> tuple[Value, ...] | None:
    """The items one by one, if there are few enough."""
    length = length_of(sequence)
    return spread(sequence) if isinstance(length, int) and length <= MOST_UNROLLED else None


def is_iterator(value: Value) -> bool:
    return type(value) is Stream and not value.is_reusable


def in_any_order(frame: Frame, sequence: Sequence, length: Dim, is_list: bool = False) -> Sequence:
    """A sequence each of whose items is one of another's."""
    if length == 0 or length_of(sequence) == 0:
        return Items((), is_list)
    return Repeated(item_of(frame, sequence), length, is_list)


def some_of(frame: Frame, candidates: Iterable[Value]) -> Sequence:
    """Any number of items, each of which is one of these."""
    return in_any_order(frame, Items(tuple(candidates)), UNKNOWN)


def end_to_end(frame: Frame, parts: Iterable[Sequence]) -> Sequence:
    """The items of a list that holds these in turn."""
    joined = concatenate(frame, parts, is_list=True)
    assert isinstance(joined, (Items, Repeated))
    return joined


def apply(frame: Frame, node: ast.AST, callee: Value, *args: Value) -> Value:
    return frame.call(callee, Call(node, args)) if frame.run.is_reachable else LOST


def each(frame: Frame, sequence: Sequence, action: Callable[[Value], Value]) -> Sequence:
    """What an action gives for each item."""
    if (items := unrolled(sequence)) is not None:
        return Items(tuple([action(item) for item in items]))
    item, results = item_of(frame, sequence), []

    def step(carried: Value) -> Value:
        result = action(item)
        if frame.run.is_reachable:
            results.append(result)
        return carried

    _settle(frame, None, step)
    return Repeated(frame.run.item_for(results), length_of(sequence))


def each_lazily(frame: Frame, node: ast.AST, sequence: Sequence, action: Callable[[Value], Value]) -> Sequence:
    """The same for an iterator, which may not yet have done what the action does to other objects, or may never."""
    run, states, doubt = frame.run, [], frame.doubt

    def recorded(item: Value) -> Value:
        states.append(run.snapshot())
        result = action(item)
        if frame.partly_read is node:
            frame.doubt = ON_SHAPES
            if not run.is_reachable:
                run.restore(states[-1])
        return result

    results = each(frame, sequence, recorded)
    frame.doubt = doubt
    run.merge_all(reversed(states) if frame.wholly_read is not node else ())
    return results


def fold(frame: Frame, sequence: Sequence, start: Value, combine: Callable[[Value, Value], Value]) -> Value:
    """What comes of combining a value with each item in turn. It is true of every count of items but none."""
    if (items := unrolled(sequence)) is not None:
        for item in items:
            start = combine(start, item)
        return start
    item = item_of(frame, sequence)
    return keep_combining(frame, combine(start, item), item, combine)


def keep_combining(frame: Frame, start: Value, item: Value, combine: Callable[[Value, Value], Value]) -> Value:
    """What comes of combining a value with an item any number of times, none included."""
    with frame.doubting(ON_SHAPES):
        return _settle(frame, start, lambda total: combine(total, item))


def _settle(frame: Frame, carried: Value, step: Callable[[Value], Value]) -> Value:
    """Repeat a step until the state, and the value that it carries along, are true of any number of rounds."""
    run, was_in_loop = frame.run, frame.is_in_loop
    frame.is_in_loop = True
    for count in range(_MOST_ROUNDS):
        before, widens = run.snapshot(), count >= _ROUNDS_BEFORE_WIDENING
        if before is None:
            break
        result = step(carried)
        joined = run.join(carried, result) if run.is_reachable else carried
        # A second round shows which inferred sizes are made anew each time.
        if not run.merge(before, widens) and joined == carried and count:
            break
        carried = run.join(joined, LOST) if widens and joined != carried else joined
    frame.is_in_loop = was_in_loop
    return carried
