"""The `Tensor` class: construction, attributes and indexing. Its base classes hold the other methods."""

from __future__ import annotations

import itertools
import math
import numbers
import operator
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, overload

import numpy as np

from typedtensor.runtime.dispatch.operations import Shortcut, accelerated_exactly
from typedtensor.runtime.dispatch.routines import with_routine
from typedtensor.runtime.storage import Storage, register_tensor_class, wrap
from typedtensor.runtime.tensors import constructors
from typedtensor.runtime.tensors.aliases import AnyTensor, E, ElementType, Int, NDArray, Operand, S, U
from typedtensor.runtime.tensors.conversion import to_argument, to_indices, to_operand
from typedtensor.runtime.tensors.elements import as_gathered, convert_array
from typedtensor.runtime.tensors.exchange import Exchange
from typedtensor.runtime.tensors.explaining import REFUSALS, explain, explained
from typedtensor.runtime.tensors.operators import Operators
from typedtensor.runtime.tensors.rearranging import Rearrangements
from typedtensor.runtime.tensors.reductions import Reductions
from typedtensor.runtime.tensors.scattering import gather
from typedtensor.runtime.tensors.tensor_type import TensorType
from typedtensor.runtime.tensors.traversing import Traversals
from typedtensor.runtime.tensors.updating import At
from typedtensor.runtime.tensors.wrapping import as_part, as_result, as_tensor, as_transposed, element_class

PICKLE_FORMAT = 1


