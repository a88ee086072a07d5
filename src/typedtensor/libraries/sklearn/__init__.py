"""scikit-learn's estimators and data sets, as models, and the rows that check what they are given."""

import math
import os
from typing import Final

from typedtensor.libraries.description import Library
from typedtensor.libraries.row import Row
from typedtensor.shapes.axes import require_rank
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import Items, Number, Value

_MODELS: Final = {
    "estimators": {
        "cluster": "KMeans MiniBatchKMeans",
        "decomposition": "PCA TruncatedSVD",
        "discriminant_analysis": "QuadraticDiscriminantAnalysis",
        "ensemble": "RandomForestClassifier RandomForestRegressor ExtraTreesClassifier ExtraTreesRegressor "
        "GradientBoostingClassifier GradientBoostingRegressor",
        "linear_model": "LinearRegression Ridge Lasso ElasticNet LogisticRegression SGDClassifier SGDRegressor",
        "naive_bayes": "GaussianNB MultinomialNB",
        "neighbors": "KNeighborsClassifier KNeighborsRegressor",
        "neural_network": "MLPClassifier MLPRegressor",
        "preprocessing": "StandardScaler MinMaxScaler MaxAbsScaler RobustScaler",
        "svm": "SVC SVR LinearSVC",
        "tree": "DecisionTreeClassifier DecisionTreeRegressor",
    },
    "data": {
        "datasets": "load_iris load_wine load_breast_cancer load_diabetes load_digits make_classification "
        "make_regression make_blobs make_moons make_circles",
        "model_selection": "train_test_split",
    },
    "functions": {
        "metrics": "euclidean_distances pairwise_distances pairwise_kernels",
        "metrics.pairwise": "cosine_distances cosine_similarity euclidean_distances laplacian_kernel linear_kernel "
        "manhattan_distances pairwise_distances pairwise_kernels polynomial_kernel rbf_kernel sigmoid_kernel",
        "preprocessing": "normalize scale",
        **dict.fromkeys(
            ("utils", "utils.validation"), "as_float_array check_X_y check_array check_random_state column_or_1d"
        ),
    },
}


def _samples(shape: Dims, features: Dim, name: str) -> None:
    if differ(require_rank(shape, name, 2, 2)[1], features):
        raise ShapeError(f"{name} was fitted on {features} features, but {show(shape)} has {shape[1]}")


def _equally_long(first: Dims, second: Dims) -> None:
    if first and second and differ(first[0], second[0]):
        raise ShapeError(f"{show(first)} and {show(second)} must have the same number of samples")


def _split_sizes(count: Value, test: Value, train: Value) -> Value:
    """The numbers of training and of test samples. A float is a share, which is rounded in favour of the test."""
    if not isinstance(count, int):
        return UNKNOWN
    test = Number("float64", 0.25) if test is None and train is None else test
    train, test = (
        rounded(size.value * count) if isinstance(size, Number) and isinstance(size.value, float) else size
        for size, rounded in ((train, math.floor), (test, math.ceil))
    )
    if isinstance(test, int) and (train is None or isinstance(train, int)):
        return Items((count - test if train is None else train, test))
    return Items((train, count - train)) if isinstance(train, int) and test is None else UNKNOWN


LIBRARY = Library(
    {
        "sklearn._checks.samples": Row("X: data, features: size, name: text", _samples),
        "sklearn._checks.equally_long": Row("first: data, second: data", _equally_long),
        "sklearn._checks.split_sizes": Row("count: value, test: value, train: value", _split_sizes),
    },
    models={
        f"sklearn.{module}.{name}": os.path.join(os.path.dirname(__file__), "models", f"{file}.py")
        for file, modules in _MODELS.items()
        for module, names in modules.items()
        for name in names.split()
    },
    changes_arguments=True,
)
