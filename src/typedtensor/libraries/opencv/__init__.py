"""OpenCV's table. An image is `(height, width)` or `(height, width, channels)`, and a size is `(width, height)`."""

from typing import Final

from typedtensor.libraries.cases import Unreadable
from typedtensor.libraries.description import AnyRow, Library
from typedtensor.libraries.operands import as_size
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, Pattern, VariadicDim, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import SOME_FLOAT, Array, Items, OneOf, Value

_READ_FLAGS: Final = {"UNCHANGED": -1, "GRAYSCALE": 0, "COLOR": 1, "ANYDEPTH": 2, "ANYCOLOR": 4}
_CONVERSIONS: Final[dict[Pattern, dict[str, int]]] = {
    (): {"BGR2GRAY": 6, "RGB2GRAY": 7, "BGRA2GRAY": 10, "RGBA2GRAY": 11},
    (3,): {
        **{"BGRA2BGR": 1, "RGBA2RGB": 1, "RGBA2BGR": 3, "BGRA2RGB": 3, "BGR2RGB": 4, "RGB2BGR": 4},
        **{"GRAY2BGR": 8, "GRAY2RGB": 8, "BGR2YCrCb": 36, "RGB2YCrCb": 37, "YCrCb2BGR": 38, "YCrCb2RGB": 39},
        **{"BGR2HSV": 40, "RGB2HSV": 41, "BGR2LAB": 44, "BGR2Lab": 44, "RGB2LAB": 45, "RGB2Lab": 45},
        **{"BGR2HLS": 52, "RGB2HLS": 53, "HSV2BGR": 54, "HSV2RGB": 55, "LAB2BGR": 56, "Lab2BGR": 56},
        **{"LAB2RGB": 57, "Lab2RGB": 57, "HLS2BGR": 60, "HLS2RGB": 61},
        **{"BGR2YUV": 82, "RGB2YUV": 83, "YUV2BGR": 84, "YUV2RGB": 85},
    },
    (4,): {
        **{"BGR2BGRA": 0, "RGB2RGBA": 0, "BGR2RGBA": 2, "RGB2BGRA": 2, "BGRA2RGBA": 5, "RGBA2BGRA": 5},
        **{"GRAY2BGRA": 9, "GRAY2RGBA": 9},
    },
}
"""The codes of `cvtColor`, by the axes that follow the height and the width of their result."""


def _parts(image: Value) -> tuple[Pattern, Pattern]:
    """The height and width, and the axes that follow them in a result, which has none for a single channel."""
    shape = image.shape if isinstance(image, Array) else ANY_SHAPE
    if any(isinstance(size, VariadicDim) for size in shape[:2]):
        return (UNKNOWN, UNKNOWN), ANY_SHAPE
    if len(shape) not in (2, 3):
        raise Unreadable
    channels = shape[2:]
    return shape[:2], () if channels in ((), (1,)) else channels if isinstance(channels[0], int) else ANY_SHAPE


def _read(flags: Value) -> Value:
    """A file that cannot be read gives `None`."""
    channels = {0: (), 1: (3,), 2: (), 3: (3,)}.get(flags, ANY_SHAPE) if isinstance(flags, int) else ANY_SHAPE
    return OneOf((None, Array((UNKNOWN, UNKNOWN, *channels), "uint8" if flags in (0, 1) else None)))


def _filter(image: Value) -> Pattern:
    if not isinstance(image, Array) or isinstance(next(iter(image.shape), ANY_AXES), VariadicDim):
        raise Unreadable  # It may be a vector.
    plane, channels = _parts(image)
    return (*plane, *channels)


def _resize(image: Value, size: Value, scale: Value = None) -> Pattern:
    """An empty size leaves the result's to the scale, or to the image."""
    sizes = tuple(map(as_size, size.items[::-1])) if isinstance(size, Items) else ()
    is_given = len(sizes) == 2 and all(side > 0 if isinstance(side, int) else scale is None for side in sizes)
    return (*(sizes if is_given else (UNKNOWN, UNKNOWN)), *_parts(image)[1])


def _convert(image: Value, code: Value) -> Pattern:
    wanted = next((channels for channels, codes in _CONVERSIONS.items() if code in codes.values()), None)
    if wanted is None:
        raise Unreadable
    plane, channels = _parts(image)
    if isinstance(image, Array) and not wanted and not channels:
        raise ShapeError(f"Cannot convert {show(image.shape)} to gray: it has one channel, and needs 3 or 4")
    return (*plane, *wanted)


def _threshold(image: Value) -> Result:
    return [SOME_FLOAT, _filter(image)]


def _plane(image: Value) -> Pattern:
    return _filter(image)[:2]


_ROWS: Final[dict[str, AnyRow]] = {
    "imread imdecode": Row("filename, flags: value = 1", _read),
    "resize": Row("src: content, dsize: value, dst, fx: value = None, fy, interpolation", _resize),
    "warpAffine warpPerspective": Row("src: content, M, dsize: value, dst, flags, borderMode, borderValue", _resize),
    "cvtColor": Row("src: content, code: value", _convert),
    "GaussianBlur blur medianBlur bilateralFilter erode dilate morphologyEx flip equalizeHist": Row(
        "src: content, *args, **kwargs", _filter
    ),
    "Sobel Scharr Laplacian filter2D sepFilter2D boxFilter normalize convertScaleAbs": Row(
        "src: content, *args, **kwargs", _filter, None
    ),
    "Canny": Row("image: content, *args, **kwargs", _plane, "uint8"),
    "adaptiveThreshold": Row("src: content, *args, **kwargs", _plane, "uint8"),
    "threshold": Row("src: content, thresh, maxval, type", _threshold),
}

LIBRARY = Library(
    {f"cv2.{name}": row for names, row in _ROWS.items() for name in names.split()},
    constants={
        **{f"cv2.IMREAD_{name}": flag for name, flag in _READ_FLAGS.items()},
        **{f"cv2.COLOR_{name}": code for codes in _CONVERSIONS.values() for name, code in codes.items()},
    },
    loaders=frozenset(("cv2.imread", "cv2.imdecode")),
    raises=lambda _: frozenset(("error",)),
    refuses_none=lambda _: True,
)
