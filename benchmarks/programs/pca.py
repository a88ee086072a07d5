"""Principal components as an estimator with fit and transform, and a randomised variant."""

from typing import Generic, Self, TypeVar

import numpy as np

N = TypeVar("N", bound=int)
D = TypeVar("D", bound=int)
K = TypeVar("K", bound=int)
F = np.dtype[np.float64]


class PCA(Generic[D, K]):
    mean_: np.ndarray[tuple[D], F]
    components_: np.ndarray[tuple[K, D], F]
    variance_: np.ndarray[tuple[K], F]

    def __init__(self, n_features: D, n_components: K, whiten: bool = False) -> None:
        self.n_features = n_features
        self.n_components = n_components
        self.whiten = whiten

    def fit(self, X: np.ndarray[tuple[N, D], F]) -> Self:
        self.mean_ = X.mean(axis=0)
        values, vectors = np.linalg.eigh(np.cov(X.T))
        order = np.argsort(values)[::-1][: self.n_components]
        self.variance_ = values[order]
        self.components_ = vectors[:, order].T
        largest = np.abs(self.components_).argmax(axis=1)
        self.components_ *= np.sign(self.components_[range(self.n_components), largest])[:, None]
        return self

    def transform(self, X: np.ndarray[tuple[N, D], F]) -> np.ndarray[tuple[N, K], F]:
        scores = np.dot(X - self.mean_, self.components_.T)
        if self.whiten:
            scores /= np.sqrt(self.variance_)
        return scores

    def inverse_transform(self, scores: np.ndarray[tuple[N, K], F]) -> np.ndarray[tuple[N, D], F]:
        if self.whiten:
            return scores @ (np.sqrt(self.variance_[:, np.newaxis]) * self.components_) + self.mean_
        return scores @ self.components_ + self.mean_

    def outlier_scores(self, X: np.ndarray[tuple[N, D], F]) -> np.ndarray[tuple[N], F]:
        return np.square(X - self.inverse_transform(self.transform(X))).mean(axis=1)


def randomised_variances(X: np.ndarray[tuple[N, D], F], k: K, passes: int = 3) -> np.ndarray[tuple[K], F]:
    n, d = X.shape
    X = X - X.mean(0)
    Q = X @ np.random.default_rng(0).normal(size=(d, k + 2))
    for _ in range(passes):
        Q, _r = np.linalg.qr(X @ (X.T @ Q))
    singular = np.linalg.svd(Q.T @ X, compute_uv=False)
    return singular[:k] ** 2 / (n - 1)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    data = rng.normal(size=(40, 3)) @ rng.normal(size=(3, 9)) + 5
    for whiten in (False, True):
        model = PCA(9, 3, whiten).fit(data)
        assert model.transform(data).shape == (40, 3)
        assert np.allclose(model.outlier_scores(data), np.zeros(40))
        assert np.allclose(randomised_variances(data, 3), model.variance_)
