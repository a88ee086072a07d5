"""The methods of `Tensor` that rearrange, add or drop elements."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Generic

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from typedtensor.runtime.dispatch.routines import with_routine
from typedtensor.runtime.storage import Storage
from typedtensor.runtime.tensors.aliases import AnyTensor, Axis, Data, E, Int, Ints, NDArray, Operand, S
from typedtensor.runtime.tensors.conversion import PLAIN_SCALARS, to_array, to_elements_of, to_indices
from typedtensor.runtime.tensors.explaining import explained
from typedtensor.runtime.tensors.wrapping import as_tensor

if TYPE_CHECKING:
    from typedtensor.runtime.tensors.tensor import Tensor


class Rearrangements(Storage, Generic[S, E]):
    """The part of `Tensor` that moves elements. Results share storage wherever NumPy's would."""

    __slots__ = ()

    @with_routine("shaping.reshape")
    @explained("Tensor.reshape")
    def reshape(self, /, shape: Ints, *more: Int) -> Tensor[Any, E]:
        """The same elements in another shape, given as a tuple or size by size. One size may be -1."""
        array: Any = self._array
        return as_tensor(array.reshape(shape, *more))

    def flatten(self) -> Tensor[Any, E]:
        """The elements as a vector."""
        return as_tensor(self._array.ravel())

    ravel = flatten

    @explained("Tensor.diagonal")
    def diagonal(self, /, offset: Int = 0, axis1: Int = 0, axis2: Int = 1) -> Tensor[Any, E]:
        """The diagonal of two axes, as the last axis."""
        return as_tensor(self._array.diagonal(offset, axis1, axis2))

    @explained("Tensor.transpose")
    def transpose(self, /, *axes: Ints) -> Tensor[Any, E]:
        """The axes in the given order, by default reversed."""
        array: Any = self._array
        return as_tensor(array.transpose(*axes))

    @explained("Tensor.swapaxes")
    def swapaxes(self, axis1: Int, axis2: Int, /) -> Tensor[Any, E]:
        """Two axes exchanged."""
        return as_tensor(self._array.swapaxes(axis1, axis2))

    @explained("Tensor.squeeze")
    def squeeze(self, /, axis: Axis | None = None) -> Tensor[Any, E]:
        """Without the given axes, which must have size 1; by default without all that have."""
        return as_tensor(self._array.squeeze(axis))

    @explained("Tensor.repeat")
    def repeat(self, /, repeats: Int | Data, axis: Int | None = None) -> Tensor[Any, E]:
        """Each subtensor along `axis` repeated; with no axis, each element."""
        return as_tensor(self._array.repeat(to_indices(repeats), axis))

    @explained("Tensor.take")
    def take(self, /, indices: Data, axis: Int | None = None) -> Tensor[Any, E]:
        """The subtensors at `indices` along `axis`; with no axis, the elements in row-major order."""
        return as_tensor(self._array.take(to_indices(indices), axis))

    @explained("Tensor.prepend")
    def prepend(self, /, sub: Operand | E, axis: Int = 0) -> AnyTensor:
        """With `sub`, which has this shape less `axis`, before the first subtensor along that axis."""
        return as_tensor(np.concatenate((_layer(self._array, sub, axis), self._array), axis))

    @explained("Tensor.append")
    def append(self, /, sub: Operand | E, axis: Int = 0) -> AnyTensor:
        """With `sub`, which has this shape less `axis`, after the last subtensor along that axis."""
        return as_tensor(np.concatenate((self._array, _layer(self._array, sub, axis)), axis))

    @explained("Tensor.remove")
    def remove(self, /, index: Int, axis: Int = 0) -> Tensor[Any, E]:
        """Without the subtensor at `index` along `axis`."""
        return as_tensor(np.delete(self._array, operator.index(index), operator.index(axis)))


def _layer(array: NDArray, sub: Any, axis: Int) -> NDArray:
    """`sub` with an axis of size 1 to join it by. As in arithmetic, a Python number adapts to the array."""
    if array.dtype.hasobject:
        layer = to_elements_of(array, sub)
    else:
        layer = to_array(sub, np.result_type(array, sub) if type(sub) in PLAIN_SCALARS else None)
    place = normalize_axis_index(operator.index(axis), layer.ndim + 1)
    return layer.reshape((*layer.shape[:place], 1, *layer.shape[place:]))
