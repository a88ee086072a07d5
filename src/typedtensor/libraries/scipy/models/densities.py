"""Densities in several variables."""

from typing import Any

import numpy as np
from scipy.stats import _fit

from typedtensor.libraries.intrinsics import ANY_INT, ANYTHING, forget, surely
from typedtensor.libraries.scipy.models.records import PartlyKnown


class _FrozenNormal(PartlyKnown):
    """Its results lose every axis of size 1."""

    def __init__(self, mean: Any, cov: Any) -> None:
        if surely(mean is None) and surely(np.ndim(cov) < 2):
            mean = np.atleast_1d(cov)
        elif surely(mean is None) and surely(np.ndim(cov) == 2):
            mean = np.empty(len(cov))
        self.mean = _fit("multivariate_normal: mean[d] -> d", ANYTHING if mean is None else np.atleast_1d(mean))
        self.dim = len(self.mean)
        if surely(np.ndim(cov) == 2) and surely(self.dim > 1):
            _fit("multivariate_normal: mean[d], cov[d d] ->", self.mean, cov)
        self.cov = np.empty((self.dim, self.dim))

    def pdf(self, x: Any) -> Any:
        points = np.asarray(x)
        if surely(self.dim == 1) and surely(points.ndim < 2):
            return np.squeeze(np.empty(points.shape))
        if not surely(self.dim > 1) and not surely(points.ndim > 1):
            return ANYTHING
        if surely(self.dim == 1):
            return ANYTHING
        offsets = _fit("multivariate_normal: x[...], mean[...] -> ...", points, self.mean)
        return np.squeeze(offsets.sum(axis=-1))

    logpdf = pdf

    def rvs(self, size: Any = 1, random_state: Any = None) -> Any:
        return np.squeeze(_fit("multivariate_normal: size[*size], mean[d] -> *size d", np.empty(size), self.mean))


class _Normal(PartlyKnown):
    def __call__(self, mean: Any = None, cov: Any = 1, *_: Any, **__: Any) -> Any:
        return _FrozenNormal(mean, cov)

    def pdf(self, x: Any, mean: Any = None, cov: Any = 1, allow_singular: Any = False) -> Any:
        return _FrozenNormal(mean, cov).pdf(x)

    logpdf = pdf

    def rvs(self, mean: Any = None, cov: Any = 1, size: Any = 1, random_state: Any = None) -> Any:
        is_plain = surely(isinstance(cov, (int, float, list, np.ndarray)))  # A `Covariance` keeps axes of size 1.
        return _FrozenNormal(mean, cov).rvs(size) if is_plain else ANYTHING


multivariate_normal = _Normal()


class gaussian_kde(PartlyKnown):
    def __init__(self, dataset: Any, bw_method: Any = None, weights: Any = None) -> None:
        self.dataset = _fit("gaussian_kde: dataset[d n] -> d n", np.atleast_2d(dataset), element=None)
        self.d, self.n = self.dataset.shape
        self.covariance, self.factor = np.empty((self.d, self.d)), float(ANY_INT)
        self.set_bandwidth(bw_method)

    def set_bandwidth(self, bw_method: Any = None) -> None:
        if not surely(not callable(bw_method)):
            forget(bw_method)

    def evaluate(self, points: Any) -> Any:
        """Points are columns, but one row of the right length is taken for a point."""
        columns = np.atleast_2d(points)
        if surely(len(columns) > 1) or surely(self.d == 1):
            return _fit("gaussian_kde: dataset[d n], points[d m] -> m", self.dataset, columns)
        return np.empty(1 if surely(len(columns) == 1) and surely(self.d > 1) else ANY_INT)

    __call__ = evaluate

    def pdf(self, x: Any) -> Any:
        return self.evaluate(x)

    logpdf = pdf

    def resample(self, size: Any = None, seed: Any = None) -> Any:
        return np.empty((self.d, ANY_INT if size is None else size))


class _Dirichlet(PartlyKnown):
    def __call__(self, *_: Any, **__: Any) -> Any:
        return ANYTHING

    def mean(self, alpha: Any) -> Any:
        return np.squeeze(_fit("dirichlet: alpha[d] -> d", alpha))

    var = mean

    def rvs(self, alpha: Any, size: Any = 1, random_state: Any = None) -> Any:
        return _fit("dirichlet: alpha[d], size[*size] -> *size d", alpha, np.empty(() if size is None else size))


dirichlet = _Dirichlet()


class _Orthogonal(PartlyKnown):
    def __call__(self, *_: Any, **__: Any) -> Any:
        return ANYTHING

    def rvs(self, dim: Any, size: Any = 1, random_state: Any = None) -> Any:
        if surely(size == 1):
            return np.empty((dim, dim))
        return np.empty((size, dim, dim)) if surely(size > 1) else ANYTHING


ortho_group, special_ortho_group = _Orthogonal(), _Orthogonal()
