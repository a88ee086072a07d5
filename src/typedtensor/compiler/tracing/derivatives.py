"""Forward derivatives of traced code. A node's *tangent* has a node for each variable that it depends on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from typedtensor.compiler.program import FLOAT64, Node, ancestors
from typedtensor.compiler.scalar_ops import OPS
from typedtensor.compiler.subroutines import arrays, spectra
from typedtensor.compiler.tracing import indexing
from typedtensor.compiler.tracing.graph import Nodes, as_nodes, current_graph, keep
from typedtensor.compiler.tracing.proxies import real_type
from typedtensor.compiler.tracing.results import map_parts, parts_of, tensor_of
from typedtensor.compiler.tracing.values import (
    PYTHON_NUMBERS,
    MixedScalar,
    Traced,
    TracedArray,
    TracedNumber,
    as_number,
    as_traced,
    cast,
    from_nodes,
)
from typedtensor.runtime.storage import Storage, tensor_class

Argnums: TypeAlias = int | tuple[int, ...]
Tangent: TypeAlias = dict[int, Node]

_NUMERIC = (Traced, Storage, np.ndarray, np.generic, *PYTHON_NUMBERS)
_NODES_PER_LANE = 4
"""The steps of one tangent share vector instructions, so this many of them count as one against a program's limit."""


class WrongArgument(TypeError):
    """A derivative is asked for by something, or of something, that has none."""


