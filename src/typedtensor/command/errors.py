"""How the command ends."""

from typing import Final

NO_ERRORS: Final = 0
SHAPE_ERRORS: Final = 1
COULD_NOT_CHECK: Final = 2


class UsageError(Exception):
    """A mistake in the command line or the settings, for which nothing is checked."""
