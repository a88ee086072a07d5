"""All that Python can ask of a traced value. Each answer is that of the real array or number, or ends the trace."""

import itertools
import operator
from collections.abc import Callable, Iterator
from functools import partial, partialmethod
from typing import Any, NoReturn, TypeVar

import numpy as np

from typedtensor.compiler.program import FLOAT64, INT64
from typedtensor.compiler.tracing import indexing
from typedtensor.compiler.tracing.graph import Refusal, RunPlainly, TraceError, current_graph
from typedtensor.compiler.tracing.guards import current_guards
from typedtensor.compiler.tracing.introspection import is_asked_by_traced_code, refuse_introspection
from typedtensor.compiler.tracing.numpy_calls import call_numpy, for_each_class
from typedtensor.compiler.tracing.python_numbers import operate
from typedtensor.compiler.tracing.spellings import ARITHMETIC, ATTRIBUTES, COMPARISONS, METHODS, UNARY
from typedtensor.compiler.tracing.values import (
    PYTHON_NUMBERS,
    TAKE_OUTSIDE,
    MixedScalar,
    Traced,
    TracedArray,
    TracedNumber,
    TracedScalar,
    as_number,
    as_traced,
    cast,
)

F = TypeVar("F", bound=Callable[..., Any])


def _defines(name: str, *classes: type, wrapper: Callable[[Any], Any] = lambda function: function) -> Callable[[F], F]:
    def define(function: F) -> F:
        for cls in classes or (Traced,):
            setattr(cls, name, wrapper(function))
        return function

    return define


@_defines("__getattr__")
def _get_attribute(self: Any, name: str) -> Any:
    """Methods that are also NumPy's functions."""
    if name.startswith("__array_"):
        raise AttributeError(name)  # NumPy probes for these on its way to `__array__`
    if not hasattr(self.real_type, name):
        raise AttributeError(f"{self.real_type.__name__!r} object has no attribute {name!r}")
    if self.real_type in PYTHON_NUMBERS and name in ("real", "imag", "conjugate"):
        return {"real": +self, "imag": type(self.real_type(0).imag)(), "conjugate": self.__pos__}[name]
    if name in ATTRIBUTES:
        return call_numpy(ATTRIBUTES[name], self)
    if name in METHODS:
        return partial(call_numpy, METHODS[name], self)
    problem = f"{self.real_type.__name__}.{name} is not supported"
    if self.ndim:
        raise Refusal(problem, TAKE_OUTSIDE)
    return getattr(self.concrete(problem), name)


def _hide_from_python_numbers(cls: type, name: str) -> None:
    """Python's numbers have no `shape`, though the tracer asks them for one."""
    found = getattr(cls, name)

    def get(self: Traced) -> Any:
        if is_asked_by_traced_code() and self.real_type in PYTHON_NUMBERS:
            raise AttributeError(name)
        return found.__get__(self) if isinstance(found, property) else found

    setattr(cls, name, property(get))


for _cls, _name in itertools.product((TracedNumber, MixedScalar), ("shape", "ndim", "size", "dtype")):
    _hide_from_python_numbers(_cls, _name)


_defines("__doc__", TracedArray, TracedScalar, TracedNumber, wrapper=property)(
    lambda _: refuse_introspection("__doc__")
)


