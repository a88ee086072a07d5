"""Python functions in the sandbox: the same code, with globals, closure and defaults that are admitted as it runs."""

import builtins
import dis
import functools
import types
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from typedtensor.compiler.plan import Read
from typedtensor.compiler.tracing.graph import Refusal
from typedtensor.compiler.tracing.guards import current_guards
from typedtensor.compiler.tracing.proxies import Admit, FixedProxy, guarded_attribute
from typedtensor.compiler.tracing.shadows import is_library


class Globals(dict[str, Any]):
    """The globals of a sandboxed function. CPython asks `__missing__` for each name on its first use."""

    def __init__(self, real: dict[str, Any], admit: Admit) -> None:
        self.is_library = is_library(real.get("__name__"))
        self._real, self._admit = real, admit
        hooks = {"__import__": self._import, "__build_class__": builtins.__build_class__}
        super().__init__(__name__=real.get("__name__"), __builtins__=hooks)

    def __missing__(self, name: str) -> Any:
        read = None
        if not self.is_library:
            guards = current_guards()
            if name in self._real:
                read = guards.read("item", guards.fixed(self._real), name)
            else:
                guards.guard(guards.fixed(self._real), "lacks", name)
        value = self._real[name] if name in self._real else vars(builtins)[name]
        self[name] = admitted = self._admit(value, read)
        return admitted

    def _import(self, name: str, _globals: object, _locals: object, fromlist: Any, level: int) -> Any:
        return self._admit(__import__(name, self._real, None, fromlist, level), None)


class Function(FixedProxy):
    """A function written in Python. It is copied into the sandbox when it is first called."""

    _admit: Admit

    def __init__(self, real: types.FunctionType, admit: Admit) -> None:
        super().__init__(real)
        vars(self)["_admit"] = admit

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        function = self._real
        if is_library(function.__globals__.get("__name__")):
            if "_copy" not in vars(self):
                vars(self)["_copy"] = sandboxed(function, self._admit)
            return self._copy(*args, **kwargs)
        guards = current_guards()
        guards.guard(guards.read("attribute", guards.fixed(function), "__code__"), "is", function.__code__)
        return guards.once("copy", function, lambda: sandboxed(function, self._admit))(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return guarded_attribute(self._real, name, self._admit)


_library_globals: dict[str, Globals] = {}


def sandboxed(function: types.FunctionType, admit: Admit) -> types.FunctionType:
    """A copy of `function` that can reach the outside world only through `admit`."""
    real, guards = function.__globals__, current_guards()
    trusted = is_library(real.get("__name__"))
    if trusted:
        namespace = _library_globals.setdefault(real["__name__"], Globals(real, admit))
    else:
        _inspect_code(function.__code__)
        namespace = guards.once("globals", real, lambda: Globals(real, admit))

    def admitted(owner: object, name: str) -> Any:
        value = getattr(owner, name)
        read: Read | None = None if trusted else guards.read("attribute", guards.fixed(owner), name)
        return None if value is None and owner is function else admit(value, read)

    cells = tuple(types.CellType(admitted(cell, "cell_contents")) for cell in function.__closure__ or ())
    copy = types.FunctionType(function.__code__, namespace, None, admitted(function, "__defaults__"), cells)
    copy.__kwdefaults__ = dict(admitted(function, "__kwdefaults__") or {})
    return copy


def _inspect_code(code: types.CodeType) -> None:
    """Find what no proxy would notice: assignments to outer variables, and tests of identity."""
    for nested, outer_names in _nested_code(code, set(code.co_freevars)):
        instructions = _instructions(nested)
        for index, instruction in enumerate(instructions):
            action, _, scope = instruction.opname.partition("_")
            place = nested.co_filename, (instruction.positions and instruction.positions.lineno) or 0
            is_outer = scope == "GLOBAL" or (scope == "DEREF" and instruction.argval in outer_names)
            if action in ("STORE", "DELETE") and is_outer:
                problem = f"The code assigns to the outer variable {instruction.argval!r}, which would happen only once"
                raise Refusal(problem, "Return the new value instead", at=place)
            if instruction.opname == "IS_OP":
                _inspect_identity_test(instructions[max(index - 4, 0) : index], place)


def _inspect_identity_test(operands: list[dis.Instruction], place: tuple[str, int]) -> None:
    # The attribute gives the real `np.float64`, and the name gives its proxy.
    if ("dtype", "type") in pairwise(instruction.argval for instruction in operands):
        raise Refusal("`dtype.type is ...` is not supported", "Compare the dtype with ==", at=place)
    if operands[-1].opname != "LOAD_CONST" or operands[-1].argval is not None:
        current_guards().note_identity_test(with_bool=isinstance(operands[-1].argval, bool))


@functools.lru_cache(maxsize=256)
def _instructions(code: types.CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


def _nested_code(code: types.CodeType, outer_names: set[str]) -> Iterator[tuple[types.CodeType, set[str]]]:
    yield code, outer_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested_code(constant, outer_names & set(constant.co_freevars))
