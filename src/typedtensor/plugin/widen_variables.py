"""Taking the sizes out of mypy's type for a variable that has more than one shape.

mypy gives a variable the type of its first value for good. Left alone, that type would go on to other expressions,
where nothing could tell it from a true one.
"""

from collections import Counter

from mypy.nodes import Expression, MemberExpr, NameExpr, Statement, Var
from mypy.subtypes import is_subtype
from mypy.types import (
    Instance,
    LiteralType,
    ProperType,
    TupleType,
    Type,
    TypeVarType,
    UnionType,
    get_proper_type,
)

from typedtensor.plugin import names, syntax
from typedtensor.plugin.bodies import Body, is_declared, store_key
from typedtensor.plugin.corrected_types import CorrectedTypes
from typedtensor.plugin.module import Module
from typedtensor.plugin.types.erasing import TensorEraser
from typedtensor.plugin.types.parameters import holds_shapes, parts, size_parameters, states_sizes
from typedtensor.plugin.types.refining import read_tensor
from typedtensor.plugin.types.sizes import ANY, is_integer_variable, is_size, read_shape
from typedtensor.plugin.values import as_shape, has_known_axes, has_known_sizes, rank_of
from typedtensor.values.kinds import Array, Value


def without_sizes(typ: Type, body: Body) -> Type:
    """What a variable of this type may hold once it has been given another array, or another size."""
    sizes, proper = body.refine.sizes, get_proper_type(typ)
    if isinstance(proper, TupleType) and _is_measurement(proper):
        return sizes.instance("builtins.tuple", sizes.int)
    if isinstance(proper, LiteralType) and is_size(proper):
        return sizes.int
    # A variable that a signature mentions once ties nothing together, and so says no more than `int`.
    counts = Counter(part.id for part in parts(body.signature or ANY) if isinstance(part, TypeVarType))
    lone = {
        variable.id for variable in (body.signature.variables if body.signature else ()) if counts[variable.id] == 1
    }
    return TensorEraser(sizes, body.size_variables | lone)(typ)


def _is_measurement(typ: ProperType) -> bool:
    """Whether a type is that of one known size, or of a tuple of them."""
    items = typ.items if isinstance(typ, TupleType) else [typ]
    return bool(items) and all(is_size(get_proper_type(item)) for item in items)


def has_exact_sizes(typ: Type) -> bool:
    """Whether a type holds a tensor, or an instance of a class that is generic in sizes. The plugin gave it those."""
    return any(
        isinstance(part, Instance) and size_parameters(part.type) and part.type.module_name.split(".")[0] != "numpy"
        for part in parts(typ)
    )


def widen_parameters(module: Module, body: Body) -> None:
    """Those that are assigned, at the start of a function: a loop may take a later value back to an earlier line."""
    for argument in body.function.arguments if body.function else ():
        variable, first = argument.variable, argument.variable.type
        may_have_sizes = first and any(is_integer_variable(part) or has_exact_sizes(part) for part in parts(first))
        if first is None or not may_have_sizes or variable.name not in body.stores:
            continue
        if has_exact_sizes(first):
            values = [_stored(module, *store) for store in body.stores[variable.name]]
            is_stale = not _are_one_shape([read_tensor(first, module.elements), *values])
        else:
            is_stale = not holds_shapes(first) and any(map(is_integer_variable, parts(first)))
        if is_stale:
            module.checker.retype(variable, without_sizes(first, body))


def widen_assigned(module: Module, body: Body, statement: Statement) -> None:
    """After a statement that assigns variables, or adds to a container."""
    container = body.variable(syntax.container_changed_by(statement))
    if container and container.type and not is_declared(container) and has_exact_sizes(container.type):
        module.checker.retype(container, without_sizes(container.type, body))
    for target in syntax.targets_of(statement):
        variable = body.variable(target)
        if variable is not None and variable.type is not None and isinstance(target, (NameExpr, MemberExpr)):
            first = variable.type
            if body.may_change_shape(variable) and not variable.is_final:
                module.checker.retype(variable, _widened(module, body, statement, target, variable, first))
            if source := syntax.source_of(statement, target):
                _narrow(module, body, target, source, first, variable.type)


def _widened(
    module: Module, body: Body, statement: Statement, target: NameExpr | MemberExpr, variable: Var, first: Type
) -> Type:
    source = syntax.source_of(statement, target)
    new = module.checker.type_of(source) if source else None
    if has_exact_sizes(first):
        stores = _stores(module, body, target)
        keeps_shape = len(stores) == 1 or _are_one_shape([_stored(module, *store) for store in stores])
        if keeps_shape and (new is None or is_subtype(new, first)):
            return first
        wide = without_sizes(first, body)
        are_tensors = new and all(read_tensor(typ, module.elements) for typ in (new, first))
        if new and are_tensors and not is_subtype(without_sizes(new, body), wide):
            return body.refine.sizes.instance(names.TENSOR, ANY, ANY)
        return wide
    if states_sizes(first):
        # An ndarray's rank picks NumPy's overloads, and so the dtypes of results. It stays for as long as it is true.
        value = _stored(module, statement, target)
        arrays = [part for part in parts(first) if isinstance(part, Instance) and part.type.fullname == names.NDARRAY]
        ranks = {rank_of(read_shape(array.args[0])) for array in arrays}
        if isinstance(value, Array) and has_known_axes(value):
            is_stale = ranks != {rank_of(value.shape)}
        else:
            is_stale = isinstance(value, Array) and new is not None and not is_subtype(new, first)
        return body.erase(first) if is_stale else first
    proper = get_proper_type(first)
    if not _is_measurement(proper) or body.is_parameter(variable) or len(stores := _stores(module, body, target)) == 1:
        return first
    ranks = {rank_of(as_shape(_stored(module, *store))) for store in stores}
    if isinstance(proper, TupleType) and ranks == {len(proper.items)}:
        return body.refine.sizes.tuple([body.refine.sizes.int] * len(proper.items))
    return without_sizes(first, body)


def _narrow(module: Module, body: Body, target: Expression, source: Expression, first: Type, declared: Type) -> None:
    """mypy does not narrow a variable by an assignment that it rejects, though the error be taken back later."""
    if not isinstance(get_proper_type(declared), UnionType):
        return
    types = CorrectedTypes(module, body)
    if declared is first and is_subtype(types.own(source), declared):
        return
    variable = body.variable(target)
    is_free = variable is not None and body.may_change_shape(variable) and has_known_axes(module.findings.value(source))
    if declared is not first or is_free or module.findings.fails_within(source) or types.fits(source, declared):
        module.checker.narrow(target, without_sizes(types.corrected(source), body), declared)


def _stores(module: Module, body: Body, target: NameExpr | MemberExpr) -> list[tuple[Statement, Expression]]:
    is_local = isinstance(target, NameExpr) and "." not in target.fullname and body.function is not None
    return (body.stores if is_local else module.stores).get(store_key(target), [])


def _stored(module: Module, statement: Statement, target: Expression) -> Value:
    return module.findings.value(syntax.source_of(statement, target) or target)


def _are_one_shape(values: list[Value]) -> bool:
    arrays = {(value.shape, value.family) for value in values if isinstance(value, Array) and has_known_sizes(value)}
    return len(arrays) == 1 and all(isinstance(value, Array) and has_known_sizes(value) for value in values)
