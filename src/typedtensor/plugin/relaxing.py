"""Leaving the comparison of shapes to the plugin, by relaxing the types that mypy would compare them with.

The libraries' definitions are changed in memory only: by then mypy has checked and cached them.
"""

from mypy.nodes import Decorator, FuncDef, MypyFile, OverloadedFuncDef, SymbolTable, TypeInfo, Var
from mypy.types import CallableType, FunctionLike, Overloaded, TypeVarLikeType, get_proper_type

from typedtensor.plugin import names
from typedtensor.plugin.types.erasing import Eraser
from typedtensor.plugin.types.parameters import make_sizes_joinable, parts
from typedtensor.plugin.types.sizes import SizeWriter
from typedtensor.shapes.dims import ANY_SHAPE

_OPERATION_PACKAGES = ("typedtensor.runtime.tensors.", "typedtensor.runtime.linalg.")


def relax_signature(signature: CallableType, erase: Eraser) -> CallableType:
    """A signature that takes any shapes, without the type variables that this leaves unused."""
    erased = get_proper_type(erase(signature))
    assert isinstance(erased, CallableType)
    used = {part.id for part in parts(erased) if isinstance(part, TypeVarLikeType)}
    is_unusual = erased.param_spec() is not None or erased.type_guard is not None or erased.type_is is not None
    return erased if is_unusual else erased.copy_modified(variables=[v for v in erased.variables if v.id in used])


def relax_ndarray(modules: dict[str, MypyFile]) -> None:
    """Let mypy join arrays of shapes `(N,)` and `(3,)` into an array. Held to NumPy's bound, it gives `object`."""
    info = names.lookup(names.NDARRAY, modules)
    if isinstance(info, TypeInfo):
        parameters = info.defn.type_vars
        parameters[0] = parameters[0].copy_modified(
            id=parameters[0].id, upper_bound=SizeWriter(modules).shape(ANY_SHAPE)
        )


def relax_tensors(modules: dict[str, MypyFile]) -> None:
    """Take the shapes out of our own operations' signatures. They are there for checkers without the plugin."""
    erase = Eraser(SizeWriter(modules))
    for fullname in names.TENSOR_CLASSES:
        if isinstance(info := names.lookup(fullname, modules), TypeInfo):
            make_sizes_joinable(info)
    for name, module in list(modules.items()):
        if name.startswith(_OPERATION_PACKAGES):
            _relax_members(module.names, name, erase)


def _relax_members(members: SymbolTable, owner: str, erase: Eraser) -> None:
    for name, symbol in members.items():
        node = symbol.node
        if node is None or node.fullname != f"{owner}.{name}":
            continue
        if isinstance(node, TypeInfo):
            _relax_members(node.names, node.fullname, erase)
        holder = node.var if isinstance(node, Decorator) else node
        if isinstance(holder, (Var, FuncDef, OverloadedFuncDef)):
            function = get_proper_type(holder.type)
            if isinstance(function, FunctionLike) and not function.is_type_obj():
                holder.type = _relax_overloads(function, erase)


def _relax_overloads(function: FunctionLike, erase: Eraser) -> FunctionLike:
    """Overloads that differed only in shapes are one now. mypy would bind them all at each call."""
    distinct: dict[object, CallableType] = {}
    for item in function.items:
        relaxed = relax_signature(item, erase)
        distinct.setdefault((tuple(relaxed.arg_types), tuple(relaxed.arg_kinds), tuple(relaxed.arg_names)), relaxed)
    items = list(distinct.values())
    return Overloaded(items) if isinstance(function, Overloaded) else items[0]
