"""`scipy.sparse`. All formats share two families, one for sparse arrays and one for sparse matrices."""

from collections.abc import Mapping

from typedtensor.libraries.description import Library
from typedtensor.libraries.scipy.sparse import constructors, members, solvers
from typedtensor.libraries.scipy.subpackage import describe, named
from typedtensor.shapes.dims import UNKNOWN
from typedtensor.values.array_likes import is_surely_ndarray
from typedtensor.values.kinds import FALSE, SPARSE, Value


def _with_subclasses(name: str, args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """The rows tell an `np.matrix` from a plain array by themselves."""
    return LIBRARY.rows[name](args, kwargs)


def _is_not_sparse(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    return FALSE if args and is_surely_ndarray(args[0]) else UNKNOWN


LIBRARY: Library = describe(
    "sparse",
    {**constructors.ROWS, **members.ROWS, **solvers.ROWS},
    attributes=named("sparse", members.ATTRIBUTES),
    reshapers=frozenset(f"{family}.{name}" for family in SPARSE for name in ("resize", "set_shape", "shape", "_shape")),
    exact={"scipy.sparse.issparse": _is_not_sparse},
    with_subclasses=_with_subclasses,
    takes_sparse=True,
)
