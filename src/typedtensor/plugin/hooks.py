"""The plugin class: which of mypy's hooks fire for which names."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from mypy.nodes import MypyFile, TypeAlias, TypeInfo
from mypy.options import Options
from mypy.plugin import (
    AnalyzeTypeContext,
    AttributeContext,
    CheckerPluginInterface,
    FunctionContext,
    FunctionSigContext,
    MethodContext,
    MethodSigContext,
    Plugin,
    ReportConfigContext,
)
from mypy.types import FunctionLike, Instance, Type

from typedtensor.plugin import codes, names
from typedtensor.plugin.cache import DependencyCache
from typedtensor.plugin.internals import markers
from typedtensor.plugin.internals.analyzer import FIRST_NAME, Analyzer

if TYPE_CHECKING:
    from typedtensor.plugin.build import Build
    from typedtensor.plugin.callees import Needs
    from typedtensor.plugin.internals.definitions import Libraries
    from typedtensor.plugin.session import Session

_FOREIGN: Final = ("numpy.", "builtins.", "typing.", "_typeshed.", "collections.", "typing_extensions.")
_MARKERS: Final = {markers.START: "at_start", markers.ASSIGNED: "after_assignment", markers.END: "at_end"}
_UNSEEN: Final = "typedtensor's plugin was not shown any module. It may not support this version of mypy"


class ShapePlugin(Plugin):
    """A module that uses arrays is given markers, at which its `Session` works. Other hooks ask that for types.

    The engine, and most of the plugin, are imported only for such a module, so other programs do not pay for them.
    """

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._loaded: dict[str, MypyFile] = {}
        self._cache = DependencyCache(options)
        self._parsed: dict[str, str] = {}
        self._analyzer: Analyzer | None = None
        self._analyzed: MypyFile | None = None
        self._sessions: dict[str, Session] = {}
        self._dependencies: dict[str, set[str]] = {}
        self._callees: dict[str, Needs] = {}
        self._annotations: dict[str, bool] = {}
        self._is_reentering = False

    def set_modules(self, modules: dict[str, MypyFile]) -> None:
        super().set_modules(modules)
        self._loaded = modules

    def get_additional_deps(self, file: MypyFile) -> list[tuple[int, str, int]]:
        if self._analyzer is None and not _is_library(file):
            self._parsed[file.fullname] = file.path
        return []

    def report_config_data(self, ctx: ReportConfigContext) -> bool | str | None:
        if not ctx.path.endswith(".py"):
            return None
        return (
            self._cache.check(ctx.id)
            if ctx.is_check
            else self._cache.store(ctx.id, self._dependencies.pop(ctx.id, None))
        )

    def get_type_analyze_hook(self, fullname: str) -> Callable[[AnalyzeTypeContext], Type] | None:
        if self._is_reentering:
            self._is_reentering = False
            return None
        if fullname == FIRST_NAME:
            return self._start_module if self._analyzer is None or self._analyzer.tree is not self._analyzed else None
        is_array = self._annotations.get(fullname)
        if is_array is None:
            is_array = self._annotations[fullname] = self._names_array(fullname)
        return self._analyze_annotation if is_array else None

    def get_function_signature_hook(self, fullname: str) -> Callable[[FunctionSigContext], FunctionLike] | None:
        if fullname == "builtins.abs" and "typedtensor" in self._loaded:
            return self._absolute
        return self.get_method_signature_hook(fullname)

    def get_method_signature_hook(
        self, fullname: str
    ) -> Callable[[FunctionSigContext | MethodSigContext], FunctionLike] | None:
        if not self._sessions or fullname.startswith(_FOREIGN) or fullname.startswith(names.OPERATIONS):
            return None
        return self._signature if fullname.startswith(names.OURS) or self._needs(fullname).signature else None

    def get_function_hook(self, fullname: str) -> Callable[[FunctionContext], Type] | None:
        if fullname in _MARKERS:
            return functools.partial(self._at_marker, _MARKERS[fullname])
        return self.get_method_hook(fullname)

    def get_method_hook(self, fullname: str) -> Callable[[FunctionContext | MethodContext], Type] | None:
        if not self._sessions or fullname.startswith(_FOREIGN):
            return _report_unseen if self._analyzer is None else None
        is_needed = fullname.startswith(names.OURS) or self._needs(fullname).result
        return functools.partial(self._call, fullname) if is_needed else None

    def get_attribute_hook(self, fullname: str) -> Callable[[AttributeContext], Type] | None:
        if fullname.startswith(names.OURS):
            return functools.partial(self._attribute, fullname)
        return self._ndarray_shape if fullname == f"{names.NDARRAY}.shape" else None

    @functools.cached_property
    def _build(self) -> Build:
        from typedtensor.plugin.build import Build

        return Build(self.options)

    @functools.cached_property
    def _libraries(self) -> Libraries:
        from typedtensor.plugin.internals.definitions import Libraries

        return Libraries(self._loaded)

    def _start_module(self, context: AnalyzeTypeContext) -> Type:
        if self._analyzer is None:
            self._analyzer = Analyzer(context)
            self._run_ahead(self._analyzer)
        tree = self._analyzed = self._analyzer.tree
        is_new = self._analyzer.is_starting and not markers.has_markers(tree)
        if is_new and not _is_library(tree) and self._analyzer.shows_errors_of(tree.path) and self._uses_arrays(tree):
            from typedtensor.plugin.errors import mark_unfinished

            function_class = names.lookup("builtins.function", self._loaded)
            assert isinstance(function_class, TypeInfo)
            markers.insert_markers(tree, Instance(function_class, []), self._analyzer.checks_untyped)
            mark_unfinished(self._analyzer.messages())
            self._build.expect(tree.path)
        return self._analyze_plainly(context)

    def _run_ahead(self, analyzer: Analyzer) -> None:
        """By its first module, mypy has parsed all that have changed."""
        is_alone = not (self.options.fine_grained_incremental or getattr(self.options, "num_workers", False))
        paths = {name: p for name, p in self._parsed.items() if analyzer.shows_errors_of(p) and os.path.isfile(p)}
        if is_alone and paths:
            in_order = [paths[name] for name in analyzer.in_checking_order(paths)]
            self._build.run_ahead(in_order, "shape-doc" in self.options.enable_error_code)

    def _uses_arrays(self, tree: MypyFile) -> bool:
        if os.path.isfile(tree.path):
            return self._build.uses_arrays(tree.path)
        return tree.path == names.TEXT_PATH and "numpy" in self._loaded

    def _at_marker(self, method: str, context: FunctionContext) -> Type:
        session = self._session(context.api)
        if session is None:
            from typedtensor.plugin.internals.checker import Checker
            from typedtensor.plugin.session import Session

            self._sessions = {path: other for path, other in self._sessions.items() if other.checker.is_running()}
            session = self._sessions[context.api.path] = Session(Checker(context.api), self._build, self._libraries)
            self._dependencies[session.checker.tree.fullname] = session.dependencies
            if self.options.fine_grained_incremental:  # Only in the daemon do definitions change.
                self._callees = {}
        getattr(session, method)(context.context)
        return context.default_return_type

    def _session(self, api: CheckerPluginInterface) -> Session | None:
        session = self._sessions.get(api.path)
        return session if session and session.checker.is_running() else None

    def _signature(self, context: FunctionSigContext | MethodSigContext) -> FunctionLike:
        session, default = self._session(context.api), context.default_signature
        return session.answer(context.context, default, lambda types: types.signature(context)) if session else default

    def _absolute(self, context: FunctionSigContext) -> FunctionLike:
        session, default = self._session(context.api), context.default_signature
        return session.answer(context.context, default, lambda types: types.absolute(context)) if session else default

    def _call(self, fullname: str, context: FunctionContext | MethodContext) -> Type:
        session, default = self._session(context.api), context.default_return_type
        return session.answer(context.context, default, lambda t: t.call(fullname, context)) if session else default

    def _attribute(self, fullname: str, context: AttributeContext) -> Type:
        session, default = self._session(context.api), context.default_attr_type
        return (
            session.answer(context.context, default, lambda t: t.attribute(fullname, context)) if session else default
        )

    def _ndarray_shape(self, context: AttributeContext) -> Type:
        session, default = self._session(context.api), context.default_attr_type
        return session.answer(context.context, default, lambda t: t.ndarray_shape(context)) if session else default

    def _needs(self, fullname: str) -> Needs:
        if fullname not in self._callees:
            from typedtensor.plugin.callees import needs_of

            self._callees[fullname] = needs_of(names.lookup(fullname, self._loaded))
        return self._callees[fullname]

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

        typ = self._analyze_plainly(context)
        return canonical(typ, self._loaded) if context.type.args else typ

    def _analyze_plainly(self, context: AnalyzeTypeContext) -> Type:
        """What mypy makes of an annotation without this plugin's hook."""
        self._is_reentering = True
        typ = context.api.analyze_type(context.type)
        self._is_reentering = False
        return typ


def _is_library(tree: MypyFile) -> bool:
    return tree.is_stub or f"{tree.fullname}.".startswith(names.LIBRARIES)


def _report_unseen(context: FunctionContext | MethodContext) -> Type:
    context.api.fail(_UNSEEN, context.context, code=codes.FAULT)
    return context.default_return_type
