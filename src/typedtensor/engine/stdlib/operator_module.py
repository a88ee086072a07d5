"""The `operator` module."""

import ast
from typing import Final

from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.stdlib.signatures import UNREAD, function
from typedtensor.values.kinds import External, Items, Value
from typedtensor.values.objects import Partial

_BINARY: Final = {
    **{"add": "+", "concat": "+", "sub": "-", "mul": "*", "matmul": "@", "truediv": "/", "floordiv": "//", "mod": "%"},
    **{"pow": "**", "and_": "&", "or_": "|", "xor": "^", "lshift": "<<", "rshift": ">>"},
}
_COMPARISONS: Final = {
    **{"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"},
    **{"is_": "is", "is_not": "is not"},
}


def _operator(name: str, symbol: str) -> None:
    @function(f"operator.{name}", f"operator.__{name.rstrip('_')}__")
    def model(frame: Frame, node: ast.AST, left: Value, right: Value, /) -> Value:
        return (frame.operate if name in _BINARY else frame.compare)(symbol, left, right, node)


for _name, _symbol in (_BINARY | _COMPARISONS).items():
    _operator(_name, _symbol)


@function("operator.contains")
def _contains(frame: Frame, node: ast.AST, container: Value, item: Value, /) -> Value:
    return frame.compare("in", item, container, node)


@function("operator.getitem")
def _getitem(frame: Frame, node: ast.AST, base: Value, index: Value, /) -> Value:
    return frame.subscript(base, index, node)


@function("operator.setitem")
def _setitem(frame: Frame, node: ast.AST, base: Value, index: Value, value: Value, /) -> None:
    frame.set_item(base, index, value, node)


@function("operator.itemgetter")
def _itemgetter(frame: Frame, node: ast.AST, first: Value, /, *others: Value) -> Value:
    return Partial(External("operator.itemgetter.__call__"), (Items((first, *others)),))


@function("operator.itemgetter.__call__", receiver=Items)
def _get_items(frame: Frame, node: ast.AST, indices: Items, base: Value, /) -> Value:
    items = tuple(frame.subscript(base, index, node) for index in indices.items)
    return Items(items) if len(items) > 1 else items[0]


@function("operator.attrgetter")
def _attrgetter(frame: Frame, node: ast.AST, first: Value, /, *others: Value) -> Value:
    paths = (first, *others)
    is_known = all(type(path) is str for path in paths)
    return Partial(External("operator.attrgetter.__call__"), (Items(paths),)) if is_known else UNREAD


@function("operator.attrgetter.__call__", receiver=Items)
def _get_attributes(frame: Frame, node: ast.AST, paths: Items, receiver: Value, /) -> Value:
    found = []
    for path in paths.items:
        value = receiver
        for name in str(path).split("."):
            value = frame.attribute(value, name, node)
        found.append(value)
    return Items(tuple(found)) if len(found) > 1 else found[0]


@function("operator.methodcaller", receiver=str)
def _methodcaller(frame: Frame, node: ast.AST, name: str, /, *args: Value, **keywords: Value) -> Value:
    return Partial(External("operator.methodcaller.__call__"), (name, Items(args)), tuple(keywords.items()))


@function("operator.methodcaller.__call__", receiver=str)
def _call_method(frame: Frame, node: ast.AST, name: str, args: Value, receiver: Value, /, **keywords: Value) -> Value:
    method = frame.attribute(receiver, name, node)
    return frame.call(method, Call(node, args.items, keywords)) if type(args) is Items else UNREAD
