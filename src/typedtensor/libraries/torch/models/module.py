"""`nn.Module`, and the wrappers that leave shapes as they are."""

from functools import partial
from typing import Any

from torch._layers import parameter

from typedtensor.libraries.intrinsics import (
    ANY_FLAG,
    ANYTHING,
    children,
    descendants,
    forget,
    pass_down,
    returns_nothing,
)
from typedtensor.libraries.torch.models.children import Children


class Module:
    _is_layer = True
    training = ANY_FLAG
    forward: Any

    def __init__(self, *_: Any, **__: Any) -> None:
        return

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def add_module(self, name: str, module: Any) -> None:
        setattr(self, name, module)

    def register_buffer(self, name: str, tensor: Any, persistent: bool = True) -> None:
        setattr(self, name, None if tensor is None else parameter(tensor))

    def register_parameter(self, name: str, param: Any) -> None:
        setattr(self, name, param)

    def get_submodule(self, target: str) -> Any:
        found = self
        for name in target.split(".") if target else ():
            found = getattr(found, name)
        return found

    def train(self, mode: bool = True) -> Any:
        pass_down(self, "train", "training", mode)
        return self

    def eval(self) -> Any:
        return self.train(False)

    def apply(self, fn: Any) -> Any:
        for module in descendants(self, upwards=True):
            fn(module)
        return self

    def children(self) -> Any:
        return iter(children(self, distinct=True))

    def named_children(self) -> Any:
        return iter(children(self, named=True, distinct=True))

    def modules(self) -> Any:
        return iter(descendants(self))

    def named_modules(self) -> Any:
        return iter(descendants(self, named=True))

    @property
    def _modules(self) -> Any:
        return Children(self)

    def register_forward_hook(self, hook: Any, **__: Any) -> Any:
        forget(hook)
        if returns_nothing(hook):
            self.forward = partial(_call_with_hook, self.forward, hook)
        else:
            forget(self)
            self.forward = ANYTHING
        return ANYTHING

    def register_backward_hook(self, hook: Any, *_: Any, **__: Any) -> Any:
        forget(hook)
        return ANYTHING

    def to(self, *_: Any, **__: Any) -> Any:
        return self

    def parameters(self, *_: Any, **__: Any) -> Any:
        return ANYTHING

    register_module = add_module
    get_parameter = get_buffer = get_submodule
    register_forward_pre_hook = register_forward_hook
    register_full_backward_hook = register_full_backward_pre_hook = register_backward_hook
    _register_load_state_dict_pre_hook = _register_state_dict_hook = parameters
    register_load_state_dict_pre_hook = register_load_state_dict_post_hook = parameters
    register_state_dict_pre_hook = register_state_dict_post_hook = parameters
    cpu = cuda = xpu = type = float = double = half = bfloat16 = to_empty = requires_grad_ = share_memory = to
    named_parameters = buffers = named_buffers = state_dict = load_state_dict = parameters
    zero_grad = compile = extra_repr = _get_name = parameters


def _call_with_hook(forward: Any, hook: Any, /, *args: Any, **kwargs: Any) -> Any:
    output = forward(*args, **kwargs)
    forget(hook)
    return output


class Weighted(Module):
    """A layer that can draw its weights anew."""

    reset_parameters = _reset_parameters = Module.parameters


def Parameter(data: Any = None, requires_grad: bool = True) -> Any:
    return parameter(data)


def Buffer(data: Any = None, *, persistent: bool = True) -> Any:
    return parameter(data)


def unchanged(first: Any, /, *_: Any, **__: Any) -> Any:
    return first


def no_grad(orig_func: Any = None) -> Any:
    """A context manager that does nothing to shapes, or a decorator that does not."""
    return unchanged if orig_func is None else orig_func


def inference_mode(mode: Any = True) -> Any:
    return mode if callable(mode) else unchanged


def autocast(*_: Any, **__: Any) -> Any:
    return unchanged
