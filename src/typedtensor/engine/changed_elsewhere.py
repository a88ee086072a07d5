"""Global variables and class attributes that another file of the project changes, as `config.DIM = 4` does.

A function that is run on its own finds them as their module left them, so its failure may be no failure in the program.
The project's files are searched only once there is such a failure, and only for the members that were read.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from typedtensor.engine.run import Member, Run
from typedtensor.source.files import SourceError, SourceFile
from typedtensor.source.foreign_changes import foreign_changes_of, may_change
from typedtensor.source.project import Project
from typedtensor.values.kinds import LOST, External, Untracked
from typedtensor.values.objects import Class, Descriptor, Function, Import, Module, is_immutable

_NO_DATA: Final = (Function, Descriptor, Class, Module, Import, External, Untracked)


class Change(NamedTuple):
    owner: Module | Class
    name: str
    is_assigned: bool
    """Or else its object is changed in place."""


def forget(run: Run, changes: Iterable[Change]) -> None:
    for owner, name, is_assigned in changes:
        run.escape(owner.slots.get(name))
        if is_assigned:
            run.heap.write(owner, name, LOST)


def data_read(run: Run) -> list[Member]:
    """The members that a run has read, and that hold data of the user's own."""
    return [
        (owner, name)
        for owner, name in run.members_read
        if not isinstance(owner.slots.get(name, LOST), _NO_DATA)
        and not (module := _module_of(owner)).is_model
        and not run.modules.file_of(module).is_installed
    ]


class Search:
    """For the changes that bear on one file's failures."""

    def __init__(self, project: Project, file: SourceFile) -> None:
        self._project, self._file = project, file
        self._sought: set[Member] = set()
        self.paths: set[str] = set()
        """The files that have been searched."""
        self.folders: set[str] = set()

    def find(self, members: Iterable[Member]) -> list[Change]:
        """The changes to those of the members that have not been sought before."""
        by_file: dict[SourceFile, list[Member]] = {}
        for member in members:
            if member not in self._sought:
                self._sought.add(member)
                by_file.setdefault(self._project.file(_module_of(member[0]).path), []).append(member)
        if not by_file:
            return []
        paths, folders = self._project.around([self._file, *by_file])
        self.paths.update(paths)
        self.folders.update(folders)
        own_routes = self._routes_to(self._file)  # What it has imported by name may be assigned in it.
        wanted = [(self._routes_to(file), members) for file, members in by_file.items()]
        found: list[Change] = []
        for path in paths:
            with contextlib.suppress(SourceError):
                found += _changes_in(self._project.file(path), own_routes, wanted)
        return list(dict.fromkeys(found))

    def _routes_to(self, file: SourceFile) -> list[str]:
        """A file that imports from a module has one of these words: its name, or a package's that passes it on."""
        names = file.name.split(".")
        routes = [names.pop()]
        folder = os.path.dirname(file.folders[0] if file.is_package else file.path)
        for name in reversed(names):
            with contextlib.suppress(SourceError):
                text = self._project.file(os.path.join(folder, "__init__.py")).text
                if any(route in text for route in routes):
                    routes.append(name)
            folder = os.path.dirname(folder)
        return routes


def _changes_in(
    file: SourceFile, own_routes: list[str], wanted: list[tuple[list[str], list[Member]]]
) -> Iterator[Change]:
    text = file.text
    reaches_all = any(route in text for route in own_routes)
    reached = [
        member
        for routes, members in wanted
        if reaches_all or any(route in text for route in routes)
        for member in members
    ]
    for owner, name in reached:
        if may_change(text, owner.name, name):
            changes = foreign_changes_of(file)
            is_assigned = changes.assigns(owner.name.rpartition(".")[2], name)
            if is_assigned or (changes.mutates(name) and not is_immutable(owner.slots.get(name))):
                yield Change(owner, name, is_assigned)


def _module_of(owner: Module | Class) -> Module:
    return owner if isinstance(owner, Module) else owner.scope.module
