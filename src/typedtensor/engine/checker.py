"""The engine's front door: it loads a program's modules as they are needed, and checks them one by one."""

from __future__ import annotations

import ast
import builtins
import sys
import typing
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Final

from typedtensor import libraries
from typedtensor.engine.entry_points import SCRIPT, TOP_LEVEL, entry_point, forget_reassigned, run_definitions
from typedtensor.engine.heap import Slot
from typedtensor.engine.interpreter import Interpreter
from typedtensor.engine.observer import Observer
from typedtensor.engine.registry import CONSTANTS, MODELS
from typedtensor.engine.results import FileResult, Observation, Place
from typedtensor.engine.run import Definition, Run
from typedtensor.source.files import SourceError, SourceFile
from typedtensor.source.project import Project
from typedtensor.source.scopes import ModuleChanges, ScopeInfo
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import LOST, SOME_TEXT, TRUE, Array, External, Items, OneOf, Untracked, Value
from typedtensor.values.objects import (
    ABSENT,
    Class,
    DictObject,
    Entries,
    Function,
    Import,
    Key,
    ListObject,
    Module,
    is_immutable,
)

_RECURSION_LIMIT: Final = 20_000
_SCOPES: Final = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ALIASES: Final = {"typing_extensions": "typing"}


@dataclass
class _Loaded:
    """A module whose top level has been run, or is running."""

    file: SourceFile
    result: FileResult
    is_model: bool = False
    is_imported: bool = False
    definitions: list[Definition] = field(default_factory=list)
    effects: dict[Slot, Value] = field(default_factory=dict)
    """What its top level wrote to other modules' objects."""
    fresh: dict[Slot, Value] = field(default_factory=dict)
    """What its own objects held when its top level ended, before any function could change them."""
    changes: ModuleChanges | None = None


