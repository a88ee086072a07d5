"""Lists, tuples and sets: the functions that make them, and their methods."""

import ast

from typedtensor.engine.contracts import check_item
from typedtensor.engine.dictionaries import is_key
from typedtensor.engine.frame import Frame
from typedtensor.engine.sequences import item_of
from typedtensor.engine.stdlib.folds import sort_keys
from typedtensor.engine.stdlib.signatures import UNREAD, function, raises
from typedtensor.engine.stdlib.traversal import end_to_end, in_any_order
from typedtensor.engine.unknowns import verdict_on
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.shapes.sizes import clamp
from typedtensor.values.kinds import FALSE, LOST, SOME_INT, Array, Items, Number, OneOf, Repeated, Sizes, Value
from typedtensor.values.objects import CONTENT, Instance, ListObject, Members
from typedtensor.values.sequences import Sequence, as_kind, as_size, items_of, length_of
from typedtensor.values.substitution import sizes_in

_EMPTY = Items(())


@function("builtins.list", "builtins.list.copy")
def _list(frame: Frame, node: ast.AST, iterable: Value = _EMPTY, /) -> Value:
    return frame.run.new_list(as_kind(frame.iterate(iterable, node), is_list=True))


@function("builtins.tuple")
def _tuple(frame: Frame, node: ast.AST, iterable: Value = _EMPTY, /) -> Value:
    return iterable if type(iterable) is Sizes else as_kind(frame.iterate(iterable, node), is_list=False)


@function("builtins.set")
def _set(frame: Frame, node: ast.AST, iterable: Value = _EMPTY, /) -> Value:
    """A set is not tracked. Its size is often a test of whether sizes agree, as in `len(set(lengths)) == 1`."""
    run, sequence = frame.run, frame.iterate(iterable, node)
    if type(iterable) is not Array:
        run.facts = run.facts.forget(list(sizes_in(sequence)))
    run.escape(sequence)
    return LOST if type(iterable) is Array else verdict_on([sequence, *items_of(sequence)])


@function("builtins.frozenset")
def _frozenset(frame: Frame, node: ast.AST, iterable: Value = _EMPTY, /) -> Value:
    if type(iterable) is Members:
        return iterable
    sequence = frame.iterate(iterable, node)
    if isinstance(sequence, Items) and all(map(is_key, sequence.items)):
        return Members(frozenset(sequence.items))
    return _set(frame, node, sequence)


def _in_order(frame: Frame, node: ast.AST, sequence: Sequence, key: Value, reverse: Value) -> Sequence:
    keys, is_reversed = sort_keys(frame, node, sequence, key), frame.truth(reverse, node)
    if keys is None or is_reversed is None or not isinstance(sequence, Items):
        return in_any_order(frame, sequence, length_of(sequence), is_list=True)
    order = sorted(range(len(keys)), key=keys.__getitem__, reverse=is_reversed)
    return Items(tuple(sequence.items[place] for place in order), is_list=True)


@function("builtins.sorted")
def _sorted(frame: Frame, node: ast.AST, iterable: Value, /, *, key: Value = None, reverse: Value = FALSE) -> Value:
    sequence = Items(tuple(iterable.items)) if type(iterable) is Members and key is None else None
    return frame.run.new_list(_in_order(frame, node, sequence or frame.iterate(iterable, node), key, reverse))


@function("builtins.list.sort", receiver=ListObject)
def _sort(frame: Frame, node: ast.AST, target: ListObject, /, *, key: Value = None, reverse: Value = FALSE) -> None:
    frame.run.update(target, CONTENT, _in_order(frame, node, target.content, key, reverse))


@function("random.shuffle", "random.Random.shuffle")
def _shuffle(frame: Frame, node: ast.AST, first: Value, /, *others: Value) -> Value:
    target = (first, *others)[-1]
    if type(target) is ListObject:
        frame.run.update(target, CONTENT, in_any_order(frame, target.content, length_of(target.content), True))
    return UNREAD if isinstance(target, (Instance, OneOf)) else None


@function("builtins.list.append", receiver=ListObject)
def _append(frame: Frame, node: ast.AST, target: ListObject, item: Value, /) -> None:
    check_item(frame, target, item, node)
    frame.run.update(target, CONTENT, end_to_end(frame, [target.content, Items((item,))]))


