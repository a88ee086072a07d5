"""The layers that take a second input: bilinear maps, distances, bags and the adaptive softmax."""

from typing import Any, NamedTuple

import torch.nn.functional as F
from torch import _layers

from typedtensor.libraries.intrinsics import ANYTHING, keep_arguments
from typedtensor.libraries.torch.models.module import Module, Weighted


class Bilinear(Weighted):
    def __init__(
        self, in1_features: Any, in2_features: Any, out_features: Any, bias: Any = True, *_: Any, **__: Any
    ) -> None:
        keep_arguments()
        self.weight, self.bias = _layers.weights(bias, out_features, in1_features, in2_features)

    def forward(self, input1: Any, input2: Any) -> Any:
        return F.bilinear(input1, input2, self.weight, self.bias)


class CosineSimilarity(Module):
    def __init__(self, dim: Any = 1, eps: Any = 1e-8) -> None:
        keep_arguments()

    def forward(self, x1: Any, x2: Any) -> Any:
        return F.cosine_similarity(x1, x2, self.dim)


class PairwiseDistance(Module):
    def __init__(self, p: Any = 2.0, eps: Any = 1e-6, keepdim: Any = False) -> None:
        keep_arguments()

    def forward(self, x1: Any, x2: Any) -> Any:
        return F.pairwise_distance(x1, x2, keepdim=self.keepdim)


class EmbeddingBag(Weighted):
    def __init__(
        self,
        num_embeddings: Any,
        embedding_dim: Any,
        max_norm: Any = None,
        norm_type: Any = 2.0,
        scale_grad_by_freq: Any = False,
        mode: Any = "mean",
        sparse: Any = False,
        _weight: Any = None,
        include_last_offset: Any = False,
        *_: Any,
        **__: Any,
    ) -> None:
        keep_arguments()
        self.weight = _layers.weight(True, num_embeddings, embedding_dim)

    def forward(self, input: Any, offsets: Any = None, per_sample_weights: Any = None) -> Any:
        return F.embedding_bag(
            input,
            self.weight,
            offsets,
            mode=self.mode,
            per_sample_weights=per_sample_weights,
            include_last_offset=self.include_last_offset,
        )


class AdaptiveLogSoftmaxWithLoss(Weighted):
    head = tail = ANYTHING

    def __init__(self, in_features: Any, n_classes: Any, cutoffs: Any, *_: Any, **__: Any) -> None:
        self.in_features, self.n_classes = in_features, n_classes

    def forward(self, input_: Any, target_: Any) -> Any:
        output = F.nll_loss(self.log_prob(input_), target_, reduction="none")
        return _Scores(output, output.mean())

    def log_prob(self, input: Any) -> Any:
        return _layers.linear(input, _layers.weight(True, self.n_classes, self.in_features), None)

    def predict(self, input: Any) -> Any:
        return self.log_prob(input).argmax(1)


class _Scores(NamedTuple):
    output: Any
    loss: Any
