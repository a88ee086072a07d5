"""Methods that a subclass may have replaced, of which only the signature can be relied on."""

import ast
import copy
from typing import cast

from typedtensor.engine.contracts.declarations import may_have_shapes, signature_of
from typedtensor.engine.frame import Frame
from typedtensor.values.kinds import LOST, Value
from typedtensor.values.objects import Descriptor, Function


def declaration_of(frame: Frame, member: Value) -> Value:
    """A method or property without its body if its signature has shapes, and otherwise an unknown value."""
    if isinstance(member, Descriptor):
        function = declaration_of(frame, member.function)
        return LOST if function is LOST else Descriptor(member.kind, function)
    if not isinstance(member, Function) or isinstance(member.node, ast.Lambda) or not may_have_shapes(frame, member):
        return LOST
    key = declaration_of, member
    if key not in frame.run.notes:
        if not any(signature_of(frame, function).has_shapes for function in (member, *member.overloads)):
            return LOST
        node = copy.copy(member.node)
        node.body = [ast.copy_location(ast.Expr(ast.Constant(...)), node)]
        declared = Function(node, member.scope, member.defaults)
        declared.cls, declared.overloads = member.cls, member.overloads
        frame.run.notes[key] = declared
    return cast(Function, frame.run.notes[key])
