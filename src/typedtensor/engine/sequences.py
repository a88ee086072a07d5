"""Iterating over values, and joining, repeating and indexing tuples, lists and shapes."""

import ast
from collections.abc import Iterable
from typing import Final

from typedtensor.engine.dictionaries import keys_of
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.layers import holds_layer
from typedtensor.engine.rows import apply_method
from typedtensor.engine.streams import items_left
from typedtensor.engine.unknowns import unknown_from
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Dim, Pattern, Poly
from typedtensor.shapes.slicing import Span, slice_length
from typedtensor.shapes.unify import split
from typedtensor.values.array_likes import converted, first_size, item_like
from typedtensor.values.kinds import (
    LOST,
    SOME_INT,
    SOME_TEXT,
    Array,
    External,
    Items,
    Number,
    OneOf,
    Repeated,
    Sizes,
    Slice,
    Value,
)
from typedtensor.values.objects import ABSENT, CONTENT, Class, DictObject, Instance, ListObject, Members, Range, Stream
from typedtensor.values.sequences import (
    ANYTHING,
    MAX_SPREAD,
    Sequence,
    as_shape,
    as_size,
    from_shape,
    from_size,
    items_of,
    length_of,
    spread,
)

_LONGEST_RANGE: Final = 64
"""A range is written out item by item up to this length."""


def item_of(frame: Frame, sequence: Sequence) -> Value:
    """What is known of any one item."""
    return frame.run.join_all(items_of(sequence))


def range_length(value: Range) -> Dim:
    start, stop = (UNKNOWN if (size := as_size(bound)) is None else size for bound in (value.start, value.stop))
    if not isinstance(value.step, int) or value.step == 0:
        return UNKNOWN
    step = abs(value.step)
    length = ((stop - start if value.step > 0 else start - stop) + step - 1) // step
    return max(length, 0) if isinstance(length, int) else length


def range_item(value: Range, place: Dim) -> Value:
    start, step = as_size(value.start), as_size(value.step)
    return SOME_INT if start is None or step is None else from_size(start + step * place)


def iterate(frame: Frame, value: Value, node: ast.AST) -> Sequence:
    if type(value) is Items or type(value) is Repeated:
        return value
    if type(value) is ListObject:
        return value.content
    if type(value) is Range:
        length = range_length(value)
        if isinstance(length, int) and length <= _LONGEST_RANGE:
            return Items(tuple(range_item(value, place) for place in range(length)))
        return Repeated(SOME_INT, length)
    if type(value) is Array:
        items = apply_method(frame, node, value, "__iter__")
        return items if isinstance(items, (Items, Repeated)) else Repeated(unknown_from(items), UNKNOWN)
    if type(value) is Stream:
        return _consume(frame, value)
    if type(value) is DictObject:
        return keys_of(value.content)
    if type(value) is Instance:
        return _iterate_object(frame, value, node)
    if type(value) is OneOf:
        present = [member for member in value.members if member is not None]
        items = frame.either(present, lambda member: iterate(frame, member, node))
        return items if isinstance(items, (Items, Repeated)) else ANYTHING
    if type(value) is Sizes:
        return Repeated(SOME_INT, UNKNOWN)
    if type(value) is str:
        return Items(tuple(value)) if len(value) <= _LONGEST_RANGE else Repeated(SOME_TEXT, len(value))
    if type(value) is Members:
        return Repeated(frame.run.item_for(sorted(value.items, key=repr)), len(value.items))
    if type(value) is Class and value.kind == "enum":
        return iterate(frame, frame.call(External("enum.EnumType.__iter__"), Call(node, (value,))), node)
    if (array := converted(value)) is not None:
        return Repeated(item_like(array), first_size(array))
    if frame.run.facts.exposed:
        frame.run.run_unknown_code()  # It may be a generator.
    unknown = unknown_from(value)
    return ANYTHING if unknown is LOST else Repeated(unknown, UNKNOWN)


def _consume(frame: Frame, stream: Stream) -> Sequence:
    content = items_left(frame.run, stream)
    if not stream.is_reusable and length_of(content) not in (0, UNKNOWN):
        # Whoever reads it may stop early, so any of the items may be left.
        # Joining layers of many classes would make them all unknown, for the sake of leftovers that no one reads.
        left = ANYTHING if holds_layer(content) else Repeated(item_of(frame, content), UNKNOWN)
        frame.run.update(stream, CONTENT, left)
    return content


