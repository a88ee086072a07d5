"""Matrix decompositions, and what is computed from them. NumPy does the work, in floats."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np

from typedtensor.runtime.dispatch.operations import accelerated
from typedtensor.runtime.linalg.operands import AnyShaped, Shaped, array_in
from typedtensor.runtime.tensors.aliases import AnyTensor, S
from typedtensor.runtime.tensors.explaining import REFUSALS, explain, explained
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.tensors.wrapping import as_result, as_tensor


class QR(NamedTuple):
    Q: AnyTensor
    R: AnyTensor


class SVD(NamedTuple):
    U: AnyTensor
    S: AnyTensor
    Vh: AnyTensor


class Eigen(NamedTuple):
    eigenvalues: AnyTensor
    eigenvectors: AnyTensor


class SignedLog(NamedTuple):
    sign: Any
    logabsdet: Any


class LeastSquares(NamedTuple):
    solution: AnyTensor
    residuals: AnyTensor
    rank: int
    singular_values: AnyTensor


_cholesky = np.linalg.cholesky


@accelerated
def cholesky(x: Shaped[S, Any], /, *, upper: bool = False) -> Tensor[S, Any]:
    """The lower triangular `c` for which `c @ c.mT` is the positive definite `x`, or its transpose."""
    try:
        array = array_in(x)
        return as_tensor(_cholesky(array, upper=True) if upper else _cholesky(array))
    except REFUSALS as error:
        explain(error, "linalg.cholesky", x, upper=upper)
        raise


@explained("linalg.qr")
def qr(x: AnyShaped, /, mode: Literal["reduced", "complete"] = "reduced") -> QR:
    """Orthonormal `Q` and upper triangular `R` whose product is `x`."""
    if mode not in ("reduced", "complete"):
        raise ValueError(f'mode is "reduced" or "complete", not {mode!r}')
    q, r = np.linalg.qr(array_in(x), mode)
    return QR(as_tensor(q), as_tensor(r))


@explained("linalg.svd")
def svd(x: AnyShaped, /, full_matrices: bool = True) -> SVD:
    """The singular value decomposition."""
    u, s, vh = np.linalg.svd(array_in(x), full_matrices)
    return SVD(as_tensor(u), as_tensor(s), as_tensor(vh))


@explained("linalg.svdvals")
def svdvals(x: AnyShaped, /) -> AnyTensor:
    """The singular values, largest first."""
    return as_tensor(np.linalg.svd(array_in(x), compute_uv=False))


@explained("linalg.eigh")
def eigh(x: AnyShaped, /) -> Eigen:
    """The eigenvalues of each Hermitian matrix, smallest first, and its eigenvectors as columns."""
    values, vectors = np.linalg.eigh(array_in(x))
    return Eigen(as_tensor(values), as_tensor(vectors))


@explained("linalg.eigvalsh")
def eigvalsh(x: AnyShaped, /) -> AnyTensor:
    """The eigenvalues of each Hermitian matrix, smallest first."""
    return as_tensor(np.linalg.eigvalsh(array_in(x)))


@explained("linalg.eig")
def eig(x: AnyShaped, /) -> Eigen:
    """The eigenvalues of each matrix, and its eigenvectors as columns. Both are complex, whatever their values."""
    values, vectors = np.linalg.eig(array_in(x))
    return Eigen(_complex(values), _complex(vectors))


@explained("linalg.eigvals")
def eigvals(x: AnyShaped, /) -> AnyTensor:
    """The eigenvalues of each matrix, as complex numbers."""
    return _complex(np.linalg.eigvals(array_in(x)))


@explained("linalg.pinv")
def pinv(x: AnyShaped, /, *, rtol: float | None = None) -> AnyTensor:
    """The pseudo-inverse. Singular values below `rtol` times the largest count as zero."""
    array = array_in(x)
    array = array.astype(float) if array.dtype.kind in "biu" else array
    tolerance: Any = rtol  # NumPy's stubs leave out None, which asks for the standard's default.
    return as_tensor(np.linalg.pinv(array, rtol=tolerance))


@explained("linalg.lstsq")
def lstsq(x1: AnyShaped, x2: AnyShaped, /, rcond: float | None = None) -> LeastSquares:
    """The shortest `x` for which `x1 @ x` is nearest to `x2`, with the other results of `numpy.linalg.lstsq`."""
    solution, residuals, rank, singular_values = np.linalg.lstsq(array_in(x1), array_in(x2), rcond)
    return LeastSquares(as_tensor(solution), as_tensor(residuals), int(rank), as_tensor(singular_values))


@explained("linalg.matrix_rank")
def matrix_rank(x: AnyShaped, /, *, rtol: float | None = None) -> Any:
    """How many singular values of each matrix are above `rtol` times the largest."""
    return as_result(np.linalg.matrix_rank(array_in(x).mT.mT, rtol=rtol))


@explained("linalg.slogdet")
def slogdet(x: AnyShaped, /) -> SignedLog:
    """The sign of each determinant and the logarithm of its size, which do not overflow."""
    sign, logabsdet = np.linalg.slogdet(array_in(x))
    return SignedLog(as_result(sign), as_result(logabsdet))


def _complex(array: np.ndarray[Any, Any]) -> AnyTensor:
    return as_tensor(array.astype(np.result_type(array, np.complex64), copy=False))
