"""The operators of `Tensor`, with NumPy's broadcasting and promotion."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeAlias, overload

from numpy import ndarray

from typedtensor.runtime.dispatch.operations import Shortcut, accelerated, accelerated_exactly
from typedtensor.runtime.storage import Storage, blank_tensor
from typedtensor.runtime.tensors.aliases import AnyTensor, Batch, E, K, N, NDArray, Operand, S, Stack
from typedtensor.runtime.tensors.conversion import PLAIN_SCALARS, to_operand
from typedtensor.runtime.tensors.explaining import REFUSALS, explain
from typedtensor.runtime.tensors.widening import allowing_negative_exponents
from typedtensor.runtime.tensors.wrapping import as_result, as_tensor

if TYPE_CHECKING:
    from typedtensor.runtime.tensors.tensor import Tensor

    _OpenRows: TypeAlias = Tensor[tuple[int], Any] | Tensor[tuple[int, Any], Any] | Tensor[tuple[Any, int, Any], Any]

    class _OpenRank(Protocol):
        """A tensor of `Shape[int, ...]`. Named by that shape, Pyright would take `Shape[M, N]` for one too."""

        def _may_have(self, shape: tuple[int, ...], /) -> None: ...


_SPECIAL: dict[str, Callable[[Any, Any], Any]] = {"divmod": divmod, "pow": allowing_negative_exponents(operator.pow)}


def _binary(name: str, compute: Callable[[Any, Any], Any], finish: Callable[[Any], Any], is_reflected: bool) -> Any:
    def method(self: Storage, other: Any, /) -> Any:
        # `isinstance` and a call of `wrap` would be a quarter of what this adds to NumPy's time.
        kind = type(other)
        if kind is type(self):
            operand = other._array
        elif kind in PLAIN_SCALARS:
            operand = other
        elif (operand := to_operand(other, self._array)) is NotImplemented:
            return NotImplemented
        try:
            result = compute(operand, self._array) if is_reflected else compute(self._array, operand)
        except REFUSALS as error:
            explain(error, f"Tensor.{name}", self, other)
            raise
        if type(result) is not ndarray:
            return finish(result)
        tensor = blank_tensor()
        tensor._array = result
        return tensor

    method.__name__, method.__qualname__ = name, f"Tensor.{name}"
    return Shortcut(compute, finish, is_reflected=is_reflected).declare(method)


def _binary_pair(name: str, finish: Callable[[Any], Any] = as_tensor) -> tuple[Any, Any]:
    """An operator and its reflection."""
    compute = _SPECIAL.get(name) or getattr(operator, f"__{name}__")
    return _binary(f"__{name}__", compute, finish, False), _binary(f"__r{name}__", compute, finish, True)


def _comparison(name: str) -> Any:
    return _binary(name, getattr(operator, name), as_tensor, False)


class Operators(Storage, Generic[S, E]):
    """The part of `Tensor` that is its operators."""

    __slots__ = ()

    @accelerated_exactly
    @Shortcut(operator.neg, as_tensor, is_unary=True).declare
    def __neg__(self) -> Tensor[S, E]:
        return as_tensor(-self._array)

    def __pos__(self) -> Tensor[S, E]:
        return as_tensor(+self._array)

    def __invert__(self) -> Tensor[S, E]:
        return as_tensor(~self._array)

    @accelerated_exactly
    @Shortcut(abs, as_tensor, is_unary=True).declare
    def __abs__(self) -> Tensor[S, Any]:
        return as_tensor(abs(self._array))

    if TYPE_CHECKING:

        def __add__(self, other: Operand | E, /) -> AnyTensor: ...
        def __radd__(self, other: Operand | E, /) -> AnyTensor: ...
        def __sub__(self, other: Operand | E, /) -> AnyTensor: ...
        def __rsub__(self, other: Operand | E, /) -> AnyTensor: ...
        def __mul__(self, other: Operand | E, /) -> AnyTensor: ...
        def __rmul__(self, other: Operand | E, /) -> AnyTensor: ...
        def __truediv__(self, other: Operand | E, /) -> AnyTensor: ...
        def __rtruediv__(self, other: Operand | E, /) -> AnyTensor: ...
        def __floordiv__(self, other: Operand | E, /) -> AnyTensor: ...
        def __rfloordiv__(self, other: Operand | E, /) -> AnyTensor: ...
        def __mod__(self, other: Operand | E, /) -> AnyTensor: ...
        def __rmod__(self, other: Operand | E, /) -> AnyTensor: ...
        def __divmod__(self, other: Operand, /) -> tuple[AnyTensor, AnyTensor]: ...
        def __rdivmod__(self, other: Operand, /) -> tuple[AnyTensor, AnyTensor]: ...
        def __pow__(self, other: Operand | E, /) -> AnyTensor: ...
        def __rpow__(self, other: Operand | E, /) -> AnyTensor: ...
        def __and__(self, other: Operand | E, /) -> AnyTensor: ...
        def __rand__(self, other: Operand | E, /) -> AnyTensor: ...
        def __or__(self, other: Operand | E, /) -> AnyTensor: ...
        def __ror__(self, other: Operand | E, /) -> AnyTensor: ...
        def __xor__(self, other: Operand | E, /) -> AnyTensor: ...
        def __rxor__(self, other: Operand | E, /) -> AnyTensor: ...
        def __lshift__(self, other: Operand | E, /) -> AnyTensor: ...
        def __rlshift__(self, other: Operand | E, /) -> AnyTensor: ...
        def __rshift__(self, other: Operand | E, /) -> AnyTensor: ...
        def __rrshift__(self, other: Operand | E, /) -> AnyTensor: ...
        def __lt__(self, other: Operand | E, /) -> Tensor[Any, bool]: ...
        def __le__(self, other: Operand | E, /) -> Tensor[Any, bool]: ...
        def __gt__(self, other: Operand | E, /) -> Tensor[Any, bool]: ...
        def __ge__(self, other: Operand | E, /) -> Tensor[Any, bool]: ...
        def __eq__(self, other: object, /) -> Tensor[Any, bool]: ...  # type: ignore[override]
        def __ne__(self, other: object, /) -> Tensor[Any, bool]: ...  # type: ignore[override]

        def _may_have(self, shape: S, /) -> None: ...

        # These are what lets a checker without the plugin compare the inner sizes. An `int` size fits any.
        @overload
        def __matmul__(
            self: Operators[tuple[K], Any], other: Tensor[tuple[K], Any] | Tensor[tuple[int], Any] | _OpenRank, /
        ) -> Any: ...
        @overload  # Only a shape that is `Any` fits these two. Pyright would guess its rank from the next ones.
        def __matmul__(self, other: Tensor[tuple[str], Any], /) -> AnyTensor: ...
        @overload
        def __matmul__(self: Operators[tuple[str], Any], other: AnyTensor, /) -> AnyTensor: ...
        @overload
        def __matmul__(
            self: Operators[tuple[*Batch, K], Any], other: Tensor[tuple[K], Any], /
        ) -> Tensor[tuple[*Batch], Any]: ...
        @overload
        def __matmul__(
            self: Operators[tuple[*Batch, K], Any], other: Tensor[tuple[K, N], Any], /
        ) -> Tensor[tuple[*Batch, N], Any]: ...
        @overload
        def __matmul__(
            self: Operators[tuple[*Batch, K], Any], other: Tensor[tuple[*Stack, K, N], Any] | _OpenRows | _OpenRank, /
        ) -> AnyTensor: ...
        @overload
        def __matmul__(
            self: Operators[tuple[Any, int], Any] | Operators[tuple[Any, Any, int], Any], other: AnyTensor, /
        ) -> AnyTensor: ...
        @overload
        def __matmul__(self: Operators[tuple[int], Any] | _OpenRank, other: AnyTensor, /) -> Any: ...
        @overload
        def __matmul__(self, other: NDArray | list[Any], /) -> Any: ...
        def __matmul__(self, other: Any, /) -> Any: ...
        def __rmatmul__(self, other: list[Any], /) -> Any: ...

    else:
        __add__, __radd__ = map(accelerated_exactly, _binary_pair("add"))
        __sub__, __rsub__ = map(accelerated_exactly, _binary_pair("sub"))
        __mul__, __rmul__ = map(accelerated_exactly, _binary_pair("mul"))
        __truediv__, __rtruediv__ = map(accelerated_exactly, _binary_pair("truediv"))
        __floordiv__, __rfloordiv__ = _binary_pair("floordiv")
        __mod__, __rmod__ = _binary_pair("mod")
        __divmod__, __rdivmod__ = _binary_pair("divmod", lambda pair: tuple(map(as_tensor, pair)))
        __pow__, __rpow__ = _binary_pair("pow")
        __and__, __rand__ = _binary_pair("and")
        __or__, __ror__ = _binary_pair("or")
        __xor__, __rxor__ = _binary_pair("xor")
        __lshift__, __rlshift__ = _binary_pair("lshift")
        __rshift__, __rrshift__ = _binary_pair("rshift")
        __matmul__, __rmatmul__ = map(accelerated, _binary_pair("matmul", as_result))
        __lt__, __le__, __gt__, __ge__ = map(_comparison, ("__lt__", "__le__", "__gt__", "__ge__"))
        __eq__, __ne__ = map(_comparison, ("__eq__", "__ne__"))
