"""Gradients, Jacobians and Hessians. Those of anything but one tensor by one tensor are unknown."""

from typing import Any

import torch

from typedtensor.libraries.intrinsics import ANYTHING, surely


def _is_tensor(value: Any) -> bool:
    return surely(isinstance(value, torch.Tensor))


def grad(outputs: Any, inputs: Any, *options: Any, **named: Any) -> Any:
    """`torch.autograd.grad`. Its later options may leave a gradient out, or put a batch in front of each."""
    if len(options) > 3 or "allow_unused" in named or "is_grads_batched" in named:
        return ANYTHING
    if _is_tensor(inputs):
        return (torch.empty_like(inputs),)
    return tuple([torch.empty_like(each) for each in inputs]) if surely(isinstance(inputs, (list, tuple))) else ANYTHING


def _derivative(output: Any, input: Any) -> Any:
    return input.new_empty((*output.shape, *input.shape)) if _is_tensor(output) and _is_tensor(input) else ANYTHING


def jacobian(func: Any, inputs: Any, *_: Any, **__: Any) -> Any:
    return _derivative(func(inputs), inputs) if _is_tensor(inputs) else _unknown(func)


def hessian(func: Any, inputs: Any, *_: Any, **__: Any) -> Any:
    _unknown(func)
    return _derivative(inputs, inputs)


def jacrev(func: Any, argnums: Any = 0, has_aux: Any = False, **_: Any) -> Any:
    def differentiated(*args: Any) -> Any:
        return _derivative(func(*args), args[argnums])

    return differentiated if surely(isinstance(argnums, int)) and surely(not has_aux) else _unknown(func)


def _unknown(func: Any) -> Any:
    return ANYTHING(func)
