"""The `itertools` module."""

import ast
import itertools
import math
from collections.abc import Callable, Iterable

from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.sequences import item_of
from typedtensor.engine.stdlib.exact import to_python
from typedtensor.engine.stdlib.iterators import ENDLESS, select
from typedtensor.engine.stdlib.signatures import UNREAD, function
from typedtensor.engine.stdlib.traversal import (
    MOST_UNROLLED,
    apply,
    each_lazily,
    end_to_end,
    in_any_order,
    is_iterator,
    keep_combining,
    some_of,
    unrolled,
)
from typedtensor.shapes.dims import UNKNOWN, product
from typedtensor.shapes.sizes import clamp
from typedtensor.values.kinds import SOME_INT, TRUE, Items, Repeated, Value
from typedtensor.values.sequences import as_size, items_of, length_of


def _stream_of_tuples(frame: Frame, rows: Iterable[tuple[Value, ...]]) -> Value:
    return frame.run.new_stream(Items(tuple(map(Items, rows))))


@function("itertools.chain")
def _chain(frame: Frame, node: ast.AST, /, *iterables: Value) -> Value:
    return frame.run.new_stream(end_to_end(frame, [frame.iterate(part, node) for part in iterables]))


@function("itertools.chain.from_iterable")
def _chain_from_iterable(frame: Frame, node: ast.AST, iterables: Value, /) -> Value:
    outer = frame.iterate(iterables, node)
    if (parts := unrolled(outer)) is not None:
        return _chain(frame, node, *parts)
    inner = frame.iterate(item_of(frame, outer), node)
    return frame.run.new_stream(in_any_order(frame, inner, length_of(outer) * length_of(inner)))


@function("itertools.repeat")
def _repeat(frame: Frame, node: ast.AST, /, object: Value, times: Value = None) -> Value:
    count = as_size(times)
    sequence = Repeated(object, UNKNOWN if count is None else clamp(count))
    items = unrolled(sequence)
    stream = frame.run.new_stream(sequence if items is None else Items(items))
    if times is None:
        frame.run.update(stream, ENDLESS, TRUE)
    return stream


@function("itertools.count")
def _count(frame: Frame, node: ast.AST, /, start: Value = 0, step: Value = 1) -> Value:
    return UNREAD if as_size(start) is None or as_size(step) is None else _repeat(frame, node, SOME_INT)


@function("itertools.cycle")
def _cycle(frame: Frame, node: ast.AST, iterable: Value, /) -> Value:
    return frame.run.new_stream(in_any_order(frame, frame.iterate(iterable, node), UNKNOWN))


@function("itertools.islice")
def _islice(frame: Frame, node: ast.AST, iterable: Value, first: Value, /, *others: Value) -> Value:
    sequence, bounds = frame.iterate(iterable, node), (first, *others)
    length = length_of(sequence)
    if len(bounds) > 3 or not isinstance(length, int) or not all(b is None or type(b) is int for b in bounds):
        return frame.run.new_stream(in_any_order(frame, sequence, UNKNOWN))
    window = slice(*map(to_python, bounds))
    if window.step == 0:
        return UNREAD
    if isinstance(sequence, Items):
        return frame.run.new_stream(Items(sequence.items[window]))
    return frame.run.new_stream(in_any_order(frame, sequence, len(range(min(length, 2**62))[window])))


@function("itertools.product")
def _product(frame: Frame, node: ast.AST, /, *iterables: Value, repeat: Value = 1) -> Value:
    if type(repeat) is not int or repeat * len(iterables) > MOST_UNROLLED:
        return UNREAD
    factors = [frame.iterate(iterable, node) for iterable in iterables] * repeat
    count = product(map(length_of, factors))
    if isinstance(count, int) and count <= MOST_UNROLLED:
        return _stream_of_tuples(frame, itertools.product(*(unrolled(factor) or () for factor in factors)))
    return frame.run.new_stream(Repeated(Items(tuple(item_of(frame, factor) for factor in factors)), count))


def _choosing(choose: Callable[..., Iterable[tuple[Value, ...]]], count: Callable[[int, int], int]) -> None:
    @function(f"itertools.{choose.__name__}")
    def model(frame: Frame, node: ast.AST, /, iterable: Value, r: Value = None) -> Value:
        sequence = frame.iterate(iterable, node)
        items, width = unrolled(sequence), length_of(sequence) if r is None else as_size(r)
        if items is None or not isinstance(width, int) or not 0 <= width <= MOST_UNROLLED:
            row = in_any_order(frame, sequence, UNKNOWN if width is None else width)
            return frame.run.new_stream(Repeated(row, UNKNOWN))
        if (total := count(len(items), width)) <= MOST_UNROLLED:
            return _stream_of_tuples(frame, choose(items, width))
        return frame.run.new_stream(Repeated(Items((item_of(frame, sequence),) * width), total))


