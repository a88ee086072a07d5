"""NumPy's table."""

from typedtensor.tables import AnyRow

ROWS: dict[str, AnyRow] = {}
ATTRIBUTES: dict[str, AnyRow] = {}
