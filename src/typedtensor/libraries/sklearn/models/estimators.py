"""Estimators, which remember how many features they were fitted on.

A method that is not here, such as `set_params` or `set_output`, leaves an estimator unknown. So does a subclass.
"""

from typing import Any

import numpy as np
from sklearn import _checks

from typedtensor.libraries.intrinsics import ANY_INT, ANYTHING, Unlisted, forget, is_of_model_class, new_size, surely


class _Estimator(Unlisted):
    def __init__(self, *args: Any, **options: Any) -> None:
        # A kernel of the user's own may take samples of any kind.
        self._is_known = is_of_model_class(self) and surely(isinstance(options.get("kernel", ""), str))
        self._features = ANY_INT
        self._has_one_target = False
        self._classes = ANY_INT
        forget(*args, *options.values())

    def fit(self, X: Any, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        self._features, self._has_one_target = ANY_INT, False
        if surely(self._is_known):
            self._rows_of(X)
            self._features = np.asarray(X).shape[-1]
            self._learn(np.asarray(X), np.asarray(y))
        else:
            forget(self)
        return self

    def _learn(self, X: Any, y: Any) -> None:
        return None

    def _rows_of(self, X: Any) -> Any:
        _checks.samples(np.asarray(X), self._features, type(self).__name__)
        return np.asarray(X).shape[0] if surely(np.asarray(X).ndim == 2) else ANY_INT

    def _for_each(self, X: Any, *sizes: Any) -> Any:
        return np.empty((self._rows_of(X), *sizes), ANYTHING) if surely(self._is_known) else ANYTHING

    def score(self, *args: Any, **kwargs: Any) -> Any:
        return ANYTHING

    get_params = score


class _Transformer(_Estimator):
    def fit_transform(self, X: Any, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        self.fit(X)
        return self.transform(X) if surely(self._is_known) else ANYTHING


class _Scaler(_Transformer):
    def transform(self, X: Any, copy: Any = None) -> Any:
        scaled = self._for_each(X, np.asarray(X).shape[-1] if surely(np.asarray(X).ndim == 2) else ANY_INT)
        return scaled if surely(np.asarray(X).ndim == 2) else ANYTHING  # A sparse matrix stays sparse.

    def inverse_transform(self, X: Any, copy: Any = None) -> Any:
        """The features are only broadcast against, so that their number is not checked."""
        is_known = surely(self._is_known) and surely(np.asarray(X).ndim == 2)
        return np.empty(np.asarray(X).shape, ANYTHING) if is_known else ANYTHING


class _Projection(_Transformer):
    def __init__(self, n_components: Any = None, **options: Any) -> None:
        super().__init__(**options)
        self.n_components = n_components
        self._outputs = ANY_INT

    def _learn(self, X: Any, y: Any) -> None:
        self._outputs = self.n_components if surely(isinstance(self.n_components, int)) else new_size("components")
        self.components_ = np.empty((self._outputs, self._features), ANYTHING)

    def transform(self, X: Any) -> Any:
        return self._for_each(X, self._outputs)


class _Clusters(_Transformer):
    def __init__(self, n_clusters: Any = 8, **options: Any) -> None:
        super().__init__(**options)
        self.n_clusters = n_clusters

    def _learn(self, X: Any, y: Any) -> None:
        self._classes = self.n_clusters
        self.cluster_centers_ = np.empty((self.n_clusters, self._features), ANYTHING)

    def transform(self, X: Any) -> Any:
        return self._for_each(X, self._classes)

    def predict(self, X: Any) -> Any:
        return self._for_each(X)

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        self.fit(X)
        return self._for_each(X)


class _Predictor(_Estimator):
    """With several targets, or a column of one, estimators differ in what they give."""

    _takes_one_target = False

    def _learn(self, X: Any, y: Any) -> None:
        _checks.equally_long(X, y)
        self._has_one_target = self._takes_one_target or surely(y.ndim == 1)
        self._classes = new_size("classes")

    def predict(self, X: Any) -> Any:
        labels = self._for_each(X)
        return labels if surely(self._has_one_target) else ANYTHING


class _Classifier(_Predictor):
    def predict_proba(self, X: Any) -> Any:
        chances = self._for_each(X, self._classes)
        return chances if surely(self._has_one_target) else ANYTHING

    predict_log_proba = predict_proba


class _OneTargetClassifier(_Classifier):
    _takes_one_target = True


class _OneTargetRegressor(_Predictor):
    _takes_one_target = True


class StandardScaler(_Scaler): ...


class MinMaxScaler(_Scaler): ...


class MaxAbsScaler(_Scaler): ...


class RobustScaler(_Scaler): ...


class PCA(_Projection): ...


class TruncatedSVD(_Projection): ...


class KMeans(_Clusters): ...


class MiniBatchKMeans(_Clusters): ...


class LinearRegression(_Predictor): ...


class Ridge(_Predictor): ...


class Lasso(_Predictor): ...


class ElasticNet(_Predictor): ...


class RandomForestRegressor(_Predictor): ...


class ExtraTreesRegressor(_Predictor): ...


class KNeighborsRegressor(_Predictor): ...


class MLPRegressor(_Predictor): ...


class DecisionTreeRegressor(_Predictor): ...


class GradientBoostingRegressor(_OneTargetRegressor): ...


class SGDRegressor(_OneTargetRegressor): ...


class SVR(_OneTargetRegressor): ...


class LinearSVC(_OneTargetRegressor): ...


class RandomForestClassifier(_Classifier): ...


class ExtraTreesClassifier(_Classifier): ...


class KNeighborsClassifier(_Classifier): ...


class MLPClassifier(_Classifier): ...


class DecisionTreeClassifier(_Classifier): ...


class QuadraticDiscriminantAnalysis(_OneTargetClassifier): ...


class GradientBoostingClassifier(_OneTargetClassifier): ...


class LogisticRegression(_OneTargetClassifier): ...


class SGDClassifier(_OneTargetClassifier): ...


class GaussianNB(_OneTargetClassifier): ...


class MultinomialNB(_OneTargetClassifier): ...


class SVC(_OneTargetClassifier): ...
