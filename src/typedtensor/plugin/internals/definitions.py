"""Changes to the definitions of array classes and of tensor operations, which leave shapes to the engine.

They are made in memory only: by then mypy has checked and cached the libraries.
"""

import contextlib
from collections.abc import Iterator

from mypy.nodes import COVARIANT, Decorator, FuncDef, MypyFile, OverloadedFuncDef, SymbolTable, TypeInfo, Var
from mypy.types import CallableType, FunctionLike, Overloaded, Type, TypeVarType, UnionType, get_proper_type

from typedtensor.plugin import names
from typedtensor.plugin.types.erasing import erase_signature
from typedtensor.plugin.types.parameters import size_parameters
from typedtensor.plugin.types.sizes import ANY, SizeWriter, is_instance
from typedtensor.shapes.dims import ANY_SHAPE


def make_sizes_joinable(info: TypeInfo) -> None:
    """Let mypy join two shapes of a class into an unknown one, where it would infer `list[object]`."""
    if info.is_protocol:
        return
    for place in size_parameters(info):
        parameter = info.defn.type_vars[place]
        if isinstance(parameter, TypeVarType) and parameter.variance != COVARIANT:
            # mypy joins `N` and `L[3]` into `object`, and gives up if that breaks the bound.
            bound = parameter.upper_bound
            wider = UnionType([bound, ANY]) if is_instance(bound, "builtins.int") else bound
            # A copy, as the signatures of the class's methods share the original.
            info.defn.type_vars[place] = covariant = parameter.copy_modified(upper_bound=wider)
            covariant.variance = COVARIANT


class Libraries:
    """The definitions of NumPy and typedtensor in one build."""

    def __init__(self, modules: dict[str, MypyFile]) -> None:
        self._modules = modules
        self._patched: dict[str, Type] = {}
        self._signatures: list[tuple[Var | FuncDef | OverloadedFuncDef, FunctionLike, FunctionLike]] = []

    def patch(self) -> None:
        """Once for each time that mypy reads a library."""
        for fullname, patch in ((names.NDARRAY, self._patch_ndarray), (names.TENSOR, self._patch_tensors)):
            info = names.lookup(fullname, self._modules)
            parameters = info.defn.type_vars if isinstance(info, TypeInfo) else []
            if isinstance(info, TypeInfo) and parameters and parameters[0] is not self._patched.get(fullname):
                patch(info)
                self._patched[fullname] = info.defn.type_vars[0]

    @contextlib.contextmanager
    def with_shapes(self) -> Iterator[None]:
        """Give tensor operations the signatures that they were written with, for a while."""
        for holder, written, _ in self._signatures:
            holder.type = written
        try:
            yield
        finally:
            for holder, _, erased in self._signatures:
                holder.type = erased

    def _patch_ndarray(self, info: TypeInfo) -> None:
        """Let mypy join arrays of shapes `(N,)` and `(3,)` into an array. Held to NumPy's bound, it gives `object`."""
        shape = info.defn.type_vars[0]
        any_shape = SizeWriter(self._modules).shape(ANY_SHAPE)
        info.defn.type_vars[0] = shape.copy_modified(id=shape.id, upper_bound=any_shape)

    def _patch_tensors(self, tensor: TypeInfo) -> None:
        """Take the shapes out of the operations' signatures. They are there for checkers without the plugin."""
        for fullname in names.TENSOR_CLASSES:
            if isinstance(info := names.lookup(fullname, self._modules), TypeInfo):
                make_sizes_joinable(info)
        self._signatures = []
        for name, module in list(self._modules.items()):
            if name.startswith(names.OPERATIONS):
                self._erase_members(module.names, name, SizeWriter(self._modules))

    def _erase_members(self, members: SymbolTable, owner: str, sizes: SizeWriter) -> None:
        for name, symbol in members.items():
            node = symbol.node
            if node is None or node.fullname != f"{owner}.{name}":
                continue
            if isinstance(node, TypeInfo):
                self._erase_members(node.names, node.fullname, sizes)
            holder = node.var if isinstance(node, Decorator) else node
            if isinstance(holder, (Var, FuncDef, OverloadedFuncDef)):
                written = get_proper_type(holder.type)
                if isinstance(written, FunctionLike) and not written.is_type_obj():
                    holder.type = erased = _erase_overloads(written, sizes)
                    self._signatures.append((holder, written, erased))


def _erase_overloads(function: FunctionLike, sizes: SizeWriter) -> FunctionLike:
    """Overloads that differed only in shapes become one, as mypy would try them all at each call."""
    distinct: dict[object, CallableType] = {}
    for item in function.items:
        erased = erase_signature(item, sizes)
        distinct.setdefault((tuple(erased.arg_types), tuple(erased.arg_kinds), tuple(erased.arg_names)), erased)
    items = list(distinct.values())
    return Overloaded(items) if isinstance(function, Overloaded) else items[0]
