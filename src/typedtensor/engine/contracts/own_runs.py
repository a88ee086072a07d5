"""A function that is run on its own: what its parameters hold, and whether it gives what it declares."""

import ast
from collections.abc import Iterator
from typing import Final

from typedtensor.engine.contracts.axis_names import argument_sizes, loose_names
from typedtensor.engine.contracts.checks import Claim, check, parameter_reason
from typedtensor.engine.contracts.declarations import (
    BINDINGS,
    BoundVariables,
    bindings_around,
    bindings_in,
    class_parameters,
    may_have_shapes,
    reader_of,
    signature_of,
)
from typedtensor.engine.contracts.description import value_of
from typedtensor.engine.contracts.instances import arguments_of, bindings_for, type_of_instance
from typedtensor.engine.contracts.membership import belongs
from typedtensor.engine.contracts.variables import declare_items
from typedtensor.engine.frame import Frame
from typedtensor.notation.classes import own_type
from typedtensor.notation.forms import (
    ANYTHING,
    INTEGER,
    NONE,
    ArrayType,
    CollectionType,
    Declared,
    RecordType,
    ShapeType,
    SizeType,
    Spread,
    UnionType,
    has_shapes,
    own_variables,
    parts,
    union_of,
    variables_in,
)
from typedtensor.notation.free_variables import free_variables
from typedtensor.notation.signatures import Parameter, Signature, parameter_nodes
from typedtensor.notation.substitution import Bindings, substitute
from typedtensor.notation.syntax import is_variadic
from typedtensor.notation.vocabulary import tuple_type
from typedtensor.shapes.dims import Variable, VariadicDim, symbol
from typedtensor.values.kinds import Reason, Value
from typedtensor.values.objects import Class, Function, Instance

_BATCH_RANKS: Final = (1, 2, 0)


def parameter_values(frame: Frame, function: Function, rank: int | None = None) -> dict[str, Value]:
    """The values of the annotated parameters. With a `rank`, each `*Batch` of the function has that many axes."""
    signature = signature_of(frame, function)
    bindings = _rigid_variables(frame, function, signature)
    bindings.update(loose_names(frame, function, signature))
    if rank is None:
        _check_defaults(frame, function, signature)
    else:
        bindings |= {run.scope: _spelled_out(run, rank) for run in _own_runs(frame, function)}
    values = _values(frame, function, signature, bindings)
    receiver = dict(list(frame.given.items())[:1]) if function.cls and _takes_instance(function) else {}
    if sizes := argument_sizes(frame, function, signature, {**frame.given, **values, **receiver}):
        filled = _values(frame, function, signature, {**bindings, **sizes})
        sized = [name for name, _, declared in signature.parameters if variables_in(declared).keys() & sizes.keys()]
        values |= {name: filled[name] for name in (*sized, BINDINGS)}
    return values


def assumed_values(frame: Frame, function: Function, instance: Instance) -> dict[str, Value]:
    """The same for a method that is run to learn what an instance holds. Its sizes are some sizes, not every size."""
    signature = signature_of(frame, function)
    known = bindings_around(function.scope)
    if function.cls is not None:
        known |= bindings_for(frame, type_of_instance(frame, instance), function.cls)
    bindings: dict[str, Declared] = {}
    for scope, name in variables_in(*signature.types).items():
        bindings[scope] = known.get(scope, ANYTHING)
        if bindings[scope] == ANYTHING and isinstance(name, Variable) and _is_size(name, signature):
            bindings[scope] = SizeType(frame.run.new_size(name.name))
    bindings.pop("", None)
    return _values(frame, function, signature, known | bindings)


def _is_size(name: Variable, signature: Signature) -> bool:
    sized = (part for typ in signature.types for part in parts(typ) if isinstance(part, (ArrayType, SizeType)))
    return any(name in own_variables(part) for part in sized)


def own_arguments(frame: Frame, cls: Class) -> tuple[Value, ...]:
    """The `arguments` of `self` in a method's own run: the variables of its class."""
    return arguments_of(frame, own_type(reader_of(frame), cls)) if class_parameters(frame, cls) else ()


def _rigid_variables(frame: Frame, function: Function, signature: Signature) -> dict[str, Declared]:
    """Each variable that the caller chooses stands for itself. One that only the result mentions is left out."""
    types = [parameter.declared for parameter in signature.parameters]
    if function.cls is not None and class_parameters(frame, function.cls) and _takes_instance(function):
        types.append(own_type(reader_of(frame), function.cls))
    return free_variables(types, mark="") | bindings_around(function.scope)


def _takes_instance(function: Function) -> bool:
    decorators = getattr(function.node, "decorator_list", ())
    return not any(getattr(decorator, "id", "") in ("staticmethod", "classmethod") for decorator in decorators)


def _values(frame: Frame, function: Function, signature: Signature, bindings: Bindings) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for (node, _), parameter in zip(parameter_nodes(function.node), signature.parameters, strict=True):
        if node.annotation is not None:
            declared = _held_type(parameter._replace(declared=substitute(parameter.declared, bindings)))
            values[node.arg] = _value(frame, declared, node.arg, parameter_reason(function, node))
            default = function.defaults.get(node.arg, values[node.arg])
            if default is not values[node.arg] and _is_outside(default, declared):
                values[node.arg] = frame.run.join(values[node.arg], default)
    if bindings:
        values[BINDINGS] = BoundVariables(tuple(bindings.items()))
    return values


