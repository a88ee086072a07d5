"""Arrays and scalars whose elements are nodes of the graph. `protocols.py` gives them their operators and methods."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from typedtensor.compiler.evaluation import compute
from typedtensor.compiler.program import BOOL, DTYPES, FLOAT64, INT64, DType, Node
from typedtensor.compiler.subroutines.arrays import argsort
from typedtensor.compiler.tracing.graph import (
    Nodes,
    Refusal,
    TraceError,
    apply,
    check_elements,
    current_graph,
    first_node,
    require,
)
from typedtensor.compiler.tracing.introspection import is_asked_by_traced_code, refuse_introspection
from typedtensor.compiler.tracing.nested import flattened, map_nested
from typedtensor.runtime.storage import Storage

TAKE_OUTSIDE = "Do that outside the unrolled function and pass the result in"
PYTHON_NUMBERS = (float, int, bool)

_MOST_CASES = 64


class Traced:
    """What arrays and scalars share."""

    __slots__ = ("nodes",)
    __array_priority__ = 0.0

    def __init__(self, nodes: Nodes) -> None:
        self.nodes = nodes

    @property
    def real_type(self) -> type:
        """The class that this value has when the function runs plainly."""
        raise NotImplementedError

    @property
    def first_node(self) -> Node:
        return first_node(self.nodes)

    @property
    def dtype(self) -> DType:
        return self.first_node.dtype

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

    def concrete(self, problem: str = "", way_out: str = TAKE_OUTSIDE) -> Any:
        """The real, read-only value on the current path. Refuses with `problem` if only the kernel can know it."""
        values = [node.value for node in self.nodes.flat] if self.is_constant else self._decided(problem, way_out)
        array = np.array(values, self.dtype).reshape(self.shape)
        array.setflags(write=False)
        return array if self.real_type is np.ndarray else self.real_type(array)

    def _decided(self, problem: str, way_out: str) -> list[Any]:
        """A bool, or an integer with few possible values, is a branch. Anything else has to become a constant."""
        graph, first = current_graph(), self.nodes.flat[0]
        if self.size == 1 and self.dtype == BOOL:
            return [graph.paths.decide(first)]
        if graph.input_values is not None and self.dtype.kind != "f":
            return list(map(graph.evaluation().__getitem__, self.nodes.flat))
        graph.pin(self.nodes.flat)
        if self.size == 1 and (possible := _possible_values(first, {})):
            *others, last = sorted(possible)
            return [
                next((value for value in others if graph.paths.decide(first_node(apply("eq", first, value)))), last)
            ]
        raise Refusal(problem, way_out)

    if not TYPE_CHECKING:

        @property
        def __class__(self):
            return refuse_introspection("__class__") if is_asked_by_traced_code() else type(self)

    else:

        def __getattr__(self, name: str) -> Any: ...
        def __getitem__(self, index: Any) -> Any: ...
        def __setitem__(self, index: Any, value: Any) -> None: ...
        def __iter__(self) -> Iterator[Any]:
            raise NotImplementedError


class TracedArray(Traced):
    """An ndarray. Views share their nodes as real views share memory, and arguments are not writeable."""

    __slots__ = ()

    @property
    def real_type(self) -> type:
        return np.ndarray


class TracedScalar(Traced):
    """A NumPy scalar."""

    __slots__ = ()
    __array_priority__ = -1e6

    @property
    def real_type(self) -> type:
        cls: type = self.dtype.type
        return cls


class TracedNumber(TracedScalar):
    """A Python float, int or bool. Unlike a NumPy scalar it adapts to the dtype of an array, and it raises."""

    __slots__ = ()

    @property
    def real_type(self) -> type:
        return {"f": float, "i": int, "b": bool}[self.dtype.kind]


class MixedScalar(TracedScalar):
    """A scalar whose class depends on the data, as that of `max(x[0], 0.0)` does. Looking at it is a branch."""

    __slots__ = ("conditions", "values")

    def __init__(self, conditions: dict[type, Node], values: dict[DType, Node]) -> None:
        current_graph().has_mixed_scalars = True
        self.conditions = conditions  # exactly one of them holds
        self.values = values  # `float` and `np.float64` share theirs, so that both lead to the same steps

    def resolved(self) -> Any:
        """The scalar that this is on the current path."""
        *others, last = self.conditions
        cls = next((cls for cls in others if current_graph().paths.decide(self.conditions[cls])), last)
        return scalar_of(cls, self.values[np.dtype(cls)])

    def widened(self, dtype: DType = FLOAT64) -> TracedScalar:
        """The value as a NumPy scalar of this dtype, whichever class it has."""
        nodes = None
        for cls, condition in self.conditions.items():
            own = cast(np.asarray(self.values[np.dtype(cls)]), dtype)
            nodes = own if nodes is None else apply("choose", condition, own, nodes)
        assert nodes is not None
        return TracedScalar(nodes)

    @property
    def nodes(self) -> Nodes:  # type: ignore[override]
        return as_traced(self.resolved()).nodes

    @property
    def real_type(self) -> type:
        return as_traced(self.resolved()).real_type

    is_constant = False
    shape, ndim, size = (), 0, 1


def _possible_values(node: Node, found: dict[Node, set[Any] | None]) -> set[Any] | None:
    """All that an integer or a bool can be, such as the result of `argmax`. None if that is too much."""
    if node.op == "constant":
        return {node.value}
    if node.dtype == BOOL:
        return {False, True}
    if node.op == "part" and node.operands[0].value.function is argsort:
        return set(range(len(node.operands[0].operands)))
    if node.dtype.kind == "f" or node.op in ("input", "part"):
        return None
    if node not in found:
        options = [values for operand in node.operands if (values := _possible_values(operand, found))]
        is_known = len(options) == len(node.operands)
        possible = {compute(node, operands) for operands in itertools.product(*options)} if is_known else None
        found[node] = possible if possible and len(possible) <= _MOST_CASES else None
    return found[node]


def scalar_of(cls: type, node: Node) -> Any:
    """A node as a scalar of this class."""
    if node.op == "constant":
        return cls(node.value)
    return (TracedNumber if cls in PYTHON_NUMBERS else TracedScalar)(np.asarray(node))


def call_checked(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call part of the tracer. Its exceptions need not be NumPy's, so the traced code must not catch them."""
    try:
        return function(*args, **kwargs)
    except Exception as error:
        raise TraceError(f"{type(error).__name__}: {error}") from error


