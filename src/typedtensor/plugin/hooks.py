"""The plugin class: which of mypy's hooks fire for which names."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from mypy.nodes import MypyFile, TypeAlias, TypeInfo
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

from typedtensor.plugin import codes, internals, names, pruning  # noqa: F401 (mypy must know the codes to read its config)

if TYPE_CHECKING:
    from typedtensor.plugin.callees import Needs
    from typedtensor.plugin.session import Session

_NUMPY: Final = "numpy."
_STANDARD: Final = ("builtins.", "typing.", "_typeshed.", "collections.", "typing_extensions.")
_FOREIGN: Final = (_NUMPY, *_STANDARD)
_TYPED_BY_RANK: Final = frozenset(
    ("__getitem__", "__iter__", "__matmul__", "dot", "tolist", "sum", "prod", "mean", "max", "min", "norm", "det")
)
"""The operations for which NumPy's stubs choose between a scalar and an array by an operand's rank."""


class ShapePlugin(Plugin):
    """Hooks give mypy the types it needs. All errors come from one last pass over each module that uses arrays.

    The rest of the plugin is imported only when a program has NumPy in it, so others do not pay for it.
    """

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._loaded: dict[str, MypyFile] = {}
        self._checks: dict[str, tuple[internals.Checker, Session | None]] = {}
        self._checker: internals.Checker | None = None
        self._current: Session | None = None
        self._callees: dict[str, Needs | None] = {}
        self._annotations: dict[str, bool] = {}
        self._is_reentering = False
        self._relaxed: dict[str, Type] = {}
        self._has_unrelaxed_call = False

    def set_modules(self, modules: dict[str, MypyFile]) -> None:
        super().set_modules(modules)
        self._loaded = modules

    def get_type_analyze_hook(self, fullname: str) -> Callable[[AnalyzeTypeContext], Type] | None:
        if self._is_reentering:
            self._is_reentering = False
            return None
        is_array = self._annotations.get(fullname)
        if is_array is None:
            is_array = self._annotations[fullname] = self._names_array(fullname)
        return self._analyze_annotation if is_array else None

    def get_function_signature_hook(self, fullname: str) -> Callable[[FunctionSigContext], FunctionLike] | None:
        if fullname in pruning.HOOKS:
            return pruning.HOOKS[fullname]
        if fullname == "builtins.abs" and "typedtensor" in self._loaded and self._running_checker():
            return self._current.answers.absolute if self._current else None
        return self._signature_hook(fullname) if "numpy" in self._loaded and not fullname.startswith(_FOREIGN) else None

    def get_method_signature_hook(self, fullname: str) -> Callable[[MethodSigContext], FunctionLike] | None:
        return self._signature_hook(fullname) if "numpy" in self._loaded and not fullname.startswith(_FOREIGN) else None

    def get_function_hook(self, fullname: str) -> Callable[[FunctionContext], Type] | None:
        if "numpy" not in self._loaded or fullname.startswith(_STANDARD):
            return None
        if fullname.startswith(_NUMPY):
            return self._numpy_hook(fullname)
        if fullname == internals.LAST_CALL:
            return session.last_call if (session := self._session()) else None
        return session.answers.call if self._computes_result(fullname) and (session := self._session()) else None

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        if "numpy" not in self._loaded or fullname.startswith(_STANDARD):
            return None
        if fullname.startswith(_NUMPY):
            return self._numpy_hook(fullname)
        if self._computes_result(fullname) and (session := self._session()):
            return functools.partial(session.answers.method, fullname.rpartition(".")[2])
        return None

    def get_attribute_hook(self, fullname: str) -> Callable[[AttributeContext], Type] | None:
        if not fullname.startswith(names.LIBRARIES) or (session := self._session()) is None:
            return None
        if fullname.startswith(names.OURS):
            return session.answers.attribute
        if fullname == f"{names.NDARRAY}.shape":
            return session.answers.ndarray_shape
        return session.answers.ndarray_where_declared if session.expects_declared_shape() else None

    def new_session(self, checker: internals.Checker) -> Session:
        from typedtensor.plugin.session import Session

        return Session(checker)

    def _signature_hook(self, fullname: str) -> Callable[[FunctionSigContext | MethodSigContext], FunctionLike] | None:
        if fullname.startswith(names.OURS):
            session = self._session()
            # mypy fetched the signature of the very first call before it asked the plugin anything.
            is_needed, self._has_unrelaxed_call = self._has_unrelaxed_call, False
        else:
            is_needed = (needs := self._needs(fullname)) is not None and needs.relaxing
            session = self._session() if is_needed else None
        return session.answers.signature if session and is_needed else None

    def _numpy_hook(self, fullname: str) -> Callable[[FunctionContext | MethodContext], Type] | None:
        if (session := self._session()) is None:
            return None
        if session.expects_declared_shape():
            return session.answers.ndarray_where_declared
        return session.answers.ndarray_by_rank if fullname.rpartition(".")[2] in _TYPED_BY_RANK else None

    def _computes_result(self, fullname: str) -> bool:
        return fullname.startswith(names.OURS) or ((needs := self._needs(fullname)) is not None and needs.result)

    def _needs(self, fullname: str) -> Needs | None:
        """What calls of one of the user's functions or classes need. If it takes arrays, the module is checked."""
        if self._running_checker() is None:
            return None
        if fullname not in self._callees:
            from typedtensor.plugin.callees import needs_of

            self._callees[fullname] = needs_of(names.lookup(fullname, self._loaded))
        if (needs := self._callees[fullname]) is not None:
            self._session()
        return needs

    def _names_array(self, fullname: str) -> bool:
        """Whether an annotation is an array class, or a generic alias with arrays in it."""
        if fullname == names.NDARRAY or fullname in names.TENSOR_CLASSES:
            return True
        if "numpy" not in self._loaded or fullname.startswith(_FOREIGN):
            return False
        from typedtensor.plugin.types.parameters import holds_shapes

        node = names.lookup(fullname, self._loaded)
        return isinstance(node, TypeAlias) and bool(node.alias_tvars) and holds_shapes(node.target)

    def _analyze_annotation(self, context: AnalyzeTypeContext) -> Type:
        from typedtensor.plugin.types.annotations import canonical

        self._is_reentering = True  # So that mypy analyses the annotation as it would without this hook.
        typ = context.api.analyze_type(context.type)
        self._is_reentering = False
        return canonical(typ, self._loaded) if context.type.args else typ

    def _running_checker(self) -> internals.Checker | None:
        if self._checker is None or not self._checker.is_running():
            module = internals.checked_module()
            if module is None:
                return None
            if module not in self._checks or not self._checks[module][0].is_running():
                self._checks[module] = internals.Checker(), None
            self._checker, self._current = self._checks[module]
            if self.options.fine_grained_incremental:  # Only in the daemon do definitions change.
                self._callees = {}
        return self._checker

    def _session(self) -> Session | None:
        """The session of the module being checked. The libraries' own modules and stubs have none."""
        if (current := self._current) is not None and current.is_scheduled and current.checker.is_running():
            return current
        checker = self._running_checker()
        if checker is None or checker.is_library:
            return None
        if self._current is None:
            self._current = self.new_session(checker)
            self._checks[checker.tree.fullname] = checker, self._current
            self._relax_libraries()
        if not self._current.is_scheduled:
            self._current.schedule()
        return self._current

    def _relax_libraries(self) -> None:
        """Once for each time a library is read. A module that does not import one may be checked before that."""
        from typedtensor.plugin import relaxing

        for fullname, relax in ((names.NDARRAY, relaxing.relax_ndarray), (names.TENSOR, relaxing.relax_tensors)):
            info = names.lookup(fullname, self._loaded)
            if (
                isinstance(info, TypeInfo)
                and info.defn.type_vars
                and info.defn.type_vars[0] is not self._relaxed.get(fullname)
            ):
                relax(self._loaded)
                self._relaxed[fullname], self._has_unrelaxed_call = info.defn.type_vars[0], True
