"""The one door into a trace. Traced code gets no object that has not come through `admit`.

So nothing stale or impure can enter a program unnoticed: a value is an input, or a guarded constant, or a proxy
that refuses to be used.
"""

import copy
import dataclasses
import enum
import functools
import numbers
import operator
import types
import typing
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from typedtensor.compiler.limits import MOST_ARRAY_ELEMENTS, MOST_INTEGER, is_input
from typedtensor.compiler.plan import Read, array_of
from typedtensor.compiler.program import DTYPES
from typedtensor.compiler.tracing import protocols  # noqa: F401 (It completes the classes of traced values.)
from typedtensor.compiler.tracing.class_proxies import class_proxy, needs_proxy
from typedtensor.compiler.tracing.functions import Function
from typedtensor.compiler.tracing.graph import RunPlainly, TooLarge, current_graph
from typedtensor.compiler.tracing.guards import current_guards
from typedtensor.compiler.tracing.nested import map_nested
from typedtensor.compiler.tracing.numpy_names import numpy_proxy
from typedtensor.compiler.tracing.proxies import (
    FixedProxy,
    Namespace,
    OutsideDict,
    OutsideList,
    OutsideSet,
    Proxy,
    Substitute,
    TypeProxy,
    real_class,
    real_form,
    real_type,
)
from typedtensor.compiler.tracing.shadows import can_shadow, is_library, make_shadow, shadow_of_object
from typedtensor.compiler.tracing.substitutes import SUBSTITUTES, CheckedAtTraceTime
from typedtensor.compiler.tracing.values import (
    PYTHON_NUMBERS,
    TracedArray,
    TracedNumber,
    TracedScalar,
    as_traced,
    call_checked,
)
from typedtensor.runtime.dispatch.entry import Entry
from typedtensor.runtime.storage import Storage, blank_tensor
from typedtensor.runtime.tensors.tensor_type import TensorType
from typedtensor.runtime.validation.checking import Contract

_VALUES = (int, bool, str, bytes, type(None), type(...), type(NotImplemented))
_NUMPY_VALUES = (np.number, np.bool_, np.dtype)
_SUBSTITUTABLE = (types.FunctionType, types.BuiltinFunctionType, types.MethodWrapperType, type)
_FLOATS = (float, np.float64, np.float32)

# These only compute with what they are given, which has been admitted.
_PURE_BUILTINS = """
    abs all any bin chr divmod format iter len next ord pow repr round setattr sorted sum __new__
    classmethod complex enumerate filter frozenset list map object property range reversed set slice
    staticmethod str bytes super tuple zip NoneType
"""
_PURE_MODULES = ("math", "_operator", "operator", "itertools", "fractions")
_PURE = (functools.reduce, functools.partial, copy.copy, copy.deepcopy, typing.cast)
# The parts of typedtensor that see only types and shapes, and run as they are.
_BLIND_MODULES = ("typedtensor.shapes", "typedtensor.runtime.tensors.declarations")


def admit(value: Any, read: Read | None) -> Any:
    """What traced code gets for `value`. `read` is where it was found, or None if it is known not to change."""
    if read is None and id(value) in _library_code:
        return _library_code[id(value)][1]
    if read and read.argument is not None and _is_users_function(value) and not current_guards().compares_identity:
        current_guards().guard(read, "type", types.FunctionType)
        return Function(value, admit, read)
    if _is_code(value):
        if read:
            current_guards().guard(read, "is", value)
        return _admit_code(value)
    if read is None:
        return _admit_fixed(value)
    guards = current_guards()
    if type(value) in _FLOATS or _is_integer_input(value, read):
        return guards.once("data", read, functools.partial(_admit_number, value, read))
    if type(value) in _VALUES or isinstance(value, np.integer | np.bool_ | np.dtype) or _is_plain_enum(type(value)):
        guards.guard(read, "equals", value)
        return value
    if isinstance(value, np.inexact) or type(value) in (complex, range) or type(value).__module__ == "fractions":
        _guard_by(repr, value, read)
        return value
    read = guards.first_read(value, read)
    proxy = guards.once("data", read, lambda: _admit_object(value, read))
    guards.origins[id(proxy)] = (proxy, read)
    return proxy


def _is_users_function(value: object) -> bool:
    if type(value) is not types.FunctionType:
        return False
    package = str(value.__globals__.get("__name__")).partition(".")[0]
    return package not in ("typedtensor", "numpy") and not _is_pure(value) and value not in _SUBSTITUTES


def _is_integer_input(value: Any, read: Read) -> bool:
    """A bool is a constant, as it can ask for only one more kernel, unless it changes within a batch."""
    guards, cls = current_guards(), type(value)
    if cls in (bool, np.bool_):
        return guards.varies(read)
    fits = abs(value) <= MOST_INTEGER if cls is int else isinstance(value, np.integer) and np.dtype(cls) in DTYPES
    return fits and (guards.traces_ints or guards.varies(read))


def _guard_by(summarise: Any, value: object, read: Read) -> None:
    guards = current_guards()
    guards.guard(read, "type", type(value))
    guards.guard(guards.read("call", read, summarise), "equals", summarise(value))


