"""Joining what two paths through traced code have left behind into one state, which chooses by their condition."""

import types
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from typedtensor.compiler.builder import branch, common_start
from typedtensor.compiler.program import DTYPES, DType, Node, Path
from typedtensor.compiler.tracing.graph import Nodes, apply, current_graph, first_node
from typedtensor.compiler.tracing.heap import Either, Heap, Parts, State, is_shadow
from typedtensor.compiler.tracing.values import (
    PYTHON_NUMBERS,
    MixedScalar,
    TracedArray,
    TracedScalar,
    as_traced,
    scalar_of,
)
from typedtensor.runtime.storage import Storage


class Outcome(NamedTuple):
    """The state at the end of one path."""

    path: Path
    state: State


class _Conflict(Exception):
    """Two values, or the contents of one container, differ in more than their numbers."""


def merge_outcomes(outcomes: Sequence[Outcome]) -> Outcome:
    """One outcome for paths that exclude one another, in the order in which they were traced."""
    stack: list[Outcome] = []
    for outcome in outcomes:
        while stack and _are_siblings(stack[-1].path, outcome.path):
            outcome = _merge_two(stack.pop(), outcome)
        stack.append(outcome)
    merged = stack.pop()
    while stack:
        merged = _merge_two(stack.pop(), merged)
    return merged


def _are_siblings(one: Path, other: Path) -> bool:
    return bool(one) and other == (*one[:-1], (one[-1][0], not one[-1][1]))


def _merge_two(one: Outcome, other: Outcome) -> Outcome:
    graph = current_graph()
    builder, start = graph.builder, common_start([one.path, other.path])
    own, others = one.path[len(start) :], other.path[len(start) :]
    condition = builder.is_taken(own[:1] if _are_siblings(own[:1], others[:1]) else own)
    if _are_siblings(own, others):
        path = start
    else:
        path = start + branch(builder.logic("or", builder.is_taken(own), builder.is_taken(others)), True)
    for joins_containers in (True, False):
        try:
            return Outcome(path, _Merger(condition, one.state, other.state, joins_containers).state())
        except _Conflict:
            continue
    # The code around this has to be traced for each of the two.
    return Outcome(path, one.state if graph.paths.decide(condition) else other.state)


def merge_scalars(condition: Node, one: Any, other: Any) -> Any:
    """`one if condition else other`, without a branch. None unless both are scalars that nodes can hold."""
    cases = _scalar_cases(one), _scalar_cases(other)
    if cases[0] is None or cases[1] is None:
        return None
    (first_conditions, first_values), (second_conditions, second_values) = cases[0], cases[1]
    false = current_graph().builder.false
    conditions = {
        cls: _choose(condition, first_conditions.get(cls, false), second_conditions.get(cls, false))
        for cls in first_conditions | second_conditions
    }
    values = first_values | second_values
    values.update(
        (d, _choose(condition, first_values[d], second_values[d])) for d in first_values if d in second_values
    )
    if len(conditions) > 1:
        return MixedScalar(conditions, values)
    (cls,) = conditions
    return scalar_of(cls, values[np.dtype(cls)])


def _scalar_cases(value: Any) -> tuple[dict[type, Node], dict[DType, Node]] | None:
    cls = type(value)
    if cls is MixedScalar:
        return value.conditions, value.values
    is_real = cls in PYTHON_NUMBERS or issubclass(cls, np.generic)
    if not (issubclass(cls, TracedScalar) or (is_real and np.asarray(value).dtype in DTYPES)):
        return None
    graph, scalar = current_graph(), as_traced(value)
    if scalar.real_type is bool and graph.tests_identity_of_bools:
        return None
    return {scalar.real_type: graph.builder.true}, {scalar.dtype: scalar.first_node}


def _choose(condition: Node, one: Node, other: Node) -> Node:
    return one if one is other else first_node(apply("choose", condition, one, other))


