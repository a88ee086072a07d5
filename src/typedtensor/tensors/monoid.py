"""What `fold_map` combines its results with."""

from collections.abc import Callable
from typing import Generic, NamedTuple

from typedtensor.tensors.aliases import T


class Monoid(NamedTuple, Generic[T]):
    """An associative `combine` and the value `empty` that it leaves others unchanged by."""

    empty: T
    combine: Callable[[T, T], T]
