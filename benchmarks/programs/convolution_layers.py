"""Convolution, batch normalisation and pooling layers on sliding windows."""

from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import typedtensor as tt
from typedtensor import FloorDiv, L, Shape

B = TypeVar("B", bound=int)
C = TypeVar("C", bound=int)
H = TypeVar("H", bound=int)
W = TypeVar("W", bound=int)
K = TypeVar("K", bound=int)
Y = TypeVar("Y", bound=int)
Images = tt.Array[Shape[B, C, H, W], np.float64]
Filters = tt.Array[Shape[K, C, L[3], L[3]], np.float64]


def convolve(x: Images[B, C, H, W], filters: Filters[K, C], bias: tt.Array[Shape[K], np.float64]) -> Images[B, K, H, W]:
    b, c, h, w = x.shape
    padded = np.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1)))
    windows = sliding_window_view(padded, (3, 3), axis=(2, 3))
    columns = windows.transpose(0, 2, 3, 1, 4, 5).reshape(b * h * w, c * 9)
    out = columns @ filters.reshape(len(filters), -1).T + bias
    return out.reshape(b, h, w, -1).transpose(0, 3, 1, 2)


def filter_gradient(x: Images[B, C, H, W], upstream: Images[B, K, H, W]) -> Filters[K, C]:
    height, width = x.shape[2:]
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)], mode="constant")
    gradient = np.empty((upstream.shape[1], x.shape[1], 3, 3))
    for i, j in np.ndindex(3, 3):
        patch = padded[:, :, i : i + height, j : j + width]
        gradient[:, :, i, j] = np.tensordot(upstream, patch, axes=([0, 2, 3], [0, 2, 3]))
    return gradient


def batch_norm(x: Images[B, C, H, W], gain: tt.Array[Shape[C], np.float64]) -> Images[B, C, H, W]:
    axes = (0, 2, 3)
    standard = (x - x.mean(axis=axes, keepdims=True)) / np.sqrt(x.var(axis=axes, keepdims=True) + 1e-5)
    return gain[:, None, None] * standard


def max_pool(x: Images[B, C, H, W]) -> Images[B, C, FloorDiv[H, L[2]], FloorDiv[W, L[2]]]:
    b, c, h, w = x.shape
    assert h % 2 == 0 and w % 2 == 0
    return x.reshape(b, c, h // 2, 2, w // 2, 2).max(axis=(3, 5))


def classify(
    x: Images[B, C, H, W], filters: Filters[K, C], head: tt.Array[Shape[Y, K], np.float64]
) -> tt.Array[Shape[B, Y], np.float64]:
    k = filters.shape[0]
    features = batch_norm(convolve(x, filters, np.zeros(k)), np.ones(k))
    features = max_pool(features.clip(min=0))
    return features.mean(axis=(-2, -1)) @ head.T


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    batch, bank = rng.normal(size=(4, 5, 12, 16)), rng.normal(size=(7, 5, 3, 3))
    assert classify(batch, bank, rng.normal(size=(10, 7))).shape == (4, 10)
    response = convolve(batch, bank, np.zeros(7))
    assert np.isclose(np.sum(filter_gradient(batch, response) * bank), np.sum(response**2))
