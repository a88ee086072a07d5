"""Norms over channels."""

from typing import Any

import torch.nn.functional as F
from torch import _layers

from typedtensor.libraries.intrinsics import ANYTHING, keep_arguments
from typedtensor.libraries.torch.models.module import Module, Weighted


class _NormBase(Weighted):
    _ranks: Any = None

    def __init__(
        self,
        num_features: Any,
        eps: Any = 1e-5,
        momentum: Any = 0.1,
        affine: Any = True,
        track_running_stats: Any = True,
        *_: Any,
        bias: Any = True,
        **__: Any,
    ) -> None:
        keep_arguments()
        self.weight = _layers.weight(affine, num_features)
        self.bias = self.weight if bias else None
        self.running_mean = self.running_var = _layers.weight(track_running_stats, num_features)

    num_batches_tracked = ANYTHING
    reset_running_stats = _check_input_dim = Module.parameters


class _BatchNorm(_NormBase):
    def forward(self, input: Any) -> Any:
        return _layers.channels(input, self._ranks, 1, self.weight, self.running_mean)


class BatchNorm1d(_BatchNorm):
    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    _ranks = (5,)


class SyncBatchNorm(_BatchNorm):
    @classmethod
    def convert_sync_batchnorm(cls, module: Any, process_group: Any = None) -> Any:
        return module


class _InstanceNorm(_NormBase):
    def __init__(
        self,
        num_features: Any,
        eps: Any = 1e-5,
        momentum: Any = 0.1,
        affine: Any = False,
        track_running_stats: Any = False,
        *_: Any,
        bias: Any = True,
        **__: Any,
    ) -> None:
        _NormBase.__init__(self, num_features, eps, momentum, affine, track_running_stats, bias=bias)

    def forward(self, input: Any) -> Any:
        return _layers.channels(input, self._ranks, -self._ranks[0], self.weight, self.running_mean)


class InstanceNorm1d(_InstanceNorm):
    _ranks = (2, 3)


class InstanceNorm2d(_InstanceNorm):
    _ranks = (3, 4)


class InstanceNorm3d(_InstanceNorm):
    _ranks = (4, 5)


class GroupNorm(Weighted):
    def __init__(
        self,
        num_groups: Any,
        num_channels: Any,
        eps: Any = 1e-5,
        affine: Any = True,
        *_: Any,
        bias: Any = True,
        **__: Any,
    ) -> None:
        keep_arguments()
        _layers.divides(num_groups, "groups", num_channels, "channels")
        self.weight = _layers.weight(affine, num_channels)
        self.bias = self.weight if bias else None

    def forward(self, input: Any) -> Any:
        return F.group_norm(_layers.channels(input, None, 1, self.weight), self.num_groups)


class RMSNorm(Weighted):
    def __init__(
        self, normalized_shape: Any, eps: Any = None, elementwise_affine: Any = True, *_: Any, **__: Any
    ) -> None:
        keep_arguments()
        self.normalized_shape = _layers.as_shape(normalized_shape)
        self.weight = _layers.weight(elementwise_affine, self.normalized_shape)

    def forward(self, x: Any) -> Any:
        return _layers.ends_in(x, self.normalized_shape)


class LocalResponseNorm(Module):
    def __init__(self, size: Any, alpha: Any = 1e-4, beta: Any = 0.75, k: Any = 1.0) -> None:
        keep_arguments()

    def forward(self, input: Any) -> Any:
        return F.local_response_norm(input, self.size)


class CrossMapLRN2d(Module):
    def __init__(self, size: Any, alpha: Any = 1e-4, beta: Any = 0.75, k: Any = 1) -> None:
        keep_arguments()

    def forward(self, input: Any) -> Any:
        return _layers.channels(input, (4,))
