"""Classes of the standard library whose instances are only their attributes."""

import ast
from collections.abc import Mapping

from typedtensor.engine.frame import Frame
from typedtensor.engine.stdlib.signatures import function
from typedtensor.values.kinds import External, Value
from typedtensor.values.objects import Class, Instance

STANDS_FOR = "<stands for>"
"""The slot that holds the full name of the standard class for which a class without source stands."""


def new_class(frame: Frame, node: ast.AST, name: str) -> Class:
    """A class that no `class` statement made."""
    statement = ast.parse("class _: pass").body[0]
    return Class(name, ast.copy_location(statement, node), frame.scope.module, ())


def new_object(frame: Frame, node: ast.AST, name: str, attributes: Mapping[str, Value]) -> Instance:
    """An instance of the standard class of this name."""
    cls = frame.run.notes.get((STANDS_FOR, name))
    if not isinstance(cls, Class):
        cls = frame.run.notes[STANDS_FOR, name] = new_class(frame, node, name.rpartition(".")[2])
        cls.slots[STANDS_FOR] = name
        if name != "builtins.object":
            cls.slots["__eq__"] = External(f"{name}.__eq__")
    instance = Instance(cls)
    instance.slots.update(attributes.items())
    frame.run.impurities += 1
    return frame.run.heap.add(instance)


@function("builtins.object")
def _object(frame: Frame, node: ast.AST, /) -> Value:
    return new_object(frame, node, "builtins.object", {})


def _namespace(name: str) -> None:
    function(name)(lambda frame, node, /, **attributes: new_object(frame, node, name, attributes))


_namespace("types.SimpleNamespace")
_namespace("argparse.Namespace")
