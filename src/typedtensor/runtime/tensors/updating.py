"""Functional updates: `t.at[index].set(value)` is a changed copy of `t`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sized
from typing import TYPE_CHECKING, Any, Generic

from typedtensor.runtime.dispatch.routines import with_routine
from typedtensor.runtime.tensors.aliases import E, NDArray, Operand, S
from typedtensor.runtime.tensors.conversion import from_elements, to_indices
from typedtensor.runtime.tensors.elements import cast_array
from typedtensor.runtime.tensors.explaining import REFUSALS, explain
from typedtensor.runtime.tensors.scattering import scatter
from typedtensor.runtime.tensors.widening import may_widen, to_written
from typedtensor.runtime.tensors.wrapping import as_tensor, flat_elements

if TYPE_CHECKING:
    from typedtensor.runtime.tensors.tensor import Tensor


class At(Generic[S, E]):
    """`t.at`, waiting for an index."""

    __slots__ = ("_tensor",)

    def __init__(self, tensor: Tensor[S, E]) -> None:
        self._tensor = tensor

    @with_routine("updating.selection")
    def __getitem__(self, index: object, /) -> Selection[S, E]:
        return Selection(self._tensor, index)


class Selection(Generic[S, E]):
    """`t.at[index]`. Its methods return a changed copy of `t`.

    Floats make an `int` tensor a `float` one, as in arithmetic. Other values must fit the element type.
    """

    __slots__ = ("_index", "_tensor")

    def __init__(self, tensor: Tensor[S, E], index: object) -> None:
        self._tensor, self._index = tensor, index

    @with_routine("updating.set_selection")
    def set(self, value: Operand | E, /) -> Tensor[S, E]:
        """With `value` broadcast over the selection."""
        try:
            return self._replaced(to_written(self._tensor._array, value))
        except REFUSALS as error:
            explain(error, "Tensor.at.set", self._tensor, self._index, value)
            raise

    def add(self, value: Operand | E, /) -> Tensor[S, E]:
        """With `value` broadcast over the selection and added to it, once for each time that a position is named."""
        try:
            array = self._tensor._array
            array = array.astype(int) if array.dtype.kind == "b" else array  # NumPy's sum of booleans is their "or".
            values = to_written(array, value)
            return as_tensor(scatter(cast_array(array, values.dtype), to_indices(self._index), values, True))
        except REFUSALS as error:
            explain(error, "Tensor.at.add", self._tensor, self._index, value)
            raise

    def set_elems(self, elements: Iterable[Any], /) -> Tensor[S, E]:
        """With the selection's elements replaced, in row-major order. The count must match."""
        selected = self._selected("set_elems", elements)
        given = list(itertools.islice(elements, selected.size + 1))
        if len(given) != selected.size:
            from typedtensor.shapes.declaring import overfilled, require_count

            is_cut_short = len(given) > selected.size and not isinstance(elements, Sized)
            if is_cut_short:
                raise overfilled(selected.shape)
            require_count(selected.shape, len(elements) if isinstance(elements, Sized) else len(given))
        return self._filled(selected, given)

    def map(self, f: Callable[[E], object], /) -> Tensor[S, E]:
        """With `f(x)` for each element `x` of the selection."""
        selected = self._selected("map", f)
        return self._filled(selected, [f(element) for element in flat_elements(selected)])

    def _selected(self, method: str, argument: object) -> NDArray:
        try:
            return as_tensor(self._tensor._array[to_indices(self._index)])._array
        except REFUSALS as error:
            explain(error, f"Tensor.at.{method}", self._tensor, self._index, argument)
            raise

    def _filled(self, selected: NDArray, elements: list[Any]) -> Tensor[S, E]:
        element = None if elements and may_widen(selected) else selected.dtype
        values = as_tensor(from_elements(elements, selected.shape, element))
        return self._replaced(to_written(self._tensor._array, values))

    def _replaced(self, values: NDArray) -> Tensor[S, E]:
        return as_tensor(scatter(cast_array(self._tensor._array, values.dtype), to_indices(self._index), values, False))
