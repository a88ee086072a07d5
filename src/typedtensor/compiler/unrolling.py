"""`@unroll`: a whole function as one kernel for each set of shapes."""

from __future__ import annotations

import functools
import sys
import types
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

import numpy as np

from typedtensor.compiler.errors import UnrollError
from typedtensor.runtime.dispatch.entry import LOCK, Entry, natively_callable
from typedtensor.runtime.dispatch.sizes import is_small
from typedtensor.runtime.storage import Storage

if TYPE_CHECKING:
    from typedtensor.compiler.native.kernel import Kernel
    from typedtensor.compiler.plan import Plan

__all__ = ["UnrollError", "Unrolled", "unroll"]

P = ParamSpec("P")
Q = ParamSpec("Q")
R = TypeVar("R", covariant=True)
T = TypeVar("T")

MOST_NODES = 20_000
"""A longer program would take seconds to compile, and NumPy's own loops are by then nearly as fast."""
MOST_KERNELS = 64
"""For one function. Calls that need further kernels run as the plain function."""


def unroll(function: Callable[P, T], /) -> Unrolled[P, T]:
    """Compile a function of small tensors, ndarrays and floats to straight-line machine code.

    The first call with each set of shapes traces and compiles it. What cannot be unrolled, such as a branch on an
    element, raises `UnrollError`. A call with large arrays, or without llvmlite, runs the function as it is.
    """
    if isinstance(function, classmethod | staticmethod | property) or not callable(function):
        raise TypeError(f"unroll takes a function, not a {type(function).__name__}; put it directly above the `def`")
    return Unrolled(function)


@natively_callable
class Unrolled(Entry, Generic[P, R]):
    """What `unroll` returns. It is called like the function that it wraps, which is its `__wrapped__`."""

    if TYPE_CHECKING:
        __name__: str
        __wrapped__: Callable[P, R]

        def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R: ...

    def __init__(self, definition: Callable[P, R]) -> None:
        super().__init__(definition)
        self.compiled: list[tuple[Plan, Kernel]] = []
        self.batch_axes: dict[Hashable, frozenset[int]] = {}  # for the shapes of recent batches, the mapped arguments
        self._has_no_compiler = False

    def batched(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call the function for each index of a leading axis, in one native loop, and stack the results.

        An argument without that axis is shared. Annotations say which those are; where there are none the shapes must
        leave no doubt, or else `batched_over` can name the others.
        """
        from typedtensor.compiler.batching import run_batch

        return run_batch(self, args, kwargs, None)

    def batched_over(self, *names: str) -> Callable[..., Any]:
        """`batched`, with the leading axis on exactly these parameters."""
        return functools.partial(_run_batch_over, self, names)

    def miss(self, /, *args: Any, **kwargs: Any) -> Any:
        if self.kernel_for(args, kwargs) and self.table:
            return self.table.call(args, kwargs, self.definition)
        return self.definition(*args, **kwargs)

    def kernel_for(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Plan, Kernel] | None:
        """The plan and kernel of a call, made now if need be. None if it runs plainly."""
        if self._has_no_compiler:
            return None
        if found := self._compiled_for(args, kwargs):
            return found
        if len(self.compiled) >= MOST_KERNELS or not all(map(_suits_kernel, args)):
            return None
        # Tracing comes first, so that code written without llvmlite meets the errors that it would meet with it.
        plan, table = self.plan(args, kwargs), self.kernels()
        if table is None:
            self._has_no_compiler = True
            return None
        with LOCK:
            if len(self.compiled) < MOST_KERNELS and not self._compiled_for(args, kwargs):
                self.compiled.append((plan, table.add(plan, args)))
            if len(self.compiled) == MOST_KERNELS:
                table.stop_growing()
        return self._compiled_for(args, kwargs)

    def _compiled_for(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Plan, Kernel] | None:
        return next((entry for entry in self.compiled if entry[0].covers(args, kwargs)), None)

    def plan(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Plan:
        """Trace a call. If the call itself is at fault, this raises what the plain function raises."""
        with LOCK:
            from typedtensor.compiler.tracing.reporting import report
            from typedtensor.compiler.tracing.trace import Untraceable, trace

        try:
            return trace(self.definition, args, kwargs, MOST_NODES)
        except Untraceable as untraceable:
            failure = untraceable
        if not failure.is_certain:
            self.definition(*args, **kwargs)
        raise report(self.definition, failure.cause)

    @overload
    def __get__(self, instance: None, owner: type | None = None, /) -> Self: ...
    @overload
    def __get__(
        self: Unrolled[Concatenate[Any, Q], T], instance: object, owner: type | None = None, /
    ) -> Unrolled[Q, T]: ...
    def __get__(self, instance: object, owner: type | None = None, /) -> Any:
        return self if instance is None else BoundUnrolled(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        if _found_at(self.__module__, getattr(self, "__qualname__", "")) is not self:
            return unroll, (self.definition,)
        if self.definition.__module__ == "__main__" and isinstance(self.definition, types.FunctionType):
            return _restore, (self.portable,)
        return self.definition.__qualname__

    @functools.cached_property
    def portable(self) -> Any:
        """The definition under a name of its own: pickle finds it there, and cloudpickle sends its code along.

        The workers of a cluster do not have the client's `__main__`.
        """
        function: Any = self.definition
        copy = types.FunctionType(
            function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
        )
        copy.__kwdefaults__ = function.__kwdefaults__
        functools.update_wrapper(copy, function, updated=())
        del copy.__wrapped__  # type: ignore[attr-defined]
        copy.__qualname__ += ".portable"
        return copy


class BoundUnrolled(functools.partial[Any]):
    """An unrolled method together with its instance."""

    def batched(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.func.batched(*self.args, *args, **kwargs)  # type: ignore[attr-defined]

    def batched_over(self, *names: str) -> Callable[..., Any]:
        return functools.partial(_run_batch_over, self.func, names, *self.args)


def _run_batch_over(function: Any, names: tuple[str, ...], /, *args: Any, **kwargs: Any) -> Any:
    from typedtensor.compiler.batching import run_batch

    return run_batch(function, args, kwargs, names)


def _suits_kernel(value: object) -> bool:
    if isinstance(value, Storage):
        value = value._array
    return type(value) is not np.ndarray or is_small(value)


def _found_at(module: str, qualified_name: str) -> object:
    found: object = sys.modules.get(module)
    for name in qualified_name.split("."):
        found = getattr(found, name, None)
    return found


def _restore(portable: types.FunctionType) -> Any:
    """The function of that name if this process has it, with its kernels; otherwise a new one."""
    name = portable.__qualname__.removesuffix(".portable")
    existing = _found_at(portable.__module__, name)
    if isinstance(existing, Unrolled) and existing.portable is portable:
        return existing
    portable.__qualname__ = name
    return unroll(portable)
