"""Saying which layer has failed, when an operation fails inside a library's model of one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from typedtensor.engine.layers import children_of, is_layer
from typedtensor.engine.results import Note, place_of
from typedtensor.values.objects import Instance

if TYPE_CHECKING:
    from typedtensor.engine.frame import Frame


def in_terms_of_layers(frame: Frame, message: str, notes: tuple[Note, ...]) -> tuple[str, tuple[Note, ...]]:
    layers: dict[Instance, None] = {}
    for caller in frame.stack():
        if not caller.scope.module.is_model:
            break
        if type(receiver := next(iter(caller.given.values()), None)) is Instance and is_layer(receiver):
            layers[receiver] = None
    if not layers:
        return message, notes
    layer, *holders = layers
    # A layer that another of the library's made for itself is not one that the user knows of.
    while holders and _made_by(holders[0]) == _made_by(layer):
        layer = holders.pop(0)
    name = layer.cls.name
    if holders and layer.made_at is not None:
        keys = [child.name for child in children_of(holders[0]) if child.value is layer and type(child.name) is str]
        text = f"the {name} is layer {' and '.join(map(str, keys))} of its {holders[0].cls.name}"
        notes = (Note(place_of(*layer.made_at[:2]), text), *notes) if keys else notes
    is_predicate = message.startswith(("takes ", "cannot ", "works "))
    return f"{name} {message}" if is_predicate else f"{name}: {message}", notes


def _made_by(layer: Instance) -> object:
    return layer.made_at and layer.made_at[1]
