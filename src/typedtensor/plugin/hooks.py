"""The plugin class: which of mypy's hooks fire for which names."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from mypy.nodes import Decorator, FuncBase, SymbolNode, TypeAlias, TypeInfo
from mypy.options import Options
from mypy.plugin import (
    AnalyzeTypeContext,
    AttributeContext,
    FunctionContext,
    FunctionSigContext,
    MethodContext,
    MethodSigContext,
    Plugin,
)
from mypy.types import FunctionLike, Type

from typedtensor.plugin import codes, internals, names  # noqa: F401 (mypy must know the codes before it reads its config)

if TYPE_CHECKING:
    from typedtensor.plugin.session import Session

_NUMPY: Final = "numpy."
_NDARRAY_SHAPE: Final = "numpy.ndarray.shape"
_TYPED_BY_RANK: Final = frozenset(
    ("__getitem__", "__iter__", "__matmul__", "dot", "tolist", "sum", "prod", "mean", "max", "min", "norm", "det")
)
"""The operations for which NumPy's stubs choose between a scalar and an array by an operand's rank."""
_STANDARD: Final = ("builtins.", "typing.", "_typeshed.", "collections.", "typing_extensions.")


class ShapePlugin(Plugin):
    """Hooks give tensors their types. All errors come from one last pass over each module that uses arrays.

    The rest of the plugin is imported only when a module does, so other programs do not pay for it.
    """

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._checker: internals.Checker | None = None
        self._current: Session | None = None
        self._checks: dict[str, tuple[internals.Checker, Session | None]] = {}
        self._verdicts: dict[str, bool] = {}
        self._annotations: dict[str, bool] = {}
        self._is_reentering = False

    def get_type_analyze_hook(self, fullname: str) -> Callable[[AnalyzeTypeContext], Type] | None:
        if self._is_reentering:
            self._is_reentering = False
            return None
        is_array = self._annotations.get(fullname)
        if is_array is None:
            is_array = self._annotations[fullname] = self._names_array(fullname)
        return self._analyze_annotation if is_array else None

    def get_function_signature_hook(self, fullname: str) -> Callable[[FunctionSigContext], FunctionLike] | None:
        return session.relax_signature if fullname.startswith(names.OURS) and (session := self._session()) else None

    def get_method_signature_hook(self, fullname: str) -> Callable[[MethodSigContext], FunctionLike] | None:
        return session.relax_signature if fullname.startswith(names.OURS) and (session := self._session()) else None

    def get_function_hook(self, fullname: str) -> Callable[[FunctionContext], Type] | None:
        if fullname == internals.LAST_CALL:
            return session.last_call if (session := self._session()) else None
        if fullname.startswith(_NUMPY):
            return self._numpy_hook(fullname)
        return session.type_of_call if self._computes_result(fullname) and (session := self._session()) else None

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        if fullname.startswith(_NUMPY):
            return self._numpy_hook(fullname)
        if self._computes_result(fullname) and (session := self._session()):
            return functools.partial(session.type_of_method, fullname.rpartition(".")[2])
        return None

    def get_attribute_hook(self, fullname: str) -> Callable[[AttributeContext], Type] | None:
        if fullname.startswith(names.LIBRARIES) and (session := self._session()):
            if fullname == _NDARRAY_SHAPE:
                return session.type_of_ndarray_shape
            return session.type_of_attribute if fullname.startswith(names.OURS) else None
        return None

    def new_session(self, checker: internals.Checker) -> Session:
        from typedtensor.plugin.session import Session

        return Session(checker)

    def _numpy_hook(self, fullname: str) -> Callable[[FunctionContext | MethodContext], Type] | None:
        session = self._session()
        return session.type_from_numpy if session and fullname.rpartition(".")[2] in _TYPED_BY_RANK else None

    def _names_array(self, fullname: str) -> bool:
        """Whether an annotation is an array class, or a generic alias with arrays in it."""
        if fullname == names.NDARRAY or fullname in names.TENSOR_CLASSES:
            return True
        if fullname.startswith((*_STANDARD, _NUMPY)) or not self._modules or "numpy" not in self._modules:
            return False
        from typedtensor.plugin.types.parameters import holds_shapes

        node = names.lookup(fullname, self._modules)
        return isinstance(node, TypeAlias) and bool(node.alias_tvars) and holds_shapes(node.target)

    def _analyze_annotation(self, context: AnalyzeTypeContext) -> Type:
        from typedtensor.plugin.types.annotations import canonical

        self._is_reentering = True  # So that mypy analyses the annotation as it would without this hook.
        typ = context.api.analyze_type(context.type)
        self._is_reentering = False
        return canonical(typ, self._modules or {}) if context.type.args else typ

    def _computes_result(self, fullname: str) -> bool:
        """Whether the plugin knows more than mypy of what a callable returns. Starts a session if it takes arrays."""
        if fullname.startswith(_STANDARD) or not self._modules or "numpy" not in self._modules:
            return False
        if self._running_checker() is None:
            return False
        if fullname not in self._verdicts:
            self._verdicts[fullname] = self._judge(fullname, names.lookup(fullname, self._modules))
        return self._verdicts[fullname]

    def _judge(self, fullname: str, node: SymbolNode | None) -> bool:
        from typedtensor.plugin.types import parameters

        if fullname.startswith(names.OURS):
            return True
        if isinstance(node, TypeInfo) and parameters.size_parameters(node):
            parameters.make_sizes_covariant(node)
            return True
        method = node.get_method("__init__") if isinstance(node, TypeInfo) else node
        function = method.func if isinstance(method, Decorator) else method
        if not isinstance(function, FuncBase) or not isinstance(function.type, FunctionLike):
            return False
        if parameters.holds_shapes(function.type):
            self._session()
        return any(parameters.has_sizes_to_solve(item.ret_type) for item in function.type.items)

    def _running_checker(self) -> internals.Checker | None:
        if self._checker is None or not self._checker.is_running():
            module = internals.checked_module()
            if module is None:
                return None
            if module not in self._checks or not self._checks[module][0].is_running():
                self._checks[module] = internals.Checker(), None
            (self._checker, self._current), self._verdicts = self._checks[module], {}
        return self._checker

    def _session(self) -> Session | None:
        """The session of the module being checked. The libraries' own modules and stubs have none."""
        checker = self._running_checker()
        if checker is None or checker.is_library:
            return None
        if self._current is None:
            self._current = self.new_session(checker)
            self._checks[checker.tree.fullname] = checker, self._current
        if not self._current.is_scheduled:
            self._current.schedule()
        return self._current
