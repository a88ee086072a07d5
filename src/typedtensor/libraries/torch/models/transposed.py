"""Transposed convolutions."""

from typing import Any

from torch import _layers

from typedtensor.libraries.intrinsics import ANY_INT
from typedtensor.libraries.torch.models.convolutions import _ConvNd


class _ConvTransposeNd(_ConvNd):
    transposed = True

    def __init__(
        self,
        in_channels: Any,
        out_channels: Any,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        groups: Any = 1,
        bias: Any = True,
        dilation: Any = 1,
        padding_mode: Any = "zeros",
        *_: Any,
        **__: Any,
    ) -> None:
        _ConvNd.__init__(
            self, in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias, padding_mode
        )
        self.output_padding = _layers.per_axis(self._rank, output_padding)

    def forward(self, input: Any, output_size: Any = None) -> Any:
        extra = self.output_padding if output_size is None else ANY_INT
        output = _layers.convolve_transposed(
            input, self.weight, self.bias, self._rank, self.stride, self.padding, extra, self.groups, self.dilation
        )
        return output if output_size is None else _layers.resized(output, self._rank, output_size)


class ConvTranspose1d(_ConvTransposeNd):
    _rank = 1


class ConvTranspose2d(_ConvTransposeNd):
    _rank = 2


class ConvTranspose3d(_ConvTransposeNd):
    _rank = 3