@function("builtins.list.extend", receiver=ListObject)
def _extend(frame: Frame, node: ast.AST, target: ListObject, iterable: Value, /) -> None:
    added = frame.iterate(iterable, node)
    for item in items_of(added):
        check_item(frame, target, item, node)
    frame.run.update(target, CONTENT, end_to_end(frame, [target.content, added]))


@function("builtins.list.insert", receiver=ListObject)
def _insert(frame: Frame, node: ast.AST, target: ListObject, index: Value, item: Value, /) -> None:
    check_item(frame, target, item, node)
    content = target.content
    if isinstance(content, Items) and type(index) is int:
        content = Items((*content.items[:index], item, *content.items[index:]), is_list=True)
    else:
        content = in_any_order(frame, Items((*items_of(content), item)), length_of(content) + 1, is_list=True)
    frame.run.update(target, CONTENT, content)


@function("builtins.list.pop", receiver=ListObject)
def _pop(frame: Frame, node: ast.AST, target: ListObject, index: Value = -1, /) -> Value:
    content = target.content
    if isinstance(content, Items) and type(index) is int:
        items = list(content.items)
        if not -len(items) <= index < len(items):
            return raises(frame)
        item = items.pop(index)
        frame.run.update(target, CONTENT, Items(tuple(items), is_list=True))
        return item
    if length_of(content) == 0:
        return raises(frame)
    item = item_of(frame, content)
    frame.run.update(target, CONTENT, in_any_order(frame, Items((item,)), clamp(length_of(content) - 1), True))
    return item


def _matches(frame: Frame, node: ast.AST, sequence: Value, wanted: Value) -> list[bool | None]:
    """Whether each item equals a value. If the items are not known one by one, that is a single None."""
    content = sequence.content if isinstance(sequence, ListObject) else sequence
    if not isinstance(content, Items) or Array in map(type, (wanted, *content.items)):
        return [None]
    return [frame.truth(frame.compare("in", wanted, Items((item,)), node), node) for item in content.items]


@function("builtins.list.index", "builtins.tuple.index")
def _index(frame: Frame, node: ast.AST, sequence: Value, wanted: Value, /, *bounds: Value) -> Value:
    for place, is_match in enumerate([None] if bounds else _matches(frame, node, sequence, wanted)):
        if is_match is not False:
            return place if is_match else SOME_INT
    return raises(frame)


@function("builtins.list.count", "builtins.tuple.count")
def _count(frame: Frame, node: ast.AST, sequence: Value, wanted: Value, /) -> Value:
    matches = _matches(frame, node, sequence, wanted)
    if None not in matches:
        return matches.count(True)
    unknown = verdict_on((sequence, wanted))
    return SOME_INT if unknown.guards is None else unknown


@function("builtins.list.remove", receiver=ListObject)
def _remove(frame: Frame, node: ast.AST, target: ListObject, wanted: Value, /) -> None:
    index = _index(frame, node, target, wanted)
    _pop(frame, node, target, index)


@function("builtins.list.reverse", receiver=ListObject)
def _reverse(frame: Frame, node: ast.AST, target: ListObject, /) -> None:
    if isinstance(content := target.content, Items):
        frame.run.update(target, CONTENT, Items(content.items[::-1], is_list=True))


@function("builtins.list.clear", receiver=ListObject)
def _clear(frame: Frame, node: ast.AST, target: ListObject, /) -> None:
    frame.run.update(target, CONTENT, Items((), is_list=True))


@function("random.choice")
def _choice(frame: Frame, node: ast.AST, /, seq: Value) -> Value:
    return item_of(frame, frame.iterate(seq, node))


@function("random.sample")
def _sample(frame: Frame, node: ast.AST, /, population: Value, k: Value, *, counts: Value = None) -> Value:
    count = as_size(k)
    item = item_of(frame, frame.iterate(population, node))
    return frame.run.new_list(Repeated(item, UNKNOWN if count is None else count, is_list=True))


@function("random.choices")
def _choices(
    frame: Frame, node: ast.AST, /, population: Value, weights: Value = None, *, cum_weights: Value = None, k: Value = 1
) -> Value:
    return _sample(frame, node, population, k)


def _set_test(name: str) -> None:
    @function(f"builtins.set.{name}", f"builtins.frozenset.{name}", receiver=Members)
    def model(frame: Frame, node: ast.AST, members: Members, other: Value, /) -> Value:
        known = _frozenset(frame, node, other)
        return Number("bool", getattr(members.items, name)(known.items)) if isinstance(known, Members) else known


for _name in ("issubset", "issuperset", "isdisjoint"):
    _set_test(_name)
