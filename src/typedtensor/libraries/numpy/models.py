"""NumPy's classes whose objects hold shapes, written as Python for the engine to follow. This is never imported.

`np.frompyfunc` and `np.nditer` have no rules, so what goes through them here comes out unknown.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np


class broadcast:
    def __init__(self, *arrays: Any) -> None:
        self._arrays = arrays
        self.shape = np.broadcast_shapes(*[np.asarray(array).shape for array in arrays])
        self.nd = self.ndim = len(self.shape)
        self.size = np.empty(self.shape).size
        self.numiter = len(arrays)

    def __iter__(self) -> Iterator[Any]:
        return np.nditer(self._arrays)


def ndindex(*shape: Any) -> Iterator[tuple[int, ...]]:
    sizes = shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape
    return itertools.product(*[range(size) for size in sizes])


class vectorize:
    def __init__(
        self,
        pyfunc: Any = None,
        otypes: Any = None,
        doc: Any = None,
        excluded: Any = None,
        cache: bool = False,
        signature: Any = None,
    ) -> None:
        self.pyfunc = pyfunc
        self._is_plain = pyfunc is not None and excluded is None and signature is None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not self._is_plain or kwargs or not args:
            return np.frompyfunc(self.pyfunc, 1, 1)(*args, **kwargs)
        arrays = np.broadcast_arrays(*args)
        results = [self.pyfunc(*[array.flat[0] for array in arrays]) for _ in np.nditer(arrays)]
        if isinstance(results[0], tuple):
            return tuple(np.empty(arrays[0].shape, np.result_type(part)) for part in results[0])
        return np.empty(arrays[0].shape, np.result_type(results[0]))

    @property
    def excluded(self) -> Any:
        """A program that reads this may add to it, and so keep arguments from being broadcast."""
        self._is_plain = False
        return set()

    @excluded.setter
    def excluded(self, names: Any) -> None:
        self._is_plain = False
