"""What the compiler raises."""


class UnrollError(TypeError):
    """A function does something that `unroll` cannot turn into straight-line code."""

    __module__ = "typedtensor"
