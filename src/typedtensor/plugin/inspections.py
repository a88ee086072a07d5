"""`assert_type` and `reveal_type` see the plugin's shapes, also where mypy's own types do not hold them."""

from mypy.errorcodes import ASSERT_TYPE, MISC
from mypy.messages import format_type_distinctly
from mypy.nodes import Expression, RevealExpr
from mypy.subtypes import is_same_type
from mypy.types import AnyType, Instance, ProperType, Type

from typedtensor.plugin import names
from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.survey import start_of
from typedtensor.plugin.lattice import items_of
from typedtensor.plugin.types.annotations import canonical
from typedtensor.plugin.types.sizes import is_instance
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, Poly
from typedtensor.shapes.unify import fits
from typedtensor.values.kinds import Array, Family, Items, Number, Other, Repeated, Sizes, Value


def correct_inspections(frame: Frame) -> None:
    inspections = [node for node in frame.inspections if node.expr is not None and frame.checker.type_of(node.expr)]
    if not inspections:
        return
    messages = {(m.line, m.column, m.severity): m for m in reversed(frame.module.messages_in(frame.scope))}
    for node in inspections:
        assert node.expr is not None
        value, theirs = frame.values.get(node.expr, UNKNOWN), frame.checker.type_of(node.expr)
        if theirs is None or not _is_informative(frame, node.expr, value, theirs):
            continue
        precise = _precise(frame, value, theirs)
        if isinstance(node, RevealExpr):
            note = messages.get((*start_of(node.expr), "note"))
            if note is not None and note.message.startswith("Revealed type") and precise != theirs:
                frame.module.retracted.add(note)
                text = f'Revealed type is "{precise.str_with_options(frame.checker.options)}"'
                frame.checker.report(frame.scope.owner, node.expr, MISC, None, text)
        else:
            error = messages.get((*start_of(node), "error"))
            if error is not None and error.code == ASSERT_TYPE:
                frame.module.retracted.add(error)
                if _is_same(frame, precise, node.type):
                    continue
            elif not _contradicts(value, frame.types.read.declared(node.type)):
                continue
            actual, expected = format_type_distinctly(precise, node.type, options=frame.checker.options)
            frame.checker.report(
                frame.scope.owner, node, ASSERT_TYPE, f"Expression is of type {actual}, not {expected}", None
            )


def _is_informative(frame: Frame, expression: Expression, value: Value, theirs: ProperType) -> bool:
    """Whether a value says something of shapes. A plain `3` or `(2, 3)` is left as mypy has it."""
    if isinstance(value, Array):
        if value.family is not Family.NDARRAY:
            return True
        is_array = is_instance(theirs, names.NDARRAY)
        return is_array or (isinstance(theirs, AnyType) and value.shape not in ((), ANY_SHAPE))
    if isinstance(value, (Poly, Sizes)):
        return True
    if isinstance(value, Other):
        return isinstance(value.about, Instance) and frame.module.is_about_sizes(value.about)
    if isinstance(value, (Items, Repeated)) and any(isinstance(item, (Array, Poly)) for item in items_of(value)):
        return True
    return isinstance(value, (int, Items, Number)) and (frame.is_measured(expression) or isinstance(theirs, AnyType))


def _precise(frame: Frame, value: Value, theirs: Type) -> Type:
    return frame.types.write.overlay(theirs, frame.types.write(value))


def _is_same(frame: Frame, precise: Type, stated: Type) -> bool:
    """An unknown size may be spelled `int` or `Any`, and a polynomial in any order."""
    read, erase = frame.types.read, frame.types.erase_integers
    stated = canonical(stated, frame.checker.modules)
    if is_same_type(precise, stated):
        return True
    one, other = read.declared(precise), read.declared(stated)
    return one == other and is_same_type(erase(precise), erase(stated))


def _contradicts(value: Value, stated: Value) -> bool:
    return isinstance(value, Array) and isinstance(stated, Array) and not fits(stated.shape, value.shape)
