"""Classes that are made from a list of fields: dataclasses, attrs classes, named tuples and typed dictionaries."""

import ast
import re
from collections.abc import Iterator
from typing import Final

from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.members import class_member
from typedtensor.engine.stdlib.exact import to_python
from typedtensor.engine.stdlib.namespaces import new_class, new_object
from typedtensor.engine.stdlib.signatures import UNREAD, function
from typedtensor.engine.stdlib.traversal import unrolled
from typedtensor.engine.unknowns import unknown_from
from typedtensor.values.kinds import FALSE, LOST, TRUE, External, Items, OneOf, Reference, Repeated, Untracked, Value
from typedtensor.values.objects import ABSENT, Class, DictObject, Entries, Field, Instance, ListObject, Partial

_FIELDS: Final = "<fields>"
"""The slot of a dataclass that holds all its fields, whether or not an `__init__` is made from them."""
_SPECIFIER: Final = "dataclasses.Field()"
_MARKER: Final = r"""['"]?(?:\w+\.)*(ClassVar|InitVar|KW_ONLY)\b"""
_BASES_WITHOUT_FIELDS: Final = ("builtins.", "abc.", "typing.", "collections.")
_DEEPEST: Final = 8


class _Fields(Reference):
    def __init__(self, fields: tuple[Field, ...]) -> None:
        self.all = fields


def _fields_of(cls: Class) -> tuple[Field, ...] | None:
    for ancestor in cls.mro:
        held = ancestor.slots.get(_FIELDS)
        if isinstance(held, _Fields):
            return held.all
    return None


def _class_of(value: Value) -> Class | None:
    return value.cls if isinstance(value, Instance) else value if isinstance(value, Class) else None


@function("dataclasses.field")
def _field(
    frame: Frame,
    node: ast.AST,
    /,
    *,
    default: Value = ABSENT,
    default_factory: Value = ABSENT,
    init: Value = TRUE,
    kw_only: Value = None,
    **options: Value,
) -> Value:
    return External(_SPECIFIER, (default, default_factory, init, kw_only))


@function("attrs.field", "attr.field")
def _attrs_field(frame: Frame, node: ast.AST, /, *, factory: Value = ABSENT, **options: Value) -> Value:
    if options.keys() & {"converter", "alias", "on_setattr"}:
        return UNREAD
    return _field(frame, node, default_factory=factory, **options)


def _own_fields(frame: Frame, node: ast.AST, cls: Class, is_keyword_only: bool) -> Iterator[Field]:
    """The fields that a class declares. Each `field(...)` in the class gives way to its default."""
    for name, annotation in frame.run.info_of(cls.node).annotations.items():
        match = re.match(_MARKER, ast.unparse(annotation))
        marker = match[1] if match else ""
        is_keyword_only |= marker == "KW_ONLY"
        if marker in ("ClassVar", "KW_ONLY"):
            continue
        default = class_member(cls, name)
        field = Field(name, default, is_keyword_only=is_keyword_only, is_stored=marker != "InitVar")
        if type(default) is External and default.name == _SPECIFIER:
            default, factory, init, kw_only = default.bound
            frame.run.heap.write(cls, name, default)
            field = field._replace(default=default, factory=factory, is_parameter=frame.truth(init, node) is not False)
            field = field if kw_only is None else field._replace(is_keyword_only=bool(frame.truth(kw_only, node)))
        yield field


def _record_decorator(name: str, is_attrs: bool) -> None:
    @function(name)
    def model(frame: Frame, node: ast.AST, cls: Value = None, /, **options: Value) -> Value:
        if cls is None:
            return Partial(External(name), (), tuple(options.items()))
        if type(cls) is not Class:
            return UNREAD
        inherited = [field for base in reversed(cls.mro[1:]) for field in _fields_of(base) or ()]
        own = _own_fields(frame, node, cls, bool(frame.truth(options.get("kw_only"), node)))
        fields = tuple({field.name: field for field in (*inherited, *own)}.values())
        cls.kind = "dataclass"
        if not all(base.startswith(_BASES_WITHOUT_FIELDS) for base in cls.foreign_bases) or (
            is_attrs and not _is_like_dataclass(cls, fields)
        ):
            cls.is_open = True
            frame.run.heap.write(cls, "__init__", cls.slots.get("__init__", LOST))
            return cls
        frame.run.heap.write(cls, _FIELDS, _Fields(fields))
        frame.run.heap.write(cls, "__dataclass_fields__", LOST if is_attrs else External("builtins.dict()"))
        if "__init__" not in cls.slots and frame.truth(options.get("init", TRUE), node):
            cls.fields = fields
            if is_attrs and (hook := class_member(cls, "__attrs_post_init__")) is not ABSENT:
                frame.run.heap.write(cls, "__post_init__", hook)
        return cls


