"""Statically shaped tensors, and a checker of array shapes."""

import importlib.util
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typedtensor.api import *  # noqa: F403
else:
    # Names load on first use, because the mypy plugin lives in this package and must not pay for NumPy.
    def __getattr__(name):
        if name == "__all__" or not (name.startswith("_") or _is_submodule(name)):
            _load()
        if name in globals():
            return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        _load()
        return list(globals())

    def _is_submodule(name):
        """`from typedtensor import libraries` asks for the attribute before it imports the module."""
        return name != "linalg" and importlib.util.find_spec(f"{__name__}.{name}") is not None

    def _load():
        api = importlib.import_module("typedtensor.api")
        globals().update({name: getattr(api, name) for name in api.__all__}, __all__=api.__all__)
        # CPython does not specialise attribute loads from a module that has a `__getattr__`.
        globals().pop("__getattr__", None)
