"""Tests of a value's class: `isinstance`, `issubclass`, `type` and `callable`. None stands for "cannot tell"."""

import abc
import ast
import collections
import collections.abc
import functools
import importlib
import sys
import types
from collections.abc import Iterable
from typing import Final

from typedtensor import libraries
from typedtensor.engine.frame import Frame
from typedtensor.engine.members import class_member, derives_from
from typedtensor.engine.registry import MODELS
from typedtensor.engine.stdlib.dicts import CLASS
from typedtensor.engine.stdlib.namespaces import STANDS_FOR
from typedtensor.engine.stdlib.signatures import function
from typedtensor.engine.unknowns import unknown_from, verdict_on
from typedtensor.shapes.dims import Poly, VariadicDim
from typedtensor.values.array_likes import is_surely_ndarray
from typedtensor.values.kinds import (
    FALSE,
    LOST,
    SPARSE,
    SUBCLASSES,
    TRUE,
    Array,
    DType,
    External,
    Family,
    Items,
    Number,
    OneOf,
    Repeated,
    Sizes,
    Slice,
    Value,
)
from typedtensor.values.objects import (
    ABSENT,
    Class,
    DictObject,
    Function,
    Instance,
    ListObject,
    Members,
    Module,
    Partial,
    Range,
    Stream,
    Subscripted,
)

_STANDARD_MODULES: Final = frozenset(
    ("builtins", "collections", "collections.abc", "enum", "functools", "numbers", "types", "typing")
)
"""The modules whose classes are asked directly, as they are the same in every Python."""
_VIEWS: Final[tuple[type, ...]] = tuple(type(getattr({}, name)()) for name in ("keys", "values", "items"))
_SPECIAL: Final = frozenset(("__len__", "__iter__", "__next__", "__contains__", "__call__", "__reversed__"))
_SCALAR_CLASSES: Final = (bool, int, float, complex, str)
_NUMBER_CLASSES: Final[dict[object, type]] = {"bool": bool, "int64": int, "float64": float, "complex128": complex}
_CLASSES_BY_KIND: Final[dict[type, tuple[type, ...]]] = {
    **{kind: (kind,) for kind in (int, str, types.NoneType, types.EllipsisType)},
    **dict.fromkeys((Items, Repeated, Sizes), (tuple,)),
    Poly: (int,),
    ListObject: (list,),
    Slice: (slice,),
    Range: (range,),
    Members: (set, frozenset),
    Function: (types.FunctionType, type(functools.cache(len))),
    Partial: (types.MethodType, types.BuiltinMethodType, functools.partial),
    Module: (types.ModuleType,),
    Class: (type, abc.ABCMeta),
}


class _ArrayLike:
    """Has the special methods by which the abstract classes of `collections.abc` know an array."""

    __len__ = __iter__ = __contains__ = __getitem__ = len


