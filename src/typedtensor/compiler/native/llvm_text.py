"""Writing the body of a function in LLVM's language."""

import itertools
import struct

from typedtensor.compiler.program import BOOL, DType
from typedtensor.compiler.scalar_ops import OPS


def llvm_type(dtype: DType, width: int = 1) -> str:
    """The type of a scalar in a register, or of a vector of them."""
    scalar = {"d": "double", "f": "float"}.get(dtype.char) or ("i1" if dtype == BOOL else f"i{8 * dtype.itemsize}")
    return scalar if width == 1 else f"<{width} x {scalar}>"


def literal(number: float) -> str:
    return "0x" + struct.pack(">d", number).hex() if isinstance(number, float) else str(number).lower()


class Block:
    """The `lines` of a function's body."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._labels = itertools.count()

    def emit(self, instruction: str) -> str:
        """Add an instruction, and return the register that holds its value."""
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {instruction}")
        return name

    def do(self, instruction: str) -> None:
        """Add an instruction that has no value."""
        self.lines.append(f"  {instruction}")

    def label(self) -> str:
        return f"block{next(self._labels)}"

    def start(self, label: str) -> None:
        self.lines.append(f"{label}:")

    def offset(self, base: str, byte_count: int) -> str:
        return self.emit(f"getelementptr i8, ptr {base}, i64 {byte_count}") if byte_count else base

    def operation(self, op: str, kind: str, values: list[str]) -> str:
        """An operation of `OPS` that is an instruction or an intrinsic, on scalars or vectors of type `kind`."""
        is_float = "double" in kind or "float" in kind
        instruction = OPS[op].on_floats if is_float else OPS[op].on_integers
        if instruction.startswith("llvm."):
            return self.emit(f"call {kind} @{instruction}({', '.join(f'{kind} {value}' for value in values)})")
        if op in ("exceeds", "outweighs", "isfinite"):
            values = [self.operation("abs", kind, [value]) for value in values]
        if op == "isfinite":
            infinity = literal(float("inf"))
            values.append(f"splat ({kind.split()[-1][:-1]} {infinity})" if kind.startswith("<") else infinity)
        elif op == "isnan":
            values = values * 2
        return self.emit(f"{instruction} {kind} {', '.join(values)}")
