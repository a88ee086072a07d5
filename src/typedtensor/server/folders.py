"""What `check` would check in the editor's folders, and how that stands on disk."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from typing import Final, NamedTuple

from typedtensor.command.discovery import Sources, find_sources
from typedtensor.command.errors import UsageError
from typedtensor.command.options import read_options
from typedtensor.engine.diagnostics import DEFAULT_CODES
from typedtensor.source.environment import running_environment

SETTINGS_FILES: Final = ("pyproject.toml", ".gitignore")
_NO_SETTINGS: Final = ("--config-file", "")
_NO_FILES: Final = "There are no "
"""To the command an empty folder is a mistake, but not to an editor."""


class Folders(NamedTuple):
    sources: Sources
    codes: frozenset[str]
    complaints: tuple[str, ...] = ()
    """What is wrong with the settings."""


def read_folders(folders: Sequence[str]) -> Folders:
    """Each folder's settings choose its files and calls. The interpreter and the error codes are those of the first."""
    found: list[Folders] = []
    complaints = []
    for folder in folders:
        for flags in ((), _NO_SETTINGS):
            try:
                with contextlib.chdir(folder):
                    options = read_options(["check", *flags])
                    found.append(Folders(find_sources(options), options.codes))
            except (UsageError, OSError) as error:
                if not str(error).startswith(_NO_FILES):
                    complaints.append(str(error))
                    continue
            break
    sources, codes, _ = found[0] if found else Folders(Sources([], [], running_environment()), DEFAULT_CODES)
    sources = sources._replace(
        paths=sorted({path for other in found for path in other.sources.paths}),
        targets=[target for other in found for target in other.sources.targets],
        calls={path: calls for other in found for path, calls in other.sources.calls.items()},
    )
    return Folders(sources, codes, tuple(dict.fromkeys(complaints)))


def stamp_of(path: str) -> tuple[int, int] | None:
    """Something that changes when a file does. None if there is no such file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
