"""The built-in functions that make, measure and step through sequences."""

import ast
import functools
from typing import Final

from typedtensor.engine.frame import Frame
from typedtensor.engine.sequences import item_of, range_length
from typedtensor.engine.stdlib.signatures import UNREAD, function, raises, unless_guarded
from typedtensor.engine.stdlib.traversal import apply, each_lazily, is_iterator, some_of, unrolled
from typedtensor.engine.streams import items_left
from typedtensor.engine.unknowns import unknown_from, verdict_on
from typedtensor.shapes.dims import UNKNOWN, Dim, Poly, minimum
from typedtensor.values.array_likes import converted
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import (
    LOST,
    SOME_INT,
    TRUE,
    Array,
    External,
    Items,
    Number,
    OneOf,
    Repeated,
    Sizes,
    Slice,
    Untracked,
    Value,
)
from typedtensor.values.objects import (
    ABSENT,
    CONTENT,
    Class,
    DictObject,
    Instance,
    ListObject,
    Members,
    Range,
    Stream,
)
from typedtensor.values.sequences import Sequence, as_size, from_size, items_of, length_of, spread

ENDLESS: Final = "<endless>"
"""The slot that is `TRUE` in an iterator that never runs out."""
_SCALARS: Final = (int, Poly, Number, type(None))


@function("builtins.len")
def _len(frame: Frame, node: ast.AST, value: Value, /) -> Value:
    if type(value) is OneOf:
        return frame.for_present(value, lambda member: _len(frame, node, member))
    value = converted(value) or value
    if isinstance(value, (Array, Instance, External)):
        frame.has_measured |= type(value) is Array
        length = frame.call_method(value, "__len__", node)
        if length is ABSENT:
            return raises(frame)
        return unless_guarded(SOME_INT, length) if as_size(length) is None else length
    if isinstance(value, (str, Members)):
        return len(value if isinstance(value, str) else value.items)
    if type(value) is Range:
        return from_size(range_length(value))
    if type(value) is Sizes:
        return unless_guarded(SOME_INT, verdict_on([value]))
    if isinstance(value, (Items, Repeated, ListObject, DictObject, Class)) or (
        type(value) is Stream and value.is_reusable
    ):
        return from_size(length_of(frame.iterate(value, node)))
    return raises(frame) if isinstance(value, _SCALARS) else unless_guarded(SOME_INT, value)


@function("builtins.range", "numba.prange")
def make_range(frame: Frame, node: ast.AST, first: Value, second: Value = ABSENT, step: Value = 1, /) -> Value:
    bounds = (0, first, step) if second is ABSENT else (first, second, step)
    return Range(*(SOME_INT if as_size(bound) is None else bound for bound in bounds))


@function("builtins.slice")
def _slice(frame: Frame, node: ast.AST, first: Value, second: Value = ABSENT, step: Value = None, /) -> Value:
    return Slice(None, first, None) if second is ABSENT else Slice(first, second, step)


@function("builtins.iter")
def _iter(frame: Frame, node: ast.AST, iterable: Value, /) -> Value:
    if is_iterator(iterable) or type(iterable) is Untracked:
        return iterable
    if isinstance(iterable, _SCALARS):
        return raises(frame)
    if type(iterable) is Instance and (own := frame.call_method(iterable, "__iter__", node)) is not ABSENT:
        return own
    return frame.run.new_stream(frame.iterate(iterable, node))


@function("builtins.next")
def _next(frame: Frame, node: ast.AST, iterator: Value, default: Value = ABSENT, /) -> Value:
    run = frame.run
    if type(iterator) is Instance and default is ABSENT:
        item = frame.call_method(iterator, "__next__", node)
        return UNREAD if item is ABSENT else item
    if type(iterator) is not Stream:
        return UNREAD
    left = items_left(run, iterator)
    if length_of(left) == 0:
        return raises(frame) if default is ABSENT else default
    if isinstance(left, Items):
        run.update(iterator, CONTENT, Items(left.items[1:]))
        return left.items[0]
    is_sure = default is ABSENT or isinstance(left.length, int)
    run.update(iterator, CONTENT, Repeated(left.item, left.length - 1 if is_sure else UNKNOWN))
    return left.item if is_sure else run.join(left.item, default)


