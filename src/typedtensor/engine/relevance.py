"""Which functions are worth running on their own.

In a large package most functions never meet an array of which anything is known. One that neither names an array
library nor declares a shape can come by one only through its calls, so once a file's functions of that kind have cost
a good deal and yielded nothing, the rest of them are passed over.
"""

import ast
import re
from typing import Final

from typedtensor.engine.contracts.declarations import may_have_shapes, signature_of
from typedtensor.engine.contracts.instances import attribute_type, type_of_instance
from typedtensor.engine.following import has_contract
from typedtensor.engine.frame import Frame
from typedtensor.engine.unknowns import shows_shapes
from typedtensor.libraries import PACKAGES
from typedtensor.notation.forms import has_shapes
from typedtensor.values.joins import members_of
from typedtensor.values.kinds import Array, Value
from typedtensor.values.objects import Function, Import, Instance, ListObject, Module

MOST_BARREN_STEPS: Final = 120
"""What such functions of one file may cost, in a row, without any of them working out a shape."""
_MEASURES: Final = ("shape", "ndim")


def is_near_arrays(frame: Frame, function: Function, receiver: Value) -> bool:
    """Whether a function may meet a shape other than through the calls that it makes."""
    node, module = function.node, function.scope.module
    if function.scope is not module or isinstance(node, ast.Lambda):
        return True
    if frame.run.docstrings is not None and frame.run.docstrings.states_shapes(function):
        return True
    lines, signs = _signs_of(frame, module)
    first = node.body[0]
    is_documented = type(first) is ast.Expr and type(first.value) is ast.Constant
    body = lines[(first.end_lineno or 0) if is_documented else first.lineno - 1 : node.end_lineno]
    if (
        signs is None
        or _has_any("\n".join(body), signs)
        or (type(receiver) is Instance and _holds_arrays(frame, receiver))
    ):
        return True
    return (
        has_contract(frame, function) and may_have_shapes(frame, function) and signature_of(frame, function).has_shapes
    )


def _has_any(text: str, words: frozenset[str]) -> bool:
    # A pattern that starts with a literal is found many times as fast as one that starts with a boundary.
    return any(word in text and re.search(rf"{word}\b(?<!\w{word})", text) for word in words)


def _signs_of(frame: Frame, module: Module) -> tuple[list[str], frozenset[str] | None]:
    """A module's lines, and the words that show a piece of it to use arrays. None if any word may."""
    notes = frame.run.notes
    if (_signs_of, module) not in notes:
        names = [name for name, value in module.slots.items() if type(name) is str and _is_about_arrays(value)]
        signs = None if any(map(_is_about_arrays, module.stars)) else frozenset((*names, *PACKAGES, *_MEASURES))
        notes[_signs_of, module] = frame.run.modules.file_of(module).text.split("\n"), signs
    found: tuple[list[str], frozenset[str] | None] = notes[_signs_of, module]
    return found


def _is_about_arrays(value: Value) -> bool:
    imports = (member for member in members_of(value) if type(member) is Import and not member.level)
    return any(member.module.partition(".")[0] in PACKAGES for member in imports) or _leads_to_arrays(value)


def _leads_to_arrays(value: Value) -> bool:
    if type(value) is Instance:
        return any(isinstance(held, (Array, Instance, ListObject)) for held in value.slots.values())
    return type(value) is Array or shows_shapes(value)


def _holds_arrays(frame: Frame, instance: Instance) -> bool:
    notes = frame.run.notes
    if (_holds_arrays, instance) not in notes:
        members = (member for ancestor in instance.cls.mro for member in ancestor.slots.values())
        names = (name for ancestor in instance.cls.mro for name in ancestor.annotations)
        notes[_holds_arrays, instance] = (
            any(map(_leads_to_arrays, instance.slots.values()))
            or Array in map(type, members)
            or any(has_shapes(attribute_type(frame, type_of_instance(frame, instance), name)) for name in names)
        )
    return bool(notes[_holds_arrays, instance])
