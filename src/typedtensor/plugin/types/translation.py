"""All the ways between types and values, for one build's modules."""

from mypy.nodes import MypyFile

from typedtensor.plugin.types.erasing import Eraser, IntegerEraser, LiteralEraser
from typedtensor.plugin.types.reading import Reader
from typedtensor.plugin.types.sizes import SizeWriter
from typedtensor.plugin.types.writing import Writer


class Translation:
    def __init__(self, modules: dict[str, MypyFile]) -> None:
        self.sizes = SizeWriter(modules)
        self.erase = Eraser(self.sizes)
        self.erase_integers = IntegerEraser(self.sizes)
        self.erase_literals = LiteralEraser(self.sizes)
        self.read = Reader(modules, self.erase)
        self.write = Writer(self.sizes, self.erase)
