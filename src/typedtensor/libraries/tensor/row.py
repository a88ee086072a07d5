"""Rows whose results are tensors, or where no axis is left, elements."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from typedtensor.libraries.elements import ElementRule, exact, same
from typedtensor.libraries.numpy import ROWS as NUMPY_ROWS
from typedtensor.libraries.row import Row
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN
from typedtensor.values.kinds import Array, Element, Family, Items, Number, Repeated, Value


@dataclass(frozen=True, eq=False)
class TensorRow(Row):
    """An operation whose result is a tensor, even of rank 0."""

    family: Family = Family.TENSOR

    @classmethod
    def like(cls, name: str, element: ElementRule = same) -> Self:
        """With the rule of a NumPy function, whose parameters include ours."""
        row = NUMPY_ROWS[f"numpy.{name}"]
        assert isinstance(row, Row)
        return cls(row.signature, row.rule, element, takes_case=row.takes_case)

    # A tensor's element type is part of its static type, so an ndarray's kind alone is not enough to go by.
    def _elements(self, given: Mapping[str, Value]) -> list[Element]:
        return list(map(exact, super()._elements(given)))

    def _operands(self, given: Mapping[str, Value]) -> list[Array | Number]:
        operands = super()._operands(given)
        return [each if exact(each.element) is each.element else replace(each, element=None) for each in operands]


class ElementRow(TensorRow):
    """An operation that gives the element itself in place of rank 0. Where it may be either, it is unknown."""

    def __call__(self, args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        result = super().__call__(args, kwargs)
        keeps_an_axis = isinstance(result, Array) and result.shape == ANY_SHAPE and self._has_axes(args, kwargs) == 1
        return result if keeps_an_axis else as_element(result)

    @functools.cached_property
    def _has_axes(self) -> Row:
        """Gives 1 only if the result has an axis however the unknown ranks turn out."""
        return Row(
            self.signature, lambda *args, **case: int(self.rule(*args, **case) != ()), takes_case=self.takes_case
        )


class ReductionRow(TensorRow):
    """The same for a reduction along an axis, which is seldom the only one: of unknown rank, it is a tensor."""

    def __call__(self, args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
        result = super().__call__(args, kwargs)
        return result if isinstance(result, Array) and result.shape else as_element(result)


def as_element(value: Value) -> Value:
    if isinstance(value, Items):
        return replace(value, items=tuple(map(as_element, value.items)))
    if isinstance(value, Repeated):
        return replace(value, item=as_element(value.item))
    if not isinstance(value, Array) or value.shape not in ((), ANY_SHAPE):
        return value
    return UNKNOWN if value.shape or value.element is None else Number(value.element)


def is_tensor(value: Value) -> bool:
    return isinstance(value, Array) and value.family in (Family.TENSOR, Family.UNIT_VECTOR)
