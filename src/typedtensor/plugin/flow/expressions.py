"""The values of literals, displays, comprehensions, subscripts and the other plain expressions."""

from collections.abc import Sequence
from typing import Final

from mypy.nodes import (
    AssertTypeExpr,
    AssignmentExpr,
    AwaitExpr,
    CastExpr,
    ComplexExpr,
    DictionaryComprehension,
    EllipsisExpr,
    Expression,
    FloatExpr,
    GeneratorExpr,
    IndexExpr,
    IntExpr,
    ListComprehension,
    ListExpr,
    MemberExpr,
    RevealExpr,
    SetComprehension,
    SetExpr,
    SliceExpr,
    StarExpr,
    StrExpr,
    TupleExpr,
    TypeApplication,
    YieldExpr,
    YieldFromExpr,
)
from mypy.types import TypedDictType

from typedtensor.plugin.flow.assignment import assign, enter_loop
from typedtensor.plugin.flow.calls import call_method
from typedtensor.plugin.flow.conformance import check_result
from typedtensor.plugin.flow.dictionaries import read_entry
from typedtensor.plugin.flow.frame import Frame, evaluates
from typedtensor.plugin.flow.guards import branch, sizes_in
from typedtensor.plugin.flow.indexing import index_array
from typedtensor.plugin.flow.objects import arguments_as, type_about, yielded_type
from typedtensor.plugin.flow.rows import apply_row
from typedtensor.plugin.flow.sequences import concatenate, item_of, iterate, release, subscript
from typedtensor.plugin.lattice import Public, Stream, as_shape, entries_of, length_of, sequence_of, without_mutables
from typedtensor.shapes.dims import MAX_MAGNITUDE, UNKNOWN, Dim, show
from typedtensor.shapes.errors import ShapeIndexError
from typedtensor.values.kinds import SOME_INT, Array, Family, Items, Number, Other, Repeated, Sizes, Slice, Value

_AT: Final = f"{Family.TENSOR}.at"


@evaluates(IntExpr)
def _integer(frame: Frame, expression: IntExpr) -> Value:
    return expression.value if expression.value <= MAX_MAGNITUDE else SOME_INT


@evaluates(FloatExpr)
def _float(frame: Frame, expression: FloatExpr) -> Value:
    return Number("float64", expression.value)


@evaluates(ComplexExpr)
def _complex(frame: Frame, expression: ComplexExpr) -> Value:
    return Number("complex128", expression.value)


@evaluates(StrExpr)
def _string(frame: Frame, expression: StrExpr) -> Value:
    return expression.value


@evaluates(EllipsisExpr)
def _ellipsis(frame: Frame, expression: EllipsisExpr) -> Value:
    return ...


@evaluates(SliceExpr)
def _slice(frame: Frame, expression: SliceExpr) -> Value:
    bounds = (expression.begin_index, expression.end_index, expression.stride)
    return Slice(*(None if bound is None else frame.evaluate(bound) for bound in bounds))


@evaluates(TupleExpr, ListExpr)
def _display(frame: Frame, expression: TupleExpr | ListExpr) -> Value:
    as_list = isinstance(expression, ListExpr)
    if StarExpr not in map(type, expression.items):
        return sequence_of(tuple(map(frame.evaluate, expression.items)), as_list)
    return concatenate([_spread(frame, item) for item in expression.items], as_list)


def _spread(frame: Frame, item: Expression) -> Value:
    if not isinstance(item, StarExpr):
        return Items((frame.evaluate(item),))
    value = frame.evaluate(item.expr)
    return value if isinstance(value, Sizes) else iterate(frame, item.expr, value) or UNKNOWN


@evaluates(SetExpr)
def _set(frame: Frame, expression: SetExpr) -> Value:
    for item in expression.items:
        # `len({n, m}) == 1` is a guard that cannot be read.
        frame.state.forget(sizes_in(frame.evaluate(item.expr if isinstance(item, StarExpr) else item)))
    return UNKNOWN


@evaluates(ListComprehension, SetComprehension, GeneratorExpr)
def _comprehension(frame: Frame, expression: ListComprehension | SetComprehension | GeneratorExpr) -> Value:
    generator = expression if isinstance(expression, GeneratorExpr) else expression.generator
    item, length = _generate(frame, generator, [generator.left_expr], is_lazy=generator is expression)
    if isinstance(expression, SetComprehension):
        return UNKNOWN
    if release(frame, generator.left_expr):
        item = without_mutables(item)
    is_list = isinstance(expression, ListComprehension)
    return Repeated(item, length, is_list=True) if is_list else Other(Stream(Repeated(item, length)))


@evaluates(DictionaryComprehension)
def _dictionary_comprehension(frame: Frame, expression: DictionaryComprehension) -> Value:
    _generate(frame, expression, [expression.key or expression.value, expression.value])
    return UNKNOWN


