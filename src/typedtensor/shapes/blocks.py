"""Matrices that are made of blocks along their diagonal."""

from collections.abc import Sequence

from typedtensor.shapes.axes import pad_rank, require_rank
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.dims import Dim, Dims


def block_diagonal(blocks: Sequence[Dims]) -> Dims:
    """Rows and columns add up. A scalar or a vector is a block of one row."""
    shapes = [pad_rank(shape, 2) for shape in blocks] or [(1, 0)]
    batch = broadcast(*(shape[:-2] for shape in shapes), operation="the leading axes of block_diag")
    rows: Dim = sum(shape[-2] for shape in shapes)
    columns: Dim = sum(shape[-1] for shape in shapes)
    return (*batch, rows, columns)


def one_block_diagonal(blocks: Sequence[Dims]) -> Dims:
    """The same, where no block may have leading axes."""
    return block_diagonal([require_rank(shape, "block_diag", 0, 2) for shape in blocks])
