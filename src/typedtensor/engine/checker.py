"""The engine's front door, which checks a program's files one by one."""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Final

from typedtensor.engine import changed_elsewhere
from typedtensor.engine.changed_elsewhere import Change
from typedtensor.engine.entry_points import MAIN_BLOCK, entry_point, forget_reassigned, run_definitions
from typedtensor.engine.interpreter import Interpreter
from typedtensor.engine.modules import LoadedModules, main_blocks
from typedtensor.engine.observer import Observer
from typedtensor.engine.results import SHAPE_DOC, Failure, FileResult, Observation, Place
from typedtensor.engine.roomy_stack import with_roomy_stack
from typedtensor.engine.run import Definition, Member, Run
from typedtensor.source.comments import Comments
from typedtensor.source.files import SourceFile
from typedtensor.source.project import Project
from typedtensor.values.objects import (
    Module,
)

if TYPE_CHECKING:
    from typedtensor.engine.contracts.documented import Docstrings

_SECTION: Final = r"(?:Args|Arguments|Parameters|Params|Returns|Attributes)(?::\s*\n|\s+---)"
_RECURSION_LIMIT: Final = 20_000
_SCOPES: Final = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Engine(LoadedModules):
    def __init__(
        self,
        project: Project,
        observes: bool = False,
        calls: Mapping[str, Sequence[str]] | None = None,
        observer_class: type[Observer] = Observer,
        is_wanted: Callable[[Failure], bool] = lambda failure: True,
    ) -> None:
        super().__init__(project, observer_class if observes else None)
        self.calls = calls or {}
        """For the real path of a file, expressions to interpret in it as well. Each must pass `parse_call`."""
        self._is_wanted = is_wanted
        """The other failures are given too, but are not checked against what other files change."""
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))

    def check(self, file: SourceFile, reads_docstrings: bool = False, shows_docstrings: bool = False) -> FileResult:
        """Run a file's top level, and each of its functions on its own. Raises `SourceError`.

        With `reads_docstrings`, or if a comment turns their code on, the functions are run again for the errors that
        rest on docstrings. `shows_docstrings` also adds the shapes of that run to the observations.
        """
        result = with_roomy_stack(lambda: self._run_with_changes(file, lambda: None))
        for text in self.calls.get(os.path.realpath(file.path), ()) if self.calls else ():
            self._run_given_call(file, text, result)
        is_asked = reads_docstrings or (SHAPE_DOC in file.text and Comments(file.text).switch(SHAPE_DOC))
        if (is_asked or shows_docstrings) and re.search(_SECTION, file.text):
            from typedtensor.engine import documented_results
            from typedtensor.engine.contracts.documented import Docstrings

            documented = with_roomy_stack(lambda: self._run_with_changes(file, Docstrings))
            documented_results.add_failures(result, documented)
            if shows_docstrings:
                documented_results.add_observations(result, documented)
        return result

    def _run_with_changes(self, file: SourceFile, new_docstrings: Callable[[], Docstrings | None]) -> FileResult:
        """If a function fails, run the file again without the values that other files change."""
        search = changed_elsewhere.Search(self.project, file)
        changes: list[Change] = []
        while True:
            result, read = self._run_file(file, new_docstrings(), changes)
            if not (found := search.find(read)):
                break
            changes += found
        result.dependencies |= search.paths - {file.path}
        result.searched_folders = search.folders
        return result

    def _run_file(
        self, file: SourceFile, docstrings: Docstrings | None, changes: list[Change]
    ) -> tuple[FileResult, list[Member]]:
        """Also gives the members on which the failures of its functions may rest."""
        file.tree  # noqa: B018
        module = self._load(None, file)
        loaded = self._loaded[module]
        top = loaded.result
        result = FileResult(file.path, list(top.failures), _copied(top), set(top.verified), set(top.fitted))
        result.faults, result.dependencies = list(top.faults), set(top.dependencies)
        run = self._new_run(result)
        run.docstrings = docstrings
        for (cell, key), value in loaded.effects.items():
            run.heap.write(cell, key, value)
        imported = run.snapshot()
        for (cell, key), value in loaded.fresh.items():
            run.heap.write(cell, key, value)
        run.expose(module)
        with entry_point(run, module, module.node, MAIN_BLOCK):
            Interpreter(run, module).execute([part for block in main_blocks(file) for part in block.body])
        failures = len(result.failures)
        run_definitions(run, self._with_globals_forgotten(run, module, list(run.definitions.values()), changes))
        run.restore(imported)
        forget_reassigned(run, module)
        changed_elsewhere.forget(run, changes)
        run_definitions(run, loaded.definitions, run.snapshot())
        run.heap.withdraw()
        has_failed = any(docstrings is not None or self._is_wanted(failure) for failure in result.failures[failures:])
        read = changed_elsewhere.data_read(run) if has_failed else []
        run.close()
        result.dependencies = self._with_indirect(result.dependencies) - {file.path}
        return result, read

    def _run_given_call(self, file: SourceFile, text: str, result: FileResult) -> None:
        from typedtensor.engine.given_calls import GivenCall

        module, run = self._load(None, file), self._new_run(FileResult(file.path))
        for (cell, key), value in (self._loaded[module].effects | self._loaded[module].fresh).items():
            run.heap.write(cell, key, value)
        run.expose(module)
        call = GivenCall(text, file)
        call.interpret(run, module, result)
        run.heap.withdraw()
        for node in ast.walk(call.tree):
            self.infos.pop(node, None)
        result.dependencies = self._with_indirect(result.dependencies) - {file.path}

    def release(self, file: SourceFile) -> None:
        """Free a file that has been checked, unless another has imported it. Its syntax tree is then of no use."""
        module = self._modules.get(file.path)
        if module is None or self._loaded[module].is_imported:
            return
        file = self.file_of(module)
        del self._modules[file.path], self._loaded[module]
        # The tree is full of reference cycles, which are cut so that it need not wait for the collector.
        waiting = [module.node]
        for node in waiting:
            info = self.infos.pop(node, None)
            waiting += [part for part in info.statements if isinstance(part, _SCOPES)] if info else ()
            vars(node).clear()
        module.slots.clear()
        file.release_tree()

    def forget(self, path: str) -> set[str]:
        """Drop a module whose text has changed in the project, with all that depend on it.

        Gives the paths that count as changed: a result is out of date if it is of one, or depends on one.
        """
        changed = self._exports.forget({path, path.removesuffix("i")})
        gone = set(changed)
        while dropped := [
            module
            for module, loaded in self._loaded.items()
            if module.path in gone or not gone.isdisjoint(loaded.result.dependencies)
        ]:
            for module in dropped:
                gone.add(module.path)
                del self._modules[module.path], self._loaded[module]
        self._forget_imports(changed)
        self.readings.clear()
        self.infos.clear()
        return changed

    def _with_globals_forgotten(
        self, run: Run, module: Module, definitions: list[Definition], changes: list[Change]
    ) -> list[Definition]:
        prepared = []
        for value, state in definitions:
            run.restore(state)
            run.forget_changing_globals(module)
            forget_reassigned(run, module)
            changed_elsewhere.forget(run, changes)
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


def _copied(result: FileResult) -> dict[Place, Observation]:
    return {
        place: Observation(list(found.values), found.reasons, dict(found.seen), found.is_target)
        for place, found in result.observations.items()
    }
