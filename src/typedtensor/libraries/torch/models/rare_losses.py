"""Losses on margins, counts and sequences."""

import math
from typing import Any

import torch.nn.functional as F

from typedtensor.libraries.intrinsics import keep_arguments
from typedtensor.libraries.torch.models.dense import Linear
from typedtensor.libraries.torch.models.losses import NLLLoss, _Loss, _reduction, _WeightedLoss


class NLLLoss2d(NLLLoss): ...


class SoftMarginLoss(_Loss):
    def forward(self, input: Any, target: Any) -> Any:
        return F.soft_margin_loss(input, target, reduction=self.reduction)


class MultiLabelMarginLoss(_Loss):
    def forward(self, input: Any, target: Any) -> Any:
        return F.multilabel_margin_loss(input, target, reduction=self.reduction)


class MultiLabelSoftMarginLoss(_WeightedLoss):
    def forward(self, input: Any, target: Any) -> Any:
        return F.multilabel_soft_margin_loss(input, target, weight=self.weight, reduction=self.reduction)


class MultiMarginLoss(_WeightedLoss):
    def __init__(
        self,
        p: Any = 1,
        margin: Any = 1.0,
        weight: Any = None,
        size_average: Any = None,
        reduce: Any = None,
        reduction: Any = "mean",
    ) -> None:
        keep_arguments()
        self.reduction = _reduction(size_average, reduce, reduction)

    def forward(self, input: Any, target: Any) -> Any:
        return F.multi_margin_loss(input, target, weight=self.weight, reduction=self.reduction)


class HingeEmbeddingLoss(_Loss):
    def __init__(
        self, margin: Any = 1.0, size_average: Any = None, reduce: Any = None, reduction: Any = "mean"
    ) -> None:
        keep_arguments()
        self.reduction = _reduction(size_average, reduce, reduction)

    def forward(self, input: Any, target: Any) -> Any:
        return F.hinge_embedding_loss(input, target, reduction=self.reduction)


class CosineEmbeddingLoss(_Loss):
    def __init__(
        self, margin: Any = 0.0, size_average: Any = None, reduce: Any = None, reduction: Any = "mean"
    ) -> None:
        keep_arguments()
        self.reduction = _reduction(size_average, reduce, reduction)

    def forward(self, input1: Any, input2: Any, target: Any) -> Any:
        return F.cosine_embedding_loss(input1, input2, target, reduction=self.reduction)


class MarginRankingLoss(_Loss):
    def __init__(
        self, margin: Any = 0.0, size_average: Any = None, reduce: Any = None, reduction: Any = "mean"
    ) -> None:
        keep_arguments()
        self.reduction = _reduction(size_average, reduce, reduction)

    def forward(self, input1: Any, input2: Any, target: Any) -> Any:
        return F.margin_ranking_loss(input1, input2, target, reduction=self.reduction)


class TripletMarginLoss(_Loss):
    def __init__(
        self,
        margin: Any = 1.0,
        p: Any = 2.0,
        eps: Any = 1e-6,
        swap: Any = False,
        size_average: Any = None,
        reduce: Any = None,
        reduction: Any = "mean",
    ) -> None:
        keep_arguments()
        self.reduction = _reduction(size_average, reduce, reduction)

    def forward(self, anchor: Any, positive: Any, negative: Any) -> Any:
        return F.triplet_margin_loss(anchor, positive, negative, reduction=self.reduction)


class TripletMarginWithDistanceLoss(_Loss):
    def __init__(
        self, distance_function: Any = None, margin: Any = 1.0, swap: Any = False, reduction: Any = "mean"
    ) -> None:
        keep_arguments()

    def forward(self, anchor: Any, positive: Any, negative: Any) -> Any:
        return F.triplet_margin_with_distance_loss(
            anchor, positive, negative, distance_function=self.distance_function, reduction=self.reduction
        )


class PoissonNLLLoss(_Loss):
    def __init__(
        self,
        log_input: Any = True,
        full: Any = False,
        size_average: Any = None,
        eps: Any = 1e-8,
        reduce: Any = None,
        reduction: Any = "mean",
    ) -> None:
        keep_arguments()
        self.reduction = _reduction(size_average, reduce, reduction)

    def forward(self, log_input: Any, target: Any) -> Any:
        return F.poisson_nll_loss(log_input, target, reduction=self.reduction)


class GaussianNLLLoss(_Loss):
    def __init__(self, full: Any = False, eps: Any = 1e-6, reduction: Any = "mean") -> None:
        keep_arguments()

    def forward(self, input: Any, target: Any, var: Any) -> Any:
        return F.gaussian_nll_loss(input, target, var, reduction=self.reduction)


class CTCLoss(_Loss):
    def __init__(self, blank: Any = 0, reduction: Any = "mean", zero_infinity: Any = False) -> None:
        keep_arguments()

    def forward(self, log_probs: Any, targets: Any, input_lengths: Any, target_lengths: Any) -> Any:
        return F.ctc_loss(log_probs, targets, input_lengths, target_lengths, reduction=self.reduction)


class LinearCrossEntropyLoss(_WeightedLoss):
    def __init__(
        self,
        in_features: Any,
        num_classes: Any,
        out_features: Any = (),
        bias: Any = False,
        reduction: Any = "mean",
        weight: Any = None,
        **__: Any,
    ) -> None:
        keep_arguments()
        self.linear = Linear(in_features, num_classes * math.prod(out_features), bias)

    def forward(self, input: Any, target: Any) -> Any:
        logits = self.linear(input).unflatten(-1, (self.num_classes, *self.out_features))
        return F.cross_entropy(logits, target, self.weight, reduction=self.reduction)