@_defines("__array_ufunc__")
def _ufunc(self: Traced, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
    return call_numpy(ufunc if method == "__call__" else getattr(ufunc, method), *operands, **options)


@_defines("__array__")
def _to_array(self: Traced, dtype: Any = None, copy: Any = None) -> Any:
    return np.array(self.concrete("A traced value is passed to code that needs a real array"), dtype)


@_defines("__bool__")
def _to_bool(self: Traced) -> bool:
    if self.size != 1:
        raise TraceError("the truth of an array of several elements is ambiguous")
    return current_graph().paths.decide(cast(self.nodes, np.dtype(bool)).flat[0])


def _needs_real(convert: Callable[[Any], Any], problem: str) -> Callable[[Traced], Any]:
    return lambda self: convert(self.concrete(problem))


_defines("__float__")(_needs_real(float, "A traced value is passed to code that needs a real number"))
_defines("__int__")(_needs_real(int, "A traced value is passed to code that needs a real number"))
_defines("__hash__", TracedScalar)(_needs_real(hash, "A traced value is used as a key"))
_defines("__hash__", TracedArray, wrapper=lambda _: None)(hash)


@_defines("__index__")
def _to_index(self: Traced) -> int:
    if self.ndim or self.dtype.kind == "f":
        raise TypeError(f"{self.real_type.__name__!r} object cannot be interpreted as an integer")
    return operator.index(self.concrete("A traced value is used as a count, or as an index of a list or tuple"))


def _to_whole(rounding: np.ufunc, self: Traced) -> Any:
    if self.ndim:
        raise TraceError("an array is rounded to an int")
    number = as_traced(self)
    whole = (
        as_traced(call_numpy(rounding, TracedScalar(cast(number.nodes, FLOAT64))))
        if number.dtype.kind == "f"
        else number
    )
    return as_number(TracedScalar(cast(whole.nodes, INT64)))


for _rounding in (np.floor, np.ceil, np.trunc):
    setattr(Traced, f"__{_rounding.__name__}__", partialmethod(lambda x, f: for_each_class(_to_whole, f, x), _rounding))


@_defines("__round__", TracedScalar)
def _round(self: Traced, digits: Any = None) -> Any:
    if digits is None:
        return for_each_class(_to_whole, np.rint, self)
    if self.real_type in PYTHON_NUMBERS:  # Python rounds in decimal.
        return round(self.concrete("round() to digits of a traced float is not supported", "Use np.round"), digits)
    return call_numpy(np.round, self, digits)


_defines("__divmod__")(lambda self, other: (self // other, self % other))
_defines("__rdivmod__")(lambda self, other: (other // self, other % self))


@_defines("__repr__")
@_defines("__format__")
def _to_text(self: Traced, *_spec: str) -> NoReturn:
    if not self.ndim and self.dtype.kind != "f":  # An argument may be a counter, and this a message that is never used.
        current_guards().pin(self.nodes.flat, arguments_too=False)
    raise TraceError("a traced value cannot be turned into text")


@_defines("__getitem__")
def _get_item(self: Traced, index: Any) -> Any:
    if self.real_type in PYTHON_NUMBERS:
        raise TypeError(f"{self.real_type.__name__!r} object is not subscriptable")
    return indexing.get_item(self if isinstance(self, TracedArray) else TracedArray(self.nodes.copy()), index)


_defines("__setitem__", TracedArray)(indexing.set_item)


@_defines("__copy__")
@_defines("__deepcopy__")
def _copy(self: Traced, *_memo: object) -> Any:
    return call_numpy(np.copy, self) if isinstance(self, TracedArray) else self


@_defines("__iter__", TracedScalar)
def _not_iterable(self: Traced) -> NoReturn:
    raise TypeError(f"{self.real_type.__name__!r} object is not iterable")


@_defines("__iter__", TracedArray)
def _rows(self: Traced) -> Iterator[Any]:
    return (self[index] for index in range(len(self.nodes)))


_defines("__len__", TracedArray)(lambda self: len(self.nodes))
_defines("__contains__", TracedArray)(lambda self, value: bool(call_numpy(np.any, self == value)))


@_defines("setflags", TracedArray)
def _set_flags(self: Traced, write: bool | None = None) -> None:
    if write and not self.nodes.flags.writeable:
        raise RunPlainly("it makes an array writeable")
    if write is False:
        self.nodes.setflags(write=False)


@_defines("flat", TracedArray, wrapper=property)
def _flat(self: Traced) -> TracedArray:
    """A copy, so neither it nor the array may change while it lives."""
    nodes = self.nodes.flatten()
    current_graph().memory.add_twins(nodes, self.nodes)
    return TracedArray(nodes)


def _binary(self: Traced, ufunc: np.ufunc, is_reflected: bool, other: Any) -> Any:
    if _defers_to(self, other):
        return NotImplemented
    if ufunc is np.multiply and isinstance(other, list | tuple) and not isinstance(self, TracedArray):
        return other * operator.index(self)
    return for_each_class(operate, ufunc, *((other, self) if is_reflected else (self, other)))


def _defers_to(self: Traced, other: object) -> bool:
    """Python's and NumPy's rules for leaving an operator to the other operand."""
    if isinstance(other, Traced | np.ndarray | np.generic | int | float | complex):
        return False
    if getattr(type(other), "__array_ufunc__", True) is None:
        return True
    priority = getattr(type(other), "__array_priority__", -np.inf)
    return bool(priority > self.__array_priority__) or self.real_type in PYTHON_NUMBERS


def _in_place(self: Traced, ufunc: np.ufunc, other: Any) -> Any:
    return call_numpy(ufunc, self, other, out=self)


def _unary(self: Traced, ufunc: np.ufunc) -> Any:
    return for_each_class(operate, ufunc, self)


for _name, _function in (ARITHMETIC | COMPARISONS).items():
    setattr(Traced, f"__{_name}__", partialmethod(_binary, _function, False))
for _name, _function in ARITHMETIC.items():
    setattr(Traced, f"__r{_name}__", partialmethod(_binary, _function, True))
    setattr(TracedArray, f"__i{_name}__", partialmethod(_in_place, _function))
for _name, _function in UNARY.items():
    setattr(Traced, f"__{_name}__", partialmethod(_unary, _function))
