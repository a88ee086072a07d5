"""Between the editor's URIs and the engine's paths, which differ if a folder was opened through a link."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from pygls.uris import to_fs_path

from typedtensor.command.messages import spelled_place
from typedtensor.source.files import SourceFile


class Addresses:
    def __init__(self, folder_uris: Iterable[str] = ()) -> None:
        given = (os.path.abspath(path) for path in map(to_fs_path, folder_uris) if path)
        self._real = {folder: os.path.realpath(folder) for folder in given}
        self._given = {real: folder for folder, real in self._real.items()}
        self.folders = list(self._given)

    def path_of(self, uri: str) -> str | None:
        """None for what is not a file, such as a notebook's cell."""
        path = to_fs_path(uri)
        return _moved(os.path.abspath(path), self._real) if path else None

    def uri_of(self, path: str) -> str:
        return Path(_moved(path, self._given)).as_uri()

    def place_of(self, file: SourceFile, line: int) -> str:
        """A line in words, with the file's path from its folder, or outside all of them its name."""
        relative = _moved(file.path, dict.fromkeys(self.folders, ""))
        name = os.path.basename(relative) if relative == file.path else relative
        cell, line = file.locate(line)
        return spelled_place(name, line, None if cell is None else (cell, line))


def _moved(path: str, folders: Mapping[str, str]) -> str:
    for old, new in folders.items():
        if path.startswith(start := os.path.join(old, "")):
            return os.path.join(new, path.removeprefix(start))
    return path
