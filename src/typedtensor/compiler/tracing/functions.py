"""Python functions in the sandbox: the same code, with globals, closure and defaults that are admitted as it runs."""

import builtins
import dis
import functools
import types
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from typedtensor.compiler.plan import Read
from typedtensor.compiler.tracing.control_flow import Interpreted
from typedtensor.compiler.tracing.graph import Refusal, RunPlainly, current_graph
from typedtensor.compiler.tracing.guards import current_guards
from typedtensor.compiler.tracing.numpy_calls import for_each_class
from typedtensor.compiler.tracing.proxies import Admit, FixedProxy, guarded_attribute
from typedtensor.compiler.tracing.replaying import merged_paths
from typedtensor.compiler.tracing.shadows import is_library
from typedtensor.compiler.tracing.statements import body_of


class Globals(dict[str, Any]):
    """The globals of a sandboxed function. CPython asks `__missing__` for each name on its first use."""

    def __init__(self, real: dict[str, Any], admit: Admit) -> None:
        self.is_library = is_library(real.get("__name__"))
        self.real, self._admit = real, admit
        hooks = {"__import__": self._import, "__build_class__": builtins.__build_class__}
        super().__init__(__name__=real.get("__name__"), __builtins__=hooks)

    def __missing__(self, name: str) -> Any:
        read = None
        if not self.is_library:
            guards = current_guards()
            if name in self.real:
                read = guards.read("item", guards.fixed(self.real), name)
            else:
                guards.guard(guards.fixed(self.real), "lacks", name)
        value = self.real[name] if name in self.real else vars(builtins)[name]
        self[name] = admitted = self._admit(value, read)
        return admitted

    def _import(self, name: str, _globals: object, _locals: object, fromlist: Any, level: int) -> Any:
        return self._admit(__import__(name, self.real, None, fromlist, level), None)


class Function(FixedProxy):
    """A function written in Python. It is copied into the sandbox when it is first called.

    One that is an argument, found at `read`, can be any function with the same code and globals. A new closure for each
    call then needs no new kernel.
    """

    _admit: Admit
    _read: Read | None

    def __init__(self, real: types.FunctionType, admit: Admit, read: Read | None = None) -> None:
        super().__init__(real)
        vars(self).update(_admit=admit, _read=read)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        function, guards = self._real, current_guards()
        if is_library(function.__globals__.get("__name__")) and not self._read:
            if "_copy" not in vars(self):
                vars(self)["_copy"] = _sandboxed(function, self._admit, None)
            return for_each_class(self._copy, *args, **kwargs)
        read = self._read or guards.fixed(function)
        copy = guards.once("copy", read, lambda: _sandboxed(function, self._admit, read))
        if not guards.has_branches:
            return copy(*args, **kwargs)
        if body := body_of(function):
            return Interpreted(copy, body)(*args, **kwargs)
        if _inspect_code(function.__code__) and current_graph().merged_objects:
            raise RunPlainly("it asks with `is` which object a branch has chosen")
        return merged_paths(lambda: copy(*args, **kwargs), [args, *kwargs.values()])

    def _fixed(self) -> None:
        """From here on it matters which function this is."""
        if self._read:
            current_guards().guard(self._read, "is", self._real)

    def __eq__(self, other: object) -> bool:
        for function in (self, other):
            if isinstance(function, Function):
                function._fixed()
        return super().__eq__(other)

    def __hash__(self) -> int:
        self._fixed()
        return super().__hash__()

    def __getattr__(self, name: str) -> Any:
        if name in ("batched", "batched_over"):
            raise Refusal(
                f"{self._real.__name__}.{name} is a native loop of its own", "Call it outside, or write a loop"
            )
        self._fixed()
        return guarded_attribute(self._real, name, self._admit)


_library_globals: dict[str, Globals] = {}


def _sandboxed(function: types.FunctionType, admit: Admit, read: Read | None) -> types.FunctionType:
    """A copy of `function` that can reach the outside world only through `admit`. With no `read`, it never changes."""
    real, guards = function.__globals__, current_guards()
    if is_library(real.get("__name__")):
        namespace = _library_globals.setdefault(real["__name__"], Globals(real, admit))
    else:
        _inspect_code(function.__code__)
        namespace = guards.once("globals", real, lambda: Globals(real, admit))
    for name in ("__code__", "__globals__")[: 1 + (read.argument is not None)] if read else ():
        guards.guard(guards.read("attribute", read, name), "is", getattr(function, name))

    def defaults(name: str) -> Any:
        """Without defaults the call would have failed if it needed them."""
        value = getattr(function, name)
        return value and admit(value, read and guards.read("attribute", read, name))

    def copied(index: int, cell: types.CellType) -> types.CellType:
        if read and read.argument is not None:
            found = guards.read("item", guards.read("attribute", read, "__closure__"), index)
        else:
            found = guards.fixed(cell)
        return types.CellType(admit(cell.cell_contents, read and guards.read("attribute", found, "cell_contents")))

    cells = tuple(copied(*numbered) for numbered in enumerate(function.__closure__ or ()))
    copy = types.FunctionType(function.__code__, namespace, None, defaults("__defaults__"), cells)
    copy.__kwdefaults__ = dict(defaults("__kwdefaults__") or {})
    return copy


def _inspect_code(code: types.CodeType) -> bool:
    """Find what no proxy would notice: assignments to outer variables, and tests of identity.

    Returns whether it compares two objects' identities.
    """
    compares = False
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
                compares |= _inspect_identity_test(instructions[max(index - 4, 0) : index], place)
    return compares


def _inspect_identity_test(operands: list[dis.Instruction], place: tuple[str, int]) -> bool:
    # The attribute gives the real `np.float64`, and the name gives its proxy.
    if ("dtype", "type") in pairwise(instruction.argval for instruction in operands):
        raise Refusal("`dtype.type is ...` is not supported", "Compare the dtype with ==", at=place)
    if any(instruction.argval == "__class__" for instruction in operands) and not place[0].startswith("<string>"):
        raise RunPlainly("it compares `__class__` by identity, where `type(...)` would be traced")
    constants = [instruction.argval for instruction in operands[-2:] if instruction.opname == "LOAD_CONST"]
    if any(isinstance(constant, bool) for constant in constants):
        current_guards().note_identity_test(with_bool=True)
    if operands[-1].opname != "LOAD_CONST":
        current_guards().note_identity_test()
    return not constants


@functools.lru_cache(maxsize=256)
def _instructions(code: types.CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


def _nested_code(code: types.CodeType, outer_names: set[str]) -> Iterator[tuple[types.CodeType, set[str]]]:
    yield code, outer_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested_code(constant, outer_names & set(constant.co_freevars))
