"""The one warning that an unrolled function gives when it runs as plain Python."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from typedtensor.compiler.errors import UnrollWarning, name_of, place_of

if TYPE_CHECKING:
    from typedtensor.compiler.program import Cause


class Cliff:
    """It keeps only the name and place of the function, which may be shorter-lived than its kernels."""

    def __init__(self, function: Callable[..., Any], prefix: str = "") -> None:
        self.name, self.place = prefix + name_of(function), place_of(function)
        self.was_reported = False

    def report(self, cause: Cause, calls: str = "") -> None:
        """Warn, unless that has been done. `calls` says which calls are meant, if not all like the present one."""
        if not self.was_reported:
            self.was_reported = True
            self.warn(f"{self.name} runs as plain Python{calls and ' '}{calls}", cause)

    def warn(self, fact: str, cause: Cause) -> None:
        file, line = cause.place or self.place or ("<unknown>", 0)
        message = f"{fact} ({os.path.basename(file)}:{line}): {cause.text[0].lower()}{cause.text[1:]}."
        warnings.warn_explicit(UnrollWarning(message), UnrollWarning, file, line)
