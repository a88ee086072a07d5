"""What runs a model or a function in another way, with the same shapes."""

from typing import Any

import torch
from torch import _layers

from typedtensor.libraries.intrinsics import ANYTHING
from typedtensor.libraries.torch.models.containers import Sequential
from typedtensor.libraries.torch.models.module import Module, unchanged


def compile(model: Any = None, **__: Any) -> Any:
    return unchanged if model is None else model


def script(obj: Any, *_: Any, **__: Any) -> Any:
    return obj


def ignore(drop: Any = False, **__: Any) -> Any:
    return drop if callable(drop) else unchanged


def annotate(the_type: Any, the_value: Any) -> Any:
    return the_value


def custom_fwd(fwd: Any = None, **__: Any) -> Any:
    return unchanged if fwd is None else fwd


def checkpoint(
    function: Any,
    *args: Any,
    use_reentrant: Any = None,
    preserve_rng_state: Any = True,
    context_fn: Any = None,
    determinism_check: Any = None,
    debug: Any = False,
    early_stop: Any = True,
    **kwargs: Any,
) -> Any:
    return function(*args, **kwargs)


def checkpoint_sequential(functions: Any, segments: Any, input: Any, *_: Any, **__: Any) -> Any:
    return Sequential(*functions)(input)


def weight_norm(module: Any, *_: Any, **__: Any) -> Any:
    return module


def skip_init(module_cls: Any, *args: Any, **kwargs: Any) -> Any:
    return module_cls(*args, **kwargs)


def _ntuple(n: Any, name: Any = None) -> Any:
    return lambda x: _layers.per_axis(n, x) if isinstance(x, (int, tuple, list)) else ANYTHING


_single, _pair, _triple, _quadruple = _ntuple(1), _ntuple(2), _ntuple(3), _ntuple(4)


class DataParallel(Module):
    def __init__(self, module: Any, *_: Any, **__: Any) -> None:
        self.module = module

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self.module(*inputs, **kwargs)


class DistributedDataParallel(Module):
    __init__, forward = DataParallel.__init__, DataParallel.forward
    no_sync = join = register_comm_hook = Module.parameters


class FloatFunctional(Module):
    """Arithmetic as a layer, so that it can be quantised."""

    def add(self, x: Any, y: Any) -> Any:
        return x + y

    def cat(self, x: Any, dim: Any = 0) -> Any:
        return torch.cat(x, dim)

    def matmul(self, x: Any, y: Any) -> Any:
        return x @ y

    mul = add_relu = add_scalar = mul_scalar = add


class _Context:
    needs_input_grad = saved_tensors = ANYTHING
    save_for_backward = mark_dirty = mark_non_differentiable = set_materialize_grads = Module.parameters


class Function:
    forward: Any
    setup_context: Any = None

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        return cls.forward(_Context(), *args, **kwargs) if cls.setup_context is None else cls.forward(*args, **kwargs)