class _Merger:
    """The first state where `condition` holds, and the second elsewhere.

    If it `joins_containers`, two lists or objects that each path has made for itself become one.
    """

    def __init__(self, condition: Node, one: State, other: State, joins_containers: bool) -> None:
        self._condition, self._states, self._joins_containers = condition, (one, other), joins_containers
        self._objects = other.objects | one.objects
        self._merged: dict[tuple[int, int], Any] = {}
        self._partners: dict[int, object] = {}  # for each container that is joined with another, that other
        self._unmerged: list[Any] = []

    def state(self) -> State:
        (one, other), memory = self._states, current_graph().memory
        arrays = memory.merged(one.arrays, other.arrays, self._choose)
        memory.restore(arrays)
        for key, (container, parts) in one.objects.items():
            if key in other.objects:
                merge = self._variable if type(container) is types.CellType else self._value
                self._objects[key] = container, self._parts(parts, other.objects[key][1], merge)
        merged = State(self._objects, arrays)
        if self._partners and self._unmerged:
            merged.restore()
            (kept_apart := Heap()).add(self._unmerged)
            if self._partners.keys() & kept_apart.containers:
                raise _Conflict
        return merged

    def _choose(self, one: Nodes, other: Nodes) -> Nodes:
        chosen, differs = one.copy(), np.not_equal(one, other)
        if differs.any():
            chosen[differs] = apply("choose", self._condition, one[differs], other[differs])
        return chosen

    def _parts(self, one: Parts, other: Parts, merge: Any) -> Parts:
        if list(one) != list(other):
            raise _Conflict
        return {key: part if part is other[key] else merge(part, other[key]) for key, part in one.items()}

    def _variable(self, one: Any, other: Any) -> Any:
        """A variable can hold values that conflict, as long as nothing reads it."""
        builder = current_graph().builder
        first, second = (list(v.cases) if type(v) is Either else [(builder.true, v)] for v in (one, other))
        cases = []
        for holds, value in first:
            for index, (other_holds, other_value) in enumerate(second):
                before = dict(self._merged), dict(self._partners), dict(self._objects)
                try:
                    cases.append((_choose(self._condition, holds, other_holds), self._value(value, other_value)))
                except _Conflict:
                    self._merged, self._partners, self._objects = before
                else:
                    del second[index]
                    break
            else:
                cases.append((builder.logic("and", self._condition, holds), value))
                self._unmerged.append(value)
        cases += [(builder.logic("and", builder.negation(self._condition), holds), value) for holds, value in second]
        self._unmerged += [value for _, value in second]
        return Either(tuple(cases)) if len(cases) > 1 else cases[0][1]

    def _value(self, one: Any, other: Any) -> Any:
        if one is other:
            self._unmerged.append(one)
            return one
        if (key := (id(one), id(other))) not in self._merged:
            scalar = merge_scalars(self._condition, one, other)
            self._merged[key] = self._alike(one, other) if scalar is None else scalar
            if scalar is None and (graph := current_graph()).compares_identity and not isinstance(one, str):
                graph.merged_objects[id(self._merged[key])] = self._merged[key]
        return self._merged[key]

    def _alike(self, one: Any, other: Any) -> Any:
        cls = type(one)
        if cls is not type(other):
            raise _Conflict
        if cls is TracedArray:
            return self._array(one.nodes, other.nodes)
        if issubclass(cls, Storage):
            tensor: Any = object.__new__(cls)
            tensor._array = TracedArray(self._elements(as_traced(one).nodes, as_traced(other).nodes))
            return tensor
        if issubclass(cls, tuple) and len(one) == len(other):
            return tuple.__new__(cls, map(self._value, tuple.__iter__(one), tuple.__iter__(other)))
        if cls in (str, bytes, int) and one == other:
            return one
        return self._container(one, other)

    def _elements(self, one: Nodes, other: Nodes) -> Nodes:
        if one.shape != other.shape or one.flat[0].dtype != other.flat[0].dtype:
            raise _Conflict
        return self._choose(one, other)

    def _array(self, one: Nodes, other: Nodes) -> TracedArray:
        graph, nodes = current_graph(), self._elements(one, other)
        graph.memory.add_link(nodes, one, self._condition)
        graph.memory.add_link(nodes, other, graph.builder.negation(self._condition))
        is_row_major = all(graph.memory.has_real_layout(x) and x.flags.c_contiguous for x in (one, other))
        graph.memory.buffer(nodes).has_real_layout = is_row_major
        return TracedArray(nodes)

    def _container(self, one: Any, other: Any) -> Any:
        first, second = self._states
        if id(one) not in first.objects or id(other) not in second.objects:
            raise _Conflict
        if _is_frozen(one):
            merged = object.__new__(type(one))
        else:
            is_shared = id(one) in second.objects or id(other) in first.objects
            if is_shared or not self._joins_containers or {id(one), id(other)} & self._partners.keys():
                raise _Conflict
            merged = one
            self._partners.update({id(one): other, id(other): one})
        self._merged[id(one), id(other)] = merged
        self._objects[id(merged)] = (
            merged,
            self._parts(first.objects[id(one)][1], second.objects[id(other)][1], self._value),
        )
        return merged


def _is_frozen(value: object) -> bool:
    """Whether a copy serves as well as the object itself."""
    options = getattr(vars(type(value))["_shadowed"], "__dataclass_params__", None) if is_shadow(value) else None
    return bool(options and options.frozen and options.eq) and not current_graph().compares_identity
