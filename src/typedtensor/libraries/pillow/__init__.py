"""Pillow's images, as a model, and the array that an image converts to."""

import os
from typing import Final

from typedtensor.libraries.description import Library
from typedtensor.libraries.row import Row
from typedtensor.shapes.dims import ANY_AXES, Dim
from typedtensor.values.kinds import Array, Value

_NAMES: Final = ("Image.Image", "Image.open", "Image.new", "Image.fromarray", "ImageOps.exif_transpose")
_CHANNELS: Final = {"LA": 2, "RGB": 3, "HSV": 3, "YCbCr": 3, "RGBA": 4, "CMYK": 4}
_ONE_CHANNEL: Final = {"1": "bool", "L": "uint8", "P": "uint8", "I": "int32", "F": "float32"}


def _pixels(height: Dim, width: Dim, mode: Value) -> Array:
    if isinstance(mode, str) and mode in _CHANNELS:
        return Array((height, width, _CHANNELS[mode]), "uint8")
    if isinstance(mode, str) and mode in _ONE_CHANNEL:
        return Array((height, width), _ONE_CHANNEL[mode])
    return Array((height, width, ANY_AXES))


LIBRARY = Library(
    {"PIL._arrays.pixels": Row("height: size, width: size, mode: value", _pixels)},
    models={f"PIL.{name}": os.path.join(os.path.dirname(__file__), "models.py") for name in _NAMES},
)
