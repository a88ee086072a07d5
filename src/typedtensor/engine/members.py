"""Finding the members of a class among its ancestors."""

from typedtensor.values.kinds import LOST, External, Value
from typedtensor.values.objects import ABSENT, Class, Descriptor


def is_foreign(cls: Class) -> bool:
    """Whether this stands in a method resolution order for an ancestor that has no source."""
    return cls.kind == "foreign"


def class_member(cls: Class, name: str, after: Class | None = None) -> Value:
    """What a class has under a name, before any descriptor is applied. `ABSENT` if nothing."""
    ancestors = cls.mro if after is None or after not in cls.mro else cls.mro[cls.mro.index(after) + 1 :]
    inherited: Value = ABSENT
    for ancestor in ancestors:
        if name in ancestor.slots:
            return ancestor.slots[name]
        if ancestor.kind == "foreign":
            if not ancestor.name:
                return LOST
            inherited = External(f"{ancestor.name}.{name}") if inherited is ABSENT else inherited
    return inherited


def is_property(member: Value) -> bool:
    return type(member) is Descriptor and member.kind == "property"


def has_annotation(cls: Class, name: str) -> bool:
    for ancestor in cls.mro:  # noqa: SIM110 (every read of an attribute comes here)
        if name in ancestor.annotations:
            return True
    return False


def derives_from(cls: Class, ancestor: Class) -> bool:
    return any(other.node is ancestor.node and other.name == ancestor.name for other in cls.mro)
