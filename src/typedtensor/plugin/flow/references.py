"""The values of names and attributes."""

from typing import Final

from mypy.expandtype import expand_type
from mypy.maptype import map_instance_to_supertype
from mypy.nodes import (
    Decorator,
    Expression,
    FuncDef,
    IndexExpr,
    MemberExpr,
    MypyFile,
    NameExpr,
    OverloadedFuncDef,
    RefExpr,
    SuperExpr,
    SymbolNode,
    TypeAlias,
    TypeInfo,
    Var,
)
from mypy.subtypes import find_member
from mypy.types import CallableType, FunctionLike, Instance, NoneType, ProperType, UnionType, get_proper_type
from mypy.typevars import fill_typevars

from typedtensor.plugin import names
from typedtensor.plugin.flow.builtin_functions import BUILTINS
from typedtensor.plugin.flow.exports import imported_value
from typedtensor.plugin.flow.frame import Frame, evaluates
from typedtensor.plugin.flow.objects import class_instance, is_declared, type_about
from typedtensor.plugin.flow.rows import apply_row, member_row_name
from typedtensor.plugin.flow.survey import is_self
from typedtensor.plugin.lattice import Maybe, Public, entries_of, without_ndarray_shapes
from typedtensor.plugin.types.parameters import holds_shapes
from typedtensor.plugin.types.sizes import ANY
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.kinds import FALSE, TRUE, Array, Family, Items, Number, Other, Repeated, Value

_CONSTANTS: Final[dict[str, Value]] = {
    "builtins.True": TRUE,
    "builtins.False": FALSE,
    "builtins.None": None,
    "builtins.Ellipsis": ...,
    **{name: Other(Public(name)) for name in (*BUILTINS, "builtins.object", "builtins.str")},
}
BATCHED: Final = "typedtensor.Unrolled.batched"
_GENERATORS: Final = ("Generator", "RandomState")


@evaluates(NameExpr)
def _name(frame: Frame, expression: NameExpr) -> Value:
    node = expression.node
    if type(node) is Var and node in frame.state.variables:
        return _as_narrowed(frame, expression, frame.state.variables[node])
    return _definition(frame, expression, expression.fullname)


@evaluates(MemberExpr)
def _member(frame: Frame, expression: MemberExpr) -> Value:
    if type(owner := getattr(expression.expr, "node", None)) is MypyFile:
        return _definition(frame, expression, names.member_name(owner.fullname, expression.name))
    receiver = frame.receiver = frame.evaluate(expression.expr)
    if expression.name in frame.state.attributes and is_self(expression.expr):
        return _as_narrowed(frame, expression, frame.state.attributes[expression.name])
    return _as_narrowed(frame, expression, member_of(frame, expression, receiver, expression.name))


@evaluates(SuperExpr)
def _super(frame: Frame, expression: SuperExpr) -> Value:
    if expression.info is None or expression.call.args:
        return UNKNOWN
    this = fill_typevars(expression.info)
    base = next((base for base in expression.info.mro[1:] if expression.name in base.names), None)
    if base is None or not isinstance(this, Instance):
        return UNKNOWN
    return instance_member(frame, map_instance_to_supertype(this, base), expression.name)


def _as_narrowed(frame: Frame, expression: Expression, value: Value) -> Value:
    """Follow mypy where it has ruled out `None`, or found an ndarray to be of a subclass such as `np.matrix`."""
    if type(value) is Other and type(value.about) is Maybe:
        typ = frame.type_of(expression)
        members = map(get_proper_type, typ.items) if isinstance(typ, UnionType) else ()
        is_optional = any(isinstance(member, NoneType) for member in members)
        return value.about.value if isinstance(typ, (Instance, UnionType)) and not is_optional else value
    if type(value) is Array and value.family is Family.NDARRAY:
        typ = frame.checker.type_of(expression)
        if type(typ) is Instance and typ.type.fullname != names.NDARRAY and typ.type.has_base(names.NDARRAY):
            return UNKNOWN
    return value


def _definition(frame: Frame, expression: RefExpr, fullname: str) -> Value:
    """The value of a name from outside the function, or of a module's member."""
    node = expression.node
    if fullname in _CONSTANTS:
        return _CONSTANTS[fullname]
    if node is None or type(node) is MypyFile:
        return UNKNOWN
    if type(node) is Var and node in frame.survey.assignments:
        value = frame.outer.seen_from_inside(node) if frame.outer else UNKNOWN
        if value is UNKNOWN and is_declared(node) and node not in frame.survey.parameters:
            value = frame.types.read.declared(node.type)
        return _as_narrowed(frame, expression, value)
    key = (node, fullname)
    if key not in frame.module.definitions:
        frame.module.definitions[key] = _static_value(frame, expression, node, fullname)
    return frame.module.definitions[key]


