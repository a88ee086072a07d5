"""Data sets that come with scikit-learn or that it makes up, and splitting them."""

from typing import Any

import numpy as np
from sklearn import _checks

from typedtensor.libraries.intrinsics import ANY_INT, ANYTHING, Unlisted, new_size, repeated, surely
from typedtensor.libraries.pandas.models import _Labelled


class Bunch(Unlisted):
    def __init__(self, data: Any, target: Any) -> None:
        self.data, self.target = data, target

    def __getitem__(self, key: Any) -> Any:
        return self.data if surely(key == "data") else self.target if surely(key == "target") else ANYTHING

    def keys(self) -> Any:
        return ANYTHING


def _pair(rows: Any, features: Any, target: Any = "integer") -> Any:
    return np.empty((rows, features)), np.empty((rows,), float if target == "float" else int)


def _load(pair: Any, return_X_y: Any = False, as_frame: Any = False, scaled: Any = True) -> Any:
    if not surely(not as_frame):
        return ANYTHING
    return pair if surely(bool(return_X_y)) else Bunch(*pair) if surely(not return_X_y) else ANYTHING


def load_iris(**options: Any) -> Any:
    return _load(_pair(150, 4), **options)


def load_wine(**options: Any) -> Any:
    return _load(_pair(178, 13), **options)


def load_breast_cancer(**options: Any) -> Any:
    return _load(_pair(569, 30), **options)


def load_diabetes(**options: Any) -> Any:
    return _load(_pair(442, 10, "float"), **options)


def load_digits(*, n_class: Any = 10, **options: Any) -> Any:
    return _load(_pair(1797 if surely(n_class == 10) else new_size("samples"), 64), **options)


def _count(samples: Any) -> Any:
    """There may be a count for each class."""
    return samples if surely(isinstance(samples, int)) else new_size("samples")


def make_classification(n_samples: Any = 100, n_features: Any = 20, *, return_X_y: Any = True, **options: Any) -> Any:
    return _pair(n_samples, n_features) if surely(return_X_y) else ANYTHING


def make_regression(
    n_samples: Any = 100, n_features: Any = 100, *, n_targets: Any = 1, coef: Any = False, **options: Any
) -> Any:
    X = np.empty((n_samples, n_features))
    y = np.empty((n_samples, n_targets)).squeeze()
    return (X, y) if surely(not coef) else (X, y, ANYTHING) if surely(coef) else ANYTHING


def make_blobs(
    n_samples: Any = 100, n_features: Any = 2, *, centers: Any = None, return_centers: Any = False, **options: Any
) -> Any:
    if not surely(centers is None) and not surely(isinstance(centers, int)):
        n_features = np.shape(centers)[1] if surely(np.ndim(centers) == 2) else ANY_INT
    return _pair(_count(n_samples), n_features) if surely(not return_centers) else ANYTHING


def make_moons(n_samples: Any = 100, **options: Any) -> Any:
    return _pair(_count(n_samples), 2)


make_circles = make_moons


def _is_measured(samples: Any) -> bool:
    return surely(isinstance(samples, (np.ndarray, _Labelled)))


def _part(samples: Any, rows: Any) -> Any:
    if surely(isinstance(samples, _Labelled)):
        return samples._with_rows(rows)
    if surely(isinstance(samples, np.ndarray)):
        return samples[np.empty((rows,), int)]
    return list(repeated(samples[ANY_INT], rows)) if surely(isinstance(samples, list)) else ANYTHING


def train_test_split(*arrays: Any, test_size: Any = None, train_size: Any = None, **options: Any) -> Any:
    measured = [np.asarray(samples) for samples in arrays if _is_measured(samples)]
    sizes = ANYTHING
    for samples in measured:
        _checks.equally_long(measured[0], samples)
        sizes = _checks.split_sizes(len(samples), test_size, train_size)
    if not surely(isinstance(sizes, tuple)):
        sizes = (new_size("train"), new_size("test"))
    return [_part(samples, rows) for samples in arrays for rows in sizes]