class Engine:
    def __init__(self, project: Project, observes: bool = False) -> None:
        self.project, self.observes = project, observes
        self.observer_class = Observer
        self.readings: dict[Hashable, tuple[Any, frozenset[str]]] = {}
        self.reshapes = 0
        self._modules: dict[str, Module] = {}
        self._loaded: dict[Module, _Loaded] = {}
        self._infos: dict[ast.AST, ScopeInfo] = {}
        self._externals: dict[str, Value] = {}
        self._found: dict[Import, SourceFile | None] = {}
        self._starred: dict[tuple[Module, str, int], list[Import]] = {}
        self._submodules: dict[tuple[SourceFile, str], SourceFile | None] = {}
        self._resolving: set[Hashable] = set()
        project.assume_installed(libraries.PACKAGES)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))

    def check(self, file: SourceFile) -> FileResult:
        """Run a file's top level, and each of its functions on its own. Raises `SourceError`."""
        file.tree  # noqa: B018
        module = self._load(None, file)
        loaded = self._loaded[module]
        top = loaded.result
        result = FileResult(file.path, list(top.failures), _copied(top), set(top.verified), set(top.fitted))
        result.faults, result.dependencies = list(top.faults), set(top.dependencies)
        run = self._new_run(result)
        for (cell, key), value in loaded.effects.items():
            run.heap.write(cell, key, value)
        imported = run.snapshot()
        for (cell, key), value in loaded.fresh.items():
            run.heap.write(cell, key, value)
        run.expose(module)
        with entry_point(run, module, module.node, SCRIPT):
            Interpreter(run, module).execute([part for block in _main_blocks(file.tree) for part in block.body])
        run_definitions(run, self._with_globals_forgotten(run, module, list(run.definitions.values())))
        run.restore(imported)
        forget_reassigned(run, module)
        run_definitions(run, loaded.definitions, run.snapshot())
        run.heap.withdraw()
        result.dependencies = self._with_indirect(result.dependencies) - {file.path}
        return result

    def release(self, file: SourceFile) -> None:
        """Free a file that has been checked, unless another has imported it. Its syntax tree is then of no use."""
        module = self._modules.get(file.path)
        if module is None or self._loaded[module].is_imported:
            return
        del self._modules[file.path], self._loaded[module]
        # The tree is full of reference cycles, which are cut so that it need not wait for the collector.
        waiting = [module.node]
        for node in waiting:
            info = self._infos.pop(node, None)
            waiting += [part for part in info.statements if isinstance(part, _SCOPES)] if info else ()
            vars(node).clear()
        module.slots.clear()
        file.release_tree()

    def _with_globals_forgotten(self, run: Run, module: Module, definitions: list[Definition]) -> list[Definition]:
        prepared = []
        for value, state in definitions:
            run.restore(state)
            run.forget_changing_globals(module)
            forget_reassigned(run, module)
            prepared.append(Definition(value, run.snapshot() or state))
        return prepared

    def _with_indirect(self, paths: set[str]) -> set[str]:
        waiting = list(paths)
        for path in waiting:
            if path in self._modules:
                added = self._loaded[self._modules[path]].result.dependencies - paths
                paths |= added
                waiting += added
        return paths

    def _new_run(self, result: FileResult, observes: bool = True) -> Run:
        run = Run(self, result)
        run.observer = self.observer_class(result.observations) if self.observes and observes else None
        return run

    # Loading

    def _load(self, outer: Run | None, file: SourceFile, is_model: bool = False) -> Module:
        module = self._modules.get(file.path)
        if module is None:
            module = self._modules[file.path] = Module(file.name, file.path, file.tree)
            self._loaded[module] = _Loaded(file, FileResult(file.path), is_model)
            if outer is None:
                self._run_top_level(module)
            else:
                with outer.heap.withdrawn():
                    self._run_top_level(module)
        if outer is not None and not is_model:
            outer.result.dependencies.add(file.path)
            self._loaded[module].is_imported |= file.path != outer.result.path
            effects = self._loaded[module].effects
            if effects and Key.IMPORTED not in module.slots and file.path != outer.result.path:
                outer.heap.write(module, Key.IMPORTED, TRUE)
                for (cell, key), value in effects.items():
                    outer.add_possibility(cell, key, value)
        return module

    def _run_top_level(self, module: Module) -> None:
        loaded = self._loaded[module]
        run = self._new_run(loaded.result, observes=not loaded.file.is_installed and not loaded.is_model)
        module.owner = run.heap
        module.slots.update({"__name__": module.name, "__file__": SOME_TEXT})
        main = _main_blocks(loaded.file.tree)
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
        if self._loaded[module].is_model:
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

    # What runs ask

    def info_of(self, node: ast.AST) -> ScopeInfo:
        info = self._infos.get(node)
        if info is None:
            info = self._infos[node] = ScopeInfo(node)
        return info

    def changes_of(self, module: Module) -> ModuleChanges:
        loaded = self._loaded[module]
        if loaded.changes is None:
            loaded.changes = ModuleChanges(loaded.file.tree, self.info_of)
        return loaded.changes

    def file_of(self, module: Module) -> SourceFile:
        return self._loaded[module].file

    def is_model(self, module: Module) -> bool:
        return self._loaded[module].is_model

    def stub_of(self, run: Run, module: Module) -> Module | None:
        stub = self._loaded[module].file.stub
        loaded = stub and self._try_loading(run, stub)
        return loaded if isinstance(loaded, Module) else None

    def _try_loading(self, run: Run, file: SourceFile) -> Value:
        try:
            return self._load(run, file)
        except SourceError:
            run.result.dependencies.add(file.path)
            return LOST

    def _find(self, imported: Import) -> SourceFile | None:
        """The source of an imported module, if it has any that is worth reading."""
        if imported not in self._found:
            file = self.project.find(imported.module, self.file_of(imported.importer), imported.level)
            package = imported.module.partition(".")[0] if not imported.level else ""
            is_described = package in libraries.PACKAGES or package in _ALIASES
            is_own = imported.importer.name.partition(".")[0] == package or (
                file and not file.is_package and "." not in file.name
            )
            is_unread = file is not None and package in libraries.UNREAD and (file.is_installed or not is_own)
            is_shadowed = is_described and file is not None and not file.is_installed and not file.is_package
            self._found[imported] = None if is_unread or (is_described and not is_shadowed) else file
        return self._found[imported]

    def _submodule(self, package: SourceFile, name: str) -> SourceFile | None:
        if (package, name) not in self._submodules:
            self._submodules[package, name] = self.project.submodule(package, name)
        return self._submodules[package, name]

    def is_certain(self, imported: Import) -> bool:
        """Whether an import finds one of the project's own modules."""
        file = self._find(imported)
        return file is not None and not file.is_installed and not file.is_namespace

    def resolve(self, run: Run, imported: Import) -> Value:
        file = self._find(imported)
        if file is None:
            package = imported.module.partition(".")[0]
            is_known = package in sys.stdlib_module_names or package in _ALIASES
            if imported.level or not (is_known or package in libraries.PACKAGES or package in libraries.UNREAD):
                return LOST
            name = f"{imported.module}.{imported.name}" if imported.name else imported.module
            return self.external(run, _ALIASES.get(package, package) + name[len(package) :])
        module = self._modules.get(file.path)
        if imported.name is None:
            return self._try_loading(run, file)
        if module is None and file.is_package and imported.name not in file.text:
            # A submodule that the package never mentions can be had without running the package.
            if (submodule := self._submodule(file, imported.name)) is not None:
                return self._try_loading(run, submodule)
        owner = self._try_loading(run, file)
        value = self.member(run, owner, imported.name) if isinstance(owner, Module) else LOST
        return LOST if value is ABSENT else value

    def member(self, run: Run, module: Module, name: str) -> Value:
        value = module.slots.get(name, ABSENT)
        if type(value) is not Import and type(value) is not OneOf and value is not ABSENT:
            run.impurities += not is_immutable(value)
            return value
        if (module, name) in self._resolving:
            value = ABSENT
        else:
            self._resolving.add((module, name))
            try:
                value = self._imported_member(run, module, name, value)
            finally:
                self._resolving.remove((module, name))
        file = self._loaded[module].file
        if value is ABSENT and file.is_package and (submodule := self._submodule(file, name)) is not None:
            return self._try_loading(run, submodule)
        return value

    def _imported_member(self, run: Run, module: Module, name: str, value: Value) -> Value:
        if value is ABSENT:
            file = self._loaded[module].file
            is_submodule = file.is_package and self._submodule(file, name) is not None
            starred = self.from_stars(run, module, name) if module.stars else ABSENT
            return ABSENT if is_submodule and starred is LOST else starred
        present = [member for member in members_of(value) if member is not ABSENT]
        return run.join_all(self.resolve(run, member) if type(member) is Import else member for member in present)

    def from_stars(self, run: Run, module: Module, name: str) -> Value:
        """What `from ... import *` has bound a name to."""
        may_be_bound = False
        for star in self._stars_with(module, name) if not name.startswith("_") else ():
            source = self.resolve(run, star)
            if isinstance(source, Module):
                listed = source.slots.get("__all__")
                listed = listed.content if type(listed) is ListObject else listed
                if type(listed) is not Items or name in listed.items:
                    if (source, name) in run.heap.originals:  # It has been assigned, perhaps since it was imported.
                        run.escape(Items((run.heap.originals[source, name], source.slots.get(name))))
                        return Untracked()
                    if (value := self.member(run, source, name)) is not ABSENT:
                        return value
            elif type(source) is External and _is_described(full_name := f"{source.name}.{name}"):
                return self.external(run, full_name)
            else:
                may_be_bound |= not hasattr(builtins, name)
        return LOST if may_be_bound else ABSENT

    def _stars_with(self, module: Module, name: str) -> list[Import]:
        """The modules that a name may come from by `import *`, the last first."""
        key = module, name, len(module.stars)
        if key not in self._starred:
            files = [(star, self._find(star)) for star in reversed(module.stars)]
            self._starred[key] = [star for star, file in files if file is None or _may_export(file, name)]
        return self._starred[key]

    def external(self, run: Run, name: str) -> Value:
        value = self._externals.get(name, ABSENT)
        if value is ABSENT:
            library = libraries.library_of(name)
            if library is None:
                value = CONSTANTS.get(name, External(name))
            elif name in library.aliases:
                value = self.external(run, library.aliases[name])
            elif name in library.models:
                model = self._load(run, self.project.file(library.models[name]), is_model=True)
                value = self.member(run, model, name.rpartition(".")[2])
            else:
                value = library.constants.get(name, External(name))
            self._externals[name] = value
        return value


