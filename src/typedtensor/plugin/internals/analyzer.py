"""Learning that mypy starts on a module, which no hook announces in every mode that mypy runs in.

The first thing that its semantic analyzer does is to look up `str`, for the type of the module's `__name__`.
"""

from collections.abc import Collection
from typing import Final

from mypy.nodes import MypyFile
from mypy.plugin import AnalyzeTypeContext
from mypy.semanal import SemanticAnalyzer
from mypy.typeanal import TypeAnalyser

from typedtensor.plugin.internals.messages import Messages
from typedtensor.plugin.internals.ordering import likely_order

FIRST_NAME: Final = "builtins.str"


class Analyzer:
    """mypy's semantic analyzer, of which a build has one."""

    def __init__(self, context: AnalyzeTypeContext) -> None:
        assert isinstance(context.api, TypeAnalyser) and isinstance(context.api.api, SemanticAnalyzer)
        self._analyzer = context.api.api

    @property
    def tree(self) -> MypyFile:
        """The module that it is in."""
        return self._analyzer.cur_mod_node

    @property
    def is_starting(self) -> bool:
        """Whether it has yet to analyse the first statement of that module."""
        return "__name__" not in self.tree.names

    @property
    def checks_untyped(self) -> bool:
        """Whether mypy checks functions without annotations in that module."""
        return self._analyzer.options.check_untyped_defs

    def in_checking_order(self, modules: Collection[str]) -> list[str]:
        """Ask at the first module, as mypy uses up its map of imports. mypy 1.18 shows none, so any order must do."""
        imports = dict.fromkeys(modules, ()) | getattr(self._analyzer, "import_map", {})
        return [module for module in likely_order(imports) if module in modules]

    def shows_errors_of(self, path: str) -> bool:
        """Not so in installed packages, or under `ignore_errors`."""
        return path not in self._analyzer.errors.ignored_files

    def messages(self) -> Messages:
        return Messages(self._analyzer.errors, self.tree)
