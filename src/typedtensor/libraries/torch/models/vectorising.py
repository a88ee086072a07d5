"""`vmap`, which calls a function on one row of its arguments and puts the axis back on its results."""

from typing import Any

import torch

from typedtensor.libraries.intrinsics import ANYTHING


def vmap(func: Any, in_dims: Any = 0, out_dims: Any = 0, *_: Any, **__: Any) -> Any:
    def mapped(*args: Any, **kwargs: Any) -> Any:
        dims = [in_dims] * len(args) if isinstance(in_dims, int) else in_dims
        size, rows = ANYTHING, []
        for value, dim in zip(args, dims, strict=True):
            if dim is None:
                rows.append(value)
            elif isinstance(value, torch.Tensor):
                size = value.shape[dim]
                rows.append(value.select(dim, 0))
            else:
                rows.append(ANYTHING)
        return _stacked(func(*rows, **kwargs), size, out_dims)

    return mapped


def _stacked(result: Any, size: Any, dim: Any) -> Any:
    if dim is None:
        return result
    if isinstance(result, torch.Tensor) and isinstance(dim, int):
        return result.new_empty((size, *result.shape)).movedim(0, dim)
    if type(result) is tuple:
        dims = [dim] * len(result) if isinstance(dim, int) else dim
        return tuple([_stacked(part, size, own) for part, own in zip(result, dims, strict=True)])
    return ANYTHING
