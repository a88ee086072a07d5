"""NumPy's table. Each module maps names, given without "numpy." and several to a key, to their rows."""

import os
from collections.abc import Mapping
from typing import TypeVar

from typedtensor.libraries.description import Library
from typedtensor.libraries.numpy import (
    applying,
    arrangement,
    constructors,
    index_tricks,
    linear_algebra,
    matlib,
    ndarray,
    random,
    scalars,
    selection,
    signals,
    subclasses,
    summaries,
    text_files,
    ufuncs,
)
from typedtensor.values.kinds import SUBCLASSES, Family

T = TypeVar("T")


def _by_full_name(*sections: Mapping[str, T]) -> dict[str, T]:
    return {f"numpy.{name}": row for section in sections for names, row in section.items() for name in names.split()}


ROWS = _by_full_name(
    applying.ROWS,
    arrangement.ROWS,
    constructors.ROWS,
    index_tricks.ROWS,
    linear_algebra.ROWS,
    ndarray.ROWS,
    random.ROWS,
    selection.ROWS,
    signals.ROWS,
    summaries.ROWS,
    ufuncs.ROWS,
)
ATTRIBUTES = _by_full_name(ndarray.ATTRIBUTES)


def _raises(name: str) -> frozenset[str]:
    is_arithmetic = name.startswith("numpy.ndarray.__") and name[16:-2] not in _CONVERSIONS
    classes = {"ValueError", "IndexError", "AxisError", *(() if is_arithmetic else ("TypeError",))}
    return frozenset(classes | {"LinAlgError"} if ".linalg." in name else classes)


_CONVERSIONS = ("len", "iter", "int", "float", "complex", "getitem", "setitem")

LIBRARY = Library(
    ROWS | _by_full_name(text_files.ROWS, matlib.ROWS) | subclasses.ROWS,
    ATTRIBUTES | subclasses.ATTRIBUTES,
    array_classes={"numpy.ndarray": Family.NDARRAY},
    dtypes=_by_full_name(scalars.DTYPES),
    constants=_by_full_name(scalars.CONSTANTS),
    aliases={"numpy.lib.scimath": "numpy.emath", "numpy.random.mtrand": "numpy.random"},
    exact=_by_full_name(scalars.EXACT),
    objects=_by_full_name(
        {
            "random.default_rng random.Generator": "numpy.random.Generator",
            "random.RandomState": "numpy.random.RandomState",
            "finfo": "numpy.finfo",
            "iinfo": "numpy.iinfo",
        }
    ),
    accessors=frozenset({"numpy.ndarray.flat"}),
    members={Family.NDARRAY: ndarray.MEMBERS},
    reshapers=frozenset(
        f"{family}.{name}" for family in (Family.NDARRAY, *SUBCLASSES) for name in ("resize", "shape", "dtype")
    ),
    loaders=frozenset(f"numpy.{name}" for name in ("load", "loadtxt", "genfromtxt", "fromfile", "fromregex")),
    questions=frozenset(f"numpy.{name}" for name in ("size", "ndim", "shape", "allclose")),
    assertions=("numpy.testing.",),
    layouts=dict.fromkeys(("numpy.reshape", "numpy.ndarray.reshape"), "transpose"),
    fills=frozenset(
        {"arange", "empty", "full", "linspace", "ones", "zeros"}
        | {"integers", "normal", "rand", "randint", "randn", "random", "standard_normal", "uniform"}
    ),
    inserts_axis=frozenset({"reshape", "expand_dims", "atleast_2d", "vstack"}),
    takes_iterators=lambda name: name == "numpy.fromiter",
    raises=_raises,
    refuses_none=_by_full_name(linear_algebra.ROWS).__contains__,
    with_subclasses=subclasses.with_subclasses,
    converters=frozenset(f"numpy.{name}" for name in ("array", "asarray", "ascontiguousarray", "shape")),
    models=_by_full_name({"broadcast ndindex vectorize": os.path.join(os.path.dirname(__file__), "models.py")}),
)
