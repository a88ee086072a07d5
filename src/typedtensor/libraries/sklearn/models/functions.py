"""The functions that estimators of the user's own are written with: validation, scaling, and measures of pairs."""

from typing import Any

import numpy as np

from typedtensor.libraries.intrinsics import ANYTHING, forget, surely


def check_random_state(seed: Any) -> Any:
    return np.random.RandomState()


def _is_dense(samples: Any) -> bool:
    return surely(isinstance(samples, (np.ndarray, list, tuple)))


def _converted(samples: Any) -> Any:
    return np.empty(np.asarray(samples).shape, ANYTHING) if _is_dense(samples) else ANYTHING


def check_array(array: Any, *args: Any, **options: Any) -> Any:
    return _converted(array)


def as_float_array(X: Any, **options: Any) -> Any:
    return _converted(X)


def column_or_1d(y: Any, **options: Any) -> Any:
    return _converted(y).ravel()


def check_X_y(X: Any, y: Any, *args: Any, multi_output: Any = False, **options: Any) -> Any:
    return _converted(X), _converted(y) if multi_output else column_or_1d(y)


def normalize(X: Any, *args: Any, return_norm: Any = False, **options: Any) -> Any:
    return _converted(X) if surely(not return_norm) else ANYTHING


def scale(X: Any, **options: Any) -> Any:
    return _converted(X)


def _pairs(X: Any, Y: Any = None, *args: Any, **options: Any) -> Any:
    Y = X if Y is None else Y
    if not (_is_dense(X) and _is_dense(Y)):
        return ANYTHING
    return np.empty((np.asarray(X) @ np.asarray(Y).T).shape, ANYTHING)


cosine_distances = cosine_similarity = euclidean_distances = manhattan_distances = _pairs
laplacian_kernel = linear_kernel = polynomial_kernel = rbf_kernel = sigmoid_kernel = _pairs


def pairwise_distances(X: Any, Y: Any = None, metric: Any = "euclidean", **options: Any) -> Any:
    forget(metric, *options.values())
    return _pairs(X, Y) if surely(isinstance(metric, str)) and surely(metric != "precomputed") else ANYTHING


pairwise_kernels = pairwise_distances
