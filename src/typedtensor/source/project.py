"""The files of a program, and which of them each import finds.

An import is looked for where Python would look: in what the file puts first on `sys.path`, in the folder of the
script or of its top package, in the standard library, among the installed packages, and in what the file appends to
`sys.path`. As a project is often checked without being installed, the folders above the file come last, each with
its `src`.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import FrozenImporter
from itertools import islice
from typing import Final, NamedTuple

from typedtensor.source.environment import Environment, editable_modules, is_site_folder, running_environment
from typedtensor.source.files import SourceError, SourceFile

NOTEBOOK_SUFFIX: Final = ".ipynb"
RUNNABLE_SUFFIXES: Final = (".py", NOTEBOOK_SUFFIX)
_INITS: Final = ("__init__.py", "__init__.pyi")
_TOP_MARKS: Final = ("pyproject.toml", "setup.py", "setup.cfg", ".git", ".hg")
_COMPILED: Final = (".so", ".pyd")
_MOST_FOLDERS_AROUND: Final = 5_000
_FOLDERS_ABOVE: Final = 2
"""How far above a script imports are looked for, if nothing marks the top of its project."""


class _SearchPath(NamedTuple):
    first: tuple[str, ...]
    last: tuple[str, ...]
    guessed: tuple[str, ...]


class Project:
    """`targets` are the files and folders that were asked for: their packages are the user's, wherever they are."""

    def __init__(self, targets: Iterable[str] = (), environment: Environment | None = None) -> None:
        self._environment = environment or running_environment()
        self._libraries: frozenset[str] = frozenset()
        self._texts: dict[str, str] = {}
        self._files: dict[str, SourceFile] = {}
        self._namespaces: dict[tuple[str, ...], SourceFile] = {}
        self._listings: dict[str, frozenset[str]] = {}
        self._compiled: dict[str, frozenset[str]] = {}
        self._roots: dict[str, str] = {}
        self._search_paths: dict[str, _SearchPath] = {}
        self._found: dict[tuple[str, _SearchPath], SourceFile | None] = {}
        self._submodules: dict[tuple[tuple[str, ...], str], SourceFile | None] = {}
        self._editable: dict[str, str] | None = None
        self._own = {self._top_package(os.path.abspath(target)) for target in targets}

    def assume_installed(self, names: Iterable[str]) -> None:
        """Take these top-level packages to be installed, so that only a file that would shadow them is found."""
        self._libraries |= frozenset(names)
        self._found.clear()

    def file(self, path: str | os.PathLike[str]) -> SourceFile:
        path = os.path.abspath(path)
        if path not in self._files:
            self._files[path] = self._new_file(path)
        return self._files[path]

    def around(self, files: Iterable[SourceFile]) -> tuple[list[str], list[str]]:
        """The paths of the modules and notebooks in the same project as any of these files, and the folders listed.

        Where nothing marks the top of a project, they are those in a file's top package, and those beside that.
        """
        folders: dict[str, bool] = {}
        """Each with whether the folders in it count."""
        for file in files:
            package = self._top_package(file.path)
            top = next(filter(self._is_top, ancestors(package)), None)
            if top is None:
                folders.setdefault(os.path.dirname(package), False)
            elif not is_site_folder(top):
                folders[top] = True
            if package != file.path:
                folders[package] = True
        waiting, paths = list(folders), []
        for folder in islice(waiting, _MOST_FOLDERS_AROUND):
            for name in sorted(self._listing(folder)):
                if name.endswith(RUNNABLE_SUFFIXES):
                    paths.append(os.path.join(folder, name))
                elif folders[folder] and "." not in name and not is_skipped_folder(name):
                    inner = os.path.join(folder, name)
                    if inner not in folders and os.path.isdir(inner):
                        folders[inner] = True
                        waiting.append(inner)
        return paths, waiting[:_MOST_FOLDERS_AROUND]

    def find(self, name: str, importer: SourceFile, level: int = 0) -> SourceFile | None:
        """What `import name` finds, or with a level `from ..name`. None if it has no source, or is standard."""
        parts = name.split(".") if name else []
        if level:
            folder = importer.path if importer.is_namespace else os.path.dirname(importer.path)
            for _ in range(level - 1):
                folder = os.path.dirname(folder)
            found: SourceFile | None = self._init_of(folder) or self._namespace((folder,))
        else:
            key = parts.pop(0), self._search_path(importer)
            if key not in self._found:
                self._found[key] = self._find_top(*key)
            found = self._found[key]
        return self._descend(found, parts)

    def find_from(self, folder: str, name: str) -> SourceFile | None:
        """What `python -m name` finds when it is run in a folder."""
        top, *parts = name.split(".")
        return self._descend(self._find_top(top, _SearchPath((folder,), (), tuple(self._folders_above(folder)))), parts)

    def submodule(self, package: SourceFile, name: str) -> SourceFile | None:
        key = package.folders, name
        if key not in self._submodules:
            self._submodules[key] = self._first_of(os.path.join(folder, name) for folder in package.folders)
        return self._submodules[key]

    def set_text(self, path: str, text: str) -> None:
        """Use `text` in place of what is on disk, where the file need not exist. `file` then gives a new object."""
        path = os.path.abspath(path)
        folder, name = os.path.split(path)
        if path in self._files or name not in self._listing(folder):
            self.forget(path)
        self._texts[path] = text

    def forget(self, path: str) -> None:
        """Drop all that is known of a file that was changed, made or deleted, with any text that was set for it."""
        path = os.path.abspath(path)
        self._texts.pop(path, None)
        for changed in (path, path.removesuffix("i")):
            self._files.pop(changed, None)
        for cache in (self._listings, self._compiled, self._roots, self._search_paths, self._found, self._submodules):
            cache.clear()

    def parsed_size(self) -> int:
        """The number of characters for which syntax trees are held."""
        return sum(file.parsed_size for file in self._files.values())

    def _descend(self, module: SourceFile | None, names: list[str]) -> SourceFile | None:
        for name in names:
            module = module and self.submodule(module, name)
        return module

    def _new_file(self, path: str) -> SourceFile:
        if path.endswith(NOTEBOOK_SUFFIX):
            from typedtensor.source.notebooks import Notebook

            return Notebook(path, self._texts.get(path))
        folder, name = os.path.split(path)
        is_package = name in _INITS
        module = self._dotted(folder if is_package else os.path.splitext(path)[0], folder)
        file = SourceFile(path, module, (folder,) * is_package, self._is_installed(path), self._texts.get(path))
        if name.endswith(".py") and name + "i" in self._listing(folder):
            file.stub = self.file(path + "i")
        return file

    def _namespace(self, folders: tuple[str, ...]) -> SourceFile:
        if folders not in self._namespaces:
            path = folders[0]
            name = self._dotted(path, os.path.dirname(path))
            self._namespaces[folders] = SourceFile(path, name, folders, self._is_installed(path), "")
        return self._namespaces[folders]

    def _dotted(self, stem: str, folder: str) -> str:
        return stem[len(self._root(folder)) :].strip(os.sep).replace(os.sep, ".")

    def _is_installed(self, path: str) -> bool:
        above = [path, *ancestors(path)]
        sites = [depth for depth, folder in enumerate(above) if is_site_folder(folder)]
        return bool(sites) and self._own.isdisjoint(above[: sites[0] + 1])

    def _top_package(self, path: str) -> str:
        """The outermost regular package that holds a file or folder, or else the path itself."""
        for folder in ancestors(path):
            if not self._is_package(folder):
                break
            path = folder
        return path

    def _listing(self, folder: str) -> frozenset[str]:
        if folder not in self._listings:
            try:
                names = os.listdir(folder)
            except (OSError, ValueError):
                names = []
            unsaved = [name for parent, name in map(os.path.split, self._texts) if parent == folder]
            self._listings[folder] = frozenset(names + unsaved)
        return self._listings[folder]

    def _is_package(self, folder: str) -> bool:
        return not self._listing(folder).isdisjoint(_INITS)

    def _is_top(self, folder: str) -> bool:
        return is_site_folder(folder) or not self._listing(folder).isdisjoint(_TOP_MARKS)

    def _root(self, folder: str) -> str:
        """The folder from which the dotted names of the modules in `folder` start."""
        if folder not in self._roots:
            root = folder
            for above in (folder, *ancestors(folder)):
                if is_site_folder(above):
                    root = above
                    break
                if not os.path.basename(above).isidentifier():
                    break
                if self._is_package(above):
                    root = os.path.dirname(above)
                elif self._is_top(above):
                    break
            self._roots[folder] = root
        return self._roots[folder]

    def _search_path(self, importer: SourceFile) -> _SearchPath:
        if importer.path not in self._search_paths:
            self._search_paths[importer.path] = self._new_search_path(importer)
        return self._search_paths[importer.path]

    def _new_search_path(self, importer: SourceFile) -> _SearchPath:
        folder = os.path.dirname(importer.path)
        root = self._root(folder)
        if is_site_folder(root):
            return _SearchPath((), (root,), ()) if importer.is_installed else _SearchPath((root,), (), ())
        first: tuple[str, ...] = ()
        last: tuple[str, ...] = ()
        is_script = False
        try:
            is_script = "__main__" in importer.name or "__main__" in importer.text
            if any(sign in importer.text for sign in ("sys.path", "from sys ", "import sys as", "addsitedir")):
                from typedtensor.source.path_edits import path_edits

                first, last = path_edits(importer.tree, importer.path)
        except SourceError:
            pass  # It is reported when the file itself is checked.
        # A file below a package may be run as a script, which puts its own folder on the path.
        guessed = tuple(self._folders_above(folder))
        if is_script and not self._is_package(folder):
            return _SearchPath((*first, folder, root), last, guessed)
        return _SearchPath((*first, root), last, (folder, *guessed) if is_script else guessed)

    def _folders_above(self, start: str) -> Iterator[str]:
        above = [start, *ancestors(start)]
        unmarked = above.index(self._root(start)) + _FOLDERS_ABOVE
        top = next((depth for depth, folder in enumerate(above) if self._is_top(folder)), unmarked)
        for folder in above[: top + 1]:
            if not self._is_package(folder) or self._is_top(folder):
                yield folder
                yield os.path.join(folder, "src")

    def _find_top(self, name: str, search_path: _SearchPath) -> SourceFile | None:
        if name in sys.builtin_module_names or FrozenImporter.find_spec(name):
            return None
        folders = search_path.first
        if name in sys.stdlib_module_names:
            return self._first_of((os.path.join(folder, name) for folder in folders), allows_namespace=False)
        stems = [os.path.join(folder, name) for folder in (*folders, *self._environment.folders)]
        if name in self._libraries:
            return self._first_of(stems, allows_namespace=False)
        return self._first_of(self._with_last_resorts(stems, name, search_path))

    def _with_last_resorts(self, stems: list[str], name: str, search_path: _SearchPath) -> Iterator[str]:
        yield from stems
        yield from (os.path.join(folder, name) for folder in search_path.last)
        if self._editable is None:
            self._editable = {}
            for folder in reversed(self._environment.folders):
                self._editable |= editable_modules(folder, self._listing(folder))
        if name in self._editable:
            yield self._editable[name]
        yield from (os.path.join(folder, name) for folder in search_path.guessed)

    def _first_of(self, stems: Iterable[str], allows_namespace: bool = True) -> SourceFile | None:
        """The first module at any of these paths without a suffix. Plain folders make a namespace if there is none."""
        portions: dict[str, None] = {}
        for stem in stems:
            folder, name = os.path.split(stem)
            names = self._listing(folder)
            if name in names and (init := self._init_of(stem)):
                return init
            is_compiled = name in self._compiled_in(folder)
            if name + ".py" in names:
                return self.file(stem + ".py")  # If it is compiled too, it was compiled from this source.
            if name + ".pyi" in names:
                return self.file(stem + ".pyi")
            if is_compiled:
                return None
            if name in names and os.path.isdir(stem):
                portions[stem] = None
        return self._namespace(tuple(portions)) if portions and allows_namespace else None

    def _init_of(self, folder: str) -> SourceFile | None:
        names = self._listing(folder)
        return next((self.file(os.path.join(folder, init)) for init in _INITS if init in names), None)

    def _compiled_in(self, folder: str) -> frozenset[str]:
        if folder not in self._compiled:
            names = self._listing(folder)
            self._compiled[folder] = frozenset(name.partition(".")[0] for name in names if name.endswith(_COMPILED))
        return self._compiled[folder]


def is_skipped_folder(name: str) -> bool:
    """Whether a folder of this name holds none of a project's own source."""
    return name in ("__pycache__", "node_modules") or is_site_folder(name)


def ancestors(path: str) -> Iterator[str]:
    """The folders above an absolute path, nearest first."""
    while (parent := os.path.dirname(path)) != path:
        yield parent
        path = parent