@function("builtins.reversed")
def _reversed(frame: Frame, node: ast.AST, iterable: Value, /) -> Value:
    if type(iterable) is Instance and (own := frame.call_method(iterable, "__reversed__", node)) is not ABSENT:
        return own
    sequence = frame.iterate(iterable, node)
    return frame.run.new_stream(Items(sequence.items[::-1]) if isinstance(sequence, Items) else sequence)


@function("builtins.enumerate")
def _enumerate(frame: Frame, node: ast.AST, /, iterable: Value, start: Value = 0) -> Value:
    sequence, first = frame.iterate(iterable, node), as_size(start)
    if (items := unrolled(sequence)) is None:
        return frame.run.new_stream(Repeated(Items((SOME_INT, item_of(frame, sequence))), length_of(sequence)))
    counts = [SOME_INT if first is None else from_size(first + place) for place in range(len(items))]
    return frame.run.new_stream(Items(tuple(map(Items, zip(counts, items, strict=True)))))


def side_by_side(frame: Frame, node: ast.AST, iterables: tuple[Value, ...]) -> Sequence:
    """The tuples that `zip` gives."""
    iterators = [iterable for iterable in iterables if is_iterator(iterable)]
    sequences = [frame.iterate(iterable, node) for iterable in iterables]
    are_endless = [type(iterable) is Stream and iterable.slots.get(ENDLESS) is TRUE for iterable in iterables]
    lengths = [length_of(one) for one, is_endless in zip(sequences, are_endless, strict=True) if not is_endless]
    length: Dim = functools.reduce(minimum, lengths) if lengths else UNKNOWN if iterables else 0
    if len(set(iterators)) < len(iterators):  # `zip(it, it)` takes items from one iterator in turn.
        length = UNKNOWN
    if isinstance(length, int) and unrolled(Repeated(None, length)) is not None:
        columns = [one.items if isinstance(one, Items) else (one.item,) * length for one in sequences]
        return Items(tuple(map(Items, zip(*columns, strict=False))))
    return Repeated(Items(tuple(item_of(frame, sequence) for sequence in sequences)), length)


def arguments_in(row: Value) -> tuple[Value, ...]:
    """The items of one of the tuples that `side_by_side` gives."""
    assert isinstance(row, Items)
    return row.items


@function("builtins.zip")
def _zip(frame: Frame, node: ast.AST, /, *iterables: Value, strict: Value = None) -> Value:
    return frame.run.new_stream(side_by_side(frame, node, iterables))


@function("builtins.map")
def _map(frame: Frame, node: ast.AST, callee: Value, first: Value, /, *others: Value, strict: Value = None) -> Value:
    rows = side_by_side(frame, node, (first, *others))
    return frame.run.new_stream(
        each_lazily(frame, node, rows, lambda row: apply(frame, node, callee, *arguments_in(row)))
    )


def select(frame: Frame, node: ast.AST, predicate: Value, iterable: Value, wanted: bool) -> Value:
    """An iterator over the items for which a predicate's truth is as wanted."""

    def test(item: Value) -> Value:
        return Items((item, item if predicate is None else apply(frame, node, predicate, item)))

    tested = each_lazily(frame, node, frame.iterate(iterable, node), test)
    kept: list[Value] = []
    is_exact = isinstance(tested, Items)
    for pair in items_of(tested):
        item, outcome = (isinstance(pair, Items) and spread(pair)) or (LOST, LOST)
        truth = frame.truth(outcome, node)
        is_exact &= truth is not None
        if truth is None and predicate is None:
            kept += [member for member in members_of(item) if frame.truth(member, node) in (None, wanted)]
        elif truth is None and (type(outcome) is not Array or outcome.history.is_about_counts):
            kept.append(frame.run.join(item, unknown_from(outcome)))  # The predicate may have picked it by its shape.
        elif truth in (None, wanted):
            kept.append(item)
    return frame.run.new_stream(Items(tuple(kept)) if is_exact else some_of(frame, kept))


function("builtins.filter")(lambda frame, node, predicate, items, /: select(frame, node, predicate, items, True))