_choosing(itertools.combinations, math.comb)
_choosing(itertools.permutations, math.perm)
_choosing(itertools.combinations_with_replacement, lambda n, r: math.comb(max(n + r - 1, 0), r))


@function("itertools.pairwise")
def _pairwise(frame: Frame, node: ast.AST, iterable: Value, /) -> Value:
    sequence = frame.iterate(iterable, node)
    if (items := unrolled(sequence)) is not None:
        return _stream_of_tuples(frame, itertools.pairwise(items))
    return frame.run.new_stream(Repeated(Items((item_of(frame, sequence),) * 2), clamp(length_of(sequence) - 1)))


@function("itertools.zip_longest")
def _zip_longest(frame: Frame, node: ast.AST, /, *iterables: Value, fillvalue: Value = None) -> Value:
    iterators = [iterable for iterable in iterables if is_iterator(iterable)]
    if len(set(iterators)) < len(iterators):
        return UNREAD
    sequences = [frame.iterate(iterable, node) for iterable in iterables]
    columns = [items for items in map(unrolled, sequences) if items is not None]
    if len(columns) == len(sequences):
        return _stream_of_tuples(frame, itertools.zip_longest(*columns, fillvalue=fillvalue))
    row = Items(tuple(frame.run.item_for((*items_of(sequence), fillvalue)) for sequence in sequences))
    return frame.run.new_stream(Repeated(row, UNKNOWN))


@function("itertools.accumulate")
def _accumulate(frame: Frame, node: ast.AST, /, iterable: Value, func: Value = None, *, initial: Value = None) -> Value:
    def combine(total: Value, item: Value) -> Value:
        return frame.operate("+", total, item, node) if func is None else apply(frame, node, func, total, item)

    sequence = frame.iterate(iterable, node)
    if (items := unrolled(sequence)) is not None:
        return frame.run.new_stream(Items(tuple(itertools.accumulate(items, combine, initial=initial))))
    item = item_of(frame, sequence)
    total = keep_combining(frame, item if initial is None else initial, item, combine)
    return frame.run.new_stream(Repeated(frame.run.item_for([total]), length_of(sequence) + int(initial is not None)))


@function("itertools.starmap")
def _starmap(frame: Frame, node: ast.AST, callee: Value, iterable: Value, /) -> Value:
    def call_with(row: Value) -> Value:
        sequence = frame.iterate(row, node)
        args = unrolled(sequence)
        return frame.call(callee, Call(node, (sequence,), starred=(0,)) if args is None else Call(node, args))

    return frame.run.new_stream(each_lazily(frame, node, frame.iterate(iterable, node), call_with))


@function("itertools.filterfalse")
def _filterfalse(frame: Frame, node: ast.AST, predicate: Value, iterable: Value, /) -> Value:
    return select(frame, node, predicate, iterable, wanted=False)


@function("itertools.compress")
def _compress(frame: Frame, node: ast.AST, /, data: Value, selectors: Value) -> Value:
    sequence, flags = frame.iterate(data, node), unrolled(frame.iterate(selectors, node))
    items, truths = unrolled(sequence), [frame.truth(flag, node) for flag in flags or ()]
    if items is None or flags is None or None in truths:
        return frame.run.new_stream(some_of(frame, items_of(sequence)))
    return frame.run.new_stream(Items(tuple(itertools.compress(items, truths))))


@function("itertools.tee")
def _tee(frame: Frame, node: ast.AST, iterable: Value, count: Value = 2, /) -> Value:
    if type(count) is not int or count > MOST_UNROLLED:
        return UNREAD
    sequence = frame.iterate(iterable, node)
    return Items(tuple(frame.run.new_stream(sequence) for _ in range(count)))


@function("itertools.batched")
def _batched(frame: Frame, node: ast.AST, /, iterable: Value, n: Value, *, strict: Value = None) -> Value:
    sequence = frame.iterate(iterable, node)
    if (items := unrolled(sequence)) is not None and type(n) is int and n > 0:
        return _stream_of_tuples(frame, (items[start : start + n] for start in range(0, len(items), n)))
    return frame.run.new_stream(Repeated(in_any_order(frame, sequence, UNKNOWN), UNKNOWN))
