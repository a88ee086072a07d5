"""Recurrent layers and attention layers, with or without a batch axis. An argument that is `None` is not checked."""

from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.layer_inputs import check_shape, check_size, with_rank


def _length_and_batch(shape: Dims, batch_first: bool) -> tuple[Dim, Dims]:
    if len(shape) == 2:
        return shape[0], ()
    return (shape[1], shape[:1]) if batch_first else (shape[0], shape[1:2])


def _layout(shape: Dims, batch_first: bool, role: str) -> str | None:
    if len(shape) != 3:
        return None
    axes = "(batch, length, features)" if batch_first else "(length, batch, features)"
    return f"with batch_first={batch_first}, it reads its {role} {show(shape)} as {axes}"


def recur(
    shape: Dims,
    hidden: Dims | None,
    cell: Dims | None,
    batch_first: bool,
    features: Dim,
    width: Dim,
    projected: Dim,
    depth: Dim,
    both_ways: bool,
) -> list[Dims]:
    """The output, and the last hidden state and cell state. A size of 0 for `projected` means `width`."""
    with_rank(shape, (2, 3))
    check_size(shape, -1, features, "features")
    _, batch = _length_and_batch(shape, batch_first)
    given = width if projected == 0 else projected if isinstance(projected, int) else UNKNOWN
    directions = 2 if both_ways else 1
    states = [(directions * depth, *batch, size) for size in (given, width)]
    check_shape(hidden, [states[0]], "a hidden state", _layout(shape, batch_first, "input"))
    check_shape(cell, [states[1]], "a cell state", _layout(shape, batch_first, "input"))
    return [(*shape[:-1], directions * given), *states]


def step(shape: Dims, hidden: Dims | None, cell: Dims | None, features: Dim, width: Dim) -> Dims:
    """The next state of a recurrent cell."""
    with_rank(shape, (1, 2))
    check_size(shape, -1, features, "features")
    state = (*shape[:-1], width)
    check_shape(hidden, [state], "a hidden state")
    check_shape(cell, [state], "a cell state")
    return state


def attend(
    query: Dims,
    key: Dims | None,
    value: Dims | None,
    padding: Dims | None,
    mask: Dims | None,
    batch_first: bool,
    is_averaged: bool,
    width: Dim,
    key_width: Dim,
    value_width: Dim,
    heads: Dim,
    added: Dim,
) -> list[Dims]:
    """The output and the weights. The layer appends `added` keys of its own."""
    with_rank(query, (2, 3), "query")
    check_size(query, -1, width, "features", "query")
    length, batch = _length_and_batch(query, batch_first)
    hint = _layout(query, batch_first, "query")
    for role, shape, features in (("key", key, key_width), ("value", value, value_width)):
        if shape is not None:
            with_rank(shape, (len(query),), role)
            check_size(shape, -1, features, "features", role)
            if any(map(differ, batch, _length_and_batch(shape, batch_first)[1])):
                raise ShapeError(
                    f"takes one batch size, but has the query {show(query)} and {role} {show(shape)}", hint
                )
    keys = UNKNOWN if key is None else _length_and_batch(key, batch_first)[0]
    if key is not None and value is not None and differ(keys, _length_and_batch(value, batch_first)[0]):
        raise ShapeError(f"takes a value for each key, but has the key {show(key)} and value {show(value)}", hint)
    check_shape(padding, [(*batch, keys)], "a key_padding_mask", hint)
    check_shape(mask, [(length, keys), (batch[0] * heads if batch else heads, length, keys)], "an attn_mask", hint)
    return [query, (*batch, *(() if is_averaged else (heads,)), length, keys + added)]