class Tensor(Operators[S, E], Reductions[S, E], Rearrangements[S, E], Traversals[S, E], Exchange, Generic[S, E]):
    """An immutable array whose shape `S` and element type `E` are in its type.

    Calling the type checks data against it, and copies the data: `Tensor[Shape[L[2]], float]([1, 2])`.
    """

    __slots__ = ()
    __module__ = "typedtensor"  # Pickles name the public module, and so opening one loads the whole library.
    __hash__: ClassVar[None] = None  # type: ignore[assignment]  # `==` is elementwise

    def __new__(cls, data: object) -> Self:
        tensor: Self = constructors.from_nested(cls, data)
        return tensor

    @classmethod
    def from_flat(cls, elements: Iterable[Any], /) -> Self:
        """The tensor of this type with these elements, in row-major order. One size may be left unknown."""
        tensor: Self = constructors.from_flat(cls, elements)
        return tensor

    @classmethod
    def unzip(cls, pairs: Iterable[tuple[Any, Any]], /) -> tuple[Self, Self]:
        """The two tensors of this type whose `zip` is `pairs`."""
        both: tuple[Self, Self] = constructors.from_pairs(cls, pairs)
        return both

    if not TYPE_CHECKING:

        def __class_getitem__(cls, arguments):
            return TensorType(cls, super().__class_getitem__(arguments).__args__)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from typedtensor.runtime.tensors.pydantic_field import core_schema

        return core_schema(source, handler.generate_schema)

    @property
    def shape(self) -> S:
        shape: S = self._array.shape
        return shape

    @property
    def ndim(self) -> int:
        return self._array.ndim

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._array.size

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's type of the stored elements: `object` for classes such as `Fraction`."""
        dtype: np.dtype[Any] = self._array.dtype
        return dtype

    @property
    def element_strides(self) -> tuple[int, ...]:
        """For each axis, how many elements one step along it passes in row-major order."""
        shape = self._array.shape
        return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))

    @property
    @accelerated_exactly
    @Shortcut(attrgetter("T"), as_tensor, is_unary=True).declare
    def T(self) -> Tensor[Any, E]:
        """The axes reversed."""
        return as_transposed(self._array.T)

    @property
    @accelerated_exactly
    @Shortcut(attrgetter("mT"), as_tensor, is_unary=True).declare
    def mT(self) -> Tensor[Any, E]:
        """The last two axes exchanged."""
        try:
            return as_transposed(self._array.mT)
        except REFUSALS as error:
            explain(error, "Tensor.mT", self)
            raise

    @property
    def real(self) -> Tensor[S, Any]:
        return as_tensor(self._array.real)

    @property
    def imag(self) -> Tensor[S, Any]:
        return as_tensor(self._array.imag)

    @property
    @with_routine("updating.at")
    def at(self) -> At[S, E]:
        """Changed copies: `t.at[index].set(value)`, `.add(value)`, `.set_elems(elements)` and `.map(f)`."""
        return At(self)

    @overload
    def __getitem__(self, index: slice | None, /) -> Tensor[Any, E]: ...
    @overload
    def __getitem__(self, index: object, /) -> Any: ...
    @with_routine("indexing.get_item")
    def __getitem__(self, index: Any, /) -> Any:
        try:
            if type(index) is Tensor or type(index) is np.ndarray:
                return as_part(gather(self._array, to_indices(index)))
            selected = self._array[index]
            if type(index) is tuple and type(selected) is np.ndarray and not selected.size:
                # NumPy reads an empty index that is no ndarray as integers, even when it is a mask.
                selected = self._array[to_indices(index)]
        except REFUSALS as error:
            explain(error, "Tensor.__getitem__", self, index)
            raise
        return as_part(selected)

    def __len__(self) -> int:
        try:
            return len(self._array)
        except TypeError as error:
            explain(error, "Tensor.__len__", self)
            raise

    @with_routine("indexing.iterate")
    @explained("Tensor.__iter__")
    def __iter__(self) -> Iterator[Any]:
        """The subtensors along the first axis; for a vector, its elements."""
        if self._array.ndim > 1:
            return map(operator.getitem, itertools.repeat(self), range(len(self._array)))
        return map(as_result, self._array)

    def __contains__(self, value: object) -> bool:
        return to_operand(value, self._array) in self._array

    def __bool__(self) -> bool:
        return bool(self._array)

    def __int__(self) -> int:
        return int(self._array)

    def __float__(self) -> float:
        return float(self._array)

    def __complex__(self) -> complex:
        return complex(self._array)

    @explained("Tensor.item")
    def item(self) -> E:
        """The only element."""
        element: E = as_result(self._array.reshape(())[()])
        return element

    def equals(self, other: object, /) -> bool:
        """Whether `other` is a tensor with this shape and equal elements."""
        return isinstance(other, Storage) and bool(np.array_equal(self._array, other._array))

    @overload
    def astype(self, /, dtype: type[U]) -> Tensor[S, U]: ...
    @overload
    def astype(self, /, dtype: ElementType) -> Tensor[S, Any]: ...
    @explained("Tensor.astype")
    def astype(self, /, dtype: Any) -> Any:
        """The elements converted as NumPy does it, which may round or truncate; to a class, by calling it."""
        return as_tensor(convert_array(self._array, dtype))

    def conj(self) -> Tensor[S, E]:
        """Each element's complex conjugate."""
        return as_tensor(self._array.conj())

    @explained("Tensor.dot")
    def dot(self, other: AnyTensor, /) -> Any:
        """As `numpy.dot`, which for vectors and matrices is `self @ other`."""
        return as_result(self._array.dot(other._array))

    @explained("Tensor.round")
    def round(self, /, decimals: Int = 0) -> Tensor[S, E]:
        """Each element rounded. Halves go to the even neighbour."""
        if self._array.dtype.hasobject:
            return as_tensor(np.frompyfunc(round, 2, 1)(self._array, operator.index(decimals)))
        return as_tensor(self._array if self._array.dtype == bool else self._array.round(decimals))

    @explained("Tensor.clip")
    def clip(self, /, min: Operand | None = None, max: Operand | None = None) -> AnyTensor:
        """Each element brought within the bounds."""
        low: Any = None if min is None else to_argument(min)
        high: Any = None if max is None else to_argument(max)
        return as_gathered(self._array.clip(low, high), (self, low, high))

    def __repr__(self) -> str:
        prefix = f"{type(self).__name__}("
        formatter: Any = {"object": _show_object}
        body = np.array2string(self._array, separator=", ", prefix=prefix, formatter=formatter)
        return f"{prefix}{body}, shape={self._array.shape}, dtype={element_class(self._array).__name__})"

    def __format__(self, spec: str, /) -> str:
        """A format such as `.2f` applies to each element."""
        if not spec:
            return str(self)
        return np.array2string(self._array, separator=", ", formatter={"all": lambda element: format(element, spec)})

    def __copy__(self) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (PICKLE_FORMAT, type(self), np.asarray(self))


def _show_object(element: object) -> str:
    return str(element) if isinstance(element, numbers.Number) else repr(element)


def restore(version: int, cls: type[AnyTensor], array: NDArray) -> AnyTensor:
    """Rebuild a pickled tensor. Stored pickles name this function, so it must stay here."""
    if version != PICKLE_FORMAT:
        raise ValueError(f"This pickle has format {version}, and this typedtensor reads format {PICKLE_FORMAT}")
    # The copy matters: with out-of-band buffers, the array lies in memory that the caller still holds.
    tensor: AnyTensor = wrap(np.array(array, array.dtype.newbyteorder("=")), cls)
    return tensor


register_tensor_class(Tensor)