def _generate(
    frame: Frame,
    generator: GeneratorExpr | DictionaryComprehension,
    results: Sequence[Expression],
    is_lazy: bool = False,
) -> tuple[Value, Dim]:
    """A comprehension's last result, and how many it has."""
    before = frame.state
    facts = before.equalities, before.not_negative, before.counters
    length: Dim = 1
    for target, source, conditions in zip(generator.indices, generator.sequences, generator.condlists, strict=True):
        sequence = iterate(frame, source, frame.evaluate(source))
        length = UNKNOWN if sequence is None or conditions else length * length_of(sequence)
        enter_loop(frame, target, source, sequence, runs_to_end=not is_lazy)
        for condition in conditions:
            frame.state, _ = branch(frame, condition)
            frame.state.counters = {}
    failed = frame.has_failed
    values = [frame.evaluate(result) for result in results]
    frame.excuse_failures(failed)
    forgotten = [name for name, size in frame.state.equalities.items() if size is UNKNOWN]
    frame.state = before
    before.equalities, before.not_negative, before.counters = facts
    before.forget(forgotten)
    return values[-1], length


@evaluates(IndexExpr)
def _subscript(frame: Frame, expression: IndexExpr) -> Value:
    if isinstance(expression.analyzed, TypeApplication):
        return Other(frame.checker.static_type_of(expression))
    if expression.analyzed is not None:
        return UNKNOWN
    base, index = frame.evaluate(expression.base), frame.evaluate(expression.index)
    return subscript_of(frame, expression, base, index)


def subscript_of(frame: Frame, expression: IndexExpr, base: Value, index: Value) -> Value:
    if isinstance(base, Array):
        return index_array(frame, expression, base, index)
    if isinstance(base, (Items, Repeated, Sizes)):
        _check_axis(frame, expression, base, index)
        return subscript(base, index)
    if isinstance(base, Other) and isinstance(base.about, Public):
        if base.about.name == _AT:
            return Other(Public(_AT, (*base.about.bound, index)))
        return apply_row(frame, expression, f"{base.about.name}.__getitem__", (*base.about.bound, index))
    if entries := entries_of(base):
        return read_entry(entries, index)
    typ = type_about(base)
    if isinstance(typ, TypedDictType):
        return frame.types.read.declared(typ.items.get(index)) if isinstance(index, str) else UNKNOWN
    if arguments := arguments_as(typ, "typing.Mapping"):
        return frame.types.read.declared(arguments[1])
    if arguments := arguments_as(typ, "typing.Sequence"):
        return (
            base
            if isinstance(index, Slice)
            else subscript(Repeated(frame.types.read.declared(arguments[0]), UNKNOWN), index)
        )
    return call_method(frame, expression, base, "__getitem__", [(expression.index, index)])


def _check_axis(frame: Frame, expression: IndexExpr, base: Value, index: Value) -> None:
    """`x.shape[2]` of a matrix."""
    is_shape = isinstance(expression.base, MemberExpr) and expression.base.name == "shape"
    if (
        is_shape
        and isinstance(base, Items)
        and isinstance(index, int)
        and not -len(base.items) <= index < len(base.items)
    ):
        shape = as_shape(base)
        if shape is not None:
            frame.fail(expression, ShapeIndexError(f"Axis {index} is out of range for {show(shape)}"))


@evaluates(AssignmentExpr)
def _walrus(frame: Frame, expression: AssignmentExpr) -> Value:
    value = frame.evaluate(expression.value)
    assign(frame, expression.target, value, expression.value)
    return value


@evaluates(CastExpr)
def _cast(frame: Frame, expression: CastExpr) -> Value:
    frame.evaluate(expression.expr)
    release(frame, expression.expr)
    return frame.types.read.declared(expression.type)


@evaluates(AssertTypeExpr, RevealExpr)
def _inspected(frame: Frame, expression: AssertTypeExpr | RevealExpr) -> Value:
    frame.inspections[expression] = None
    return UNKNOWN if expression.expr is None else frame.evaluate(expression.expr)


@evaluates(AwaitExpr)
def _await(frame: Frame, expression: AwaitExpr) -> Value:
    arguments = arguments_as(type_about(frame.evaluate(expression.expr)), "typing.Awaitable")
    return frame.types.read.declared(arguments[0]) if arguments else UNKNOWN


@evaluates(YieldExpr, YieldFromExpr)
def _yield(frame: Frame, expression: YieldExpr | YieldFromExpr) -> Value:
    if expression.expr is not None:
        value = frame.evaluate(expression.expr)
        if isinstance(expression, YieldFromExpr):
            value = item_of(iterate(frame, expression.expr, value))
        check_result(frame, expression.expr, yielded_type(frame.scope.function), value, "Yielded value")
    return UNKNOWN
