"""The layers that take their number of inputs from the first call."""

from typing import Any

from torch import _layers

from typedtensor.libraries.intrinsics import ANY_INT
from typedtensor.libraries.torch.models.convolutions import Conv1d, Conv2d, Conv3d
from typedtensor.libraries.torch.models.dense import Linear
from typedtensor.libraries.torch.models.module import Module
from typedtensor.libraries.torch.models.norms import (
    BatchNorm1d,
    BatchNorm2d,
    BatchNorm3d,
    InstanceNorm1d,
    InstanceNorm2d,
    InstanceNorm3d,
)
from typedtensor.libraries.torch.models.transposed import ConvTranspose1d, ConvTranspose2d, ConvTranspose3d


class _Lazy(Module):
    _axis = 1
    _options: Any = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._options = args, kwargs
        super().__init__(ANY_INT, *args, **kwargs)

    def forward(self, input: Any, *others: Any, **named: Any) -> Any:
        if self._options is not None:
            args, kwargs = self._options
            self._options = None
            super().__init__(_layers.size_along(input, self._axis), *args, **kwargs)
        return super().forward(input, *others, **named)


class LazyLinear(_Lazy, Linear):
    _axis = -1


class LazyConv1d(_Lazy, Conv1d):
    _axis = -2


class LazyConv2d(_Lazy, Conv2d):
    _axis = -3


class LazyConv3d(_Lazy, Conv3d):
    _axis = -4


class LazyConvTranspose1d(_Lazy, ConvTranspose1d):
    _axis = -2


class LazyConvTranspose2d(_Lazy, ConvTranspose2d):
    _axis = -3


class LazyConvTranspose3d(_Lazy, ConvTranspose3d):
    _axis = -4


class LazyBatchNorm1d(_Lazy, BatchNorm1d): ...


class LazyBatchNorm2d(_Lazy, BatchNorm2d): ...


class LazyBatchNorm3d(_Lazy, BatchNorm3d): ...


class _LazyInstanceNorm(_Lazy):
    def __init__(
        self,
        eps: Any = 1e-5,
        momentum: Any = 0.1,
        affine: Any = True,
        track_running_stats: Any = True,
        *_: Any,
        bias: Any = True,
        **__: Any,
    ) -> None:
        super().__init__(eps, momentum, affine, track_running_stats, bias=bias)


class LazyInstanceNorm1d(_LazyInstanceNorm, InstanceNorm1d):
    _axis = -2


class LazyInstanceNorm2d(_LazyInstanceNorm, InstanceNorm2d):
    _axis = -3


class LazyInstanceNorm3d(_LazyInstanceNorm, InstanceNorm3d):
    _axis = -4
