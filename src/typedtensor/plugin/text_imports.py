"""A file's imports, found by searching its text. That is far quicker than parsing it, and may find too many."""

import re
from collections.abc import Iterator
from typing import Final

from typedtensor.source.files import SourceError, SourceFile
from typedtensor.source.project import Project

_IMPORT: Final = r"(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import\b[ \t]*(\([^)]*|[^\n#;]*)"
AT_TOP_LEVEL: Final = re.compile(rf"\n{_IMPORT}")
_ANYWHERE: Final = re.compile(rf"\n[ \t]*{_IMPORT}")
_NAME: Final = re.compile(r"(?:^|,)[\s(\\]*([\w.]+)")


def imported_files(project: Project, file: SourceFile) -> Iterator[SourceFile]:
    """Of an installed file, only those that its top level imports."""
    pattern = AT_TOP_LEVEL if file.is_installed else _ANYWHERE
    for dots, module, names in pattern.findall("\n" + text_of(file)):
        if not dots and not module:
            yield from filter(None, (project.find(name, file) for name in _NAME.findall(names)))
        elif package := project.find(module, file, len(dots)):
            yield package
            yield from filter(None, (project.submodule(package, name) for name in _NAME.findall(names)))


def text_of(file: SourceFile) -> str:
    try:
        return file.text
    except SourceError:
        return ""  # mypy reports it.
