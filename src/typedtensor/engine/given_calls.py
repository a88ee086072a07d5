"""Interpreting a call that the user has given for a file, such as `Net(10)(torch.zeros(B, 3, 32, 32))`.

The expression is in no file. It is numbered as if it came after the file's last line, and whatever is found there is
then moved to the definition of the class or function that it calls.
"""

from __future__ import annotations

import ast
import builtins
from typing import Final

from typedtensor import libraries
from typedtensor.engine.entry_points import SCRIPT, entry_point
from typedtensor.engine.interpreter import Interpreter
from typedtensor.engine.results import Failure, FileResult, Note, Place, Step
from typedtensor.engine.run import Run
from typedtensor.shapes.dims import variable
from typedtensor.source.files import SourceFile, parse_call
from typedtensor.source.positions import Lines
from typedtensor.values.kinds import LOST, Untracked, Value
from typedtensor.values.objects import ABSENT, Function, Module, Scope, TypeVariable

_DEFINITIONS: Final = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class GivenCall:
    def __init__(self, text: str, file: SourceFile) -> None:
        self._file, self._last_line = file, file.text.count("\n") + 1
        body = ast.increment_lineno(parse_call(text), self._last_line)
        self.tree = ast.copy_location(ast.Lambda(ast.arguments([], [], None, [], [], None, []), body), body)
        """The call as the body of a function, which gives it a scope for its sizes."""
        self._text = ast.unparse(body)
        self._names = _free_names(self.tree)
        self._anchor = _anchor(file, self._names)

    def interpret(self, run: Run, module: Module, result: FileResult) -> None:
        """Add to `result` what the call finds. The run is a new one, in which the module has just been imported."""
        with entry_point(run, module, self.tree, SCRIPT):
            if objection := self._evaluate(run, module):
                result.refused_calls.append(Note(self._anchor, f"Cannot follow the call {self._text}: {objection}"))
        found = run.result
        result.failures += map(self._moved_failure, found.failures)
        result.faults += (fault._replace(place=self._moved(fault.place)) for fault in found.faults)
        result.dependencies |= found.dependencies
        for place, observation in found.observations.items():
            if not self._is_in_call(place):
                seen = result.observations.setdefault(place, observation).seen
                for shape, call in observation.seen.items():
                    seen[shape] = self._moved(seen.get(shape, call))

    def _evaluate(self, run: Run, module: Module) -> str | None:
        """What is wrong with the call, apart from its shapes."""
        scope = Scope({}, self.tree, module)
        scope.owner = run.heap
        for name in self._names:
            value = self._value_of(run, module, name)
            if value is ABSENT:
                return f"{name} is not defined in this module"
            if value is not LOST:
                scope.slots[name] = value
        frame = _CallFrame(run, scope)
        frame.evaluate(self.tree.body)
        if frame.missing:
            return f"{ast.unparse(frame.missing[0].value)} has no attribute {frame.missing[0].attr}"
        for node in ast.walk(self.tree):
            if node in run.misfits and not run.misfits[node].scope.module.is_model:
                return f"the arguments do not fit {_signature(run.misfits[node])}"
        is_explained = run.is_reachable or run.excused or run.result.failures or run.tentative
        return None if is_explained else "it raises an exception, or fails an assertion"

    def _value_of(self, run: Run, module: Module, name: str) -> Value:
        """`LOST` for a name that is to be looked up as any other in the module is."""
        own = run.modules.member(run, module, name)
        is_defined = name in module.slots or (own is not ABSENT and own is not LOST)
        if (type(own) is TypeVariable or not is_defined) and name.isupper() and not self._is_object(name):
            return variable(name, "call")
        if not is_defined and name in libraries.USUAL_NAMES:
            return run.modules.external(run, libraries.USUAL_NAMES[name])
        return LOST if own is not ABSENT or hasattr(builtins, name) else ABSENT

    def _is_object(self, name: str) -> bool:
        """Whether a name is used as no size could be, like a mistyped `MLP(...)`."""
        nodes = list(ast.walk(self.tree))
        used = [node.func for node in nodes if type(node) is ast.Call]
        used += [node.value for node in nodes if isinstance(node, (ast.Attribute, ast.Subscript, ast.Starred))]
        return any(type(node) is ast.Name and node.id == name for node in used)

    def _is_in_call(self, place: Place) -> bool:
        return place.path == self._file.path and place.line > self._last_line

    def _moved(self, place: Place) -> Place:
        return self._anchor if self._is_in_call(place) else place

    def _moved_failure(self, failure: Failure) -> Failure:
        steps = (Step(self._anchor, ""), *(step for step in failure.steps if not self._is_in_call(step.place)))
        notes = [
            Note(self._anchor, text.replace(" here", " in that call")) if self._is_in_call(place) else Note(place, text)
            for place, text in failure.notes
        ]
        return failure._replace(steps=steps, notes=(Note(self._anchor, f"for the call {self._text}"), *notes))


class _CallFrame(Interpreter):
    """It notices the attributes that are certainly missing, which in a program are left to other checkers."""

    missing: tuple[ast.Attribute, ...] = ()

    def attribute(self, receiver: Value, name: str, node: ast.AST) -> Value:
        value = super().attribute(receiver, name, node)
        is_doubtful = not self.depth and type(value) is Untracked
        if is_doubtful and type(node) is ast.Attribute and self.find_attribute(receiver, name, node) is ABSENT:
            self.missing += (node,)
        return value


def _free_names(tree: ast.expr) -> list[str]:
    """Those that no lambda, comprehension or `:=` in it binds, from left to right."""
    names = [node for node in ast.walk(tree) if type(node) is ast.Name]
    bound = {node.id for node in names if type(node.ctx) is ast.Store}
    bound |= {node.arg for node in ast.walk(tree) if type(node) is ast.arg}
    names.sort(key=lambda node: (node.lineno, node.col_offset))
    return list(dict.fromkeys(node.id for node in names if node.id not in bound))


def _anchor(file: SourceFile, names: list[str]) -> Place:
    """The first line of the definition of the first name that the file defines, assigns or else imports."""
    candidates: list[tuple[bool, int, int, int]] = []
    waiting: list[ast.AST] = [file.tree]
    for node in waiting:
        name = None
        if isinstance(node, _DEFINITIONS):
            name = node.name
        elif type(node) is ast.alias:
            name = node.asname or node.name
        elif type(node) is ast.Name and type(node.ctx) is ast.Store:
            name = node.id
        else:
            waiting += ast.iter_child_nodes(node)
        if name in names and isinstance(node, (ast.stmt, ast.expr, ast.alias)):
            candidates.append((type(node) is ast.alias, names.index(name), node.lineno, node.col_offset))
    line, column = min(candidates)[2:] if candidates else (1, 0)
    return Place(file.path, line, column, line, len(Lines(file.text).line(line).encode()))


def _signature(function: Function) -> str:
    owner = f"{function.cls.name}." if function.cls else ""
    return f"{owner}{function.name}({ast.unparse(function.node.args)})"
