"""Failures in the checker's words. NumPy computes first, and only when it fails is the shape rule asked why."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from typedtensor.runtime.storage import Storage
from typedtensor.shapes.errors import ShapeError, ShapeIndexError

Function = TypeVar("Function", bound=Callable[..., Any])

REFUSALS = (ValueError, IndexError, TypeError, AttributeError)


def check(name: str, /, *args: object, **kwargs: object) -> None:
    """Raise the `ShapeError` that the checker reports for this call of `typedtensor.<name>`, if there is one."""
    # The tables take longer to import than all the rest, and a correct program never needs them.
    from typedtensor.libraries import find_attribute, find_row
    from typedtensor.runtime.describe import describe

    row = find_row(f"typedtensor.{name}") or find_attribute(f"typedtensor.{name}")
    assert row is not None, name
    try:
        row(tuple(map(describe, args)), {key: describe(value) for key, value in kwargs.items()})
    except ShapeError as error:
        raise error from None


def explain(error: Exception, name: str, /, *args: object, **kwargs: object) -> None:
    """Raise something clearer than `error`, with which this call failed, if there is anything clearer to say."""
    if isinstance(error, AttributeError) and error.name == "_array":
        raise not_a_tensor(name, error.obj) from None
    try:
        check(name, *args, **kwargs)
    except ShapeError as clearer:
        # Code that catches NumPy's IndexError, as for an axis out of range, must catch this too.
        if isinstance(error, IndexError) and not isinstance(clearer, IndexError):
            raise ShapeIndexError(str(clearer), clearer.hint) from None
        raise
    if isinstance(error, IndexError) and not isinstance(error, ShapeError):
        raise ShapeIndexError(str(error)) from None
    holds_objects = any(isinstance(argument, Storage) and argument._array.dtype.hasobject for argument in args)
    if holds_objects and (_lacks_loop(error) or (isinstance(error, TypeError) and name.startswith("linalg."))):
        raise TypeError(f"{name} cannot compute with these elements; astype(float) makes them floats") from error


def _lacks_loop(error: Exception) -> bool:
    """Whether a ufunc failed on objects. NumPy has no loop for them, or one that calls a method of the ufunc's name."""
    if isinstance(error, AttributeError):
        return isinstance(vars(np).get(error.name or ""), np.ufunc)
    return isinstance(error, TypeError) and str(error).startswith(("ufunc ", "loop of ufunc "))


def not_a_tensor(name: str, value: object) -> TypeError:
    return TypeError(f"{name.rpartition('.')[2]} takes tensors, not {type(value).__name__}; tt.tensor(...) makes one")


def explained(name: str) -> Callable[[Function], Function]:
    """Decorate the definition of `typedtensor.<name>`, so that its failures are explained."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def operation(*args: object, **kwargs: object) -> object:
            try:
                # Passing no keywords on would still copy their dictionary.
                return function(*args, **kwargs) if kwargs else function(*args)
            except REFUSALS as error:
                explain(error, name, *args, **kwargs)
                raise

        return cast(Function, operation)

    return decorate