def _has_class_data(module: Module) -> bool:
    """Whether a class or function has an attribute that is a number, an array or a container."""
    owners = (value for value in module.slots.values() if isinstance(value, (Class, Function)))
    members = (member for owner in owners for member in owner.slots.values())
    return any(isinstance(member, (int, Array, ListObject, DictObject)) for member in members)


def _may_export(file: SourceFile, name: str) -> bool:
    try:
        return name in file.text or "import *" in file.text or file.is_package
    except SourceError:
        return True


def _is_described(name: str) -> bool:
    library = libraries.library_of(name)
    if library is None:
        return name in MODELS or name in CONSTANTS or (name.startswith("typing.") and hasattr(typing, name[7:]))
    tables = library.rows, library.constants, library.dtypes, library.models, library.array_classes
    return any(name in table for table in tables) or any(row.startswith(f"{name}.") for row in library.rows)


def _main_blocks(tree: ast.Module) -> list[ast.If]:
    """The `if __name__ == "__main__":` statements, which are run after all else, as a program of their own."""
    tests = [top for top in tree.body if type(top) is ast.If and type(top.test) is ast.Compare]
    return [top for top in tests if ast.unparse(top.test) in ("__name__ == '__main__'", "'__main__' == __name__")]


def _copied(result: FileResult) -> dict[Place, Observation]:
    return {
        place: Observation(list(found.values), found.reasons, dict(found.seen), found.is_target)
        for place, found in result.observations.items()
    }


_SPECIAL: Final = ("__name__", "__file__", "__all__")
