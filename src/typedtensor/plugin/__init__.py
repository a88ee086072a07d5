"""The mypy plugin: `plugins = typedtensor.plugin`. It never imports NumPy."""

from mypy.plugin import Plugin

from typedtensor.plugin.hooks import ShapePlugin

# mypy discards its cache when this changes, so it must follow the package's version.
__version__ = "0.1.0"


def plugin(version: str) -> type[Plugin]:
    return ShapePlugin
