"""The plugin's error codes."""

from typing import Final

from mypy.errorcodes import ErrorCode

SHAPE: Final = ErrorCode("shape", "Check that the shapes of arrays fit their operations", "typedtensor")
SHAPE_INDEX: Final = ErrorCode("shape-index", "Check that indices fit the shapes of arrays", "typedtensor")
SHAPE_BROADCAST: Final = ErrorCode(
    "shape-broadcast", "Check that (N, 1) does not meet (N,) by accident", "typedtensor", default_enabled=False
)
