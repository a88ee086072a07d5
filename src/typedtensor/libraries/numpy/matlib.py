"""`numpy.matlib`, which has to be imported by itself."""

from typedtensor.libraries import AnyRow
from typedtensor.libraries.row import Row
from typedtensor.shapes.axes import require_rank
from typedtensor.shapes.dims import Dim, Dims
from typedtensor.shapes.editing import tile


def _repeat(shape: Dims, rows: Dim, columns: Dim) -> Dims:
    return tile(require_rank(shape, "repmat", 0, 2), (rows, columns))


ROWS: dict[str, AnyRow] = {"matlib.repmat": Row("a: data, m: size, n: size", _repeat)}
