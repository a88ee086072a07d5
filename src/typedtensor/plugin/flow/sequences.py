"""Iterating, unpacking and indexing Python's own sequences, and keeping track of lists that change."""

from mypy.nodes import (
    AssignmentExpr,
    ConditionalExpr,
    Context,
    DictExpr,
    Expression,
    IndexExpr,
    ListExpr,
    MemberExpr,
    NameExpr,
    OpExpr,
    TupleExpr,
    Var,
)
from mypy.types import Instance

from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.objects import arguments_as, type_about
from typedtensor.plugin.flow.rows import apply_method
from typedtensor.plugin.lattice import (
    Stream,
    as_shape,
    as_size,
    from_shape,
    holds_mutables,
    items_of,
    join_all,
    length_of,
    sequence_of,
    without_mutables,
)
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Dim, Pattern, Poly, variables_of
from typedtensor.shapes.unify import split
from typedtensor.values.kinds import SOME_INT, Array, Items, Other, Repeated, Sizes, Slice, Value

_WRAPPERS = frozenset((TupleExpr, ListExpr, DictExpr, ConditionalExpr, OpExpr, AssignmentExpr, MemberExpr))
MAX_SPREAD = 64
"""A starred sequence of known length is written out item by item up to this length."""


def iterate(frame: Frame, where: Context, value: Value) -> Items | Repeated | None:
    """What iterating over a value yields, or None if nothing is known of it."""
    if isinstance(value, Array):
        value = apply_method(frame, where, value, "__iter__")
    elif isinstance(value, Sizes):
        return Repeated(SOME_INT, UNKNOWN)
    elif isinstance(value, Other) and isinstance(value.about, Stream):
        return value.about.sequence
    elif isinstance(typ := type_about(value), Instance) and (arguments := arguments_as(typ, "typing.Iterable")):
        return Repeated(frame.types.read.declared(arguments[0]), UNKNOWN)
    return value if isinstance(value, (Items, Repeated)) else None


def item_of(sequence: Items | Repeated | None) -> Value:
    return UNKNOWN if sequence is None else join_all(items_of(sequence))


def visit_each(frame: Frame, sequence: Items | Repeated | None) -> Value:
    """The item of a loop. One over sizes may be a guard that cannot be read: `all(a == b for a, b in zip(...))`."""
    item = item_of(sequence)
    if isinstance(sequence, Items) and item == SOME_INT:
        frame.state.forget(name for size in sequence.items if isinstance(size, Poly) for name in variables_of(size))
    return item


def spread(sequence: Items | Repeated | None) -> tuple[Value, ...] | None:
    """The items one by one, if their number is known."""
    if isinstance(sequence, Repeated):
        is_short = isinstance(sequence.length, int) and 0 <= sequence.length <= MAX_SPREAD
        return (sequence.item,) * sequence.length if is_short and isinstance(sequence.length, int) else None
    return None if sequence is None else sequence.items


def concatenate(parts: list[Value], as_list: bool) -> Value:
    """Tuples, lists and shapes, end to end."""
    if any(isinstance(part, Sizes) for part in parts):
        shapes = [as_shape(part) for part in parts]
        if None not in shapes:
            return from_shape(tuple(dim for shape in shapes for dim in shape or ()))
    sequences = [part if isinstance(part, (Items, Repeated)) else Repeated(UNKNOWN, UNKNOWN) for part in parts]
    pieces = [spread(sequence) for sequence in sequences]
    if None not in pieces:
        return sequence_of(tuple(item for piece in pieces for item in piece or ()), as_list)
    shapes = [as_shape(sequence) for sequence in sequences]
    if None not in shapes and not as_list:
        return from_shape(tuple(dim for shape in shapes for dim in shape or ()))
    length: Dim = 0
    for sequence in sequences:
        length += length_of(sequence)
    return Repeated(join_all(item for sequence in sequences for item in items_of(sequence)), length, as_list)


