"""Which of NumPy's objects traced code may use, and what it gets for them."""

from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

# Importing these registers their lowerings.
from typedtensor.compiler.tracing import (  # noqa: F401
    arranging,
    decompositions,
    elementwise,
    factorisations,
    products,
    reductions,
    sorting,
)
from typedtensor.compiler.tracing.numpy_calls import LOWERINGS, call_numpy
from typedtensor.compiler.tracing.proxies import FixedProxy, Indexed, Substitute, real_form
from typedtensor.compiler.tracing.values import as_traced

# Functions that take arrays, but for these, have no side effects: NumPy can run any of them on constants.
_TAKES_ARRAYS = type(np.sum)
_WITH_EFFECTS = {np.save, np.savez, np.savez_compressed, np.savetxt}
# These look at more than the elements: at memory, or at the options for printing.
_WITH_EFFECTS |= {np.shares_memory, np.may_share_memory, np.array2string, np.array_repr, np.array_str}
_MAKERS = """
    zeros ones eye identity arange tri indices diag_indices tril_indices triu_indices fromfunction broadcast_shapes
    promote_types issubdtype hanning hamming
"""
_PURE = {np.empty: np.zeros, **{getattr(np, name): getattr(np, name) for name in _MAKERS.split()}}
_HARMLESS: tuple[object, ...] = (np.dtype, np.object_, np.finfo, np.iinfo, np.errstate, np.ndindex, np.s_, np.index_exp)
_HARMLESS += (normalize_axis_index, normalize_axis_tuple)


def numpy_proxy(value: Any) -> Any:
    """What stands for `value`, or None if that is not part of NumPy."""
    if any(value is harmless for harmless in _HARMLESS):
        return value
    if value is np.r_ or value is np.c_:
        return Indexed(value, partial(_joined, value))
    if value is np.mgrid or value is np.ogrid:
        return Indexed(value, partial(_call, value.__getitem__))
    if isinstance(ufunc := getattr(value, "__self__", None), np.ufunc):
        return getattr(numpy_proxy(ufunc), value.__name__)
    if not (isinstance(value, np.ufunc) or str(getattr(value, "__module__", "")).partition(".")[0] == "numpy"):
        return None
    if isinstance(value, np.ufunc):
        is_pure = getattr(np, value.__name__, None) is value  # `np.frompyfunc` makes ufuncs of anything
    else:
        is_pure = value in LOWERINGS or value in _PURE or (type(value) is _TAKES_ARRAYS and value not in _WITH_EFFECTS)
    return Substitute(value, partial(_call, _PURE.get(value, value))) if is_pure else FixedProxy(value)


def _call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return call_numpy(function, *real_form(args), **real_form(kwargs))


def _joined(joiner: Any, key: Any) -> Any:
    """`np.r_[...]` and `np.c_[...]`."""
    parts = key if isinstance(key, tuple) else (key,)
    if any(isinstance(part, str) for part in parts):
        return call_numpy(joiner.__getitem__, key)
    arrays = [call_numpy(np.r_.__getitem__, part) if isinstance(part, slice) else part for part in parts]
    dtype = elementwise.common_dtype(*map(as_traced, arrays))
    arrays = [call_numpy(np.array, array, dtype, ndmin=1) for array in arrays]
    if joiner is np.r_:
        return call_numpy(np.concatenate, arrays)
    return call_numpy(np.concatenate, [array[:, None] if array.ndim == 1 else array for array in arrays], -1)
