"""Pillow's images, written as Python for the engine to follow. This is never imported.

A method that is not here, such as `thumbnail`, leaves the size and the mode unknown.
"""

from typing import Any

import numpy as np
from PIL import _arrays

from typedtensor.libraries.intrinsics import ANY_INT, ANYTHING, Unlisted, forget, loaded, surely


class Image(Unlisted):
    size: Any
    mode: Any

    @property
    def width(self) -> Any:
        return self.size[0]

    @property
    def height(self) -> Any:
        return self.size[1]

    def __array__(self) -> Any:
        return loaded(_arrays.pixels(self.height, self.width, self.mode), "PIL.Image")

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *args: Any) -> None:
        return None

    def convert(self, mode: Any = None, *args: Any, **kwargs: Any) -> Any:
        return _image(mode if surely(isinstance(mode, str)) else ANYTHING, self.size)

    def resize(self, size: Any, *args: Any, **kwargs: Any) -> Any:
        return _image(self.mode, size)

    def crop(self, box: Any = None) -> Any:
        if surely(box is None):
            return self.copy()
        is_whole = surely(all([isinstance(edge, int) for edge in box]))  # noqa: C419
        return _image(self.mode, (box[2] - box[0], box[3] - box[1]) if is_whole else ANYTHING)

    def rotate(self, angle: Any, resample: Any = 0, expand: Any = False, *args: Any, **kwargs: Any) -> Any:
        return _image(self.mode, self.size if surely(not expand) else ANYTHING)

    def transpose(self, method: Any) -> Any:
        return _image(self.mode, ANYTHING)

    def copy(self) -> Any:
        return _image(self.mode, self.size)

    def _read(self, *args: Any, **kwargs: Any) -> Any:
        return ANYTHING

    save = show = paste = getpixel = putpixel = getdata = getbbox = histogram = split = tobytes = _read


def _image(mode: Any, size: Any) -> Any:
    image = Image()
    image.mode = mode
    image.size = (_side(size[0]), _side(size[1]))
    return image


def _side(size: Any) -> Any:
    return size if surely(isinstance(size, int)) else ANY_INT


def open(fp: Any, mode: Any = "r", formats: Any = None) -> Any:
    return _image(ANYTHING, ANYTHING)


def new(mode: Any, size: Any, color: Any = 0) -> Any:
    return _image(mode, size)


def fromarray(obj: Any, mode: Any = None) -> Any:
    shape = np.asarray(obj).shape
    if not surely(len(shape) > 1):
        return _image(ANYTHING, ANYTHING)
    if surely(mode is None) and surely(len(shape) == 3):
        mode = "RGB" if surely(shape[2] == 3) else "RGBA" if surely(shape[2] == 4) else None
    return _image(ANYTHING if mode is None else mode, (shape[1], shape[0]))


def exif_transpose(image: Any, *, in_place: Any = False) -> Any:
    if surely(not in_place):
        return _image(image.mode, ANYTHING)
    forget(image)
    return ANYTHING
