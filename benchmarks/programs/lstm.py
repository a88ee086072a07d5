"""A long short-term memory layer over padded batches, with attention pooling."""

from typing import Generic, TypeVar

import numpy as np

F = np.dtype[np.float64]
B = TypeVar("B", bound=int)
T = TypeVar("T", bound=int)
D = TypeVar("D", bound=int)
H = TypeVar("H", bound=int)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


class LSTM(Generic[D, H]):
    def __init__(self, input_size: D, hidden_size: H) -> None:
        rng = np.random.default_rng(0)
        self.hidden_size = hidden_size
        self.W = rng.uniform(-0.3, 0.3, (4 * hidden_size, input_size + hidden_size))
        self.b = np.zeros(4 * hidden_size)
        self.b[hidden_size : 2 * hidden_size] = 1.0

    def cell(
        self, x: np.ndarray[tuple[B, D], F], h: np.ndarray[tuple[B, H], F], c: np.ndarray[tuple[B, H], F]
    ) -> tuple[np.ndarray[tuple[B, H], F], np.ndarray[tuple[B, H], F]]:
        gates = np.hstack((x, h)) @ self.W.T + self.b
        i, f, o, g = np.split(gates, 4, axis=1)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        return sigmoid(o) * np.tanh(c), c

    def __call__(
        self,
        xs: np.ndarray[tuple[B, T, D], F],
        lengths: np.ndarray[tuple[B], np.dtype[np.int64]],
        h0: np.ndarray[tuple[B, H], F] | None = None,
    ) -> np.ndarray[tuple[B, T, H], F]:
        batch, steps, _ = xs.shape
        h = np.zeros((batch, self.hidden_size)) if h0 is None else h0
        c = np.zeros_like(h)
        outputs = []
        for t in range(steps):
            new_h, new_c = self.cell(xs[:, t], h, c)
            running = (t < lengths)[:, None]
            h, c = np.where(running, new_h, h), np.where(running, new_c, c)
            outputs.append(h)
        return np.stack(outputs, axis=1)


def attend(
    states: np.ndarray[tuple[B, T, H], F],
    query: np.ndarray[tuple[H], F],
    lengths: np.ndarray[tuple[B], np.dtype[np.int64]],
) -> np.ndarray[tuple[B, H], F]:
    scores = states @ query
    scores[np.arange(states.shape[1]) >= lengths[:, None]] = -np.inf
    weights = np.exp(scores - scores.max(1, keepdims=True))
    weights /= weights.sum(1, keepdims=True)
    return np.sum(np.expand_dims(weights, 2) * states, axis=1)


if __name__ == "__main__":
    sizes = np.array([9, 4, 6])
    encoded = LSTM(5, 7)(np.random.default_rng(1).normal(size=(3, 9, 5)), sizes)
    assert encoded.shape == (3, 9, 7)
    assert np.array_equal(encoded[1, 3], encoded[1, -1])
    assert attend(encoded, np.ones(7), sizes).shape == (3, 7)