def _agreed(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None


def _any(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return True if True in distinct else None if None in distinct else False


@functools.cache
def _standard_class(name: str) -> type | None:
    module, _, last = name.rpartition(".")
    if name == "typing.NamedTuple":
        return tuple
    found = getattr(importlib.import_module(module), last, None) if module in _STANDARD_MODULES else None
    found = getattr(found, "__origin__", found)  # `typing.Sequence` is an alias of `collections.abc.Sequence`.
    return found if isinstance(found, type) and found.__module__ != "typing" else None


def standard_classes_of(value: Value) -> tuple[type, ...]:
    """The classes of which a value may be, or nothing if they are not all standard ones."""
    if type(value) is Number:
        cls = _NUMBER_CLASSES.get(value.element)
        if cls is None or value.value is not None:
            return (cls,) if cls else ()
        return {int: (int, bool), float: (float, int)}.get(cls, (cls,))
    if type(value) is DictObject:
        marked = value.slots.get(CLASS, External("builtins.dict"))
        cls = _standard_class(marked.name) if type(marked) is External else None
        return (cls,) if cls else (dict, collections.OrderedDict, collections.defaultdict)
    if type(value) is Stream:
        return _VIEWS if value.is_reusable else (types.GeneratorType, map, zip)
    if type(value) is External and value.name.endswith("()"):
        cls = _standard_class(value.name[:-2])
        return (cls,) if cls and not isinstance(cls, abc.ABCMeta) and cls is not object else ()
    return _CLASSES_BY_KIND.get(type(value), ())


def _is_known_package(name: str) -> bool:
    """Whether a class is in a package whose classes do not claim Python's own objects, or arrays, as instances."""
    package = name.partition(".")[0]
    is_standard = package in sys.stdlib_module_names and not package.startswith(("typing", "types", "abc"))
    return is_standard or package in libraries.UNREAD or package in libraries.PACKAGES


def _family_named(name: str) -> Family | None:
    library = libraries.library_of(name)
    return library.array_classes.get(name) if library else None


def may_be_scalar(array: Array) -> bool:
    return array.family is Family.NDARRAY and all(type(dim) is VariadicDim for dim in array.shape)


def _array_is_instance(array: Array, name: str) -> bool | None:
    if array.family in SUBCLASSES and name in (array.family, Family.NDARRAY):
        return True
    if (family := _family_named(name)) is not None:
        if (array.family, family) == (Family.TENSOR, Family.UNIT_VECTOR):
            return None
        if family is array.family or (array.family, family) == (Family.UNIT_VECTOR, Family.TENSOR):
            return None if may_be_scalar(array) else True
        return False
    if (target := _standard_class(name)) is not None:
        if array.family in SPARSE and (isinstance(target, abc.ABCMeta) or target is dict):
            return None  # The DOK format is a dictionary.
        if target is collections.abc.Hashable or (array.family is Family.ELEMS and isinstance(target, abc.ABCMeta)):
            return None
        return _agreed(
            issubclass(cls, target) for cls in (_ArrayLike, *(_SCALAR_CLASSES if may_be_scalar(array) else ()))
        )
    is_relative = name.partition(".")[0] == array.family.value.partition(".")[0]
    return False if _is_known_package(name) and not is_relative and not may_be_scalar(array) else None


def _inherits_from_named(cls: Class, name: str) -> bool | None:
    """Whether a class with source is a subclass of one without."""
    if name in cls.foreign_bases or cls.slots.get(STANDS_FOR) == name:
        return True
    bases = [_standard_class(base) for base in cls.foreign_bases]
    target = _standard_class(name)
    if target is None:
        is_hookless = _is_known_package(name) and name != "os.PathLike" and not name.startswith("contextlib.")
        return False if is_hookless and None not in bases and not cls.is_open else None
    if any(base and issubclass(base, target) for base in bases):
        return True
    # An abstract class such as `Iterable` knows its subclasses by their methods.
    methods = {name: len for ancestor in cls.mro for name in ancestor.slots if type(name) is str and name in _SPECIAL}
    if target is collections.abc.Hashable:
        return None
    return True if issubclass(type("", (), methods), target) else None if None in bases or cls.is_open else False


def _may_claim_others(cls: Class) -> bool:
    """Whether a class may count as its instances objects that do not inherit from it."""
    has_metaclass = any(getattr(ancestor.node, "keywords", None) for ancestor in cls.mro)
    written = [base.origin if type(base) is Subscripted else base for ancestor in cls.mro for base in ancestor.bases]
    named = [*cls.foreign_bases, *(base.name for base in written if type(base) is External)]
    abstract = ("abc.", "typing.Protocol", "collections.abc.", "numbers.")
    return has_metaclass or any(not base or base.startswith(abstract) for base in named)


def _is_subclass(cls: Class, target: Value) -> bool | None:
    if type(target) is External:
        return _inherits_from_named(cls, target.name)
    if type(target) is not Class:
        return None
    if any(map(libraries.library_of, cls.foreign_bases)) and not derives_from(cls, target):
        return None  # A library's class that has no model may derive from one that has.
    return (
        True if derives_from(cls, target) else None if _may_claim_others(target) or "" in cls.foreign_bases else False
    )


def _alternatives(target: Value) -> tuple[Value, ...] | None:
    """The classes in a tuple or a union of them."""
    if type(target) is Subscripted and target.origin == External("typing.Union"):
        return tuple(External("types.NoneType") if member is None else member for member in target.arguments)
    return target.items if type(target) is Items else None


def is_instance(value: Value, target: Value) -> bool | None:
    if target == External("builtins.object"):
        return True
    if type(value) is OneOf:
        return _agreed(is_instance(member, target) for member in value.members)
    if (alternatives := _alternatives(target)) is not None:
        if (answer := _any(is_instance(value, one) for one in alternatives)) is not None:
            return answer
        standard = tuple(filter(None, (_standard_class(one.name) for one in alternatives if type(one) is External)))
        classes = standard_classes_of(value)  # A number may be surely an `int` or a `float`, yet not surely either.
        return True if classes and all(issubclass(cls, standard) for cls in classes) else None
    if type(value) is Instance:
        answer = _is_subclass(value.cls, target)
        return answer if answer or value.is_exact else None
    if type(value) is Items and type(value.cls) is Class:
        return _is_subclass(value.cls, target)
    if type(value) is Array and value.history.is_assumed:
        return None
    classes = standard_classes_of(value)
    if type(target) is Class and (classes or type(value) is Array):
        if target.foreign_bases == ("",) and target.scope.module.path.startswith(libraries.__path__[0]):
            return False  # A model's unknown base stands only for the members that it leaves out.
        is_plain = not target.foreign_bases or value is None or type(value) in (int, str)
        return False if is_plain and not _may_claim_others(target) and type(value) is not Class else None
    if type(target) is DType:
        return False if classes and not issubclass(classes[0], _SCALAR_CLASSES) else None
    if type(target) is not External:
        return None
    if type(value) is Array:
        return _array_is_instance(value, target.name)
    if type(value) is External and value.name == f"{target.name}()":
        return True
    if type(value) is External and (library := libraries.library_of(value.name)):
        made = library.objects.values()  # None of these classes derives from another, or from one of Python's.
        is_other = target.name in made or _standard_class(target.name) is not None
        return False if is_other and value.name.removesuffix("()") in made and value.name.endswith("()") else None
    return _standard_is_instance(classes, target.name) if classes else None


def _standard_is_instance(classes: tuple[type, ...], name: str) -> bool | None:
    if (target := _standard_class(name)) is not None:
        return _agreed(issubclass(cls, target) for cls in classes)
    library = libraries.library_of(name)
    if library and name not in library.array_classes and classes[0] in (bool, int, float, complex, tuple):
        return None  # A number may be one of the library's scalars, and a shape may be of a class of its own.
    return False if _is_known_package(name) and type not in classes else None


def _as_value(answer: bool | None, *operands: Value) -> Value:
    return verdict_on(operands) if answer is None else TRUE if answer else FALSE


@function("builtins.isinstance")
def _isinstance(frame: Frame, node: ast.AST, value: Value, target: Value, /) -> Value:
    return _as_value(is_instance(value, target), value)


def _class_is_subclass(cls: Value, target: Value) -> bool | None:
    if (alternatives := _alternatives(target)) is not None:
        return _any(_class_is_subclass(cls, one) for one in alternatives)
    if type(cls) is Class:
        return _is_subclass(cls, target)
    if type(cls) is not External or type(target) is not External:
        return None
    child, parent = _standard_class(cls.name), _standard_class(target.name)
    return issubclass(child, parent) if child and parent else True if cls == target else None


@function("builtins.issubclass")
def _issubclass(frame: Frame, node: ast.AST, cls: Value, target: Value, /) -> Value:
    return _as_value(_class_is_subclass(cls, target))


@function("builtins.type")
def _type(frame: Frame, node: ast.AST, value: Value, /) -> Value:
    if type(value) is Instance:
        name = value.cls.slots.get(STANDS_FOR)
        return External(name) if type(name) is str else value.cls if value.is_exact else LOST
    if type(value) is Items and value.names:
        return value.cls or LOST
    if is_surely_ndarray(value):
        return External(Family.NDARRAY.value)
    classes = standard_classes_of(value)
    if len(classes) != 1:
        return unknown_from(value)
    module = "types" if value is None or value is ... or type(value) is Module else classes[0].__module__
    name = {"ellipsis": "EllipsisType", "module": "ModuleType"}.get(classes[0].__name__, classes[0].__name__)
    return External(f"{module}.{name}")


@function("builtins.callable")
def _callable(frame: Frame, node: ast.AST, value: Value, /) -> Value:
    if type(value) is External and (value.name in MODELS or libraries.find_row(value.name)):
        return TRUE
    if type(value) is Instance and class_member(value.cls, "__call__") is not ABSENT:
        return TRUE
    return _as_value(is_instance(value, External("collections.abc.Callable")), value)
