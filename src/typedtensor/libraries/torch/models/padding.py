"""Padding."""

from typing import Any

import torch.nn.functional as F
from torch import _layers

from typedtensor.libraries.torch.models.module import Module


class _PadNd(Module):
    _rank: int
    _mode = "constant"

    def __init__(self, padding: Any, value: Any = 0.0) -> None:
        self.padding, self.value = _layers.per_axis(2 * self._rank, padding), value

    def forward(self, input: Any) -> Any:
        return F.pad(input, self.padding, self._mode)


class ConstantPad1d(_PadNd):
    _rank = 1


class ConstantPad2d(_PadNd):
    _rank = 2


class ConstantPad3d(_PadNd):
    _rank = 3


class ZeroPad1d(ConstantPad1d): ...


class ZeroPad2d(ConstantPad2d): ...


class ZeroPad3d(ConstantPad3d): ...


class ReflectionPad1d(_PadNd):
    _rank, _mode = 1, "reflect"


class ReflectionPad2d(_PadNd):
    _rank, _mode = 2, "reflect"


class ReflectionPad3d(_PadNd):
    _rank, _mode = 3, "reflect"


class ReplicationPad1d(_PadNd):
    _rank, _mode = 1, "replicate"


class ReplicationPad2d(_PadNd):
    _rank, _mode = 2, "replicate"


class ReplicationPad3d(_PadNd):
    _rank, _mode = 3, "replicate"


class CircularPad1d(_PadNd):
    _rank, _mode = 1, "circular"


class CircularPad2d(_PadNd):
    _rank, _mode = 2, "circular"


class CircularPad3d(_PadNd):
    _rank, _mode = 3, "circular"
