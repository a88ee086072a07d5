"""A two-layer classifier with hand-written backpropagation and its parameters in a dict."""

from typing import TypeVar

import numpy as np

F = np.dtype[np.float64]
Labels = np.dtype[np.int64]
N = TypeVar("N", bound=int)
D = TypeVar("D", bound=int)
C = TypeVar("C", bound=int)
H = TypeVar("H", bound=int)


def softmax(logits: np.ndarray[tuple[N, C], F]) -> np.ndarray[tuple[N, C], F]:
    e = np.exp(logits - np.max(logits, axis=1, keepdims=True))
    return e / np.sum(e, axis=1, keepdims=True)


def one_hot(y: np.ndarray[tuple[N], Labels], classes: C) -> np.ndarray[tuple[N, C], F]:
    encoded = np.zeros((y.size, classes))
    encoded[np.arange(y.size), y] = 1
    return encoded


def train(
    X: np.ndarray[tuple[N, D], F], y: np.ndarray[tuple[N], Labels], hidden: H, classes: C, batch_size: int = 16
) -> np.ndarray[tuple[N, C], F]:
    """Fit the network and return its class probabilities for X."""
    rng = np.random.default_rng(0)
    n, d = X.shape
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    Y = one_hot(y, classes)
    params = {
        "W1": rng.normal(0, np.sqrt(2 / d), (d, hidden)),
        "b1": np.zeros(hidden),
        "W2": rng.normal(0, np.sqrt(2 / hidden), (hidden, classes)),
        "b2": np.zeros(classes),
    }
    velocity = {name: np.zeros_like(value) for name, value in params.items()}

    for _ in range(20):
        order = rng.permutation(n)
        for start in range(0, n, batch_size):
            batch = order[start : start + batch_size]
            xb, yb = X[batch], Y[batch]
            h = np.maximum(0, xb.dot(params["W1"]) + params["b1"])
            d_logits = (softmax(h.dot(params["W2"]) + params["b2"]) - yb) / len(batch)
            d_h = d_logits.dot(params["W2"].T)
            d_h[h <= 0] = 0
            grads = {"W1": xb.T.dot(d_h), "b1": d_h.sum(axis=0), "W2": h.T.dot(d_logits), "b2": d_logits.sum(axis=0)}
            for name in params:
                velocity[name] = 0.9 * velocity[name] - 0.05 * grads[name]
                params[name] += velocity[name]

    return softmax(np.maximum(0, X @ params["W1"] + params["b1"]) @ params["W2"] + params["b2"])


def confusion(p: np.ndarray[tuple[N, C], F], y: np.ndarray[tuple[N], Labels]) -> np.ndarray[tuple[C, C], F]:
    counts = np.zeros((p.shape[1],) * 2)
    np.add.at(counts, (y, p.argmax(axis=1)), 1)
    return counts


if __name__ == "__main__":
    generator = np.random.default_rng(1)
    labels = generator.integers(3, size=45)
    features = 4 * generator.normal(size=(3, 6))[labels] + generator.normal(size=(45, 6))
    assert np.trace(confusion(train(features, labels, 10, 3), labels)) == 45
