"""What is known of array libraries, by their public names.

Each library is a package here that exports a `LIBRARY` (see `description`), most of which is rows. A row is any
callable from `(args, kwargs)` to a value; `typedtensor.libraries.row.Row` builds one from a parameter list and a
rule. A library's package is imported when one of its names is first looked up.
"""

import functools
import importlib
from collections.abc import Container
from typing import Final

from typedtensor.libraries.description import AnyRow as AnyRow
from typedtensor.libraries.description import Library
from typedtensor.values.kinds import Family

PACKAGES: Final = {"einops": "einops", "numpy": "numpy", "scipy": "scipy", "torch": "torch", "typedtensor": "tensor"}
"""For the name that a library is imported by, its package here."""

SOURCES: Final = {"PIL": "pillow", "cv2": "opencv", "pandas": "pandas", "sklearn": "sklearn"}
"""The same for libraries that arrays come from. An import of one is no sign of array code."""

USUAL_NAMES: Final = {name: name for name in PACKAGES} | {"np": "numpy", "nn": "torch.nn", "tt": "typedtensor"}
"""The modules that a call given by the user may name without the file having imported them."""

UNREAD: Final = frozenset(
    """
    IPython PIL absl click cv2 cvxpy cupy dask h5py hypothesis imageio jax keras loguru matplotlib mlflow mpl_toolkits
    beartype jaxtyping typeguard
    numba packaging pandas plotly polars pyarrow pytest _pytest requests rich scipy seaborn setuptools sympy tensorboard
    tensorboardX tensorflow torch tqdm typer wandb yaml
    """.split()  # noqa: SIM905
)
"""Installed packages whose source would tell nothing, and whose functions leave their arguments as they are."""

_FAMILY_BY_IMPORT: Final = {"torch": Family.TORCH, "numpy": Family.NDARRAY}
_WITHOUT_FAMILY: Final = ("cupy", "dask", "flax", "jax", "keras", "mlx", "oneflow", "paddle", "tensorflow", "tinygrad")


@functools.lru_cache(maxsize=16384)
def library_of(name: str) -> Library | None:
    """The library that a dotted name is in."""
    library = _load(name.partition(".")[0])
    return library.part_with(name) if library and library.part_with else library


@functools.lru_cache(maxsize=1024)
def holds_rows(name: str) -> bool:
    """Whether a name is that of a module or a class with rows in it."""
    library, prefix = library_of(name), f"{name}."
    return library is not None and any(row.startswith(prefix) for row in library.rows)


def find_row(name: str) -> AnyRow | None:
    """The row of a function, method or operator, if it has one."""
    library = library_of(name)
    return library.rows.get(name) if library else None


def find_attribute(name: str) -> AnyRow | None:
    """The row of an attribute, if it has one. Its only argument is the receiver."""
    library = library_of(name)
    return library.attributes.get(name) if library else None


def likely_family(imported: Container[str]) -> Family | None:
    """What something with a `.shape` is taken to be in a module that imports these packages."""
    return next((family for package, family in _FAMILY_BY_IMPORT.items() if package in imported), None)


def has_one_family(imported: Container[str]) -> bool:
    """Whether these packages have only one array class among them."""
    return sum(package in imported for package in (*_FAMILY_BY_IMPORT, *_WITHOUT_FAMILY)) == 1


def _load(package: str) -> Library | None:
    folder = PACKAGES.get(package) or SOURCES.get(package)
    if folder is None:
        return None
    library: Library = importlib.import_module(f"{__name__}.{folder}").LIBRARY
    return library
