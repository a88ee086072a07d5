"""Power, fractional and inverse pools."""

from typing import Any

import torch.nn.functional as F

from typedtensor.libraries.intrinsics import keep_arguments
from typedtensor.libraries.torch.models.module import Module


class _LPPoolNd(Module):
    _pool: Any

    def __init__(self, norm_type: Any, kernel_size: Any, stride: Any = None, ceil_mode: Any = False) -> None:
        keep_arguments()

    def forward(self, input: Any) -> Any:
        return self._pool(input, self.norm_type, self.kernel_size, self.stride, self.ceil_mode)


class _FractionalMaxPoolNd(Module):
    _pool: Any

    def __init__(
        self,
        kernel_size: Any,
        output_size: Any = None,
        output_ratio: Any = None,
        return_indices: Any = False,
        *_: Any,
        **__: Any,
    ) -> None:
        keep_arguments()

    def forward(self, input: Any) -> Any:
        return self._pool(input, self.kernel_size, self.output_size, self.output_ratio, self.return_indices)


class _MaxUnpoolNd(Module):
    _pool: Any

    def __init__(self, kernel_size: Any, stride: Any = None, padding: Any = 0) -> None:
        keep_arguments()
        self.stride = kernel_size if stride is None else stride

    def forward(self, input: Any, indices: Any, output_size: Any = None) -> Any:
        return self._pool(input, indices, self.kernel_size, self.stride, self.padding, output_size)


class LPPool1d(_LPPoolNd):
    _pool = staticmethod(F.lp_pool1d)


class LPPool2d(_LPPoolNd):
    _pool = staticmethod(F.lp_pool2d)


class LPPool3d(_LPPoolNd):
    _pool = staticmethod(F.lp_pool3d)


class MaxUnpool1d(_MaxUnpoolNd):
    _pool = staticmethod(F.max_unpool1d)


class MaxUnpool2d(_MaxUnpoolNd):
    _pool = staticmethod(F.max_unpool2d)


class MaxUnpool3d(_MaxUnpoolNd):
    _pool = staticmethod(F.max_unpool3d)


class FractionalMaxPool2d(_FractionalMaxPoolNd):
    _pool = staticmethod(F.fractional_max_pool2d)


class FractionalMaxPool3d(_FractionalMaxPoolNd):
    _pool = staticmethod(F.fractional_max_pool3d)
