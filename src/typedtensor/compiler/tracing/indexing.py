"""Reading and writing the elements of traced arrays, also at positions that only the kernel will know."""

from collections import Counter
from math import prod
from typing import Any

import numpy as np

from typedtensor.compiler.limits import LEAST_LOOPED_ROWS
from typedtensor.compiler.program import BOOL, FLOAT64, INT64, Node
from typedtensor.compiler.subroutines import arrays
from typedtensor.compiler.tracing.conformance import specimen
from typedtensor.compiler.tracing.graph import Nodes, Refusal, RunPlainly, TraceError, apply, current_graph, require
from typedtensor.compiler.tracing.guards import current_guards
from typedtensor.compiler.tracing.memory import Link
from typedtensor.compiler.tracing.nested import flattened, map_nested
from typedtensor.compiler.tracing.numpy_calls import call_numpy, for_each_class, lowers, tracks_memory
from typedtensor.compiler.tracing.values import (
    Traced,
    TracedArray,
    as_index,
    as_traced,
    call_checked,
    cast,
    from_nodes,
    is_constant,
    require_range,
    unwrapped,
)

_OUT_OF_RANGE = "an index is out of range"


def get_item(array: Traced, index: Any) -> Any:
    current_graph().numpy_calls += not current_graph().call_depth
    if _selects_long_rows(array, index):
        rows = _from_the_front(cast(as_traced(index).nodes, INT64), array.shape[0], None)
        return TracedArray(take(array.nodes, rows, array.shape[1:]))
    positions = None if is_constant(index) else _traced_positions(array.shape, index)
    if positions is None:
        selected = call_checked(array.nodes.__getitem__, as_index(index))
        is_empty = isinstance(selected, np.ndarray) and not selected.size  # Without elements there is nothing to trace.
        return np.empty(selected.shape, array.dtype) if is_empty else from_nodes(selected)
    taken = take(array.nodes, positions)
    if not any(isinstance(item, TracedArray | list) for item in _items(index)):  # NumPy gives a view.
        if not taken.ndim and not any(item is Ellipsis for item in _items(index)):
            return from_nodes(taken[()])
        graph = current_graph()
        read, written = lambda source: take(source, positions), lambda source, view: put(source, positions, view)
        graph.memory.add_link(taken, array.nodes, graph.builder.true, read, written)
    return TracedArray(taken) if taken.ndim or isinstance(index, tuple) else from_nodes(taken[()])


def _selects_long_rows(array: Traced, index: Any) -> bool:
    """Whether an index is one traced array of integers, each of which stands for many elements."""
    index = unwrapped(index)
    is_rows = isinstance(index, TracedArray) and index.ndim > 0 and index.dtype.kind in "iu" and not index.is_constant
    return is_rows and prod(array.shape[1:]) >= LEAST_LOOPED_ROWS


def set_item(array: TracedArray, index: Any, value: Any) -> None:
    if is_constant(index) and not np.size(call_checked(array.nodes.__getitem__, as_index(index))):
        call_checked(specimen(array).__setitem__, as_index(index), map_nested(specimen, unwrapped(value)))
        return None
    nodes = for_each_class(_converted, value, array).nodes
    mask = as_traced(index) if isinstance(unwrapped(index), TracedArray) else None
    if mask is not None and mask.dtype == BOOL and not mask.is_constant and nodes.ndim <= array.ndim - mask.ndim:
        if mask.shape != array.shape[: mask.ndim]:
            raise TraceError("the mask does not fit the array")
        holds = mask.nodes.reshape(mask.shape + (1,) * (array.ndim - mask.ndim))
        return write(array.nodes, ..., call_checked(apply, "select", holds, nodes, array.nodes))
    positions = None if is_constant(index) else _traced_positions(array.shape, index)
    if positions is not None:
        return write(
            array.nodes, ..., put(array.nodes, positions, call_checked(np.broadcast_to, nodes, positions.shape))
        )
    index = as_index(index)
    if isinstance(call_checked(array.nodes.__getitem__, index), Node):
        if nodes.ndim:
            raise TraceError("an array is assigned to one element")
        nodes = nodes[()]  # or the array itself would be stored
    return write(array.nodes, index, nodes)


