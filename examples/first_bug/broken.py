from typing import TypeVar

import numpy as np

from typedtensor import Array, Shape

N = TypeVar("N", bound=int)  # samples
K = TypeVar("K", bound=int)  # classes


def softmax(scores: Array[Shape[N, K], np.float64]) -> Array[Shape[N, K], np.float64]:
    weights = np.exp(scores)
    totals = np.sum(weights, axis=1)
    return weights / totals


if __name__ == "__main__":
    # With as many samples as classes, NumPy raises nothing whichever way the totals are lined up.
    scores = np.array([[2.0, 1.0, 0.0], [0.0, 0.0, 0.0], [1.0, 3.0, 1.0]])
    print("Each row should add up to 1:", softmax(scores).sum(axis=1))
