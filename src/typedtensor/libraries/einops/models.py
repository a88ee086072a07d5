"""einops's layers for PyTorch, and `parse_shape`, written as Python for the engine to follow. This is never imported.

The functions whose names start with an underscore exist only as rows.
"""

from typing import Any

import einops
import torch

from typedtensor.libraries.torch.models.module import Module


def parse_shape(x: Any, pattern: str) -> dict[str, int]:
    return dict(einops._named_sizes(x, pattern))


class Rearrange(Module):
    def __init__(self, pattern: str, **axes_lengths: Any) -> None:
        super().__init__()
        self.pattern = einops._checked(pattern, "rearrange", **axes_lengths)
        self.axes_lengths = axes_lengths

    def forward(self, input: Any) -> Any:
        return einops.rearrange(input, self.pattern, **self.axes_lengths)


class Reduce(Module):
    def __init__(self, pattern: str, reduction: str, **axes_lengths: Any) -> None:
        super().__init__()
        self.pattern = einops._checked(pattern, reduction, **axes_lengths)
        self.reduction = reduction
        self.axes_lengths = axes_lengths

    def forward(self, input: Any) -> Any:
        return einops.reduce(input, self.pattern, self.reduction, **self.axes_lengths)


class EinMix(Module):
    def __init__(self, pattern: str, weight_shape: str, bias_shape: str | None = None, **axes_lengths: Any) -> None:
        super().__init__()
        self.pattern = einops._checked(pattern, "mix", **axes_lengths)
        self.weight_shape = weight_shape
        self.bias_shape = bias_shape
        self.axes_lengths = axes_lengths
        self.weight = torch.empty(einops._weight_shape(weight_shape, **axes_lengths))
        self.bias = None
        if bias_shape is not None:
            self.bias = torch.empty(einops._bias_shape(self.pattern, bias_shape, **axes_lengths))

    def forward(self, input: Any) -> Any:
        return einops._mix(input, self.pattern, self.weight_shape, **self.axes_lengths)