def _static_value(frame: Frame, expression: RefExpr, node: SymbolNode, fullname: str) -> Value:
    if isinstance(node, Var):
        if type(node.final_value) in (int, str):
            return node.final_value if isinstance(node.final_value, (int, str)) else UNKNOWN
        value = frame.types.read.declared(node.type) if is_declared(node) else imported_value(frame.module, node)
        if value is None or isinstance(value, Number) or not node.fullname.startswith(names.LIBRARIES):
            return value
    is_type = isinstance(node, (TypeInfo, TypeAlias))
    if node.fullname.startswith("numpy.") or (node.fullname.startswith(names.OURS) and not is_type):
        is_public = isinstance(expression, MemberExpr) and "._" not in fullname
        name = fullname if is_public else names.public_name(node, frame.checker.modules)
        return Other(Public(name)) if name else UNKNOWN
    if is_type:
        return Other(frame.checker.static_type_of(expression))
    return _function(node)


def _function(node: SymbolNode) -> Value:
    if isinstance(node, Decorator):
        # Our own decorators keep a signature, though its type variables do not survive a `ParamSpec`.
        kept = all(isinstance(d, RefExpr) and d.fullname.startswith(names.OURS) for d in node.decorators)
        return _known_type(node.func.type if kept else get_proper_type(node.var.type))
    return _known_type(node.type) if isinstance(node, (FuncDef, OverloadedFuncDef)) else UNKNOWN


def _known_type(typ: ProperType | None) -> Value:
    return Other(typ) if isinstance(typ, (FunctionLike, Instance)) else UNKNOWN


def member_of(frame: Frame, where: MemberExpr, receiver: Value, name: str) -> Value:
    if receiver is UNKNOWN:
        return UNKNOWN
    if isinstance(receiver, Array):
        if row := member_row_name(receiver, name, is_attribute=True):
            return apply_row(frame, where, row, (receiver,))
        if name == "at" and receiver.family is not Family.NDARRAY:
            return Other(Public(f"{Family.TENSOR}.at", (receiver,)))
        if name == "flat":
            return Other(Public(f"{receiver.family}.flat", (receiver,)))
        return Other(Public(row, (receiver,))) if (row := member_row_name(receiver, name)) else UNKNOWN
    if isinstance(receiver, (Items, Repeated)):
        if isinstance(receiver, Items) and name in receiver.names:
            return receiver.items[receiver.names.index(name)]
        return Other(Public(f"builtins.list.{name}", (receiver,))) if receiver.is_list else UNKNOWN
    if entries_of(receiver):
        return Other(Public(f"builtins.dict.{name}", (receiver,)))
    if isinstance(receiver, Other) and isinstance(receiver.about, Public):
        return Other(Public(f"{receiver.about.name}.{name}", receiver.about.bound))
    typ = type_about(receiver)
    if isinstance(typ, Instance):
        return instance_member(frame, typ, name)
    if name == "batched" and isinstance(typ, CallableType) and not typ.is_type_obj():
        return Other(Public(BATCHED, (receiver,)))
    return _class_member(frame, where, typ) if class_instance(typ) else UNKNOWN


def declared_tensor(frame: Frame, typ: ProperType | None) -> Array | None:
    """The tensor type that a class such as `Matrix[M, L[3], float]` stands for. Parameters left open are unknown."""
    made = class_instance(typ)
    if made is None or made.type.fullname not in names.TENSOR_CLASSES:
        return None
    variables = typ.items[0].variables if isinstance(typ, FunctionLike) else ()
    value = frame.types.read.declared(expand_type(made, {variable.id: ANY for variable in variables}))
    return value if isinstance(value, Array) else None


def _class_member(frame: Frame, where: MemberExpr, typ: ProperType | None) -> Value:
    if (tensor := declared_tensor(frame, typ)) is not None:
        return Other(Public(row, (tensor,))) if (row := member_row_name(tensor, where.name)) else UNKNOWN
    made = class_instance(typ)
    symbol = made.type.get(where.name) if made else None
    if made is None or symbol is None:
        return UNKNOWN
    if isinstance(symbol.node, Var):
        return UNKNOWN if made.type.is_enum else instance_member(frame, made, where.name)
    function = type_about(_function(symbol.node)) if symbol.node else None
    is_worth_it = function is not None and holds_shapes(function) and isinstance(where.expr, (RefExpr, IndexExpr))
    return Other(frame.checker.static_type_of(where)) if is_worth_it else UNKNOWN


def instance_member(frame: Frame, instance: Instance, name: str) -> Value:
    info = instance.type
    if info.module_name.startswith("numpy."):
        is_generator = info.name in _GENERATORS and info.module_name.startswith("numpy.random")
        return Other(Public(f"numpy.random.{info.name}.{name}", (UNKNOWN,))) if is_generator else UNKNOWN
    symbol = info.get(name)
    if symbol is None or info.has_base(names.NDARRAY) or info.has_base(names.TENSOR):
        return UNKNOWN
    if isinstance(symbol.node, Var) and not is_declared(symbol.node):
        value = frame.module.attributes.value_of(instance, symbol.node)
    else:
        key = (instance, name)
        if key not in frame.module.definitions:
            frame.module.definitions[key] = frame.types.read.declared(find_member(name, instance, instance))
        value = frame.module.definitions[key]
    return without_ndarray_shapes(value) if name in frame.survey.maybe_reshaped else value
