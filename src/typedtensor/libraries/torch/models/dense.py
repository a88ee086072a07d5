"""The layers that nearly every model has."""

from typing import Any

import torch
from torch import _layers

from typedtensor.libraries.intrinsics import keep_arguments
from typedtensor.libraries.torch.models.module import Module, Weighted


class Linear(Weighted):
    def __init__(self, in_features: Any, out_features: Any, bias: Any = True, *_: Any, **__: Any) -> None:
        keep_arguments()
        self.weight, self.bias = _layers.weights(bias, out_features, in_features)

    def forward(self, input: Any) -> Any:
        return _layers.linear(input, self.weight, self.bias)


class LayerNorm(Weighted):
    def __init__(
        self,
        normalized_shape: Any,
        eps: Any = 1e-5,
        elementwise_affine: Any = True,
        bias: Any = True,
        *_: Any,
        **__: Any,
    ) -> None:
        keep_arguments()
        self.normalized_shape = _layers.as_shape(normalized_shape)
        self.weight = _layers.weight(elementwise_affine, self.normalized_shape)
        self.bias = self.weight if bias else None

    def forward(self, input: Any) -> Any:
        return _layers.ends_in(input, self.normalized_shape)


class Embedding(Weighted):
    def __init__(
        self,
        num_embeddings: Any,
        embedding_dim: Any,
        padding_idx: Any = None,
        max_norm: Any = None,
        norm_type: Any = 2.0,
        scale_grad_by_freq: Any = False,
        sparse: Any = False,
        *_: Any,
        **__: Any,
    ) -> None:
        keep_arguments()
        self.weight = _layers.weight(True, num_embeddings, embedding_dim)

    def forward(self, input: Any) -> Any:
        return _layers.embedding(input, self.weight)

    @classmethod
    def from_pretrained(cls, embeddings: Any, *_: Any, **__: Any) -> Any:
        return cls(embeddings.shape[0], embeddings.shape[1])


class _Elementwise(Module):
    def __init__(self, inplace: Any = False) -> None:
        self.inplace = inplace

    def forward(self, input: Any) -> Any:
        return input


class _DropoutNd(_Elementwise):
    def __init__(self, p: Any = 0.5, inplace: Any = False) -> None:
        keep_arguments()


class Identity(Module):
    def forward(self, input: Any) -> Any:
        return input


class Dropout(_DropoutNd): ...


class ReLU(_Elementwise): ...


class ReLU6(_Elementwise): ...


class SiLU(_Elementwise): ...


class Sigmoid(_Elementwise): ...


class Tanh(_Elementwise): ...


class GELU(_Elementwise):
    def __init__(self, approximate: Any = "none") -> None:
        keep_arguments()


class LeakyReLU(_Elementwise):
    def __init__(self, negative_slope: Any = 0.01, inplace: Any = False) -> None:
        keep_arguments()


class Softmax(Module):
    def __init__(self, dim: Any = None) -> None:
        keep_arguments()

    def forward(self, input: Any) -> Any:
        return _layers.along(input, self.dim)


class Flatten(Module):
    def __init__(self, start_dim: Any = 1, end_dim: Any = -1) -> None:
        keep_arguments()

    def forward(self, input: Any) -> Any:
        return torch.flatten(input, self.start_dim, self.end_dim)
