"""Arrays and numbers inside tuples, lists, dictionaries and dataclasses: taking their rows, and stacking them."""

from collections.abc import Callable, Iterable

from typedtensor.engine.frame import Frame
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import UNKNOWN, Dim, Poly, VariadicDim
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import LOST, Array, Family, Items, Number, Repeated, Value
from typedtensor.values.objects import ABSENT, DictObject, Entries, Instance, ListObject

_DEEPEST = 8


def stored_fields(value: Value) -> list[str]:
    """Those of an instance of a dataclass. Anything else has none."""
    if not isinstance(value, Instance) or not value.is_exact or value.cls.kind != "dataclass":
        return []
    return [field.name for field in value.cls.fields or () if field.is_stored]


def map_parts(frame: Frame, value: Value, change: Callable[[Value], Value], depth: int = _DEEPEST) -> Value:
    """A copy of some containers, with `change` applied to whatever they hold that is no container."""
    if not depth:
        return change(LOST)

    def inner(part: Value) -> Value:
        return part if part is ABSENT else map_parts(frame, part, change, depth - 1)

    if isinstance(value, Items):
        return Items(tuple(map(inner, value.items)), value.is_list, value.names, value.cls)
    if isinstance(value, Repeated):
        return Repeated(frame.run.item_for([inner(value.item)]), value.length, value.is_list)
    if isinstance(value, ListObject):
        content = inner(value.content)
        assert isinstance(content, (Items, Repeated))
        return frame.run.new_list(content)
    if isinstance(value, DictObject):
        known = {key: inner(item) for key, item in value.content.known.items()}
        return frame.run.new_dict(Entries(known, inner(value.content.rest)))
    if isinstance(value, Instance) and (fields := stored_fields(value)):
        copy = Instance(value.cls)
        copy.slots.update({name: inner(value.slots.get(name, LOST)) for name in fields})
        return frame.run.heap.add(copy)
    return change(value)


def parts_of(frame: Frame, value: Value) -> list[Value]:
    """All that some containers hold, in order."""
    parts: list[Value] = []

    def note(part: Value) -> Value:
        parts.append(frame.run.facts.narrow(part))
        return part

    map_parts(frame, value, note)
    return parts


def is_number(value: Value) -> bool:
    return isinstance(value, (int, Poly, Number))


def family_of_stacks(parts: Iterable[Value]) -> Family | None:
    """What a stack of numbers belongs to, when it is computed from these. `None` if that cannot be told."""
    family: Family | None = Family.NDARRAY
    for part in parts:
        if isinstance(part, Array) and part.family is not Family.NDARRAY:
            return Family.TENSOR
        if not (part is None or isinstance(part, (Array, str)) or is_number(part)):
            family = None
    return family


def common_length(arrays: Iterable[Value], attempt: str, length: Dim = UNKNOWN) -> Dim:
    """The size of the first axis of all. `attempt` follows "Cannot" in the message."""
    for array in arrays:
        size = array.shape[0] if isinstance(array, Array) and array.shape else UNKNOWN
        if not isinstance(size, VariadicDim):
            if differ(length, size):
                raise ShapeError(f"Cannot {attempt} axis 0: sizes {length} and {size} differ")
            length = merge(length, size)
    return length


def row_of(part: Value) -> Value:
    if not isinstance(part, Array) or not part.shape:
        return part if part is None or isinstance(part, (str, Array)) or is_number(part) else LOST
    if isinstance(part.shape[0], VariadicDim):
        return LOST
    if part.family is Family.NDARRAY:
        return Array(part.shape[1:], part.element, part.family, part.history)
    return Array(part.shape[1:], part.element, Family.TENSOR) if part.shape[1:] else Number(part.element)


def stacked(frame: Frame, result: Value, length: Dim, family: Family | None) -> Value:
    """`family` is what a stack of numbers belongs to."""

    def stack(part: Value) -> Value:
        if isinstance(part, Array):
            own = Family.TENSOR if part.family is not Family.NDARRAY else Family.NDARRAY if part.shape else family
            return LOST if own is None else Array((length, *part.shape), part.element, own, part.history)
        if is_number(part) and family is not None:
            return Array((length,), part.element if isinstance(part, Number) else "int64", family)
        frame.run.escape(part)
        return part if part is None or isinstance(part, str) else LOST

    return map_parts(frame, result, stack)