def _admit_number(value: Any, read: Read) -> Any:
    guards = current_guards()
    if read not in guards.pinned:
        nodes = guards.input(read, value, np.dtype(type(value)))
        return TracedNumber(nodes) if type(value) in PYTHON_NUMBERS else TracedScalar(nodes)
    if type(value) in _FLOATS and (value == 0 or value != value):
        _guard_by(repr, value, read)  # `==` is wrong about -0.0 and NaN
    else:
        guards.guard(read, "equals", value)
    return value


def _admit_object(value: Any, read: Read) -> Any:
    guards, cls = current_guards(), type(value)
    if cls is np.ndarray or (isinstance(value, Storage) and is_library(cls.__module__)):
        return _admit_array(value, read)
    guards.guard(read, "type", cls)

    def attribute(name: str) -> Any:
        return admit(getattr(value, name), guards.read("attribute", read, name))

    if isinstance(value, np.ndarray | Storage):
        raise RunPlainly(f"a {cls.__name__} has arithmetic of its own, which is not traced")
    if cls in (list, tuple) or (isinstance(value, tuple) and can_shadow(cls) and not hasattr(value, "__dict__")):
        guards.guard(read, "length", len(value))
        items = [admit(item, guards.read("item", read, index)) for index, item in enumerate(value)]
        return OutsideList(items) if cls is list else tuple.__new__(admit(cls, None), items)
    if cls in (dict, OrderedDict, types.MappingProxyType):
        return OutsideDict(value, read, admit)
    if cls in (set, frozenset) and all(type(item) in _VALUES for item in value):
        _guard_by(repr, value, read)
        return value if cls is frozenset else OutsideSet(value)
    if cls is slice:
        return slice(attribute("start"), attribute("stop"), attribute("step"))
    if cls is types.MethodType:
        return types.MethodType(attribute("__func__"), attribute("__self__"))
    if _is_partial(value):
        return functools.partial(attribute("func"), *attribute("args"), **attribute("keywords"))
    if can_shadow(cls) and not isinstance(value, tuple):
        return shadow_of_object(admit(cls, None), value, read)
    return Proxy(value)


def _admit_array(value: Any, read: Read) -> Any:
    guards, array = current_guards(), array_of(value)
    if not is_input(array):
        _guard_by(_is_input, value, read)
        if array.size > MOST_ARRAY_ELEMENTS:
            raise TooLarge(f"an array of shape {array.shape} is large enough for NumPy to be about as fast")
        raise TooLarge(f"kernels do not take an array of shape {array.shape} and dtype {array.dtype}")
    if read in guards.pinned:
        nodes = current_graph().constants(array.astype(array.dtype.char))
        nodes.setflags(write=False)
        _guard_by(_contents, value, read)
    else:
        nodes = guards.input(read, value, np.dtype(array.dtype.char))
    if type(value) is np.ndarray:
        return TracedArray(nodes)
    tensor = _allocate(type(value))
    tensor._array = TracedArray(nodes)
    return tensor


def _is_input(value: Any) -> bool:
    return is_input(array_of(value))


def _contents(value: Any) -> tuple[object, ...]:
    array = array_of(value)
    return array.shape, array.dtype, array.tobytes()


def _allocate(cls: type) -> Any:
    return object.__new__(admit(real_class(cls), None))


def _admit_fixed(value: Any) -> Any:
    """Data of typedtensor itself, or a constant of NumPy. Classes in its tables must be the sandbox's."""
    if type(value) in (dict, list, tuple):
        return map_nested(lambda item: admit(item, None), value)
    if callable(value):  # a bound method or the like, which has state
        return admit(value, current_guards().fixed(value))
    if type(value) is Contract:
        return CheckedAtTraceTime(value)
    return as_traced(value) if type(value) is np.ndarray else value


def _is_code(value: object) -> bool:
    """Whether identity is all there is to guard."""
    if _is_partial(value) or type(value) is types.MethodType:
        return False
    is_object = not isinstance(value, type | Entry) and callable(value) and can_shadow(type(value))
    if is_object and type(value).__module__ != "typing":
        return False
    return callable(value) or isinstance(value, types.ModuleType) or _is_annotation(value) or _is_numpy_object(value)


def _is_partial(value: object) -> bool:
    return type(value) is functools.partial or (
        isinstance(value, functools.partial) and is_library(type(value).__module__)
    )


def _is_numpy_object(value: object) -> bool:
    return type(value).__module__.startswith("numpy.") and not isinstance(value, (*_NUMPY_VALUES, np.ndarray))


def _is_annotation(value: object) -> bool:
    return isinstance(value, types.GenericAlias | types.UnionType) or type(value).__module__ == "typing"


def _is_plain_enum(cls: object) -> bool:
    """An enum's methods could read anything, and so could those of its values."""
    if not isinstance(cls, enum.EnumType):
        return False
    own = [raw for base in cls.__mro__ if base.__module__ not in ("enum", "builtins") for raw in vars(base).values()]
    functions = [getattr(raw, "fget", None) or getattr(raw, "__func__", raw) for raw in own]
    if any(isinstance(function, types.FunctionType) and function.__module__ != "enum" for function in functions):
        return False
    members: Iterable[enum.Enum] = cls.__members__.values()
    has_attributes = any(not name.startswith("_") for member in members for name in vars(member))
    return not has_attributes and all(isinstance(member.value, numbers.Number | str) for member in members)


