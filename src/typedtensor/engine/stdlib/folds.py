"""The functions that make one value of a sequence: `sum`, `min`, `any`, `functools.reduce` and their like."""

import ast
import functools
from collections.abc import Callable
from typing import Any

from typedtensor.engine.frame import Frame
from typedtensor.engine.sequences import item_of
from typedtensor.engine.stdlib.exact import to_python
from typedtensor.engine.stdlib.signatures import function, raises
from typedtensor.engine.stdlib.traversal import apply, each, fold, keep_combining, unrolled
from typedtensor.engine.unknowns import unknown_from
from typedtensor.shapes.dims import Dim, maximum, minimum, product
from typedtensor.values.kinds import FALSE, TRUE, Array, Items, Repeated, Sizes, Value
from typedtensor.values.objects import ABSENT
from typedtensor.values.sequences import Sequence, as_size, from_size, items_of, length_of


@function("builtins.sum")
def _sum(frame: Frame, node: ast.AST, iterable: Value, /, start: Value = 0) -> Value:
    sequence = frame.iterate(iterable, node)
    if type(sequence) is Repeated and type(sequence.item) is int:
        return frame.operate("+", start, from_size(sequence.length * sequence.item), node)
    return fold(frame, sequence, start, lambda total, item: frame.operate("+", total, item, node))


@function("math.prod", "builtins.tuple.numel")  # A shape may be of a subclass of tuple that has `numel`.
def _prod(frame: Frame, node: ast.AST, iterable: Value, /, *, start: Value = 1) -> Value:
    if type(iterable) is Sizes:
        return frame.operate("*", start, from_size(product(iterable.shape)), node)
    return fold(frame, frame.iterate(iterable, node), start, lambda total, item: frame.operate("*", total, item, node))


@function("functools.reduce")
def _reduce(frame: Frame, node: ast.AST, callee: Value, iterable: Value, /, initial: Value = ABSENT) -> Value:
    sequence, combine = frame.iterate(iterable, node), functools.partial(apply, frame, node, callee)
    if (items := unrolled(sequence)) is None:
        item = item_of(frame, sequence)
        return keep_combining(frame, item if initial is ABSENT else initial, item, combine)
    items = items if initial is ABSENT else (initial, *items)
    return functools.reduce(combine, items) if items else raises(frame)


def sort_keys(frame: Frame, node: ast.AST, sequence: Sequence, key: Value) -> list[Any] | None:
    """What each item is compared by, if all of that is known and can be compared."""
    keys = sequence if key is None else each(frame, sequence, lambda item: apply(frame, node, key, item))
    if not isinstance(keys, Items):
        return None
    known = [to_python(value) for value in keys.items]
    if ABSENT in known and all(type(value) is Items and value.items for value in keys.items):
        # Pairs such as those of `dict.items()` are ordered by their first parts alone, if those all differ.
        known = [to_python(value.items[0]) for value in keys.items if isinstance(value, Items)]
        if any(known.count(first) > 1 for first in known):
            return None
    try:
        sorted(known)
    except TypeError:
        return None
    return known


def _extreme(choose: Callable[..., int], choose_size: Callable[[Dim, Dim], Dim]) -> None:
    @function(f"builtins.{choose.__name__}")
    def model(
        frame: Frame, node: ast.AST, first: Value, /, *others: Value, key: Value = None, default: Value = ABSENT
    ) -> Value:
        sequence = Items((first, *others)) if others else frame.iterate(first, node)
        if length_of(sequence) == 0:
            return raises(frame) if default is ABSENT else default
        items, keys = items_of(sequence), sort_keys(frame, node, sequence, key)
        if keys is not None and isinstance(sequence, Items):
            return items[choose(range(len(items)), key=keys.__getitem__)]
        sizes = [size for size in map(as_size, items) if size is not None]
        if key is None and len(sizes) == len(items):
            items = (from_size(functools.reduce(choose_size, sizes)),)
        is_sure = default is ABSENT or isinstance(length_of(sequence), int)
        return frame.run.join_all(items if is_sure else (*items, default))


_extreme(min, minimum)
_extreme(max, maximum)


def _quantifier(name: str, decisive: bool) -> None:
    """`any` is decided by one true item, and `all` by one false one."""

    @function(name)
    def model(frame: Frame, node: ast.AST, iterable: Value, /) -> Value:
        sequence, undecided = frame.iterate(iterable, node), []
        for item in items_of(sequence) if length_of(sequence) != 0 else ():
            truth = frame.truth(item, node)
            if truth is decisive and isinstance(length_of(sequence), int):
                return TRUE if decisive else FALSE
            if truth in (None, decisive):
                undecided.append(item)
        if not undecided:
            return FALSE if decisive else TRUE
        if all(type(item) is Array and not item.history.is_about_counts for item in undecided):
            return Array((), "bool")
        return unknown_from(*undecided)


_quantifier("builtins.any", decisive=True)
_quantifier("builtins.all", decisive=False)