def unwrapped(value: Any) -> Any:
    """What NumPy makes of a tensor: a read-only view. Of a mixed scalar, what it is on the current path."""
    if isinstance(value, Storage):
        if type(value._array) is np.ndarray and not value._array.size:
            return value._array
        nodes = as_traced(value._array).nodes.view()
        nodes.setflags(write=False)
        return TracedArray(nodes)
    return value.resolved() if type(value) is MixedScalar else value


def is_constant(value: Any) -> bool:
    """Whether nothing in a nested value depends on the kernel's inputs."""
    if isinstance(value, Traced):
        return value.is_constant
    if isinstance(value, list | tuple | dict):
        return all(map(is_constant, value.values() if isinstance(value, dict) else value))
    if isinstance(value, slice):
        return is_constant((value.start, value.stop, value.step))
    return not isinstance(value, Storage) or is_constant(value._array)


def as_traced(value: Any) -> Traced:
    """Anything that NumPy takes for an array. Traced values are not copied."""
    value = unwrapped(value)
    if isinstance(value, Traced):
        return value
    if isinstance(value, list | tuple) and value:
        items = [as_traced(item) for item in widened_items(value)]
        dtype = np.result_type(*(item.dtype for item in items))
        return TracedArray(call_checked(np.stack, [cast(item.nodes, dtype) for item in items]))
    array = call_checked(np.asarray, value)
    nodes = current_graph().constants(array.astype(supported(array.dtype), copy=False))
    if type(value) in PYTHON_NUMBERS:
        return TracedNumber(nodes)
    return TracedScalar(nodes) if isinstance(value, np.generic) else TracedArray(nodes)


