"""`assert_type` and `reveal_type` see the engine's shapes, also where mypy's own types do not hold them."""

from mypy.errorcodes import ASSERT_TYPE
from mypy.messages import format_type_distinctly
from mypy.nodes import AssertTypeExpr, CallExpr, ClassDef, Expression, RevealExpr
from mypy.subtypes import is_same_type
from mypy.types import AnyType, Instance, ProperType, Type, TypeAliasType, TypeTranslator, get_proper_type

from typedtensor.plugin import names
from typedtensor.plugin.bodies import Body
from typedtensor.plugin.findings import span_of
from typedtensor.plugin.internals.checker import get_subexpressions
from typedtensor.plugin.internals.messages import Message, is_reveal, revealed
from typedtensor.plugin.module import Module
from typedtensor.plugin.syntax import functions_of
from typedtensor.plugin.types.annotations import canonical
from typedtensor.plugin.types.parameters import size_parameters
from typedtensor.plugin.types.sizes import SizeWriter, is_instance, read_shape
from typedtensor.plugin.values import as_shape
from typedtensor.shapes.dims import ANY_SHAPE, Poly
from typedtensor.shapes.unify import fits
from typedtensor.values.kinds import Array, External, Family, Items, Repeated, Sizes, Value


def correct_revealed_types(module: Module, body: Body) -> None:
    """Correct what mypy has said of the calls of `assert_type` and `reveal_type` in a body."""
    messages = module.checker.messages
    said: dict[tuple[int, int, str], list[Message]] = {}  # The daemon may check a function twice in one pass.
    for message in messages.all():
        if is_reveal(message) or message.code == ASSERT_TYPE:
            said.setdefault((message.line, message.column, message.severity), []).append(message)
    mistaken: set[Message] = set()
    for node in _inspections(body):
        own = module.checker.type_of(node.expr) if node.expr else None
        if node.expr is None or own is None:
            continue
        value = module.findings.value(node.expr)
        is_informative = _is_informative(module, body, node.expr, value, own)
        precise = _precise(body, own, value) if is_informative else own
        if isinstance(node, RevealExpr):
            for note in said.get((node.expr.line, node.expr.column, "note"), ()) if precise != own else ():
                messages.reword(note, revealed(precise.str_with_options(module.checker.options)))
            continue
        errors = said.get((node.line, node.column, "error"), [])
        if _is_same(precise, node.type, body.refine.sizes):
            mistaken.update(errors)
        elif is_informative and (errors or _contradicts(value, node.type)):
            actual, expected = format_type_distinctly(precise, node.type, options=module.checker.options)
            text = f"Expression is of type {actual}, not {expected}"
            for error in errors:
                messages.reword(error, text)
            if not errors:
                messages.add(span_of(node), ASSERT_TYPE, text, within=body.scopes)
    if mistaken:
        messages.remove(mistaken.__contains__)


def _inspections(body: Body) -> list[AssertTypeExpr | RevealExpr]:
    return [
        part.analyzed
        for statement in body.statements
        if not any(functions_of(statement)) and not isinstance(statement, ClassDef)
        for part in get_subexpressions(statement)
        if isinstance(part, CallExpr) and isinstance(part.analyzed, (AssertTypeExpr, RevealExpr))
        if body.statement_at(part.line, part.column) is statement
    ]


def _is_informative(module: Module, body: Body, expression: Expression, value: Value, own: ProperType) -> bool:
    """Whether a value says something of shapes. A plain `3` or `(2, 3)` is left as mypy has it."""
    if isinstance(value, Array):
        if value.family is not Family.NDARRAY:
            return value.shape != ANY_SHAPE
        return value.shape != ANY_SHAPE and (is_instance(own, names.NDARRAY) or bool(value.shape))
    if isinstance(value, (Poly, Sizes)):
        return True
    if isinstance(value, External):
        return isinstance(own, Instance) and bool(size_parameters(own.type))
    items = value.items if isinstance(value, Items) else (value.item,) if isinstance(value, Repeated) else ()
    if any(isinstance(item, (Array, Poly)) for item in items):
        return True
    return isinstance(value, (int, Items)) and module.is_measured(expression, body)


def _precise(body: Body, own: ProperType, value: Value) -> Type:
    """Where NumPy's stubs gave up, the dtype is the engine's too."""
    typ = get_proper_type(body.refine(own, value))
    if isinstance(own, AnyType) and isinstance(value, Array) and is_instance(typ, names.NDARRAY):
        scalar = body.refine.elements.of_ndarray(value.element)
        if scalar is not None and isinstance(typ, Instance):
            return typ.copy_modified(args=[typ.args[0], body.refine.sizes.instance("numpy.dtype", scalar)])
    return typ


def _is_same(precise: Type, stated: Type, sizes: SizeWriter) -> bool:
    """An unknown size may be spelled `int` or `Any`, and a polynomial in any order."""
    one, other = (canonical(typ, sizes.modules).accept(_Respelling(sizes)) for typ in (precise, stated))
    return is_same_type(one, other)


class _Respelling(TypeTranslator):
    """Spells the shapes of ndarrays in one way, as `canonical` does those of tensors."""

    def __init__(self, sizes: SizeWriter) -> None:
        super().__init__()
        self._sizes = sizes

    def visit_type_alias_type(self, t: TypeAliasType, /) -> Type:
        return t if t.is_recursive else get_proper_type(t).accept(self)

    def visit_instance(self, t: Instance, /) -> Type:
        if t.type.fullname == names.NDARRAY:
            return t.copy_modified(args=[self._sizes.shape(read_shape(t.args[0])), t.args[1]])
        return super().visit_instance(t)


def _contradicts(value: Value, stated: Type) -> bool:
    typ = get_proper_type(stated)
    if isinstance(value, Array) and isinstance(typ, Instance) and typ.type.fullname in (names.NDARRAY, names.TENSOR):
        return not fits(read_shape(typ.args[0]), value.shape)
    return isinstance(value, Items) and not fits(read_shape(typ), as_shape(value))
