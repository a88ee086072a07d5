"""Arrays with a leading axis, inside tuples, dicts and dataclasses: taking their rows, and stacking results."""

import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from typedtensor.compiler.plan import Built, Choice, Leaf, Template, array_of
from typedtensor.compiler.tracing.results import Opaque, map_parts, parts_of
from typedtensor.runtime.storage import Storage, wrap
from typedtensor.shapes.errors import ShapeError

Array = np.ndarray[Any, Any]

ARRAYS: Any = (np.ndarray, Storage)
NUMERIC: Any = (*ARRAYS, np.generic, numbers.Number)


def row_of(stacks: Any, index: int) -> Any:
    """One row of each array. An array without rows has a made-up one, which shows the shape."""

    def row(part: Any) -> Any:
        if not isinstance(part, ARRAYS):
            return part
        if len(part):
            return part[index]
        ones = np.ones((1, *part.shape[1:]), part.dtype)
        return (wrap(ones) if isinstance(part, Storage) else ones)[0]

    return row(stacks) if isinstance(stacks, ARRAYS) else map_parts(row, stacks)


def holds_tensors(value: Any) -> bool:
    return any(isinstance(part, Storage) for part in parts_of(value))


class _Stack(Opaque):
    """The rows of one array or number of a result. `is_tensor` is None for numbers, which follow the arguments."""

    def __init__(self, array: Array, is_tensor: bool | None) -> None:
        self.array, self.is_tensor = array, is_tensor

    def widen(self, dtype: np.dtype[Any]) -> None:
        self.array = self.array.astype(np.promote_types(self.array.dtype, dtype), copy=False)


def _is_tensor(cls: type) -> bool | None:
    return issubclass(cls, Storage) if issubclass(cls, ARRAYS) else None


class Stacks:
    """A result whose arrays and numbers have a leading axis."""

    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._tree: Any = None
        self._is_started = False

    def take_outputs(self, outputs: list[Array], template: Template, fetch: Callable[[Any], Any]) -> None:
        """Start from the stacked outputs of a kernel. `fetch` gives what is handed back, and if it has rows."""

        def build(part: Template) -> Any:
            if isinstance(part, Leaf):
                return _Stack(outputs[part.output], _is_tensor(part.cls))
            if isinstance(part, Built):
                return part.build(*map(build, part.parts)) if part.parts else self._repeated(part.build())
            if isinstance(part, Choice):
                return _chosen(outputs[part.condition.output], build(part.one), build(part.other))
            value, has_rows = fetch(part)
            return map_parts(_copied_rows, value) if has_rows else self._repeated(value)

        self._tree, self._is_started = build(template), True

    def _repeated(self, result: Any) -> Any:
        def stack(part: Any) -> Any:
            if not _is_stackable(part):
                return part
            return _Stack(np.repeat(array_of(part)[None], self._rows, 0), _is_tensor(type(part)))

        return map_parts(stack, result)

    def store(self, index: int, result: Any) -> None:
        """Fill one row."""
        if not self._is_started:
            self._tree, self._is_started = self._repeated(result), True
        stacks, parts = list(parts_of(self._tree)), list(parts_of(result))
        forms = [stack.array.shape[1:] if type(stack) is _Stack else stack for stack in stacks]
        if forms != [array_of(part).shape if _is_stackable(part) else part for part in parts]:
            raise ShapeError(f"Cannot stack the results: that for row {index} differs in shape from the others")
        for stack, part in zip(stacks, parts, strict=True):
            if type(stack) is _Stack:
                stack.widen(array_of(part).dtype)
                if isinstance(part, np.ma.MaskedArray):
                    stack.array, stack.is_tensor = np.ma.asanyarray(stack.array), False
                stack.array[index] = part if isinstance(part, np.ndarray) else array_of(part)

    def result(self, as_tensors: bool) -> Any:
        """`as_tensors` is for the stacks of numbers."""

        def finished(part: Any) -> Any:
            if type(part) is not _Stack:
                return part
            return wrap(part.array) if (as_tensors if part.is_tensor is None else part.is_tensor) else part.array

        return map_parts(finished, self._tree)


def _is_stackable(part: Any) -> bool:
    if isinstance(part, str | None):
        return False
    is_special = isinstance(part, np.ndarray) and type(part) not in (np.ndarray, np.memmap)
    if not isinstance(part, NUMERIC) or (is_special and not isinstance(part, np.ma.MaskedArray)):
        raise TypeError(f"Cannot stack results that hold a {type(part).__name__}")
    return True


def _copied_rows(part: Any) -> Any:
    return _Stack(np.array(array_of(part)), _is_tensor(type(part))) if isinstance(part, ARRAYS) else part


def _chosen(condition: Array, one: Any, other: Any) -> Any:
    """The rows of `one` where the condition holds, and else those of `other`."""
    others = iter(list(parts_of(other)))

    def choose(first: Any) -> Any:
        second = next(others, ...)
        if type(first) is _Stack and type(second) is _Stack and first.array.shape == second.array.shape:
            where = condition.reshape(-1, *(1,) * (first.array.ndim - 1))
            return _Stack(np.where(where, first.array, second.array), first.is_tensor)
        if type(first) is _Stack or first != second:
            raise ShapeError("Cannot stack the results: they differ in shape from row to row")
        return first

    try:
        chosen = map_parts(choose, one)
        choose(...)  # Nothing of the other may be left.
    except ShapeError:
        if condition.any() and not condition.all():
            raise
        return one if condition.all() else other
    return chosen
