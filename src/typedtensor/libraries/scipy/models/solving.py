"""Calling the functions that are handed to solvers."""

from typing import Any

from typedtensor.libraries.intrinsics import ANY_FLAG, ANYTHING, forget, surely


def call_often(function: Any, first: Any, args: Any = (), keywords: Any = None) -> Any:
    """What the first of any number of calls gives."""
    keywords = {} if keywords is None else keywords
    returned = function(*first, *args, **keywords)
    while ANY_FLAG:
        function(*first, *args, **keywords)
    return returned


def as_arguments(args: Any) -> Any:
    """Most solvers take anything but a tuple for one argument."""
    if surely(isinstance(args, tuple)):
        return args
    if surely(not isinstance(args, tuple)):
        return (args,)
    forget(args)
    return ANYTHING


def may_call(args: Any, *options: Any) -> None:
    """Options may be or hold functions, which are not followed."""
    for option in options:
        if not surely(option is None) and not surely(isinstance(option, (str, bool))):
            forget(option)
            if not surely(not callable(option)):
                forget(args)


def may_call_among(args: Any, rest: Any, keywords: Any) -> None:
    """The same for all the options that a model does not name."""
    for option in (*rest, *keywords.values()):
        if not surely(not callable(option)):
            forget(option, args)
    for name in ("constraints", "minimizer_kwargs"):
        may_call(args, keywords.get(name))