def value_and_jacobian(
    f: Callable[..., Any], argnums: Argnums, args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[Any, Any]:
    """The traced result of `f`, and its derivatives."""
    graph, args = current_graph(), list(args)
    positions = [argnums] if isinstance(argnums, int) else list(argnums)
    if not all(-len(args) <= position < len(args) for position in positions):
        raise WrongArgument(f"jacobian needs the positional argument {argnums}, and the call has {len(args)}")
    for position in {position % len(args) for position in positions}:
        args[position] = _as_variables(args[position])
    variables = [args[position] for position in positions]
    before = graph.uses_loops, graph.is_differentiating
    graph.uses_loops, graph.is_differentiating, graph.has_derivatives = False, True, True
    try:
        value = f(*args, **kwargs)
        results = [_floats(part) for part in _numeric_parts(value)]
        tangents = _Tangents([node for x in variables for node in as_traced(x).nodes.flat])
        tangents.propagate([node for result in results for node in result.flat])
    finally:
        graph.uses_loops, graph.is_differentiating = before
    for result in results:
        keep(result)  # Where the function has no value, it has no derivative.
    floats = iter(results)

    def derivatives(part: Any) -> Any:
        if not isinstance(part, _NUMERIC):
            return part
        result = next(floats)
        blocks = [_wrapped(tangents.block(result, as_traced(x).nodes), part, x) for x in variables]
        return blocks[0] if isinstance(argnums, int) else tuple(blocks)

    return value, map_parts(derivatives, value)


def traced_jacobian(f: Callable[..., Any], argnums: Argnums, /, *args: Any, **kwargs: Any) -> Any:
    return value_and_jacobian(f, argnums, args, kwargs)[1]


def _as_variables(x: Any) -> Any:
    if not isinstance(x, (*_NUMERIC, list)):
        raise WrongArgument(f"jacobian differentiates by an array or a number, not by a {real_type(x).__name__}")
    nodes = current_graph().variables(_floats(x))
    if isinstance(x, Storage):
        return tensor_of(real_type(x), nodes)
    if isinstance(x, TracedArray | np.ndarray | list):
        return TracedArray(nodes)
    return (
        TracedNumber(nodes) if type(x) is not MixedScalar and real_type(x) in PYTHON_NUMBERS else from_nodes(nodes[()])
    )


def _floats(part: Any) -> Nodes:
    traced = part.widened(FLOAT64) if type(part) is MixedScalar else as_traced(part)
    return traced.nodes if traced.dtype.kind == "f" else cast(traced.nodes, FLOAT64)


def _numeric_parts(value: Any) -> Iterable[Any]:
    for part in parts_of(value):
        if isinstance(part, _NUMERIC):
            yield part
        elif not isinstance(part, str | None):
            raise WrongArgument(f"jacobian differentiates arrays and numbers, not a {real_type(part).__name__}")


def _wrapped(nodes: Nodes, y: Any, x: Any) -> Any:
    if not nodes.ndim:
        return as_number(from_nodes(nodes[()])) if nodes.flat[0].dtype == FLOAT64 else from_nodes(nodes[()])
    return tensor_of(tensor_class(), nodes) if isinstance(x, Storage) or isinstance(y, Storage) else TracedArray(nodes)


class _Tangents:
    def __init__(self, variables: list[Node]) -> None:
        self._graph = graph = current_graph()
        self._directions = {node: index for index, node in enumerate(dict.fromkeys(variables))}
        self._of: dict[Node, Tangent] = {
            node: {index: graph.builder.constant(node.dtype, 1.0)} for node, index in self._directions.items()
        }

    def block(self, y: Nodes, x: Nodes) -> Nodes:
        """The derivative of each element of `y` by each of `x`."""
        zero, directions = (
            self._graph.builder.constant(y.flat[0].dtype, 0.0),
            [self._directions[node] for node in x.flat],
        )
        return as_nodes(
            [self._of.get(node, {}).get(at, zero) for node in y.flat for at in directions], y.shape + x.shape
        )

    def propagate(self, results: list[Node]) -> None:
        """Find the tangents of the results. A step's are computed on the paths on which it is."""
        graph, needed = self._graph, ancestors(results)
        steps = [step for step in graph.builder.steps.values() if step in needed]
        for (_, sites), group in groupby(steps, lambda step: (step.row, step.sites)):
            row = [s for s in group if s not in self._directions and any(x in self._of for x in s.operands)]
            before = len(graph.builder.steps)
            with graph.at_sites(sites):
                if row and row[0].op == "call":
                    self._through_call(row[0], needed)
                elif row and row[0].dtype.kind == "f":
                    self._through_row(row)
            graph.room += (len(graph.builder.steps) - before) * (_NODES_PER_LANE - 1) // _NODES_PER_LANE
            graph.check_size(0)

    def _each(self, op: str, step: Node, operands: Mapping[int, tuple[Node, ...]]) -> Tangent:
        nodes = self._graph.builder.row(op, step.dtype, operands.values(), step.sites)
        return dict(zip(operands, nodes, strict=True))

    def _through_row(self, row: list[Node]) -> None:
        op = row[0].op
        if op in ("select", "choose"):
            for step in row:
                condition, zero = step.operands[0], self._graph.builder.constant(step.dtype, 0.0)
                one, other = (self._of.get(operand, {}) for operand in step.operands[1:])
                choices = {at: (condition, one.get(at, zero), other.get(at, zero)) for at in sorted(one | other)}
                self._of[step] = self._each("choose", step, choices)
            return
        columns = [_column(nodes) for nodes in (row, *zip(*(step.operands for step in row), strict=True))]
        for index, partial in enumerate(OPS[op].partials):
            if partial and any(step.operands[index] in self._of for step in row):
                slopes = np.broadcast_to(cast(as_traced(partial(*columns)).nodes, row[0].dtype), len(row))
                for step, slope in zip(row, slopes, strict=True):
                    self._add_term(step, slope, self._of.get(step.operands[index], {}))

    def _add_term(self, step: Node, slope: Node, tangent: Tangent) -> None:
        factor = slope.value if slope.op == "constant" else None
        if not tangent or factor == 0:
            return
        total = self._of.setdefault(step, {})
        if step.op == "convert":
            tangent = self._each("convert", step, {at: (node,) for at, node in tangent.items()})
        elif factor not in (1, -1):
            ones = {at: slope for at, node in tangent.items() if node.op == "constant" and node.value == 1}
            tangent = ones | self._each("mul", step, {at: (slope, x) for at, x in tangent.items() if at not in ones})
        shared = {at: (total[at], tangent[at]) for at in sorted(tangent) if at in total}
        alone = {at: node for at, node in tangent.items() if at not in total}
        total |= self._each("neg", step, {at: (node,) for at, node in alone.items()}) if factor == -1 else alone
        total |= self._each("sub" if factor == -1 else "add", step, shared)
        self._of[step] = dict(sorted(total.items()))

    def _through_call(self, call: Node, needed: set[Node]) -> None:
        subroutine, results = call.value, self._graph.results_of(call)
        if subroutine.function is arrays.argsort:
            return
        operands = [as_nodes(list(nodes), (len(nodes),)) for nodes in subroutine.split(call.operands)]
        zero = self._graph.builder.constant(FLOAT64, 0.0)
        for at in sorted({at for node in call.operands for at in self._of.get(node, ())}):
            changes = [as_nodes([self._of.get(x, {}).get(at, zero) for x in nodes], nodes.shape) for nodes in operands]
            changed = _CALL_RULES[subroutine.function](operands, changes, results, *subroutine.sizes)
            for nodes, tangents in zip(results, changed, strict=False):
                for node, tangent in zip(nodes, as_traced(tangents).nodes.flat, strict=True):
                    if node in needed and tangent is not zero:
                        self._of.setdefault(node, {})[at] = tangent


def _column(nodes: Sequence[Node]) -> Any:
    """One operand of a row. A constant stays a scalar, for which some functions have cheaper forms."""
    return from_nodes(nodes[0] if len(set(nodes)) == 1 else as_nodes(list(nodes), (len(nodes),)))


def _matrix(nodes: Nodes, *shape: int) -> Any:
    return TracedArray(nodes.reshape(shape))


def _reciprocal_gaps(values: Any) -> Any:
    """`1 / (values[j] - values[i])`, with zeros on the diagonal."""
    identity = np.eye(len(values))
    return (1 - identity) / (values[None] - values[:, None] + identity)


def _change_of_eigh(_: list[Nodes], changes: list[Nodes], results: list[Nodes], n: int) -> list[Any]:
    values, vectors = _matrix(results[0], n), _matrix(results[1], n, n).T
    rotated = vectors.T @ _matrix(changes[0], n, n) @ vectors
    return [rotated.diagonal(), (vectors @ (_reciprocal_gaps(values) * rotated)).T]


def _change_of_svd(_: list[Nodes], changes: list[Nodes], results: list[Nodes], m: int, n: int, *__: int) -> list[Any]:
    u, s, v = _matrix(results[0], n, m).T, _matrix(results[1], n), _matrix(results[2], n, n).T
    moved = _matrix(changes[0], n, m).T @ v
    rotated, gaps = u.T @ moved, _reciprocal_gaps(s * s)
    of_u = u @ (gaps * (rotated * s + (rotated * s).T))
    of_v = v @ (gaps * (s[:, None] * rotated + (s[:, None] * rotated).T))
    return [(of_u + (moved - u @ rotated) / s if m > n else of_u).T, rotated.diagonal(), of_v.T]


def _change_of_pinv(operands: list[Nodes], changes: list[Nodes], results: list[Nodes], m: int, n: int) -> list[Any]:
    """The formula of Golub and Pereyra, which holds where the rank is constant."""
    a, change, inverse = _matrix(operands[0], n, m).T, _matrix(changes[0], n, m).T, _matrix(results[0], n, m)
    left, right = inverse @ inverse.T @ change.T, change.T @ inverse.T @ inverse
    return [-(inverse @ change) @ inverse + left - (left @ a) @ inverse + right - inverse @ (a @ right)]


_CALL_RULES: dict[object, Callable[..., list[Any]]] = {
    arrays.take: lambda operands, changes, _, *sizes: [TracedArray(indexing.take(changes[0], operands[1], sizes[2:]))],
    arrays.put: lambda operands, changes, _, *sizes: [
        TracedArray(indexing.put(changes[0], operands[1], changes[2], adds=bool(sizes[2])))
    ],
    spectra.eigh: _change_of_eigh,
    spectra.svd: _change_of_svd,
    spectra.pinv: _change_of_pinv,
}
"""For each subroutine that is called while differentiating: its results' changes, from those of its operands."""
