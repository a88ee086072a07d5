"""Rows for functions whose shapes can be stated by naming axes: "cdist: XA[m k], XB[n k], metric -> m n".

In brackets, a word or a number is one axis, `?` is an axis of any size, `*name` is any number of axes, and `...` is any
number that broadcast with those of the other operands. A `?` after the brackets allows `None`. Parameters without
brackets have no bearing on shapes. Several results are separated by "|".
"""

import functools
import re
from collections.abc import Mapping
from typing import Final

from typedtensor.libraries.elements import ElementRule
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes.axes import require_rank
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import Value

_OPERAND: Final = re.compile(r"(\w+)\[(.*?)\]")
_BATCH: Final = "..."


class _Axes:
    """What the names of axes stand for in one call."""

    def __init__(self, function: str) -> None:
        self._function = function
        self._sizes: dict[str, tuple[Dim, str]] = {}
        self._runs: dict[str, Dims] = {}

    def read(self, operand: str, words: list[str], shape: Dims) -> None:
        run = next((word for word in words if word[0] in "*."), None)
        count = len(words) - (run is not None)
        require_rank(shape, f"`{operand}` of {self._function}", count, None if run else count)
        axis = 0
        for word in words:
            width = len(shape) - count if word == run else 1
            if word == _BATCH:
                batches = self._runs.get(word, ()), shape[axis : axis + width]
                self._runs[word] = broadcast(*batches, operation=self._function)
            elif word == run:
                self._runs[word] = shape[axis : axis + width]
            elif word != "?":
                self._match(word, shape[axis], f"axis {axis} of `{operand}` {show(shape)}")
            axis += width

    def _match(self, word: str, size: Dim, place: str) -> None:
        known, source = (int(word), "") if word.isdigit() else self._sizes.setdefault(word, (size, place))
        if differ(known, size):
            wanted = f"match {source}" if source else f"have size {known}"
            raise ShapeError(f"{self._function} needs {place} to {wanted}")
        self._sizes[word] = merge(known, size), source

    def shape(self, words: list[str]) -> Dims:
        return tuple(size for word in words for size in self._runs.get(word, (self._size(word),)))

    def _size(self, word: str) -> Dim:
        return int(word) if word.isdigit() else self._sizes.get(word, (UNKNOWN,))[0]


def by_axes(text: str, element: ElementRule | list[ElementRule] = "float64", names: tuple[str, ...] = ()) -> Row:
    """The row that a text states."""
    function, _, rest = text.partition(": ")
    parameters, _, results = rest.partition(" ->")
    operands = _OPERAND.findall(parameters)

    def rule(*shapes: Dims | None) -> Result:
        axes = _Axes(function)
        for (operand, words), shape in zip(operands, shapes, strict=True):
            if shape is not None:
                axes.read(operand, words.split(), shape)
        found = [axes.shape(result.split()) for result in results.split("|")]
        return found if len(found) > 1 else found[0]

    return Row(_OPERAND.sub(r"\1: data", parameters), rule, element, names=names)


def table(*texts: str, element: ElementRule | list[ElementRule] = "float64") -> dict[str, Row]:
    """Rows by their names. A text may start with several names."""
    parts = (text.partition(":") for text in texts)
    return {name: by_axes(f"{name}:{rest}", element) for names, _, rest in parts for name in names.split()}


_remembered: Final = functools.cache(by_axes)


def fit(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """The row that models call as `_fit(text, *operands, element="float64")`."""
    text, element = args[0], kwargs.get("element", "float64")
    if not isinstance(text, str):
        return UNKNOWN
    return _remembered(text, element if isinstance(element, str) else None)(args[1:], {})
