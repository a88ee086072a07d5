"""Proxies for scalar classes such as `float`, which could not be called on a traced value."""

from typing import Any

import numpy as np

from typedtensor.compiler.tracing.graph import TraceError
from typedtensor.compiler.tracing.proxies import TypeProxy, real_form
from typedtensor.compiler.tracing.values import as_number, as_traced, call_numpy, cast, from_nodes, is_constant


class ScalarClass(TypeProxy):
    """Converts traced values, and serves as a dtype and in `isinstance` as the class does."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if is_constant(args):
            return call_numpy(self._real, *args, **kwargs)
        traced = as_traced(*args)
        converted = from_nodes(cast(traced.nodes, self.dtype).copy()[()])
        if issubclass(self._real, np.generic):
            return converted
        if self._real is bool and traced.size == 1:
            return as_number(as_traced(converted).reshape(()))
        if traced.ndim:
            raise TraceError(f"an array is converted to {self._real.__name__}")
        return as_number(converted)

    def __getattr__(self, name: str) -> Any:
        # NumPy reads the attribute `dtype` of an object that is given as one.
        return np.dtype(self._real) if name == "dtype" else getattr(self._real, name)

    def __or__(self, other: Any) -> Any:
        return self._real | real_form(other)

    def __ror__(self, other: Any) -> Any:
        return other | self._real


SCALAR_CLASSES: dict[type, ScalarClass] = {cls: ScalarClass(cls) for cls in (float, int, bool, np.float64, np.float32)}
