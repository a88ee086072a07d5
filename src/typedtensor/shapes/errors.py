"""The errors that shape rules raise, at check time and at run time alike."""


class ShapeError(ValueError):
    """Shapes that an operation cannot accept. `hint` is the likely repair, where one is evident."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.hint = hint
        if hint is not None:
            self.add_note(hint)


class ShapeIndexError(ShapeError, IndexError):
    """An index that does not fit the shape it is applied to."""
