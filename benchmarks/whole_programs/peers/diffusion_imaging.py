import functools
import math

import jax
import jax.numpy as jnp
import numba
import numpy as np
from programs.diffusion_imaging import DARKEST, DESIGN, SIGNALS

SYMMETRIC = np.array([0, 3, 4, 3, 1, 5, 4, 5, 2])


def vectorised(xp, signals):
    weighted = DESIGN * signals[:, :, None]
    fit = xp.linalg.solve(weighted.mT @ weighted, weighted.mT @ (signals * xp.log(signals))[:, :, None])
    values = xp.linalg.eigvalsh(fit[:, SYMMETRIC].reshape(-1, 3, 3)).clip(min=1e-9)
    spread = xp.linalg.norm(values - values.mean(axis=1, keepdims=True), axis=1)
    return xp.where(signals.max(axis=1) < DARKEST, 0.0, math.sqrt(1.5) * spread / xp.linalg.norm(values, axis=1))


@numba.njit
def voxel_by_voxel(signals):
    result = np.zeros(len(signals))
    for voxel in range(len(signals)):
        signal = signals[voxel]  # Numba knows this to be contiguous, but not a row that it iterates over.
        if signal.max() >= DARKEST:
            weighted = DESIGN * signal.reshape(-1, 1)
            fit = np.linalg.solve(weighted.T @ weighted, weighted.T @ (signal * np.log(signal)))
            values = np.maximum(np.linalg.eigvalsh(fit[SYMMETRIC].reshape(3, 3)), 1e-9)
            result[voxel] = math.sqrt(1.5) * np.linalg.norm(values - values.mean()) / np.linalg.norm(values)
    return result


with_numpy = functools.partial(vectorised, np, SIGNALS)
with_numba = functools.partial(voxel_by_voxel, SIGNALS)
with_jax = functools.partial(jax.jit(functools.partial(vectorised, jnp)), SIGNALS)