def _is_like_dataclass(cls: Class, fields: tuple[Field, ...]) -> bool:
    """Whether an attrs class uses none of what only attrs has: converters, private names, fields with no annotation."""
    is_plain = all(not field.name.startswith("_") and type(field.default) is not Untracked for field in fields)
    return is_plain and not any(
        type(value) is Untracked or (type(value) is External and value.name == _SPECIFIER)
        for value in cls.slots.values()
    )


_record_decorator("dataclasses.dataclass", is_attrs=False)
for _name in ("attrs.define", "attrs.frozen", "attrs.mutable", "attr.define", "attr.frozen", "attr.mutable"):
    _record_decorator(_name, is_attrs=True)


def _stored_fields(value: Value) -> list[Field] | None:
    """The fields of a dataclass or of its instance, if it cannot have others."""
    cls = _class_of(value)
    fields = _fields_of(cls) if cls and not (type(value) is Instance and not value.is_exact) else None
    return None if fields is None else [field for field in fields if field.is_stored]


@function("dataclasses.is_dataclass")
def _is_dataclass(frame: Frame, node: ast.AST, /, obj: Value) -> Value:
    if (cls := _class_of(obj)) is None:
        return unknown_from(obj) if isinstance(obj, (Untracked, External, OneOf)) else FALSE
    mark = class_member(cls, "__dataclass_fields__")
    is_closed = not (cls.is_open or cls.foreign_bases) and (type(obj) is not Instance or obj.is_exact)
    return TRUE if type(mark) is External else FALSE if mark is ABSENT and is_closed else LOST


@function("dataclasses.fields")
def _fields(frame: Frame, node: ast.AST, record: Value, /) -> Value:
    if (fields := _stored_fields(record)) is None:
        return LOST
    described = []
    for field in fields:
        unknown = dict.fromkeys(("type", "metadata", "default", "default_factory", "repr", "compare", "kw_only"), LOST)
        known: dict[str, Value] = {"name": field.name, "init": TRUE if field.is_parameter else FALSE}
        described.append(new_object(frame, node, "dataclasses.Field", {**unknown, **known}))
    return Items(tuple(described))


@function("dataclasses.replace", "attrs.evolve", "attr.evolve", receiver=Instance)
def _replace(frame: Frame, node: ast.AST, record: Instance, /, **changes: Value) -> Value:
    if (fields := _stored_fields(record)) is None:
        return UNREAD
    kept = {field.name: frame.attribute(record, field.name, node) for field in fields if field.is_parameter}
    return frame.call(record.cls, Call(node, (), kept | changes))


def _unpacked(frame: Frame, node: ast.AST, value: Value, as_dict: bool, depth: int = _DEEPEST) -> Value:
    """A copy in which every dataclass has become a dictionary, or a tuple."""

    def inner(part: Value) -> Value:
        return _unpacked(frame, node, part, as_dict, depth - 1) if depth else LOST

    if type(value) is Instance and (fields := _stored_fields(value)) is not None:
        parts: dict[Value, Value] = {field.name: inner(frame.attribute(value, field.name, node)) for field in fields}
        return frame.run.new_dict(Entries(parts)) if as_dict else Items(tuple(parts.values()))
    if type(value) is Items:
        return Items(tuple(map(inner, value.items)), value.is_list, value.names, value.cls)
    if type(value) is Repeated:
        return Repeated(frame.run.item_for([inner(value.item)]), value.length, value.is_list)
    if type(value) is ListObject and isinstance(content := inner(value.content), (Items, Repeated)):
        return frame.run.new_list(content)
    if type(value) is DictObject and value.content.rest is ABSENT:
        return frame.run.new_dict(Entries({key: inner(item) for key, item in value.content.known.items()}))
    if type(value) is OneOf:
        return frame.run.join_all(map(inner, value.members))
    is_enum = type(value) is Instance and value.cls.kind == "enum"
    return LOST if isinstance(value, (Instance, ListObject, DictObject)) and not is_enum else value


