"""`@unroll`: a whole function as one kernel for each set of shapes."""

from __future__ import annotations

import functools
import importlib
import sys
import types
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from typedtensor.compiler.cliffs import Cliff
from typedtensor.compiler.errors import UnrollError, UnrollWarning
from typedtensor.runtime.dispatch.entry import LOCK, Entry, natively_callable

if TYPE_CHECKING:
    from typedtensor.compiler.native.kernel import Kernel
    from typedtensor.compiler.plan import Plan
    from typedtensor.compiler.specialising import Specialiser

__all__ = ["UnrollError", "UnrollWarning", "Unrolled", "unroll"]

P = ParamSpec("P")
Q = ParamSpec("Q")
R = TypeVar("R", covariant=True)
T = TypeVar("T")


def unroll(function: Callable[P, T], /) -> Unrolled[P, T]:
    """Compile a function of small tensors, ndarrays and numbers to machine code.

    The first call with each set of shapes traces and compiles it. What cannot be unrolled, such as a write to an
    argument, raises `UnrollError`. A call with large arrays runs the function as it is, after one `UnrollWarning`.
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

    def __init__(self, definition: Callable[P, R], cliff: Cliff | None = None) -> None:
        super().__init__(definition)
        if sys.version_info >= (3, 14):  # `update_wrapper` leaves them to be worked out, which only functions do.
            import annotationlib

            self.__annotations__ = annotationlib.get_annotations(definition, format=annotationlib.Format.FORWARDREF)
        self._cliff = cliff or Cliff(definition)
        self._specialisers: dict[frozenset[int], Specialiser] = {}
        self.batch_axes: dict[Hashable, frozenset[int]] = {}  # for the shapes of recent batches, the mapped arguments

    def batched(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call the function for each index of a leading axis, in one native loop, and stack the results.

        An argument without that axis is shared. Annotations say which those are; where there are none the shapes must
        leave no doubt, or else `batched_over` can name the others.
        """
        return _batching().run_batch(self, args, kwargs, None)

    def batched_over(self, *names: str) -> Callable[..., Any]:
        """`batched`, with the leading axis on exactly these parameters."""
        return functools.partial(_run_batch_over, self, names)

    def miss(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.specialiser().call(args, kwargs)

    def specialiser(self, varying: frozenset[int] = frozenset()) -> Specialiser:
        """The kernels of single calls, or those of batches in which nothing of these arguments can be a constant."""
        if varying not in self._specialisers:
            with LOCK:
                from typedtensor.compiler.specialising import Specialiser
                from typedtensor.compiler.tracing.trace import Options

                made = Specialiser(self.definition, self._cliff, Options(varying=varying), None if varying else self)
                self._specialisers.setdefault(varying, made)
        return self._specialisers[varying]

    @property
    def compiled(self) -> list[Kernel]:
        """The kernels of single calls so far."""
        return self.specialiser().kernels

    def plan(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Plan:
        """Trace a call, without compiling it."""
        return self.specialiser().plan(args, kwargs)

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
    return _batching().run_batch(function, args, kwargs, names)


@functools.cache
def _batching() -> types.ModuleType:
    with LOCK:
        return importlib.import_module("typedtensor.compiler.batching")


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
