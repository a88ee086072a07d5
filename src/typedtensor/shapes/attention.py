"""Attention of queries to keys. Names and absent parameters are as in `features`."""

from typedtensor.shapes.broadcasting import broadcast, broadcast_to
from typedtensor.shapes.decide import merge
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, show
from typedtensor.shapes.features import divide_evenly, may_equal, take_rank, take_shape, take_size


def attend(name: str, query: Dims, key: Dims, value: Dims, mask: Dims | None, is_grouped: bool) -> Dims:
    """Each operand is `(..., positions, features)`. If `is_grouped`, several heads of the query share one key."""
    for role, shape in ("query", query), ("key", key), ("value", value):
        take_rank(name, shape, 2 + is_grouped, role=role)
    if 0 in (*query, *key, *value):
        return (UNKNOWN,) * (max(len(query), len(key), len(value)) - 1) + value[-1:]
    take_size(name, key, -1, query[-1], "features", role="key")
    if not (len(value) == 4 == len(key) and may_equal(key[-1:], value[-1:])):  # Fused kernels let these pass.
        take_size(name, value, -2, key[-2], "positions", role="value")
    if is_grouped:
        for shape in key, value:
            divide_evenly(name, query[-3], shape[-3], f"heads of {show(query)}")
        key, value = ((*shape[:-3], query[-3], *shape[-2:]) for shape in (key, value))
    batch = broadcast(query[:-2], key[:-2], operation=name)
    if mask is not None:
        broadcast_to(mask, (*batch, query[-2], key[-2]), f"apply the mask {{}} of {name} to its scores {{}}")
    return (*broadcast(batch, value[:-2], operation=name), query[-2], value[-1])


def attend_with_heads(
    name: str,
    operands: tuple[Dims, Dims, Dims],
    widths: Dims,
    heads: Dim,
    padding_mask: Dims | None,
    mask: Dims | None,
) -> tuple[Dims, Dims]:
    """For operands `(positions, batch, features)` or unbatched: the result, and the weights of each head.

    `widths` are the numbers of features that the query, key and value must have.
    """
    rank = len(take_rank(name, operands[0], 2, 3, "query"))
    roles, settings = ("query", "key", "value"), ("embed_dim", "kdim", "vdim")
    query, key, value = (
        take_size(name, take_rank(name, shape, rank, rank, role), -1, width, "features", setting, role)
        for shape, width, role, setting in zip(operands, widths, roles, settings, strict=True)
    )
    divide_evenly(name, query[-1], heads, "features among its heads")
    take_shape(name, value, "value", (*key[:-1], value[-1]))
    if rank == 3:
        take_size(name, key, 1, query[1], "samples", role="key")
    batch, sources = query[1:-1], merge(key[0], value[0])
    take_shape(name, padding_mask, "key_padding_mask", (*batch, sources))
    take_shape(name, mask, "attn_mask", (query[0], sources), ((batch or (1,))[0] * heads, query[0], sources))
    return query, (*batch, heads, query[0], sources)
