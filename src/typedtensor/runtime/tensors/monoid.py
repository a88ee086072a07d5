"""What `fold_map` combines its results with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from typedtensor.runtime.tensors.aliases import T


@dataclass(frozen=True)
class Monoid(Generic[T]):
    """An associative `combine` and the value `empty` that it leaves others unchanged by."""

    empty: T
    combine: Callable[[T, T], T]