def _converted(value: Any, target: Traced) -> Traced:
    """NumPy wraps the integers of an array around, but raises for a single one that does not fit."""
    traced = as_traced(value)
    if target.dtype.kind in "iu" and not isinstance(value, TracedArray) and not np.can_cast(traced.dtype, target.dtype):
        require_range(traced.nodes, target.dtype)
    return as_traced(from_nodes(cast(traced.nodes, target.dtype)[()]))


def write(nodes: Nodes, index: Any, values: Nodes | Node, condition: Node | None = None, *through: Link) -> None:
    """Change an array, and with it each array that shares its memory if `condition` holds."""
    graph = current_graph()
    if not nodes.flags.writeable:
        if condition is not None and not graph.paths.decide(condition):
            return
        raise Refusal(
            "The code writes to an array that it did not make (an argument, global or attribute)",
            "Write to a .copy() and return that, or use `x = x + ...` in place of `x += ...`",
        )
    buffer = graph.memory.will_change(nodes)
    if any(twin.owner() is not None for twin in buffer.twins):
        raise RunPlainly("it writes to an array that is a view of another or a copy, depending on their memory layout")
    call_checked(nodes.__setitem__, index, values)
    for link, is_alias in list(buffer.links()):
        alias, holds = link.alias(), graph.builder.logic("and", condition or graph.builder.true, link.condition)
        if alias is not None and not any(link is used for used in through) and graph.paths.known(holds) is not False:
            target, changed = (
                (link.source, link.written(link.source, alias)) if is_alias else (alias, link.read(link.source))
            )
            write(target, ..., apply("choose", holds, changed, target), holds, *through, link)


