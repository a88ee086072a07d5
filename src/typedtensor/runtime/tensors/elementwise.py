"""Functions of each element, with NumPy's broadcasting and promotion. Given only numbers, they return a number."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, overload

import numpy as np

from typedtensor.runtime.dispatch.operations import accelerated_exactly
from typedtensor.runtime.storage import Storage
from typedtensor.runtime.tensors import widening
from typedtensor.runtime.tensors.aliases import AnyTensor, Data, NDArray, Operand, S, Scalar
from typedtensor.runtime.tensors.conversion import PLAIN_SCALARS, to_argument, to_array
from typedtensor.runtime.tensors.elements import as_gathered
from typedtensor.runtime.tensors.explaining import REFUSALS, explain, explained
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.tensors.wrapping import as_reduced, as_tensor, element_class


class Unary(Protocol):
    @overload
    def __call__(self, x: Tensor[S, Any], /) -> Tensor[S, Any]: ...
    @overload
    def __call__(self, x: Scalar, /) -> Any: ...
    @overload
    def __call__(self, x: Data, /) -> AnyTensor: ...


class Binary(Protocol):
    @overload
    def __call__(self, x1: Data, x2: Operand, /) -> AnyTensor: ...
    @overload
    def __call__(self, x1: Scalar, x2: Data, /) -> AnyTensor: ...
    @overload
    def __call__(self, x1: Scalar, x2: Scalar, /) -> Any: ...


def _unary(name: str, special: Callable[[Any], Any] | None = None) -> Unary:
    compute = special or getattr(np, name)

    def function(x: Any, /) -> Any:
        try:
            if isinstance(x, Storage):
                return as_tensor(compute(x._array))
            # `real` returns a view, so an array is copied first.
            return as_reduced(compute(x if type(x) is float else to_array(x)))
        except TypeError as error:
            explain(error, name, x)
            raise

    return _named(function, name)


def _binary(name: str, special: Callable[[Any, Any], Any] | None = None) -> Binary:
    compute = special or getattr(np, name)

    def function(x1: Any, x2: Any, /) -> Any:
        try:
            if isinstance(x1, Storage):
                return as_tensor(compute(x1._array, x2._array if isinstance(x2, Storage) else to_argument(x2)))
            return _result_for((x2,), compute(to_argument(x1), to_argument(x2)))
        except REFUSALS as error:
            explain(error, name, x1, x2)
            raise

    return _named(function, name)


def _choosing(name: str) -> Binary:
    """A function of pairs that returns one of the two."""
    compute = getattr(np, name)

    def function(x1: Any, x2: Any, /) -> Any:
        try:
            first = x1._array if isinstance(x1, Storage) else to_argument(x1)
            second = x2._array if isinstance(x2, Storage) else to_argument(x2)
            chosen = as_gathered(compute(first, second), (first, second))
        except REFUSALS as error:
            explain(error, name, x1, x2)
            raise
        return chosen if isinstance(x1, Storage) or isinstance(x2, Storage) else as_reduced(chosen._array)

    return _named(function, name)


def _named(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"`numpy.{name}` of each element."
    return function


def _result_for(arguments: tuple[object, ...], result: Any) -> Any:
    """A tensor among the arguments makes the result one, even of rank 0."""
    if type(result) is np.ndarray and result.ndim:
        return as_tensor(result)
    has_tensor = [argument for argument in arguments if isinstance(argument, Storage)]
    return as_tensor(result) if has_tensor else as_reduced(result)


abs = accelerated_exactly(_unary("abs"))
acos = _unary("acos")
acosh = _unary("acosh")
asin = _unary("asin")
asinh = _unary("asinh")
atan = _unary("atan")
atanh = _unary("atanh")
bitwise_invert = _unary("bitwise_invert")
ceil = _unary("ceil")
conj = _unary("conj")
cos = _unary("cos")
cosh = _unary("cosh")
exp = _unary("exp")
expm1 = _unary("expm1")
floor = _unary("floor")
imag = _unary("imag")
isfinite = _unary("isfinite")
isinf = _unary("isinf")
isnan = _unary("isnan")
log = _unary("log")
log10 = _unary("log10")
log1p = _unary("log1p")
log2 = _unary("log2")
logical_not = _unary("logical_not")
negative = accelerated_exactly(_unary("negative"))
positive = _unary("positive")
real = _unary("real")
reciprocal = _unary("reciprocal", widening.reciprocal)
sign = _unary("sign")
signbit = _unary("signbit")
sin = _unary("sin")
sinh = _unary("sinh")
sqrt = accelerated_exactly(_unary("sqrt"))
square = accelerated_exactly(_unary("square"))
tan = _unary("tan")
tanh = _unary("tanh")
trunc = _unary("trunc")

add = accelerated_exactly(_binary("add"))
atan2 = _binary("atan2")
bitwise_and = _binary("bitwise_and")
bitwise_left_shift = _binary("bitwise_left_shift")
bitwise_or = _binary("bitwise_or")
bitwise_right_shift = _binary("bitwise_right_shift")
bitwise_xor = _binary("bitwise_xor")
copysign = _binary("copysign")
divide = accelerated_exactly(_binary("divide"))
equal = _binary("equal")
floor_divide = _binary("floor_divide")
greater = _binary("greater")
greater_equal = _binary("greater_equal")
hypot = _binary("hypot")
less = _binary("less")
less_equal = _binary("less_equal")
logaddexp = _binary("logaddexp")
logical_and = _binary("logical_and")
logical_or = _binary("logical_or")
logical_xor = _binary("logical_xor")
maximum = _choosing("maximum")
minimum = _choosing("minimum")
multiply = accelerated_exactly(_binary("multiply"))
nextafter = _binary("nextafter")
not_equal = _binary("not_equal")
pow = _binary("pow", widening.allowing_negative_exponents(np.pow))
remainder = _binary("remainder")
subtract = accelerated_exactly(_binary("subtract"))


@overload
def where(condition: Data, x1: Operand, x2: Operand, /) -> AnyTensor: ...
@overload
def where(condition: bool | np.bool_, x1: Data, x2: Operand, /) -> AnyTensor: ...
@overload
def where(condition: bool | np.bool_, x1: Scalar, x2: Data, /) -> AnyTensor: ...
@overload
def where(condition: bool | np.bool_, x1: Scalar, x2: Scalar, /) -> Any: ...
@explained("where")
def where(condition: Any, x1: Any, x2: Any, /) -> Any:
    """The element of `x1` where the boolean condition holds, and that of `x2` elsewhere."""
    if (condition is True or condition is False) and type(x1) is type(x2) is float:
        return x1 if condition else x2
    mask = _to_mask(condition)
    operands = first, second = to_argument(x1), to_argument(x2)
    if type(first) is int or type(second) is int:
        # `np.where` alone would wrap an integer that is out of the other operand's range.
        dtype = np.result_type(first, second)
        first, second = np.asarray(first, dtype), np.asarray(second, dtype)
    chosen = as_gathered(np.where(mask, first, second), operands)
    return chosen if mask.ndim else _result_for((condition, x1, x2), chosen._array)


def _to_mask(condition: object) -> NDArray:
    mask = condition._array if isinstance(condition, Storage) else np.asarray(to_argument(condition))
    if mask.dtype.kind != "b" and mask.size:
        advice = "~ of a Python bool is an integer, so negate one with `not` or tt.logical_not"
        if mask.ndim or mask.dtype.kind != "i":
            advice = "compare it, as in `x != 0`"
        raise TypeError(f"where takes a boolean condition, not one of {element_class(mask).__name__}; {advice}")
    return mask


@overload
def clip(x: Data, /, min: Operand | None = None, max: Operand | None = None) -> AnyTensor: ...
@overload
def clip(x: Scalar, /, min: Scalar | None = None, max: Scalar | None = None) -> Any: ...
@overload
def clip(x: Scalar, /, min: Operand | None = None, max: Operand | None = None) -> AnyTensor: ...
@explained("clip")
def clip(x: Any, /, min: Any = None, max: Any = None) -> Any:
    """Each element brought within the bounds."""
    if isinstance(x, Tensor):
        return x.clip(min, max)
    operands = [to_argument(value) for value in (x, min, max) if value is not None]
    # As in arithmetic, a Python number adapts to the arrays that it meets.
    array = np.asarray(x, np.result_type(*operands)) if type(x) in PLAIN_SCALARS else to_array(x)
    return _result_for((min, max), as_tensor(array).clip(min, max)._array)


@explained("isclose")
def isclose(
    x1: Operand, x2: Operand, /, *, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Tensor[Any, bool]:
    """Where `abs(x1 - x2) <= atol + rtol * abs(x2)`."""
    return as_tensor(np.isclose(to_argument(x1), to_argument(x2), rtol, atol, equal_nan))


@explained("allclose")
def allclose(x1: Operand, x2: Operand, /, *, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere."""
    return np.allclose(to_argument(x1), to_argument(x2), rtol, atol, equal_nan)
