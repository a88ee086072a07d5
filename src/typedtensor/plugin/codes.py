"""The engine's error codes as mypy's. Making one registers it, which mypy needs before it reads its settings."""

from typing import Final

from mypy.errorcodes import ErrorCode

from typedtensor.engine.results import CODES

SHAPE_CODES: Final = {
    code: ErrorCode(code, "Check the shapes of arrays", "typedtensor", default_enabled=is_on)
    for code, is_on in CODES.items()
}
FAULT: Final = ErrorCode("shape-fault", "Say when shapes could not be checked", "typedtensor")
