"""`show_kernel`: the source that a call runs."""

import inspect
from collections.abc import Callable
from typing import Any

from typedtensor.runtime.tensors import traversal_kernels as traversals
from typedtensor.runtime.tensors.tensor import Tensor
from typedtensor.runtime.tensors.traversing import all_elems, checked_positions

_TRAVERSALS = {
    Tensor.zip: traversals.ZIP,
    Tensor.zip_with: traversals.ZIP_WITH,
    Tensor.map: traversals.MAP,
    Tensor.foldl: traversals.FOLDL,
    Tensor.foldr: traversals.FOLDR,
    Tensor.fold_map: traversals.FOLD_MAP,
}


def show_kernel(fn: Callable[..., object], /, *args: Any, **kwargs: Any) -> str:
    """The straight-line source that `fn(*args, **kwargs)` runs; for a large traversal, that of its loop.

    `fn` is an operation such as `Tensor.zip`, `a.zip` or `tt.linalg.inv`, or a function of your own.
    """
    function = getattr(fn, "__func__", fn)
    if function is inspect.unwrap(Tensor.__dict__["unzip"]):
        return _source(traversals.UNZIP, len(list(*args)))
    if function in (*_TRAVERSALS, Tensor.elems, Tensor.subtensor_elems):
        receiver: list[Any] = [fn.__self__] if inspect.ismethod(fn) else []
        return _traversal_source(function, *receiver, *args, **kwargs)
    from typedtensor.compiler.showing import show_program

    return show_program(fn, *args, **kwargs)


def _traversal_source(method: Callable[..., object], tensor: Tensor[Any, Any], /, *args: Any, **kwargs: Any) -> str:
    size = tensor.size
    if method in (Tensor.elems, Tensor.subtensor_elems):
        tensor.subtensor_elems(*args)
        if size > traversals.MOST_UNROLLED:
            return inspect.getsource(all_elems)
        return traversals.subtensor_source(tensor.shape, checked_positions(tensor.shape, args))
    if method in (Tensor.zip, Tensor.zip_with) and args:
        tensor.zip(args[0])
    if method in (Tensor.foldl, Tensor.foldr) and len(args) == 1 and not kwargs:
        size = max(size - 1, 0)  # One element stands in for `z`.
    return _source(_TRAVERSALS[method], size)


def _source(traversal: traversals.Traversal, size: int) -> str:
    return inspect.getsource(traversal.loop) if size > traversals.MOST_UNROLLED else traversal.source(size)
