"""What each import, and each name in a module, stands for."""

from __future__ import annotations

import abc
import builtins
import os
import sys
import typing
from collections.abc import Hashable
from typing import Final

from typedtensor import libraries
from typedtensor.engine.registry import CONSTANTS, INTRINSICS, MODELS
from typedtensor.engine.run import Run
from typedtensor.source.exports import Exports
from typedtensor.source.files import SourceError, SourceFile
from typedtensor.source.project import Project
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import LOST, External, Items, OneOf, Untracked, Value
from typedtensor.values.objects import (
    ABSENT,
    Absent,
    Import,
    ListObject,
    Module,
    is_immutable,
)

_ALIASES: Final = {"typing_extensions": "typing"}


class Importer(abc.ABC):
    def __init__(self, project: Project) -> None:
        self.project = project
        self._modules: dict[str, Module] = {}
        self._externals: dict[str, Value] = {}
        self._found: dict[Import, SourceFile | None] = {}
        self._starred: dict[tuple[Module, str, int], list[Import]] = {}
        self._star_paths: dict[tuple[Module, int], set[str]] = {}
        self._exports = Exports(project)
        self._resolving: set[Hashable] = set()
        project.assume_installed(libraries.PACKAGES)

    @abc.abstractmethod
    def file_of(self, module: Module) -> SourceFile: ...

    @abc.abstractmethod
    def _load(self, outer: Run | None, file: SourceFile, is_model: bool = False) -> Module:
        """A file's module, whose top level is run if it has not been. `outer` is the run that imports it."""

    def _forget_imports(self, paths: set[str]) -> None:
        """Drop what was found in changed files, or for modules that are no longer loaded."""
        self._found = {
            imported: file
            for imported, file in self._found.items()
            if self._modules.get(imported.importer.path) is imported.importer and not (file and file.path in paths)
        }
        self._starred.clear()
        self._star_paths.clear()

    def stub_of(self, run: Run, module: Module) -> Module | None:
        stub = self.file_of(module).stub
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
        found = self._found.get(imported, ABSENT)
        if isinstance(found, Absent):
            file = self.project.find(imported.module, self.file_of(imported.importer), imported.level)
            package = imported.module.partition(".")[0] if not imported.level else ""
            is_described = package in libraries.PACKAGES or package in _ALIASES
            is_own = imported.importer.name.partition(".")[0] == package or (
                file and not file.is_package and "." not in file.name
            )
            is_described |= package in libraries.SOURCES and not _is_inside(imported)
            is_unread = file is not None and package in libraries.UNREAD and (file.is_installed or not is_own)
            is_shadowed = is_described and file is not None and not file.is_installed and not file.is_package
            found = self._found[imported] = None if is_unread or (is_described and not is_shadowed) else file
        return found

    def is_certain(self, imported: Import) -> bool:
        """Whether an import finds one of the project's own modules."""
        file = self._find(imported)
        return file is not None and not file.is_installed and not file.is_namespace

    def resolve(self, run: Run, imported: Import) -> Value:
        if imported.described is not None:
            return imported.described
        if imported.importer.is_model:
            imported.described = self._resolve_in_model(run, imported)
            return imported.described
        file = self._find(imported)
        if file is None:
            package = imported.module.partition(".")[0]
            is_known = package in sys.stdlib_module_names or package in _ALIASES
            if package in libraries.SOURCES:
                if _is_inside(imported):
                    return LOST
                is_known = True
            if imported.level or not (is_known or package in libraries.PACKAGES or package in libraries.UNREAD):
                return LOST
            name = f"{imported.module}.{imported.name}" if imported.name else imported.module
            imported.described = self.external(run, _ALIASES.get(package, package) + name[len(package) :])
            return imported.described
        module = self._modules.get(file.path)
        if imported.name is None:
            return self._try_loading(run, file)
        # A submodule that the package never mentions can be had without running the package.
        is_unmentioned = module is None and file.is_package and imported.name not in file.text
        if is_unmentioned and (submodule := self.project.submodule(file, imported.name)) is not None:
            run.result.dependencies.add(file.path)
            return self._try_loading(run, submodule)
        owner = self._try_loading(run, file)
        value = self.member(run, owner, imported.name) if isinstance(owner, Module) else LOST
        return LOST if value is ABSENT else value

    def _resolve_in_model(self, run: Run, imported: Import) -> Value:
        """A model imports libraries, the engine's intrinsics and other models, and never the user's files."""
        package, _, inner = imported.module.partition(f"{libraries.__name__}.")
        if package or imported.name is None:
            return self.external(run, f"{imported.module}.{imported.name}" if imported.name else imported.module)
        if inner == "intrinsics":
            return self.external(run, f"{INTRINSICS}.{imported.name}")
        path = os.path.join(os.path.dirname(libraries.__file__), *inner.split(".")) + ".py"
        return self.member(run, self._load(run, self.project.file(path), is_model=True), imported.name)

    def member(self, run: Run, module: Module, name: str) -> Value:
        value = module.slots.get(name, ABSENT)
        if type(value) is not Import and type(value) is not OneOf and value is not ABSENT:
            run.impurities += not is_immutable(value)
            run.members_read[module, name] = None
            return value
        if (module, name) in self._resolving:
            value = ABSENT
        else:
            self._resolving.add((module, name))
            try:
                value = self._imported_member(run, module, name, value)
            finally:
                self._resolving.remove((module, name))
        file = self.file_of(module)
        if value is ABSENT and file.is_package and (submodule := self.project.submodule(file, name)) is not None:
            return self._try_loading(run, submodule)
        return value

    def _imported_member(self, run: Run, module: Module, name: str, value: Value) -> Value:
        if value is ABSENT:
            file = self.file_of(module)
            is_submodule = file.is_package and self.project.submodule(file, name) is not None
            starred = self.from_stars(run, module, name) if module.stars else ABSENT
            return ABSENT if is_submodule and starred is LOST else starred
        if type(value) is Import:
            return self.resolve(run, value)
        present = [member for member in members_of(value) if member is not ABSENT]
        return run.join_all(self.resolve(run, member) if type(member) is Import else member for member in present)

    def from_stars(self, run: Run, module: Module, name: str) -> Value:
        """What `from ... import *` has bound a name to. `LOST` itself means that it may not have bound it."""
        may_be_bound = False
        if (key := (module, len(module.stars))) not in self._star_paths:
            self._star_paths[key] = {file.path for star in module.stars if (file := self._find(star))}
        run.result.dependencies |= self._star_paths[key]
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
                        return Untracked() if value is LOST else value
            elif type(source) is External and is_described(full_name := f"{source.name}.{name}"):
                return self.external(run, full_name)
            else:
                may_be_bound |= not hasattr(builtins, name)
        return LOST if may_be_bound else ABSENT

    def _stars_with(self, module: Module, name: str) -> list[Import]:
        """The modules that a name may come from by `import *`, the last first."""
        key = module, name, len(module.stars)
        if key not in self._starred:
            files = [(star, self._find(star)) for star in reversed(module.stars)]
            self._starred[key] = [star for star, file in files if file is None or self._exports.may_have(file, name)]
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
            elif (parts := name.rpartition("."))[0] in library.aliases:
                value = self.external(run, f"{library.aliases[parts[0]]}.{parts[2]}")
            else:
                value = library.constants.get(name, External(name))
            self._externals[name] = value
        return value


def is_described(name: str) -> bool:
    library = libraries.library_of(name)
    if library is None:
        return name in MODELS or name in CONSTANTS or (name.startswith("typing.") and hasattr(typing, name[7:]))
    tables = library.rows, library.constants, library.dtypes, library.models, library.array_classes
    return any(name in table for table in tables) or libraries.holds_rows(name)


def _is_inside(imported: Import) -> bool:
    """Whether a package imports from itself."""
    return imported.importer.name.partition(".")[0] == imported.module.partition(".")[0]
