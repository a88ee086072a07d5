"""The mypy plugin: `plugins = typedtensor.plugin`. It never imports NumPy."""

from mypy.plugin import Plugin

from typedtensor.plugin.hooks import ShapePlugin

# mypy discards its cache when a plugin's `__version__` changes.
from typedtensor.version import __version__ as __version__


def plugin(version: str) -> type[Plugin]:
    return ShapePlugin