function("dataclasses.asdict")(lambda frame, node, record, /: _unpacked(frame, node, record, as_dict=True))
function("dataclasses.astuple")(lambda frame, node, record, /: _unpacked(frame, node, record, as_dict=False))


def _make_named_tuple(frame: Frame, cls: Class, fields: tuple[Field, ...]) -> Class:
    cls.kind, cls.fields = "namedtuple", fields
    for field in fields:
        frame.run.heap.write(cls, field.name, ABSENT)
    frame.run.heap.write(cls, "_fields", Items(tuple(field.name for field in fields)))
    frame.run.heap.write(cls, "_make", Partial(External("builtins.tuple._make"), (cls,)))
    return cls


@function("typing.NamedTuple.__init_subclass__", receiver=Class)
def _named_tuple_class(frame: Frame, node: ast.AST, cls: Class, /, **options: Value) -> None:
    parent = next((base for base in cls.mro[1:] if base.kind == "namedtuple"), None)
    if parent is None:
        _make_named_tuple(
            frame,
            cls,
            tuple(Field(name, cls.slots.get(name, ABSENT)) for name in frame.run.info_of(cls.node).annotations),
        )
    else:
        cls.kind, cls.fields = parent.kind, parent.fields
        frame.run.heap.write(cls, "_make", Partial(External("builtins.tuple._make"), (cls,)))


@function("collections.namedtuple")
def _namedtuple(
    frame: Frame, node: ast.AST, /, typename: Value, field_names: Value, *, defaults: Value = None, module: Value = None
) -> Value:
    names = to_python(field_names)
    names = names.replace(",", " ").split() if isinstance(names, str) else names
    given = () if defaults is None else unrolled(frame.iterate(defaults, node))
    if not isinstance(names, (list, tuple)) or given is None or len(given) > len(names):
        return UNREAD
    cls = frame.run.heap.add(new_class(frame, node, typename if type(typename) is str else "tuple"))
    cls.foreign_bases = ("typing.NamedTuple",)
    values = (ABSENT,) * (len(names) - len(given)) + given
    return _make_named_tuple(frame, cls, tuple(map(Field, map(str, names), values)))


@function("typing.NamedTuple")
def _typed_namedtuple(frame: Frame, node: ast.AST, typename: Value, fields: Value, /) -> Value:
    pairs = unrolled(frame.iterate(fields, node))
    if pairs is None:
        return UNREAD
    return _namedtuple(frame, node, typename, Items(tuple(frame.subscript(pair, 0, node) for pair in pairs)))


@function("builtins.tuple._make", receiver=Class)
def _make(frame: Frame, node: ast.AST, cls: Class, iterable: Value, /) -> Value:
    sequence, names = frame.iterate(iterable, node), tuple(field.name for field in cls.fields or ())
    items = sequence.items if isinstance(sequence, Items) else (sequence.item,) * len(names)
    return Items(items, False, names, cls) if len(items) == len(names) else UNREAD


@function("builtins.tuple._replace", receiver=Items)
def _replace_items(frame: Frame, node: ast.AST, record: Items, /, **changes: Value) -> Value:
    if not record.names or not changes.keys() <= set(record.names):
        return UNREAD
    return Items(tuple(map(changes.get, record.names, record.items)), False, record.names, record.cls)


@function("builtins.tuple._asdict", receiver=Items)
def _items_as_dict(frame: Frame, node: ast.AST, record: Items, /) -> Value:
    return frame.run.new_dict(Entries(dict(zip(record.names, record.items, strict=True)))) if record.names else UNREAD


@function("typing.TypedDict.__init_subclass__", receiver=Class)
def _typed_dict_class(frame: Frame, node: ast.AST, cls: Class, /, **options: Value) -> None:
    cls.kind = "typeddict"