def _is_plain_exception(cls: type) -> bool:
    """An exception with methods or attributes of its own could do or hold anything."""
    own = [
        base for base in cls.__mro__ if base.__module__.partition(".")[0] not in ("builtins", "numpy", "typedtensor")
    ]
    is_bare = all(name.startswith("__") and not callable(raw) for base in own for name, raw in vars(base).items())
    return issubclass(cls, BaseException) and is_bare


_library_code: dict[int, tuple[object, Any]] = {}


def _admit_code(value: Any) -> Any:
    """One proxy for each object, so that `is` works. Those of typedtensor's own code serve every trace."""
    if isinstance(value, Entry):
        return _admit_code(value.definition)
    if id(value) in _library_code:
        return _library_code[id(value)][1]
    if _is_lasting_library_code(value):
        return _library_code.setdefault(id(value), (value, _code_proxy(value)))[1]
    return current_guards().once("code", value, lambda: _code_proxy(value))


def _is_lasting_library_code(value: object) -> bool:
    """A closure may be made anew for each call, and may hold the user's objects."""
    if type(value) is types.FunctionType:
        return not value.__closure__ and "<" not in value.__qualname__ and is_library(value.__globals__.get("__name__"))
    return isinstance(value, type) and is_library(value.__module__)


def _code_proxy(value: Any) -> Any:
    if isinstance(value, types.ModuleType):
        return Namespace(value, admit)
    if _is_annotation(value) and not isinstance(value, type):
        return _Annotation(value)
    if isinstance(value, type) and needs_proxy(value):
        return class_proxy(value)
    if isinstance(value, _SUBSTITUTABLE) and value in _SUBSTITUTES:
        return Substitute(value, _SUBSTITUTES[value])
    if isinstance(value, types.FunctionType) and "traced_form" in vars(value):
        return Substitute(value, value.traced_form)  # type: ignore[attr-defined]
    if (proxy := numpy_proxy(value)) is not None:
        return proxy
    if _is_pure(value):
        return value
    module = value.__globals__.get("__name__") if isinstance(value, types.FunctionType) else _module_of(value)
    if str(module).startswith(_BLIND_MODULES) or (is_library(module) and hasattr(value, "cache_info")):
        return value if isinstance(value, type) else Substitute(value, functools.partial(_call_blindly, value))
    if isinstance(value, types.FunctionType):
        return Function(value, admit)
    return make_shadow(value, admit) if isinstance(value, type) and can_shadow(value) else FixedProxy(value)


def _module_of(value: object) -> object:
    return getattr(value, "__module__", None)


def _is_pure(value: Any) -> bool:
    if isinstance(value, type) and (_is_plain_exception(value) or _is_plain_enum(value) or value is Storage):
        return True
    module = _module_of(value)
    if module == "builtins" or getattr(value, "__self__", None) is tuple:
        return value.__name__ in _PURE_BUILTINS.split()
    is_slot = getattr(value, "__objclass__", None) in (tuple, object)
    is_stateless = isinstance(value, type | types.BuiltinFunctionType | operator.itemgetter | operator.attrgetter)
    return is_slot or (is_stateless and module in _PURE_MODULES) or any(value is function for function in _PURE)


def _call_blindly(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    result = function(*real_form(args), **real_form(kwargs))
    return admit(result, None) if isinstance(result, types.ModuleType) else result


class _Annotation(TypeProxy):
    """A subscripted class or another construct of `typing`. A tensor type can be called."""

    def __getitem__(self, arguments: Any) -> "_Annotation":
        return _Annotation(self._real[real_form(arguments)])

    def __or__(self, other: object) -> "_Annotation":
        return _Annotation(self._real | real_form(other))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        origin = typing.get_origin(self._real)
        if isinstance(self._real, TensorType):
            return admit(origin.__new__, None)(self._real, *args, **kwargs)
        return admit(origin, None)(*args, **kwargs) if isinstance(origin, type) else self._refuse()

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._real, name)
        if not (isinstance(self._real, TensorType) and isinstance(method, types.MethodType)):
            return self._refuse()
        return functools.partial(admit(method.__func__, None), self._real)


def _replace(instance: Any, /, **changes: Any) -> Any:
    """`dataclasses.replace`, without a guard for each thing that it looks at."""
    fields = call_checked(dataclasses.fields, real_type(instance))
    kept = {field.name: getattr(instance, field.name) for field in fields if field.init and field.name not in changes}
    return type(instance)(**kept, **changes)


_SUBSTITUTES: dict[object, Callable[..., Any]] = {
    **SUBSTITUTES,
    type: lambda value: admit(real_type(value), None),
    dataclasses.replace: _replace,
    object.__new__: _allocate,
    blank_tensor: lambda: _allocate(type(blank_tensor())),
}
