"""Evaluating a call's arguments, and binding them to a function's parameters."""

import ast
from collections.abc import Mapping, Sequence

from typedtensor.engine.dictionaries import entries_of
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.sequences import concatenate
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import LOST, Items, Sizes, Value
from typedtensor.values.objects import ABSENT, Entries, Function
from typedtensor.values.sequences import spread


def evaluate_arguments(frame: Frame, node: ast.Call) -> Call:
    args: list[Value] = []
    starred: tuple[int, ...] = ()
    for argument in node.args:
        if type(argument) is not ast.Starred:
            args.append(frame.evaluate(argument))
            continue
        value = frame.evaluate(argument.value)
        sequence = value if type(value) is Sizes else frame.iterate(value, argument.value)
        items = None if isinstance(sequence, Sizes) else spread(sequence)
        starred += (len(args),) if items is None else ()
        args += (sequence,) if items is None else items
    keywords: dict[str, Value] = {}
    call = Call(node, tuple(args), keywords, starred)
    for keyword in node.keywords:
        value = frame.evaluate(keyword.value)
        if (name := keyword.arg) is not None:
            keywords[name] = value
            continue
        entries = entries_of(frame, value, keyword) or Entries({}, value if value is not ABSENT else LOST)
        for key, entry in (*entries.known.items(), (None, entries.rest)):
            if type(key) is str and ABSENT not in members_of(entry):
                keywords[key] = entry
            elif entry is not ABSENT:
                call.has_more_keywords = True
                frame.run.escape(entry)
    return call


def bind(frame: Frame, function: Function, call: Call) -> dict[str, Value] | None:
    """The value of every parameter, or None if the call does not fit."""
    positional, single, named, vararg, kwarg = frame.run.info_of(function.node).parameters
    given = dict(zip(positional, call.args[: call.starred[0]] if call.starred else call.args))  # noqa: B905
    surplus = call.args[len(given) :]
    if call.starred and len(given) < len(positional):
        frame.run.escape(Items(surplus))
        surplus = ()
    if vararg is not None:
        given[vararg] = _gathered(frame, call, surplus)
    elif surplus and not call.starred:
        return None
    others: dict[Value, Value] = {}
    for name, value in call.keywords.items():
        if name in named and name not in given:
            given[name] = value
        elif name in named or kwarg is None:
            return None
        else:
            others[name] = value
    if kwarg is not None:
        given[kwarg] = frame.run.new_dict(Entries(others, LOST if call.has_more_keywords else ABSENT))
    for name in single:
        if name not in given:
            may_be_given = call.has_more_keywords or (bool(call.starred) and name in positional)
            if not may_be_given and name not in function.defaults:
                return None
            given[name] = LOST if may_be_given else function.defaults[name]
    return given


def _gathered(frame: Frame, call: Call, surplus: tuple[Value, ...]) -> Value:
    """What `*args` holds."""
    if not call.starred:
        return Items(surplus)
    first = len(call.args) - len(surplus)
    parts = [value if place in call.starred else Items((value,)) for place, value in enumerate(surplus, first)]
    return concatenate(frame, parts or [LOST], is_list=False)


def argument_nodes(names: Sequence[str], call: Call) -> Mapping[str, ast.expr]:
    """The expressions that a call gives for parameters of these names, as far as that can be told."""
    node = call.node
    if type(node) is not ast.Call or any(type(argument) is ast.Starred for argument in node.args):
        return {}
    positional = zip(names[max(len(call.args) - len(node.args), 0) :], node.args, strict=False)
    return dict(positional) | {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