def widened_items(items: Any) -> Any:
    """The nested items of an array. If it holds float64, mixed scalars among them need no branch each."""
    flat = list(flattened(items)) if current_graph().has_mixed_scalars else []
    mixed = [item for item in flat if type(item) is MixedScalar]
    if not mixed:
        return items
    graph = current_graph()
    others = [item for item in flat if type(item) is not MixedScalar]
    is_wide = any(set(item.values) == {FLOAT64} for item in mixed) or any(map(_is_float64, others))
    has_float = graph.builder.true if is_wide else graph.builder.false
    for cls, condition in (case for item in mixed for case in item.conditions.items()):
        has_float = graph.builder.logic("or", has_float, condition) if np.dtype(cls) == FLOAT64 else has_float
    if not graph.paths.decide(has_float):
        return map_nested(_without_float64, items)
    return map_nested(lambda item: item.widened() if type(item) is MixedScalar else item, items)


def _is_float64(item: Any) -> bool:
    return type(item) is float or (isinstance(item, Traced | np.generic) and item.dtype == FLOAT64)


def _without_float64(item: Any) -> Any:
    if type(item) is not MixedScalar:
        return item
    return MixedScalar({c: holds for c, holds in item.conditions.items() if np.dtype(c) != FLOAT64}, item.values)


def as_number(scalar: Any) -> Any:
    """A scalar as `.item()` gives it."""
    scalar = as_traced(scalar)
    number = TracedNumber(cast(scalar.nodes, {"f": FLOAT64, "b": BOOL}.get(scalar.dtype.kind, INT64)))
    is_needed = number.dtype == BOOL and current_graph().tests_identity_of_bools  # Only the real True `is True`.
    return number.concrete() if is_needed or number.is_constant else number


def as_index(index: Any) -> Any:
    """An index, or the options of a function, without traced values."""

    def real(item: Any) -> Any:
        if isinstance(item, slice):
            return slice(*as_index((item.start, item.stop, item.step)))
        if not isinstance(item := unwrapped(item), Traced):
            return item
        if item.dtype == BOOL:
            return item.concrete("An array is indexed by a traced mask", "Choose elements with np.where")
        return item.concrete("A size, an axis or the end of a slice depends on traced values")

    return map_nested(real, index)


def from_nodes(nodes: Nodes | Node) -> Any:
    """An array as a traced array, and a single node as a NumPy scalar."""
    if isinstance(nodes, Node):
        return scalar_of(nodes.dtype.type, nodes)
    check_elements(nodes.size)
    return TracedArray(nodes)


def cast(nodes: Nodes, dtype: DType) -> Nodes:
    """The nodes as another dtype, as `astype` converts."""
    source = nodes.flat[0].dtype
    if source == supported(dtype):
        return nodes
    if (array := TracedArray(nodes)).is_constant:
        return current_graph().constants(array.concrete().astype(dtype))
    if dtype == BOOL:
        return apply("ne", nodes, 0)
    if source.kind == "f" and dtype.kind != "f":
        require_range(nodes, dtype)
    return apply("convert", nodes, dtype=dtype)


def require_range(nodes: Nodes, dtype: DType) -> None:
    """Leave to the plain function any numbers that integers of this dtype may not hold."""
    limits, wide = np.iinfo(dtype), cast(nodes, FLOAT64)
    least, most = max(limits.min, -(2.0**62)), min(limits.max, 2.0**62)  # Near 2**63 floats are too coarse to tell.
    require(apply("and", apply("le", least, wide), apply("le", wide, most)), f"a number does not fit in {dtype}")


def supported(dtype: DType) -> DType:
    """The dtype, if nodes can have it."""
    if dtype not in DTYPES:
        raise Refusal(f"Traced values meet the dtype {dtype}", "Compute in float64 or float32")
    return dtype
