"""Gaussian process regression with one length scale for each input."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

import numpy as np

F = np.dtype[np.float64]
N = TypeVar("N", bound=int)
M = TypeVar("M", bound=int)
D = TypeVar("D", bound=int)
S = TypeVar("S", bound=int)


class Kernel(ABC, Generic[D]):
    def __init__(self, scales: np.ndarray[tuple[D], F]) -> None:
        self.scales = scales

    @abstractmethod
    def profile(self, squared: np.ndarray[tuple[N, M], F]) -> np.ndarray[tuple[N, M], F]: ...

    def __call__(self, a: np.ndarray[tuple[N, D], F], b: np.ndarray[tuple[M, D], F]) -> np.ndarray[tuple[N, M], F]:
        a, b = a / self.scales, b / self.scales
        squared = np.sum(a**2, 1).reshape(-1, 1) + np.sum(b**2, 1) - 2 * np.dot(a, b.T)
        return self.profile(squared.clip(0))


class Matern(Kernel[D]):
    def profile(self, squared: np.ndarray[tuple[N, M], F]) -> np.ndarray[tuple[N, M], F]:
        r = np.sqrt(3 * squared)
        return (1 + r) * np.exp(-r)


class Posterior(Generic[N, D]):
    def __init__(self, kernel: Kernel[D], x: np.ndarray[tuple[N, D], F], y: np.ndarray[tuple[N], F]) -> None:
        self.kernel, self.x = kernel, x
        gram = kernel(x, x)
        gram[np.diag_indices_from(gram)] += 1e-8
        self.chol = np.linalg.cholesky(gram)
        self.alpha = np.linalg.solve(self.chol.T, np.linalg.solve(self.chol, y))

    def predict(self, query: np.ndarray[tuple[M, D], F]) -> tuple[np.ndarray[tuple[M], F], np.ndarray[tuple[M, M], F]]:
        cross = self.kernel(self.x, query)
        v = np.linalg.solve(self.chol, cross)
        return cross.T @ self.alpha, self.kernel(query, query) - v.T @ v

    def sample(self, query: np.ndarray[tuple[M, D], F], count: S) -> np.ndarray[tuple[S, M], F]:
        mean, covariance = self.predict(query)
        root = np.linalg.cholesky(covariance + 1e-9 * np.identity(len(query)))
        noise = np.random.default_rng(0).standard_normal((len(query), count))
        return (mean[:, None] + root @ noise).T


def next_experiment(posterior: Posterior[N, D], candidates: np.ndarray[tuple[M, D], F]) -> np.ndarray[tuple[D], F]:
    winners = posterior.sample(candidates, 50).argmax(axis=1)
    return candidates[np.bincount(winners).argmax()]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    inputs, grid = rng.random((23, 3)), rng.random((8, 3))
    outputs = np.sin(inputs).sum(axis=1)
    fitted = Posterior(Matern(np.full(3, 2.0)), inputs, outputs)
    assert np.allclose(fitted.predict(grid)[0], np.sin(grid).sum(axis=1), atol=0.1)
    assert next_experiment(fitted, grid).shape == (3,)
