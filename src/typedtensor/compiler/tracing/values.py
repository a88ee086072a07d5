"""Arrays and scalars whose elements are nodes of the graph. Every operation on them goes through `call_numpy`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import partial, partialmethod
from typing import Any, NoReturn, TypeVar

import numpy as np

from typedtensor.compiler.program import BOOL, DTYPES, FLOAT64, DType, Node
from typedtensor.compiler.tracing.graph import Nodes, Refusal, RunPlainly, TraceError, apply, current_graph, watch
from typedtensor.compiler.tracing.nested import map_nested
from typedtensor.compiler.tracing.spellings import ARITHMETIC, ATTRIBUTES, COMPARISONS, METHODS, UNARY
from typedtensor.runtime.storage import Storage

Lowering = TypeVar("Lowering", bound=Callable[..., Any])

LOWERINGS: dict[object, Callable[..., Any]] = {}
"""For each NumPy function that can be traced, its definition on traced values."""

_TRACKING_MEMORY: set[object] = set()

TAKE_OUTSIDE = "Do that outside the unrolled function and pass the result in"


def lowers(*functions: object) -> Callable[[Lowering], Lowering]:
    """Register the definition of these NumPy functions."""

    def register(lowering: Lowering) -> Lowering:
        LOWERINGS.update(dict.fromkeys(functions, lowering))
        return lowering

    return register


def tracks_memory(lowering: Lowering) -> Lowering:
    """Mark a lowering that makes views or writes. NumPy could not do that for it, even with constant arrays."""
    _TRACKING_MEMORY.add(lowering)
    return lowering


class Traced:
    """What arrays and scalars share. Methods that are also NumPy functions are found by `__getattr__`."""

    __slots__ = ("nodes",)
    __array_priority__ = 0.0

    def __init__(self, nodes: Nodes) -> None:
        self.nodes = nodes

    @property
    def real_type(self) -> type:
        """The class that this value has when the function runs plainly."""
        raise NotImplementedError

    @property
    def dtype(self) -> DType:
        node: Node = self.nodes.flat[0]
        return node.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.nodes.shape)

    @property
    def ndim(self) -> int:
        return self.nodes.ndim

    @property
    def size(self) -> int:
        return self.nodes.size

    @property
    def is_constant(self) -> bool:
        return all(node.op == "constant" for node in self.nodes.flat)

    def concrete(self, problem: str, way_out: str = TAKE_OUTSIDE) -> Any:
        """The real, read-only value. Refuses with `problem` if it is only known when the kernel runs."""
        if not self.is_constant:
            raise Refusal(problem, way_out, self.nodes.flat)
        array = np.array([node.value for node in self.nodes.flat], self.dtype).reshape(self.shape)
        array.setflags(write=False)
        return array if self.real_type is np.ndarray else self.real_type(array)

    def __getattr__(self, name: str) -> Any:
        if not hasattr(self.real_type, name):
            raise AttributeError(f"{self.real_type.__name__!r} object has no attribute {name!r}")
        if name in ATTRIBUTES:
            return call_numpy(ATTRIBUTES[name], self)
        if name in METHODS:
            return partial(call_numpy, METHODS[name], self)
        if name.startswith("__array_"):
            raise AttributeError(name)  # NumPy probes for these on its way to `__array__`
        raise Refusal(f"{self.real_type.__name__}.{name} is not supported", TAKE_OUTSIDE)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        return call_numpy(ufunc if method == "__call__" else getattr(ufunc, method), *operands, **options)

    def __array__(self, *_args: Any, **_kwargs: Any) -> NoReturn:
        raise Refusal("A traced value is passed to code that needs a real array", TAKE_OUTSIDE, self.nodes.flat)

    def __bool__(self) -> bool:
        way_out = "Choose with np.where, np.clip, min or max, or make the choice outside the unrolled function"
        return bool(self.concrete("The code branches on a traced value", way_out))

    def __float__(self) -> float:
        return float(self.concrete("A traced value is passed to code that needs a real number"))

    def __int__(self) -> int:
        return int(self.concrete("A traced value is converted to int"))

    def __index__(self) -> int:
        return operator.index(self.concrete("A traced value is used as an index or a count"))

    def __round__(self, digits: int | None = None) -> Any:
        return round(self.concrete("round() of a traced value is not supported", "Use np.rint"), digits)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return operator.floordiv(self, other), operator.mod(self, other)

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return operator.floordiv(other, self), operator.mod(other, self)

    def __hash__(self) -> int:
        return hash(self.concrete("A traced value is used as a key"))

    def __repr__(self) -> str:
        raise TraceError("a traced value cannot be turned into text")

    def __getitem__(self, index: Any) -> Any:
        return from_nodes(call_checked(self.nodes.__getitem__, as_index(index)))

    def __copy__(self) -> Any:
        return call_numpy(np.ndarray.copy, self)

    def __deepcopy__(self, _memo: object) -> Any:
        return self.__copy__()

    def _operate(self, ufunc: np.ufunc, *operands: Any) -> Any:
        return call_numpy(ufunc, *operands)

    def _unary(self, ufunc: np.ufunc) -> Any:
        return self._operate(ufunc, self)

    def _binary(self, ufunc: np.ufunc, reflected: bool, other: Any) -> Any:
        if self._defers_to(other):
            return NotImplemented
        return self._operate(ufunc, other, self) if reflected else self._operate(ufunc, self, other)

    def _defers_to(self, other: object) -> bool:
        """NumPy's rule for leaving an operator to the other operand."""
        if isinstance(other, Traced | np.ndarray | np.generic | int | float):
            return False
        if getattr(type(other), "__array_ufunc__", True) is None:
            return True
        return bool(getattr(type(other), "__array_priority__", -np.inf) > self.__array_priority__)


