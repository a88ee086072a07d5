"""Multi-head attention, for any number of heads, any widths and any leading batch axes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Generic, TypeVar, TypeVarTuple

import numpy as np

import typedtensor as tt
from typedtensor import L, Matrix, Mul, Shape, Tensor

Batch = TypeVarTuple("Batch")
T = TypeVar("T", bound=int)  # tokens
D = TypeVar("D", bound=int)  # the width of the model
H = TypeVar("H", bound=int)  # heads
W = TypeVar("W", bound=int)  # the width of a head


def softmax(scores: Tensor[Shape[*Batch, T], float]) -> Tensor[Shape[*Batch, T], float]:
    weights = tt.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def attend(
    queries: Tensor[Shape[*Batch, T, W], float],
    keys: Tensor[Shape[*Batch, T, W], float],
    values: Tensor[Shape[*Batch, T, W], float],
) -> Tensor[Shape[*Batch, T, W], float]:
    """Each token attends to itself and to those before it."""
    tokens, width = queries.shape[-2], queries.shape[-1]
    scores = queries @ keys.mT / math.sqrt(width)
    visible = tt.tril(tt.ones((tokens, tokens), dtype=bool))
    return softmax(tt.where(visible, scores, -math.inf)) @ values


@dataclass(frozen=True)
class Attention(Generic[H, D, W]):
    to_queries: Tensor[Shape[H, D, W], float]
    to_keys: Tensor[Shape[H, D, W], float]
    to_values: Tensor[Shape[H, D, W], float]
    to_output: Matrix[Mul[H, W], D, float]

    def __call__(self, x: Tensor[Shape[*Batch, T, D], float]) -> Tensor[Shape[*Batch, T, D], float]:
        for_each_head = tt.expand_dims(x, axis=-3)
        heads = attend(for_each_head @ self.to_queries, for_each_head @ self.to_keys, for_each_head @ self.to_values)
        side_by_side = heads.swapaxes(-3, -2).reshape((*x.shape[:-1], -1))
        return side_by_side @ self.to_output


def main() -> None:
    random = np.random.default_rng(0)
    Projection = Tensor[Shape[L[2], L[8], L[4]], float]
    layer = Attention(
        Projection(random.normal(size=(2, 8, 4))),
        Projection(random.normal(size=(2, 8, 4))),
        Projection(random.normal(size=(2, 8, 4))),
        tt.tensor(random.normal(size=(8, 8))),
    )
    sentences = Tensor[Shape[L[3], L[5], L[8]], float](random.normal(size=(3, 5, 8)))
    attended = layer(sentences)
    print("shape:", attended.shape)
    print("causal:", tt.allclose(layer(sentences[:, :2]), attended[:, :2]))


if __name__ == "__main__":
    main()
