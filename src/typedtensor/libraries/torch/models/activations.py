"""The other layers that act on each element, or along one axis."""

from typing import Any

import torch.nn.functional as F
from torch import _layers

from typedtensor.libraries.intrinsics import keep_arguments
from typedtensor.libraries.torch.models.dense import _DropoutNd, _Elementwise
from typedtensor.libraries.torch.models.module import Module, Weighted


class Hardsigmoid(_Elementwise): ...


class Hardswish(_Elementwise): ...


class LogSigmoid(_Elementwise): ...


class Mish(_Elementwise): ...


class SELU(_Elementwise): ...


class Softsign(_Elementwise): ...


class Tanhshrink(_Elementwise): ...


class AlphaDropout(_DropoutNd): ...


class FeatureAlphaDropout(_DropoutNd): ...


class Dropout2d(_DropoutNd): ...


class Dropout3d(_DropoutNd): ...


class Dropout1d(_DropoutNd):
    def forward(self, input: Any) -> Any:
        return _layers.channels(input, (2, 3))


class ELU(_Elementwise):
    def __init__(self, alpha: Any = 1.0, inplace: Any = False) -> None:
        keep_arguments()


class CELU(_Elementwise):
    def __init__(self, alpha: Any = 1.0, inplace: Any = False) -> None:
        keep_arguments()


class Softplus(_Elementwise):
    def __init__(self, beta: Any = 1.0, threshold: Any = 20.0) -> None:
        keep_arguments()


class Hardshrink(_Elementwise):
    def __init__(self, lambd: Any = 0.5) -> None:
        keep_arguments()


class Softshrink(_Elementwise):
    def __init__(self, lambd: Any = 0.5) -> None:
        keep_arguments()


class RReLU(_Elementwise):
    def __init__(self, lower: Any = 0.125, upper: Any = 1 / 3, inplace: Any = False) -> None:
        keep_arguments()


class Hardtanh(_Elementwise):
    def __init__(self, min_val: Any = -1.0, max_val: Any = 1.0, inplace: Any = False, *_: Any, **__: Any) -> None:
        keep_arguments()


class Threshold(_Elementwise):
    def __init__(self, threshold: Any, value: Any, inplace: Any = False) -> None:
        keep_arguments()


class LogSoftmax(Module):
    def __init__(self, dim: Any = None) -> None:
        keep_arguments()

    def forward(self, input: Any) -> Any:
        return _layers.along(input, self.dim)


class Softmin(Module):
    def __init__(self, dim: Any = None) -> None:
        keep_arguments()

    def forward(self, input: Any) -> Any:
        return _layers.along(input, self.dim)


class GLU(Module):
    def __init__(self, dim: Any = -1) -> None:
        keep_arguments()

    def forward(self, input: Any) -> Any:
        return F.glu(input, self.dim)


class Softmax2d(Module):
    def forward(self, input: Any) -> Any:
        return _layers.channels(input, (3, 4))


class PReLU(Weighted):
    def __init__(self, num_parameters: Any = 1, init: Any = 0.25, *_: Any, **__: Any) -> None:
        keep_arguments()
        self.weight = _layers.weight(True, num_parameters)

    def forward(self, input: Any) -> Any:
        return F.prelu(input, self.weight)
