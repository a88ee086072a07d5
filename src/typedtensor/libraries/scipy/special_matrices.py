"""The functions of `scipy.linalg` that build a matrix."""

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Case
from typedtensor.libraries.elements import promoted
from typedtensor.libraries.operands import as_array
from typedtensor.libraries.readers import read_data
from typedtensor.libraries.row import Result, Row
from typedtensor.shapes import signals
from typedtensor.shapes.blocks import block_diagonal
from typedtensor.shapes.creation import eye
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, Dim, Dims
from typedtensor.shapes.sizes import same_size
from typedtensor.values.kinds import Items, Value


def _block_diag(blocks: Value, case: Case) -> Result:
    assert isinstance(blocks, Items)
    if any(as_array(block).shape == ANY_SHAPE for block in blocks.items):
        return (ANY_AXES, UNKNOWN, UNKNOWN)
    return block_diagonal([read_data(block, case) for block in blocks.items])


def _from_edges(column: Dims, row: Dims | None) -> Result:
    """Depending on the version, an argument with more axes is flattened or is a batch."""
    column, row = column or (1,), (column if row is None else row) or (1,)
    return column + row if len(column) == len(row) == 1 else UNKNOWN


def _companion(coefficients: Dims) -> Result:
    return eye(coefficients[0] - 1) if len(coefficients) == 1 else UNKNOWN


def _leslie(fecundity: Dims, survival: Dims) -> Result:
    if len(fecundity) != 1 or len(survival) != 1:
        return UNKNOWN
    same_size(fecundity[0] - 1, survival[0], "pair {} with {}, which must be one shorter", fecundity, survival)
    return fecundity * 2


def _convolution(kernel: Dims, size: Dim, mode: str) -> Result:
    return (*signals.convolve(kernel, (size,), mode), size) if len(kernel) == 1 else UNKNOWN


ROWS: dict[str, AnyRow] = {
    "block_diag": Row("*arrs: contents", _block_diag, promoted, takes_case=True),
    "toeplitz hankel": Row("c: data, r: data?", _from_edges, promoted),
    "circulant": Row("c: data", lambda c: _from_edges(c, None)),
    "fiedler": Row("a: data", lambda a: _from_edges(a, None), None),
    "companion fiedler_companion": Row("a: data", _companion, None),
    "leslie": Row("f: data, s: data", _leslie, promoted),
    "convolution_matrix": Row("a: data, n: size, mode: text = 'full'", _convolution),
    "hadamard": Row("n: size, dtype", eye, "int64"),
    "hilbert": Row("n: size", eye, "float64"),
    "invhilbert": Row("n: size, exact", eye, None),
    "pascal invpascal": Row("n: size, kind, exact", eye, None),
    "dft": Row("n: size, scale", eye, "complex128"),
    "helmert": Row("n: size, full: flag = False", lambda n, full: eye(n if full else n - 1, n), "float64"),
    "diagsvd": Row("s: data, M: size, N: size", lambda s, rows, columns: (*s[:-1], rows, columns)),
}
