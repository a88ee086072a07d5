"""The names in a string of axes, which belong to one call: its parameters, its result and its local variables."""

import ast
from collections.abc import Iterator, Mapping

from typedtensor.engine.contracts.conformance import Conformer
from typedtensor.engine.contracts.declarations import BINDINGS, BoundVariables, bindings_in
from typedtensor.engine.frame import Frame
from typedtensor.notation.axis_strings import argument_expression, is_axis_name
from typedtensor.notation.forms import ANYTHING, ArrayType, Declared, SizeType, TupleType, variables_in
from typedtensor.notation.signatures import Signature
from typedtensor.notation.substitution import Bindings
from typedtensor.shapes.dims import Variable, variables_of
from typedtensor.values.kinds import Value
from typedtensor.values.objects import Function, Module, Scope
from typedtensor.values.sequences import as_size


def argument_sizes(frame: Frame, function: Function, signature: Signature, given: Mapping[str, Value]) -> Bindings:
    """What each `{expression}` in a signature comes to for these arguments."""
    sizes: dict[str, Declared] = {}
    for scope in variables_in(*signature.types):
        if (expression := argument_expression(scope)) is not None:
            arguments = Scope({**given}, function.node, function.scope)  # type: ignore[dict-item]
            size = as_size(frame.evaluate_in(arguments, expression)) if _only_reads(expression, given) else None
            sizes[scope] = ANYTHING if size is None else SizeType(size)
    return sizes


def _only_reads(expression: ast.expr, given: Mapping[str, Value]) -> bool:
    """Whether an expression names only arguments, and calls only `len`."""
    return all(
        getattr(node.func, "id", "") == "len" if isinstance(node, ast.Call) else node.id in given or node.id == "len"
        for node in ast.walk(expression)
        if isinstance(node, (ast.Call, ast.Name))
    )


def loose_names(frame: Frame, function: Function, signature: Signature) -> Bindings:
    """The names of parameters' axes that stand for some size in a function's own run, and not for every size.

    A name that only an optional parameter has, or the items of a list, may never be bound. A nested function meets the
    sizes of the function around it, which its own names may equal.
    """
    parameters = [declared for _, kind, declared in signature.parameters if kind in ("positional", "keyword")]
    certain = {scope for declared in parameters for scope in _surely_bound(declared)}
    if function.cls is None and type(function.scope) is not Module:
        certain.clear()
    return {
        scope: SizeType(frame.run.new_size(name.name)) if isinstance(name, Variable) else ANYTHING
        for scope, name in variables_in(*signature.types[:-1]).items()
        if is_axis_name(scope) and scope not in certain
    }


def _surely_bound(declared: Declared) -> Iterator[str]:
    if isinstance(declared, ArrayType):
        yield from (name.scope for dim in declared.shape for name in variables_of(dim))
    elif isinstance(declared, TupleType):
        yield from (scope for item in declared.items for scope in _surely_bound(item))


def bind_names(frame: Frame, conformer: Conformer, free: Bindings) -> None:
    """Keep what a local variable has made of new names, if every path through the function binds them this way."""
    is_in_function = frame.function is not None and frame.scope.node is frame.function.node
    if free and is_in_function and not (frame.undecided or frame.loops or frame.run.catching):
        bindings = bindings_in(frame.scope) | {scope: conformer.solved(name) for scope, name in free.items()}
        frame.run.heap.write(frame.scope, BINDINGS, BoundVariables(tuple(bindings.items())))
