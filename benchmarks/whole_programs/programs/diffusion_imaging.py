"""Medical imaging: a diffusion tensor is fitted to each voxel by weighted least squares, and gives its anisotropy."""

import math

import numpy as np

import typedtensor as tt
from typedtensor import L, Matrix, Vector

DARKEST = 0.05


def scan_phantom(voxels: int, directions: int) -> tuple[np.ndarray, np.ndarray]:
    """The design matrix, and each voxel's signals. A tenth of the voxels are background."""
    rng = np.random.default_rng(0)
    x, y, z = (g := rng.normal(size=(3, directions))) / np.linalg.norm(g, axis=0)
    design = -np.stack([x * x, y * y, z * z, 2 * x * y, 2 * x * z, 2 * y * z], axis=1)
    fibres = rng.normal(size=(voxels, 3)) * 0.5
    elements = fibres[:, [0, 1, 2, 0, 0, 1]] * fibres[:, [0, 1, 2, 1, 2, 2]] + [0.4, 0.4, 0.4, 0, 0, 0]
    brightness = np.where(rng.random((voxels, 1)) < 0.1, 0.01, 1.0)
    return design, brightness * np.exp(elements @ design.T + 0.02 * rng.normal(size=(voxels, directions)))


DESIGN, SIGNALS = scan_phantom(200_000, 12)


@tt.unroll
def anisotropy(signal: Vector[L[12], float], design: Matrix[L[12], L[6], float]) -> float:
    if signal.max() < DARKEST:
        return 0.0
    weighted = design * signal[:, None]
    xx, yy, zz, xy, xz, yz = tt.linalg.solve(weighted.T @ weighted, weighted.T @ (signal * tt.log(signal)))
    values = tt.linalg.eigvalsh(tt.tensor([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])).clip(min=1e-9)
    return math.sqrt(1.5) * tt.linalg.norm(values - values.mean()) / tt.linalg.norm(values)


def run() -> Vector[int, float]:
    return anisotropy.batched(tt.tensor(SIGNALS), tt.tensor(DESIGN))