def _iterate_object(frame: Frame, instance: Instance, node: ast.AST) -> Sequence:
    iterator = frame.call_method(instance, "__iter__", node)
    if iterator is not ABSENT and type(iterator) is not Instance:
        return iterate(frame, iterator, node)
    # Its `__next__` or `__getitem__` is called any number of times.
    frame.run.escape(instance if iterator is ABSENT else iterator, is_kept=False)
    return ANYTHING


def concatenate(frame: Frame, parts: Iterable[Value], is_list: bool) -> Value:
    """Tuples, the items of lists, and shapes, end to end."""
    parts = list(parts)
    shapes = [as_shape(part) for part in parts] if Sizes in map(type, parts) else [None]
    if None not in shapes and not is_list:
        return from_shape(tuple(dim for shape in shapes for dim in shape or ()))
    sequences = [_as_sequence(part) for part in parts]
    pieces = [spread(sequence) for sequence in sequences]
    if None not in pieces and sum(len(piece or ()) for piece in pieces) <= 4 * MAX_SPREAD:
        return Items(tuple(item for piece in pieces for item in piece or ()), is_list)
    shapes = [as_shape(sequence) for sequence in sequences]
    if None not in shapes and None in pieces and not is_list:
        return from_shape(tuple(dim for shape in shapes for dim in shape or ()))
    length: Dim = 0
    for sequence in sequences:
        length += length_of(sequence)
    return Repeated(frame.run.item_for(item for sequence in sequences for item in items_of(sequence)), length, is_list)


def _as_sequence(part: Value) -> Sequence:
    if isinstance(part, (Items, Repeated)):
        return part
    return Repeated(SOME_INT, UNKNOWN) if type(part) is Sizes else ANYTHING


def repeat(frame: Frame, sequence: Sequence, count: Dim) -> Sequence:
    if isinstance(count, int) and isinstance(sequence, Items) and len(sequence.items) * count <= MAX_SPREAD:
        return Items(sequence.items * max(count, 0), sequence.is_list)
    length = length_of(sequence) * (max(count, 0) if isinstance(count, int) else count)
    return Repeated(frame.run.item_for(items_of(sequence)), length, sequence.is_list)


def as_position(index: Value) -> Value:
    """A known boolean as the integer that it is to a sequence."""
    is_known_flag = type(index) is Number and index.element == "bool" and index.value is not None
    return int(bool(index.value)) if is_known_flag and isinstance(index, Number) else index


def constant_slice(index: Slice) -> slice | None:
    bounds = (index.start, index.stop, index.step)
    is_constant = all(bound is None or isinstance(bound, int) for bound in bounds)
    return slice(*bounds) if is_constant and index.step != 0 else None


def pick(frame: Frame, sequence: Sequence | Sizes, index: Value) -> Value:
    """`sequence[index]`. An index out of range gives an unknown value."""
    index = as_position(index)
    if isinstance(sequence, Sizes):
        return _pick_from_shape(sequence.shape, index)
    if not isinstance(index, Slice):
        if isinstance(index, int) and isinstance(sequence, Items):
            return sequence.items[index] if -len(sequence.items) <= index < len(sequence.items) else LOST
        item = item_of(frame, sequence)
        if isinstance(index, (int, Poly, Number, Array)):
            return item
        frame.run.escape(item)  # The index may be a slice.
        return unknown_from(index)
    bounds, items = constant_slice(index), spread(sequence)
    if bounds is not None and items is not None:
        return Items(items[bounds], sequence.is_list)
    length = (
        UNKNOWN if bounds is None else slice_length(length_of(sequence), Span(bounds.start, bounds.stop, bounds.step))
    )
    return Repeated(frame.run.item_for(items_of(sequence)), length, sequence.is_list)


def _pick_from_shape(shape: Pattern, index: Value) -> Value:
    head, _, tail = split(shape)
    if not isinstance(index, Slice):
        if isinstance(index, int) and -len(tail) <= index < len(head):
            size = shape[index]
            return size if isinstance(size, (int, Poly)) else SOME_INT
        return LOST if as_size(index) is None else SOME_INT
    bounds = constant_slice(index)
    if bounds is None or bounds.step is not None:
        return Sizes(ANY_SHAPE)
    avoids_run = all(bound is None or -len(tail) <= bound <= len(head) for bound in (bounds.start, bounds.stop))
    return from_shape(shape[bounds] if avoids_run else ANY_SHAPE)