class TracedScalar(Traced):
    """A NumPy scalar."""

    __slots__ = ()
    __array_priority__ = -1e6

    @property
    def real_type(self) -> type:
        cls: type = self.dtype.type
        return cls

    def __iter__(self) -> NoReturn:
        raise TypeError(f"{self.real_type.__name__!r} object is not iterable")


class TracedNumber(TracedScalar):
    """A Python float, int or bool. Unlike a NumPy scalar it adapts to the dtype of an array, and it raises."""

    __slots__ = ()

    @property
    def real_type(self) -> type:
        return type(self.dtype.type(0).item())

    def _defers_to(self, other: object) -> bool:
        return not isinstance(other, Traced | np.ndarray | np.generic | int | float | complex)

    def _operate(self, ufunc: np.ufunc, *operands: Any) -> Any:
        if not all(type(operand) in (TracedNumber, float, int, bool) for operand in operands):
            return call_numpy(ufunc, *operands)
        if ufunc not in (np.bitwise_and, np.bitwise_or, np.bitwise_xor):  # Python's bools count as integers
            numbers = map(as_traced, operands)
            operands = tuple(TracedNumber(cast(x.nodes, np.dtype(int))) if x.dtype == BOOL else x for x in numbers)
        result = as_traced(call_numpy(ufunc, *operands))
        if result.dtype.kind == "i" and ufunc is np.multiply:
            raise Refusal("Traced integers are multiplied, which can pass 64 bits", "Convert one with float()")
        if ufunc in (np.divide, np.power, np.remainder, np.floor_divide):
            watch(result.nodes)
        return as_number(result)


class TracedArray(Traced):
    """An ndarray. Views share their nodes as real views share memory, and arguments are not writeable."""

    __slots__ = ()

    @property
    def real_type(self) -> type:
        return np.ndarray

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __contains__(self, value: object) -> bool:
        return bool(call_numpy(np.any, self == value))

    def __setitem__(self, index: Any, value: Any) -> None:
        if not self.nodes.flags.writeable:
            raise Refusal(
                "The code writes to an array that it did not make (an argument, global or attribute)",
                "Write to a .copy() and return that, or use `x = x + ...` in place of `x += ...`",
            )
        index = as_index(index)
        nodes = cast(as_traced(value).nodes, self.dtype)
        if isinstance(call_checked(self.nodes.__getitem__, index), Node):
            if nodes.ndim:
                raise TraceError("an array is assigned to one element")
            nodes = nodes[()]  # or the array itself would be stored
        call_checked(self.nodes.__setitem__, index, nodes)

    def _in_place(self, ufunc: np.ufunc, other: Any) -> Any:
        return call_numpy(ufunc, self, other, out=self)

    def setflags(self, write: bool | None = None) -> None:
        """Only ever takes the right to write away."""
        if write is False:
            self.nodes.setflags(write=False)

    @property
    def flat(self) -> Any:
        flattened = self.nodes.flatten()
        flattened.setflags(write=False)
        return TracedArray(flattened)


def _define_operators() -> None:
    for name, ufunc in (ARITHMETIC | COMPARISONS).items():
        setattr(Traced, f"__{name}__", partialmethod(Traced._binary, ufunc, False))
    for name, ufunc in ARITHMETIC.items():
        setattr(Traced, f"__r{name}__", partialmethod(Traced._binary, ufunc, True))
        setattr(TracedArray, f"__i{name}__", partialmethod(TracedArray._in_place, ufunc))
    for name, ufunc in UNARY.items():
        setattr(Traced, f"__{name}__", partialmethod(Traced._unary, ufunc))


_define_operators()