def take(table: Nodes, positions: Nodes, row: tuple[int, ...] = ()) -> Nodes:
    """The elements, or the rows of this shape, at these row-major positions."""
    dtype, length = table.flat[0].dtype, prod(row)
    wide, sizes = FLOAT64 if dtype.kind == "f" else INT64, (table.size // length, positions.size, length)
    operands, results = [cast(table, wide), positions], [(wide, positions.shape + row)]
    (taken,) = current_graph().call(arrays.take, operands, results, sizes, _OUT_OF_RANGE)
    return cast(taken, dtype)


def put(table: Nodes, positions: Nodes, values: Nodes, adds: bool = False) -> Nodes:
    """The table with values stored at these row-major positions, or added there."""
    dtype = table.flat[0].dtype
    wide = FLOAT64 if dtype.kind == "f" or adds else INT64
    operands, sizes = [cast(table, wide), positions, cast(values, wide)], (table.size, positions.size, int(adds))
    if adds and dtype.kind != "f":
        for floats in operands[::2]:
            require(apply("lt", apply("abs", floats), 2.0**38), "large integers are added at traced positions")
    problem = f"{_OUT_OF_RANGE}, or a sum is not finite" if adds else _OUT_OF_RANGE
    return cast(current_graph().call(arrays.put, operands, [(wide, table.shape)], sizes, problem)[0], dtype)


@lowers(np.ufunc.at)
@tracks_memory
def _at(ufunc: np.ufunc, a: TracedArray, indices: Any, b: Any, /) -> None:
    if not is_constant(indices) and (positions := _traced_positions(a.shape, indices)) is not None:
        if ufunc not in (np.add, np.subtract) or np.result_type(a.dtype, as_traced(b).dtype).kind != a.dtype.kind:
            raise TypeError(f"{ufunc.__name__}.at is not supported with traced indices")
        terms = as_traced(b if ufunc is np.add else call_numpy(np.negative, b)).nodes
        return write(a.nodes, ..., put(a.nodes, positions, np.broadcast_to(terms, positions.shape), adds=True))
    selected = np.arange(a.size).reshape(a.shape)[as_index(indices)]
    places, operands = np.ravel(selected), np.broadcast_to(as_traced(b).nodes, np.shape(selected)).flatten()
    while places.size:  # In each round, the first of the terms that are left for each element.
        _, firsts = np.unique(places, return_index=True)
        index = np.unravel_index(places[firsts], a.shape)
        a[index] = call_numpy(ufunc, a[index], TracedArray(operands[firsts]))
        places, operands = np.delete(places, firsts), np.delete(operands, firsts)
    return None


def _items(index: Any) -> list[Any]:
    return [unwrapped(item) for item in (index if isinstance(index, tuple) else (index,))]


def _traced_positions(shape: tuple[int, ...], index: Any) -> Nodes | None:
    """The row-major position of each selected element. None unless the shape of the selection is known."""
    items = [
        as_traced(item) if type(item) in (list, tuple) and not is_constant(item) else item for item in _items(index)
    ]
    static: list[Any] = []  # the index with zeros for what is traced
    starts: dict[int, tuple[Nodes, int | None]] = {}  # by place in the index: the traced part, and a slice's length
    for place, item in enumerate(items):
        if is_constant(item) or (isinstance(item, Traced) and item.dtype == BOOL):
            static.append(as_index(item))
        elif isinstance(item, slice):
            if not (length := _slice_length(item)):
                return None
            starts[place] = as_traced(item.start).nodes, length
            static.append(slice(length))
        elif item.dtype.kind == "f":
            raise TraceError("an index is a float")
        else:
            starts[place] = item.nodes, None
            static.append(np.zeros(item.shape, int) if item.ndim else 0)
    if not starts:
        return None
    first = np.asarray(call_checked(np.arange(prod(shape)).reshape(shape).__getitem__, tuple(static)))
    positions = as_traced(first).nodes
    for place, (start, length) in starts.items():
        axis = _axis_of(place, static, len(shape))
        offsets = apply("mul", _from_the_front(cast(start, INT64), shape[axis], length), prod(shape[axis + 1 :]))
        if start.ndim:  # NumPy says where each element of an index array ends up.
            numbers = np.arange(start.size).reshape([-1 if other == axis else 1 for other in range(len(shape))])
            spread = np.broadcast_to(numbers, (*shape[:axis], start.size, *shape[axis + 1 :]))
            offsets = offsets.ravel()[spread[(*static[:place], numbers.reshape(start.shape), *static[place + 1 :])]]
        positions = apply("add", offsets, positions)
    return positions


def _axis_of(place: int, index: list[Any], rank: int) -> int:
    def width(item: Any) -> int:
        is_mask = not isinstance(item, slice) and np.asarray(item).dtype == BOOL
        return 0 if item is None or item is Ellipsis else np.ndim(item) if is_mask else 1

    if any(item is Ellipsis for item in index[:place]):
        return rank - sum(map(width, index[place:]))
    return sum(map(width, index[:place]))


def _from_the_front(start: Nodes, size: int, length: int | None) -> Nodes:
    """An index, or the start of a slice that lies wholly inside the axis, as one that is not negative."""
    is_negative = apply("lt", start, 0)
    if length:  # A slice from a negative start that stops at 0 is empty.
        last = apply("choose", is_negative, -length - 1, current_graph().constants(np.array(size - length)))
        is_inside = apply("le", start, last)
    else:
        is_inside = apply("lt", start, size)
    require(apply("and", is_inside, apply("le", -size, start)), "a slice is cut short" if length else _OUT_OF_RANGE)
    return apply("choose", is_negative, apply("add", start, size), start)


def _slice_length(cut: slice) -> int | None:
    """The length of a slice like `i : i + 3`, whose ends are traced. It is better for those to be constants."""
    ends = [part for part in flattened((cut.start, cut.stop, cut.step)) if isinstance(part, Traced)]
    current_guards().pin([node for end in ends for node in end.nodes.flat], arguments_too=False)
    if cut.step is not None or len(ends) != 2 or any(end.ndim or end.dtype.kind != "i" for end in ends):
        return None
    difference = _terms(ends[1].first_node)
    difference.subtract(_terms(ends[0].first_node))
    length = difference.pop(None, 0)
    return length if length > 0 and not any(difference.values()) else None


def _terms(node: Node) -> Counter[Node | None]:
    """An integer as a sum of multiples of nodes. The key None has the constant term."""
    if node.op == "constant":
        return Counter({None: node.value})
    if node.op in ("add", "sub"):
        total = _terms(node.operands[0])
        (total.update if node.op == "add" else total.subtract)(_terms(node.operands[1]))
        return total
    if node.op == "mul":
        for factor, other in (node.operands, node.operands[::-1]):
            if factor.op == "constant":
                return Counter({term: factor.value * count for term, count in _terms(other).items()})
    return Counter({node: 1})