def _is_outside(default: Value, declared: Declared) -> bool:
    """Whether a default is not of the declared type, as in `x: int = None`."""
    return default is None or belongs(default, declared) is False


def _held_type(parameter: Parameter) -> Declared:
    """The type of a parameter inside its function."""
    _, kind, declared = parameter
    if kind in ("positional", "keyword"):
        return declared
    if isinstance(declared, Spread):
        return tuple_type([declared]) if kind == "*" else declared.inner
    return CollectionType("tuple" if kind == "*" else "mapping", declared)


def _value(frame: Frame, declared: Declared, name: str, reason: Reason) -> Value:
    """An integer or the length of a sequence is one size throughout the call, and so can have a name."""
    members = declared.members if isinstance(declared, UnionType) else (declared,)
    if INTEGER in members:
        size = SizeType(frame.run.new_size(name))
        return value_of(frame, union_of(tuple(size if member == INTEGER else member for member in members)), reason)
    if not isinstance(declared, (CollectionType, RecordType)):
        return value_of(frame, declared, reason)
    value = value_of(frame, declared, reason, frame.run.new_size(f"len({name})"))
    declare_items(frame, value, declared)
    return value


def _check_defaults(frame: Frame, function: Function, signature: Signature) -> None:
    if not signature.has_shapes:
        return
    nodes = dict(_default_nodes(function))
    for name, _, declared in signature.parameters:
        if name in nodes and name in function.defaults and has_shapes(declared):
            declared = substitute(declared, free_variables([declared]))
            check(frame, [Claim(declared, function.defaults[name], f'Default of "{name}"', nodes[name])], nodes[name])


def _default_nodes(function: Function) -> Iterator[tuple[str, ast.expr]]:
    given = function.node.args
    positional = zip(reversed([*given.posonlyargs, *given.args]), reversed(given.defaults), strict=False)
    for parameter, default in (*positional, *zip(given.kwonlyargs, given.kw_defaults, strict=True)):
        if default is not None:
            yield parameter.arg, default


def batch_ranks(frame: Frame, function: Function) -> tuple[int, ...]:
    """The numbers of axes to run a function on, for its `*Batch` stands for every number.

    An array whose whole shape is `*Batch` is not expected to work with no axes at all.
    """
    runs = _own_runs(frame, function) if may_have_shapes(frame, function) else []
    if not runs:
        return ()
    arrays = [part for typ in signature_of(frame, function).types[:-1] for part in parts(typ)]
    may_be_scalar = any(isinstance(part, ArrayType) and part.shape in [(run,) for run in runs] for part in arrays)
    return _BATCH_RANKS[:-1] if may_be_scalar else _BATCH_RANKS


def _own_runs(frame: Frame, function: Function) -> list[VariadicDim]:
    """The `TypeVarTuple`s in the shapes of a function's parameters, but for those of what is around it."""
    outer = {
        *bindings_around(function.scope),
        *(p.scope for p in (function.cls and class_parameters(frame, function.cls)) or ()),
    }
    names = variables_in(*signature_of(frame, function).types[:-1]).values()
    return [name for name in names if isinstance(name, VariadicDim) and is_variadic(name) and name.scope not in outer]


def _spelled_out(run: VariadicDim, rank: int) -> ShapeType:
    return ShapeType(tuple(symbol(Variable(f"{run.name}[{axis}]", f"{run.scope}[{axis}]")) for axis in range(rank)))


def check_return(frame: Frame, node: ast.AST, value: Value) -> None:
    declared = _declared_result(frame)
    if frame.run.docstrings is not None and frame.function is not None and not has_shapes(declared):
        frame.run.docstrings.check_return(frame, frame.function, node, value)
    if frame.info.is_generator or frame.yielded is not None:
        declared = declared.result if isinstance(declared, CollectionType) else ANYTHING
    _check_given(frame, node, declared, value, "Return value")


def check_yield(frame: Frame, node: ast.AST, value: Value) -> None:
    declared = _declared_result(frame)
    if isinstance(declared, CollectionType):
        _check_given(frame, node, declared.item, value, "Yielded value")


def _declared_result(frame: Frame) -> Declared:
    """A variable that only the result mentions stands for some size, and so is free."""
    if frame.function is None or getattr(frame.function.node, "returns", None) is None:
        return ANYTHING
    result = signature_of(frame, frame.function).result
    return substitute(result, free_variables([result]) | bindings_in(frame.scope))


def _check_given(frame: Frame, node: ast.AST, declared: Declared, value: Value, source: str) -> None:
    """`node` is a `return` or a `yield`, or the expression after one."""
    if declared in (ANYTHING, NONE):
        return
    if isinstance(node, (ast.Return, ast.Yield, ast.YieldFrom)) and node.value is not None:
        node = node.value
    check(frame, [Claim(declared, value, source, node)], node)
