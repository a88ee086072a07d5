"""Running the top level of each module, once, and keeping what it leaves."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Final

from typedtensor.engine.entry_points import TOP_LEVEL, entry_point
from typedtensor.engine.heap import Slot
from typedtensor.engine.imports import Importer
from typedtensor.engine.interpreter import Interpreter
from typedtensor.engine.observer import Observer
from typedtensor.engine.results import FileResult
from typedtensor.engine.run import Definition, Run
from typedtensor.source.files import SourceFile
from typedtensor.source.project import Project
from typedtensor.source.scopes import ModuleChanges, ScopeInfos
from typedtensor.values.kinds import SOME_TEXT, TRUE, Array, Items, Value
from typedtensor.values.objects import (
    Class,
    DictObject,
    Entries,
    Function,
    Import,
    Key,
    ListObject,
    Module,
)

_SPECIAL: Final = ("__name__", "__file__", "__all__")


@dataclass
class _Loaded:
    """A module whose top level has been run, or is running."""

    file: SourceFile
    result: FileResult
    is_imported: bool = False
    definitions: list[Definition] = field(default_factory=list)
    effects: dict[Slot, Value] = field(default_factory=dict)
    """What its top level wrote to other modules' objects."""
    fresh: dict[Slot, Value] = field(default_factory=dict)
    """What its own objects held when its top level ended, before any function could change them."""
    changes: ModuleChanges | None = None


class LoadedModules(Importer):
    def __init__(self, project: Project, observer_class: type[Observer] | None) -> None:
        super().__init__(project)
        self.observer_class, self.explains = observer_class, observer_class is Observer
        self.readings: dict[Hashable, tuple[Any, frozenset[str]]] = {}
        self.reshapes = 0
        self._loaded: dict[Module, _Loaded] = {}
        self.infos = ScopeInfos()

    def _new_run(self, result: FileResult, observes: bool = True) -> Run:
        run = Run(self, result)
        run.observer = self.observer_class(result.observations) if self.observer_class and observes else None
        return run

    def _load(self, outer: Run | None, file: SourceFile, is_model: bool = False) -> Module:
        module = self._modules.get(file.path)
        if module is None:
            module = self._modules[file.path] = Module(file.name, file.path, file.tree, is_model)
            self._loaded[module] = _Loaded(file, FileResult(file.path))
            if outer is None:
                self._run_top_level(module)
            else:
                with outer.heap.withdrawn():
                    self._run_top_level(module)
        if outer is not None and not is_model:
            outer.result.dependencies.add(file.path)
            self._loaded[module].is_imported = True
            effects = self._loaded[module].effects
            if effects and Key.IMPORTED not in module.slots and file.path != outer.result.path:
                outer.heap.write(module, Key.IMPORTED, TRUE)
                for (cell, key), value in effects.items():
                    outer.add_possibility(cell, key, value)
        return module

    def _run_top_level(self, module: Module) -> None:
        loaded = self._loaded[module]
        run = self._new_run(loaded.result, observes=not loaded.file.is_installed and not module.is_model)
        module.owner = run.heap
        module.slots.update({"__name__": module.name, "__file__": SOME_TEXT})
        main = main_blocks(loaded.file)
        body = [part for top in loaded.file.tree.body for part in (top.orelse if top in main else [top])]
        run.expose(module)
        with entry_point(run, module, module.node, TOP_LEVEL):
            frame = Interpreter(run, module)
            for statement in body:
                before = run.snapshot()
                frame.execute([statement])
                if not run.is_reachable:  # Its functions are checked even if it never gets to define them.
                    run.restore(before)
                    frame.is_excused = True
        ended = run.heap.head
        self._publish(run, module)
        loaded.fresh = {slot: value for slot, value in run.heap.values_in(ended).items() if slot[0].owner is run.heap}
        loaded.definitions = list(run.definitions.values())
        loaded.effects = run.heap.withdraw()
        run.heap.close()

    def _publish(self, run: Run, module: Module) -> None:
        """Leave a module as other code must expect to find it, at any later time."""
        if module.is_model:
            return
        has_data = False
        for name, value in list(module.slots.items()):
            if type(value) is not Import and not isinstance(value, (Function, Class)) and name not in _SPECIAL:
                has_data = True
                run.heap.write(module, name, run.facts.narrow(value))
                if isinstance(value, (ListObject, DictObject)) and value.content in (Items((), True), Entries({})):
                    run.escape(value)  # It is there to be filled.
        if has_data or "global " in self._loaded[module].file.text or _has_class_data(module):
            run.forget_changing_globals(module)

    def changes_of(self, module: Module) -> ModuleChanges:
        loaded = self._loaded[module]
        if loaded.changes is None:
            loaded.changes = ModuleChanges(loaded.file.tree, self.infos.__getitem__)
        return loaded.changes

    def file_of(self, module: Module) -> SourceFile:
        return self._loaded[module].file


def _has_class_data(module: Module) -> bool:
    """Whether a class or function has an attribute that is a number, an array or a container."""
    owners = (value for value in module.slots.values() if isinstance(value, (Class, Function)))
    members = (member for owner in owners for member in owner.slots.values())
    return any(isinstance(member, (int, Array, ListObject, DictObject)) for member in members)


def main_blocks(file: SourceFile) -> list[ast.If]:
    """The `if __name__ == "__main__":` statements, which are run after all else, as a program of their own."""
    if file.name == "__main__":
        return []  # It is never imported, so they run where they stand.
    tests = [top for top in file.tree.body if type(top) is ast.If and type(top.test) is ast.Compare]
    return [top for top in tests if ast.unparse(top.test) in ("__name__ == '__main__'", "'__main__' == __name__")]
