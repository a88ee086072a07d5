"""A row's parameter list, and binding a call's arguments to it."""

import ast
from collections.abc import Mapping
from typing import NamedTuple

from typedtensor.values.kinds import FALSE, TRUE, Items, Value


class Parameter(NamedTuple):
    """`name: reader = default`. With `?` after its reader it may be `None`, which is then the default too."""

    name: str
    reader: str
    optional: bool
    required: bool
    default: Value


class Parameters:
    """A list such as "a: array, axis: axes?, dtype, keepdims: flag = False, **kwargs".

    A parameter with no reader may be left out, and `*name` gathers the remaining positional arguments in a tuple.
    """

    def __init__(self, text: str) -> None:
        entries = [entry.strip() for entry in text.split(", ") if entry]
        self._takes_any_keyword = "**kwargs" in entries
        entries = [entry for entry in entries if entry != "**kwargs"]
        starred = next((place for place, entry in enumerate(entries) if entry.startswith("*")), len(entries))
        self.all = [_parse(entry.lstrip("*")) for entry in entries if entry != "*"]
        self._positional = [parameter.name for parameter in self.all[:starred]]
        self._rest = self.all[starred].name if starred < len(entries) and entries[starred] != "*" else None
        self._names = {parameter.name for parameter in self.all} - {self._rest}
        self._required = {parameter.name for parameter in self.all if parameter.required}

    def bind(self, args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> dict[str, Value] | None:
        """The arguments given, by name, or `None` if the call does not fit."""
        bound = dict(zip(self._positional, args, strict=False))
        if self._rest is not None:
            bound[self._rest] = Items(args[len(self._positional) :])
        elif len(args) > len(self._positional):
            return None
        for name, value in kwargs.items():
            if name in bound or not (name in self._names or self._takes_any_keyword):
                return None
            bound[name] = value
        return bound if self._required <= bound.keys() else None


def _parse(entry: str) -> Parameter:
    declaration, _, default = entry.partition(" = ")
    name, _, reader = declaration.partition(": ")
    optional = reader.endswith("?")
    required = bool(reader) and not optional and not default
    return Parameter(name, reader.rstrip("?"), optional, required, _constant(ast.literal_eval(default or "None")))


def _constant(default: int | str | tuple[int, ...] | None) -> Value:
    if isinstance(default, bool):
        return TRUE if default else FALSE
    return Items(default) if isinstance(default, tuple) else default
