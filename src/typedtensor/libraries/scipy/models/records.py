"""Objects of which only some attributes are described."""

from typing import Any

from typedtensor.libraries.intrinsics import ANYTHING


class PartlyKnown:
    def __getattr__(self, name: str) -> Any:
        return ANYTHING


class Record(PartlyKnown, ANYTHING):  # type: ignore[misc]
    """A result whose fields are its attributes and also its items. Its other base stands for `dict`."""

    def __init__(self, **fields: Any) -> None:
        for name, value in fields.items():
            setattr(self, name, value)

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __setitem__(self, name: str, value: Any) -> None:
        setattr(self, name, value)
