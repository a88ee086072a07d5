"""Whether a module imports an array library, itself or through others. The engine is run only on those that do.

The text is searched, and not parsed, so that code without arrays costs next to nothing.
"""

import re
from collections.abc import Collection
from typing import Final

from typedtensor.plugin.text_imports import AT_TOP_LEVEL, imported_files, text_of
from typedtensor.source.files import SourceFile
from typedtensor.source.project import Project

MOST_INSTALLED_FILES: Final = 40
"""How many files of an installed package are searched, starting from the one that is imported."""


class ArrayImports:
    """`unread` are the installed packages that the engine does not look into."""

    def __init__(self, project: Project, libraries: Collection[str], unread: Collection[str]) -> None:
        self._project, self._libraries, self._unread = project, libraries, unread
        self._import_of_library = re.compile(rf"(?:import|from)\b[^\n#]*\b(?:{'|'.join(libraries)})\b")
        self._known: dict[SourceFile, bool] = {}

    def reach(self, start: SourceFile) -> bool:
        if start not in self._known:
            is_unread = start.is_installed and start.name.partition(".")[0] in self._unread
            self._known[start] = not is_unread and self._search(start)
        return self._known[start]

    def _search(self, start: SourceFile) -> bool:
        found, seen = [start], {start}
        for count, file in enumerate(found):
            if start.is_installed and count == MOST_INSTALLED_FILES:
                return False
            is_entry = file.is_installed and not start.is_installed
            known = self.reach(file) if is_entry else None if start.is_installed else self._known.get(file)
            if known or (known is None and self._imports_library(file)):
                return True
            if known is None:
                imported = [each for each in dict.fromkeys(imported_files(self._project, file)) if each not in seen]
                seen.update(imported)
                found += imported
        self._known.update((file, False) for file in found if not file.is_installed)
        return False

    def _imports_library(self, file: SourceFile) -> bool:
        text = text_of(file)
        if not any(name in text for name in self._libraries):
            return False
        if file.is_installed:  # An import inside a function is for an option that few users take.
            return any(self._import_of_library.match(line[0], 1) for line in AT_TOP_LEVEL.finditer("\n" + text))
        return bool(self._import_of_library.search(text))
