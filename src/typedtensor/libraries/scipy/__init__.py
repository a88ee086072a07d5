"""SciPy. Each of its subpackages is a library of its own, which is imported when one of its names is looked up."""

import functools
import importlib
from typing import Final

from typedtensor.libraries.description import Library

SUBPACKAGES: Final = (
    "fft",
    "fftpack",
    "linalg",
    "ndimage",
    "signal",
    "special",
    "constants",
    "integrate",
    "interpolate",
    "optimize",
    "sparse",
    "spatial",
    "stats",
)
"""Each has a module of the same name here, which exports a `LIBRARY`."""


@functools.lru_cache(maxsize=1024)
def _part_with(name: str) -> Library:
    subpackage = name.partition(".")[2].partition(".")[0]
    return importlib.import_module(f"{__name__}.{subpackage}").LIBRARY if subpackage in SUBPACKAGES else LIBRARY


LIBRARY: Library = Library({}, part_with=_part_with)
