"""`scipy.sparse`. All formats share two families, one for sparse arrays and one for sparse matrices."""

from collections.abc import Mapping

from typedtensor.libraries.description import Library
from typedtensor.libraries.scipy.sparse import constructors, members, solvers
from typedtensor.libraries.scipy.subpackage import describe, named
from typedtensor.values.kinds import SPARSE, Value


def _with_subclasses(name: str, args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """The rows tell an `np.matrix` from a plain array by themselves."""
    return LIBRARY.rows[name](args, kwargs)


LIBRARY: Library = describe(
    "sparse",
    {**constructors.ROWS, **members.ROWS, **solvers.ROWS},
    attributes=named("sparse", members.ATTRIBUTES),
    reshapers=frozenset(f"{family}.{name}" for family in SPARSE for name in ("resize", "set_shape", "shape", "_shape")),
    with_subclasses=_with_subclasses,
    takes_sparse=True,
)
