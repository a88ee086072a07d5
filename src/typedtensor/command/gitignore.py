"""Which paths a repository's `.gitignore` files leave out."""

from __future__ import annotations

import contextlib
import os
from typing import TYPE_CHECKING, NamedTuple

from typedtensor.source.project import ancestors

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class IgnoreRules(NamedTuple):
    """The rules in force in one folder."""

    files: tuple[tuple[str, GitIgnoreSpec], ...] = ()
    """Each file of rules with the folder that it speaks of, the one with most weight first."""

    def inside(self, folder: str) -> IgnoreRules:
        """The rules for a folder directly below. A repository of its own starts afresh."""
        rules = self
        if os.path.exists(os.path.join(folder, ".git")):
            rules = IgnoreRules()._with(folder, os.path.join(folder, ".git", "info", "exclude"))
        return rules._with(folder, os.path.join(folder, ".gitignore"))

    def ignores(self, path: str, is_folder: bool) -> bool:
        for folder, patterns in self.files:
            verdict = patterns.check_file(path[len(folder) :].lstrip(os.sep) + "/" * is_folder).include
            if verdict is not None:
                return verdict
        return False

    def _with(self, folder: str, path: str) -> IgnoreRules:
        if not os.path.isfile(path):
            return self
        from pathspec import GitIgnoreSpec

        lines = []
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            for line in file.read().splitlines():
                with contextlib.suppress(ValueError):  # To git, a malformed pattern matches nothing.
                    GitIgnoreSpec.from_lines([line])
                    lines.append(line)
        return IgnoreRules(((folder, GitIgnoreSpec.from_lines(lines)), *self.files))


def rules_above(folder: str) -> IgnoreRules:
    """The rules that a folder inherits. If they ignore the folder itself it has none, as it was asked for."""
    chain = [folder, *ancestors(folder)]
    top = next((depth for depth, above in enumerate(chain) if os.path.exists(os.path.join(above, ".git"))), 0)
    rules = IgnoreRules()
    for depth in range(top, 0, -1):
        rules = rules.inside(chain[depth])
        if rules.ignores(chain[depth - 1], is_folder=True):
            return IgnoreRules()
    return rules