def repeat(sequence: Items | Repeated, count: Dim) -> Value:
    if isinstance(count, int) and isinstance(sequence, Items) and len(sequence.items) * count <= MAX_SPREAD:
        return sequence_of(sequence.items * count, sequence.is_list)
    length = length_of(sequence) * (max(count, 0) if isinstance(count, int) else count)
    return Repeated(item_of(sequence), length, sequence.is_list)


def subscript(sequence: Items | Repeated | Sizes, index: Value) -> Value:
    """`sequence[index]`. An index out of range gives an unknown value."""
    if isinstance(sequence, Sizes):
        return _subscript_shape(sequence.shape, index)
    if not isinstance(index, Slice):
        if isinstance(index, int) and isinstance(sequence, Items):
            return sequence.items[index] if -len(sequence.items) <= index < len(sequence.items) else UNKNOWN
        is_integer = as_size(index) is not None or (isinstance(index, Array) and index.shape == ())
        return item_of(sequence) if is_integer else UNKNOWN
    bounds, items = _constant_slice(index), spread(sequence)
    if bounds is not None and items is not None:
        return Items(items[bounds], sequence.is_list)
    return Repeated(item_of(sequence), UNKNOWN, sequence.is_list)


def _constant_slice(index: Slice) -> slice | None:
    bounds = (index.start, index.stop, index.step)
    return (
        slice(*bounds) if all(bound is None or isinstance(bound, int) for bound in bounds) and index.step != 0 else None
    )


def _subscript_shape(shape: Pattern, index: Value) -> Value:
    head, _, tail = split(shape)
    if not isinstance(index, Slice):
        if isinstance(index, int) and -len(tail) <= index < len(head):
            return subscript(Items(tuple(SOME_INT if not isinstance(d, (int, Poly)) else d for d in shape)), index)
        return UNKNOWN if as_size(index) is None else SOME_INT
    bounds = _constant_slice(index)
    if bounds is None or bounds.step is not None:
        return Sizes(ANY_SHAPE)
    avoids_run = all(bound is None or -len(tail) <= bound <= len(head) for bound in (bounds.start, bounds.stop))
    return from_shape(shape[bounds] if avoids_run else ANY_SHAPE)


def release(frame: Frame, expression: Expression) -> bool:
    """Stop following the lists that an expression hands to other code. Says whether there were any."""
    if type(expression) is NameExpr:
        variable = expression.node
        if not isinstance(variable, Var) or not holds_mutables(value := frame.state.variables.get(variable)):
            return False
        frame.bind(variable, without_mutables(value))
        return True
    return type(expression) in _WRAPPERS and sum(release(frame, part) for part in _handed_over(expression)) > 0


def _handed_over(expression: Expression) -> list[Expression]:
    parts: list[Expression] = []
    if isinstance(expression, (TupleExpr, ListExpr)):
        parts = expression.items
    elif isinstance(expression, DictExpr):
        parts = [value for _, value in expression.items]
    elif isinstance(expression, ConditionalExpr):
        parts = [expression.if_expr, expression.else_expr]
    elif isinstance(expression, OpExpr) and expression.op in ("and", "or"):
        parts = [expression.left, expression.right]
    elif isinstance(expression, AssignmentExpr):
        parts = [expression.target]
    elif isinstance(expression, MemberExpr):  # A bound method, such as `push = items.append`.
        parts = [expression.expr]
    return parts


def change_container(frame: Frame, receiver: Expression, changed: Value) -> None:
    """Record that a list or dictionary was changed in place. It may be inside another, so nested ones are let go."""
    for variable, value in list(frame.state.variables.items()):
        if isinstance(value, (Items, Repeated)) and any(holds_mutables(item) for item in items_of(value)):
            is_receiver = isinstance(receiver, NameExpr) and receiver.node is variable
            if not is_receiver:
                frame.bind(variable, UNKNOWN)
    if isinstance(receiver, NameExpr) and isinstance(receiver.node, Var):
        frame.bind(receiver.node, changed)
    elif isinstance(receiver, IndexExpr):
        change_container(frame, receiver.base, UNKNOWN)
