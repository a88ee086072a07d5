"""Having mypy check a cached module again when a file changes that the engine read for it.

mypy's cache depends on the signatures that a module imports, and the engine's results on their bodies too. What a
plugin stores in that cache counts as part of the module's interface, so digests there would have every importer
checked again. They are kept in files of their own, beside it.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Final

from mypy.options import Options

from typedtensor.source.project import RUNNABLE_SUFFIXES

_CLOCK_LAG: Final = 0.05
"""By how many seconds a file system's clock may be behind `time.time`."""


def has_changed_since(moment: float, path: str) -> bool:
    try:
        status = os.stat(path)
    except OSError:
        return True
    return max(status.st_mtime, status.st_ctime) >= moment - _CLOCK_LAG


def shadow_files(options: Options) -> dict[str, str]:
    """The files that mypy reads in place of others, as it does an editor's unsaved text."""
    return {os.path.abspath(path): shadow for path, shadow in options.shadow_file or ()}


class DependencyCache:
    def __init__(self, options: Options) -> None:
        self._folder = Path(options.cache_dir, "{}.{}".format(*options.python_version), "typedtensor-dependencies")
        self._shadows, self._started = shadow_files(options), time.time()
        self._digests: dict[str, str] = {}

    def store(self, module: str, paths: Iterable[str] | None) -> bool | str | None:
        """What mypy is to keep. `paths` is None for a module that the engine was not run on."""
        record = self._folder / f"{module}.json"
        try:
            if paths is None:
                record.unlink(missing_ok=True)
                return None
            # The engine may have read another text than the present one of a file that was saved during the run.
            digests = {path: None if has_changed_since(self._started, path) else self._digest(path) for path in paths}
            self._folder.mkdir(parents=True, exist_ok=True)
            record.write_text(json.dumps(digests), encoding="utf-8")
        except OSError:
            return "not stored"  # mypy, too, goes on without a cache that it cannot write.
        return True

    def check(self, module: str) -> bool | None:
        """The same as `store` gave, if and only if none of the files has changed."""
        try:
            digests = json.loads((self._folder / f"{module}.json").read_bytes())
        except (OSError, ValueError):
            return None
        return all(self._digest(path) == digest for path, digest in digests.items())

    def _digest(self, path: str) -> str:
        """A folder's is that of the names of its modules and notebooks. It is empty for what cannot be read."""
        if path not in self._digests:
            try:
                self._digests[path] = hashlib.sha256(_content(Path(self._shadows.get(path, path)))).hexdigest()
            except OSError:
                self._digests[path] = ""
        return self._digests[path]


def _content(path: Path) -> bytes:
    if not path.is_dir():
        return path.read_bytes()
    return repr(sorted(name for name in os.listdir(path) if name.endswith(RUNNABLE_SUFFIXES))).encode()
