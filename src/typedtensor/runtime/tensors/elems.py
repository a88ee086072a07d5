"""A tuple whose length is in its type."""

from __future__ import annotations

import operator
from typing import Any, Generic, SupportsIndex, overload

from typedtensor.runtime.tensors.aliases import E, N

_item = tuple.__getitem__


class Elems(tuple[E, ...], Generic[N, E]):
    """A tuple of `N` elements. The checker knows `N`, and checks indexing and unpacking against it."""

    __slots__ = ()

    @overload
    def __getitem__(self, index: SupportsIndex, /) -> E: ...
    @overload
    def __getitem__(self, index: slice, /) -> Elems[Any, E]: ...
    def __getitem__(self, index: Any, /) -> Any:
        try:
            return Elems(_item(self, index)) if type(index) is slice else _item(self, index)
        except IndexError:
            from typedtensor.shapes.indexing import check_position

            check_position(operator.index(index), (len(self),), 0)
            raise
