"""Having mypy check a cached module again when a file changes that the engine read for it.

mypy's cache depends on the signatures that a module imports, and the engine's results on their bodies too. What a
plugin stores in that cache counts as part of the module's interface, so digests there would have every importer
checked again. They are kept in files of their own, beside it.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from mypy.options import Options


def digest_of(path: str) -> str:
    """Empty for a file that is not there."""
    try:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    except OSError:
        return ""


class DependencyCache:
    def __init__(self, options: Options) -> None:
        self._folder = Path(options.cache_dir, "{}.{}".format(*options.python_version), "typedtensor-dependencies")
        self._digests: dict[str, str] = {}

    def store(self, module: str, digests: Mapping[str, str] | None) -> bool | None:
        """What mypy is to keep. `digests` is None for a module that the engine was not run on."""
        record = self._folder / f"{module}.json"
        if digests is None:
            record.unlink(missing_ok=True)
            return None
        self._folder.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps(digests), encoding="utf-8")
        return True

    def check(self, module: str) -> bool | None:
        """The same as `store` gave, if and only if none of the files has changed."""
        try:
            digests = json.loads((self._folder / f"{module}.json").read_bytes())
        except (OSError, ValueError):
            return None
        return all(self._digest(path) == digest for path, digest in digests.items())

    def _digest(self, path: str) -> str:
        if path not in self._digests:
            self._digests[path] = digest_of(path)
        return self._digests[path]
