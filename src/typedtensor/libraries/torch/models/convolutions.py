"""Convolutions."""

from typing import Any

from torch import _layers

from typedtensor.libraries.intrinsics import ANYTHING, keep_arguments
from typedtensor.libraries.torch.models.module import Weighted


class _ConvNd(Weighted):
    _rank: int
    transposed = False
    output_padding: Any = ANYTHING

    def __init__(
        self,
        in_channels: Any,
        out_channels: Any,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: Any = 1,
        bias: Any = True,
        padding_mode: Any = "zeros",
        *_: Any,
        **__: Any,
    ) -> None:
        keep_arguments()
        self.weight, self.bias, self.kernel_size, self.stride, self.padding, self.dilation = _layers.kernel(
            self._rank, self.transposed, in_channels, out_channels, groups, bias, kernel_size, stride, padding, dilation
        )

    def forward(self, input: Any) -> Any:
        return _layers.convolve(
            input, self.weight, self.bias, self._rank, self.stride, self.padding, self.dilation, self.groups
        )

    def _conv_forward(self, input: Any, weight: Any, bias: Any) -> Any:
        return _layers.convolve(input, weight, bias, self._rank, self.stride, self.padding, self.dilation, self.groups)


class Conv1d(_ConvNd):
    _rank = 1


class Conv2d(_ConvNd):
    _rank = 2


class Conv3d(_ConvNd):
    _rank = 3