def call_numpy(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a NumPy function that has no side effects, on arguments that may be or contain traced values."""
    if isinstance(ufunc := getattr(function, "__self__", None), np.ufunc):
        lowering = LOWERINGS.get(getattr(np.ufunc, function.__name__))
        lowering = lowering and partial(lowering, ufunc)
    else:
        lowering = LOWERINGS.get(function)
    args, options = map_nested(_unwrapped, (args, kwargs))
    out = options.pop("out", None)
    if lowering and (lowering in _TRACKING_MEMORY or not is_constant((args, options))):
        result = call_checked(lowering, *args, **options)
    else:
        result = _evaluate(function, args, options)
    if out is None:
        return result
    (target,) = out if isinstance(out, tuple) else (out,)
    result = as_traced(result)
    broadcasts = isinstance(function, np.ufunc) and function.signature is None and result.ndim <= target.ndim
    if not (np.can_cast(result.dtype, target.dtype, "same_kind") and (broadcasts or result.shape == target.shape)):
        raise TraceError("the result does not fit its `out` array")
    target[...] = result
    return target


def call_checked(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call part of the tracer. Its exceptions need not be NumPy's, so the traced code must not catch them."""
    try:
        return function(*args, **kwargs)
    except Exception as error:
        raise TraceError(f"{type(error).__name__}: {error}") from error


def _evaluate(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    name = getattr(function, "__qualname__", None) or function.__name__
    problem = f"{getattr(function, '__module__', None) or 'numpy'}.{name} is not supported on traced values"
    copies = []

    def real(value: Any) -> Any:
        if isinstance(value, Traced):
            copies.append(value := value.concrete(problem))
        return value

    def lift(result: Any) -> Any:
        if type(result) is not np.ndarray or result.dtype not in DTYPES:
            return result
        if any(np.may_share_memory(result, copy) for copy in copies):
            raise Refusal(f"{name} makes a view, which is not supported", TAKE_OUTSIDE)
        return as_traced(result)

    args, kwargs = map_nested(real, (args, kwargs))
    with np.errstate(divide="call", over="call", invalid="call", call=_give_up):
        return map_nested(lift, call_checked(function, *args, **kwargs))


def _give_up(problem: str, _flags: int) -> NoReturn:
    raise RunPlainly(f"NumPy has to report {problem} on every call")


def _unwrapped(value: Any) -> Any:
    """What NumPy makes of a tensor: a read-only view."""
    if isinstance(value, Storage):
        nodes = as_traced(value._array).nodes.view()
        nodes.setflags(write=False)
        return TracedArray(nodes)
    return value


def is_constant(value: Any) -> bool:
    """Whether nothing in a nested value depends on the kernel's inputs."""
    if isinstance(value, list | tuple | dict):
        return all(map(is_constant, value.values() if isinstance(value, dict) else value))
    value = value._array if isinstance(value, Storage) else value
    return not isinstance(value, Traced) or value.is_constant


def as_traced(value: Any) -> Traced:
    """Anything that NumPy takes for an array. Traced values are not copied."""
    value = _unwrapped(value)
    if isinstance(value, Traced):
        return value
    if isinstance(value, list | tuple) and value:
        items = [as_traced(item) for item in value]
        dtype = np.result_type(*(item.dtype for item in items))
        return TracedArray(call_checked(np.stack, [cast(item.nodes, dtype) for item in items]))
    array = call_checked(np.asarray, value)
    nodes = current_graph().constants(array.astype(supported(array.dtype), copy=False))
    if type(value) in (float, int, bool):
        return TracedNumber(nodes)
    return TracedScalar(nodes) if isinstance(value, np.generic) else TracedArray(nodes)


def as_number(scalar: Any) -> Any:
    """A scalar as `.item()` gives it."""
    scalar = as_traced(scalar)
    number = TracedNumber(cast(scalar.nodes, FLOAT64) if scalar.dtype.kind == "f" else scalar.nodes)
    if number.dtype == BOOL and current_graph().tests_identity_of_bools:
        return number.concrete("A traced comparison may meet `is True` or `is False`", "Test it with == or np.where")
    return number.concrete("") if number.is_constant else number


def as_index(index: Any) -> Any:
    """An index without traced values."""
    problem, way_out = "An array is indexed by a traced value or mask", "Choose elements with np.where"
    index = map_nested(_unwrapped, index)
    return map_nested(lambda item: item.concrete(problem, way_out) if isinstance(item, Traced) else item, index)


def from_nodes(nodes: Nodes | Node) -> Any:
    """An array as a traced array, and a single node as a NumPy scalar."""
    if isinstance(nodes, Node):
        scalar = TracedScalar(np.asarray(nodes))
        return scalar.concrete("") if nodes.op == "constant" else scalar
    current_graph().check_size(nodes.size)
    return TracedArray(nodes)


def cast(nodes: Nodes, dtype: DType) -> Nodes:
    """The nodes as another dtype."""
    source = nodes.flat[0].dtype
    if source == supported(dtype):
        return nodes
    if TracedArray(nodes).is_constant:
        return as_traced(_evaluate(np.astype, (TracedArray(nodes), dtype), {})).nodes
    if dtype == BOOL:
        return apply("ne", nodes, 0)
    if source.kind == "f" and dtype.kind == "i":
        raise Refusal("A traced float is converted to an integer", "Keep it a float, with np.floor", nodes.flat)
    return apply("convert", nodes, dtype=dtype)


def supported(dtype: DType) -> DType:
    """The dtype, if nodes can have it."""
    if dtype not in DTYPES:
        raise Refusal(f"Traced values meet the dtype {dtype}", "Compute in float64 or float32")
    return dtype
