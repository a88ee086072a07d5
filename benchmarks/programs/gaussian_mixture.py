"""A mixture of Gaussians with full covariances, fitted by expectation maximisation."""

import math
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy import linalg as la

F = np.dtype[np.float64]
N = TypeVar("N", bound=int)
D = TypeVar("D", bound=int)
K = TypeVar("K", bound=int)


class Mixture(NamedTuple, Generic[K, D]):
    weights: np.ndarray[tuple[K], F]
    means: np.ndarray[tuple[K, D], F]
    covariances: np.ndarray[tuple[K, D, D], F]


def logsumexp(a: np.ndarray, axis: int) -> np.ndarray:
    peak = a.max(axis=axis, keepdims=True)
    return peak + np.log(np.exp(a - peak).sum(axis=axis, keepdims=True))


def log_density(
    x: np.ndarray[tuple[N, D], F], mean: np.ndarray[tuple[D], F], covariance: np.ndarray[tuple[D, D], F]
) -> np.ndarray[tuple[N], F]:
    factor = la.cholesky(covariance)
    z = la.solve(factor, (x - mean).T)
    return -0.5 * (np.sum(z**2, axis=0) + mean.size * math.log(2 * math.pi)) - np.log(factor.diagonal()).sum()


def expectation(x: np.ndarray[tuple[N, D], F], mixture: Mixture[K, D]) -> tuple[np.ndarray[tuple[N, K], F], float]:
    columns = [log_density(x, m, c) for m, c in zip(mixture.means, mixture.covariances, strict=True)]
    joint = np.stack(columns, axis=1) + np.log(mixture.weights)
    evidence = logsumexp(joint, axis=1)
    return np.exp(joint - evidence), float(evidence.mean())


def maximisation(x: np.ndarray[tuple[N, D], F], resp: np.ndarray[tuple[N, K], F]) -> Mixture[K, D]:
    n, d = x.shape
    counts = resp.sum(axis=0) + 1e-12
    means = resp.T @ x / counts[:, None]
    centred = x[None, :, :] - means[:, None, :]
    covariances = np.einsum("nk,kni,knj->kij", resp, centred, centred) / counts[:, None, None]
    return Mixture(weights=counts / n, means=means, covariances=covariances + 1e-6 * np.eye(d))


def fit(x: np.ndarray[tuple[N, D], F], k: K, tolerance: float = 1e-6) -> Mixture[K, D]:
    ranks = x[:, 0].argsort().argsort()
    resp = np.eye(k)[ranks * k // len(x)]
    score, gain = -math.inf, math.inf
    while gain > tolerance:
        mixture = maximisation(x, resp)
        resp, new_score = expectation(x, mixture)
        score, gain = new_score, new_score - score
    return mixture


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    samples = np.vstack([rng.normal(8 * i, 1, (25 + i, 4)) for i in range(3)])
    model = fit(samples, 3)
    assert model.covariances.shape == (3, 4, 4)
    assert np.allclose(model.weights * 78, [25, 26, 27])
