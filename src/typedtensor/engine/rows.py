"""Applying a library's rows to the engine's values."""

import ast
import dataclasses
import functools
from collections.abc import Mapping
from typing import Final
from weakref import ref

from typedtensor.engine import names
from typedtensor.engine.facts import Reshape
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.results import SHAPE
from typedtensor.engine.silent_broadcasts import check_broadcast
from typedtensor.engine.silent_reorders import check_order
from typedtensor.engine.unknowns import as_loaded, outline, unknown_from
from typedtensor.libraries import AnyRow, find_attribute, find_row, library_of
from typedtensor.libraries.description import Library
from typedtensor.libraries.elements import FLOATING, OBJECT, kind
from typedtensor.libraries.type_names import TELL_SEQUENCES_APART
from typedtensor.shapes.dims import ANY_AXES, ANY_SHAPE, UNKNOWN, Poly, Variable, symbol
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.array_likes import converted
from typedtensor.values.joins import join_all
from typedtensor.values.kinds import (
    LOST,
    NO_HISTORY,
    SOME_TEXT,
    SPARSE,
    SUBCLASSES,
    Array,
    Callback,
    DType,
    External,
    Family,
    History,
    Items,
    Number,
    OneOf,
    Repeated,
    Sizes,
    Slice,
    Untracked,
    Value,
)
from typedtensor.values.objects import Function, Instance, ListObject, Partial, Range, Stream
from typedtensor.values.sequences import as_kind, length_of
from typedtensor.values.substitution import sizes_in, substitute_in

_AS_THEY_ARE: Final = frozenset((int, str, Number, type(None), type(...), DType))
_PYTHON_DTYPES: Final = {
    "builtins.bool": DType("bool"),
    "builtins.int": DType("int64"),
    "builtins.float": DType("float64"),
    "builtins.complex": DType("complex128"),
    "builtins.object": DType(OBJECT),
    "builtins.str": DType(OBJECT),
}
_DEEPEST: Final = 32
_MOST_PARTS: Final = 20_000
_NO_KEYWORDS: Final[Mapping[str, Value]] = {}


@functools.lru_cache(maxsize=4096)
def member_row_name(own: Family, member: str, is_attribute: bool = False) -> str | None:
    """The name of the row for an array's method or attribute, if there is one."""
    families = (own, Family.TENSOR) if own is Family.UNIT_VECTOR else (own,)
    find = find_attribute if is_attribute else find_row
    return next((name for family in families if find(name := f"{family}.{member}")), None)


class _Freezer:
    """Turns the arguments of one call into what rows take, and notes where they come from."""

    def __init__(self, frame: Frame, node: ast.AST, takes_iterators: bool = False, name: str = "") -> None:
        self._name, self._library = name, library_of(name) if name else None
        self._frame, self._node, self._takes_iterators = frame, node, takes_iterators
        self._parts = 0
        self.is_assumed = self.has_assumed_axes = self.is_about_counts = self.has_subclass = False
        self.functions: list[Value] = []

    def freeze(self, value: Value, depth: int = 0) -> Value:
        if type(value) in _AS_THEY_ARE:
            self.is_assumed |= type(value) is Number and value.is_hinted
            return value
        if type(value) is Array:
            if value.family in SUBCLASSES:
                if self._library is None or self._library.with_subclasses is None:
                    return UNKNOWN
                self.has_subclass = True
            elif value.family in SPARSE and (self._library is None or not self._library.takes_sparse):
                return UNKNOWN
            if value.history is not NO_HISTORY:
                self.is_assumed |= value.history.is_assumed
                self.has_assumed_axes |= value.history.is_assumed and value.shape != ()
                self.is_about_counts |= value.history.is_about_counts
            return self._frame.run.facts.narrow(value)
        self._parts += 1
        if depth > _DEEPEST or self._parts > _MOST_PARTS:
            return UNKNOWN
        if type(value) is ListObject:
            value = value.content
        elif type(value) is Range or (type(value) is Stream and self._takes_iterators):
            value = as_kind(self._frame.iterate(value, self._node), is_list=True)
        if type(value) is Items:
            return Items(tuple([self.freeze(item, depth + 1) for item in value.items]), value.is_list, value.names)
        if type(value) is Slice:
            return Slice(self.freeze(value.start), self.freeze(value.stop), self.freeze(value.step))
        if type(value) is Repeated:
            # `list[float]` is also written of nested lists.
            self.has_assumed_axes |= type(value.item) is Number and value.item.is_hinted
            value = Repeated(self.freeze(value.item, depth + 1), value.length, value.is_list)
        if isinstance(value, (Repeated, Poly, Sizes)):
            return self._frame.run.facts.narrow(value)
        if type(value) is OneOf:
            members = value.members
            if self._library is not None and self._library.refuses_none(self._name) and Array in map(type, members):
                members = tuple(member for member in members if member is not None)
            joined = join_all(self.freeze(member, depth + 1) for member in members)
            return UNKNOWN if isinstance(joined, (OneOf, Untracked)) else joined
        if type(value) is External:
            if self._name and (array := converted(value)) and not self._name.endswith(TELL_SEQUENCES_APART):
                return self.freeze(array)
            return _external(value)
        if isinstance(value, (Function, Partial)) or (type(value) is Instance and not depth):
            self.functions.append(value)
            place = len(self.functions) - 1
            return UNKNOWN if type(value) is Instance else Callback(functools.partial(_call_back, ref(self), place))
        return UNKNOWN

    def call_back(self, place: int, args: tuple[Value, ...], keywords: Mapping[str, Value]) -> Value:
        frame, function = self._frame, self.functions[place]
        given = {name: thaw(frame, value) for name, value in keywords.items()}
        call = Call(self._node, tuple(thaw(frame, value) for value in args), given)
        return freeze(frame, frame.call(function, call))


def _call_back(freezer: ref[_Freezer], place: int, args: tuple[Value, ...], keywords: Mapping[str, Value]) -> Value:
    """Rows remember their arguments, and a strong reference there would keep every loaded module alive."""
    living = freezer()
    return UNKNOWN if living is None else living.call_back(place, args, keywords)


def _external(value: External) -> Value:
    if value.name in _PYTHON_DTYPES:
        return _PYTHON_DTYPES[value.name]
    library = library_of(value.name)
    if library is None or value == SOME_TEXT:
        return UNKNOWN
    if value.name in library.dtypes:
        return DType(library.dtypes[value.name])
    return Callback(library.rows[value.name]) if value.name in library.rows and not value.bound else UNKNOWN


def freeze(frame: Frame, value: Value) -> Value:
    return _Freezer(frame, frame.statement).freeze(value)


def thaw(frame: Frame, value: Value, history: History = NO_HISTORY) -> Value:
    """A row's result as one of the engine's values."""
    if type(value) is Array:
        return value if value.history is history else Array(value.shape, value.element, value.family, history)
    if type(value) is Items:
        value = Items(tuple([thaw(frame, item, history) for item in value.items]), value.is_list, value.names)
    elif type(value) is Repeated:
        value = Repeated(frame.run.item_for([thaw(frame, value.item, history)]), value.length, value.is_list)
    elif type(value) is Slice:
        return Slice(thaw(frame, value.start), thaw(frame, value.stop), thaw(frame, value.step))
    else:
        return LOST if value is UNKNOWN or type(value) is Callback else value
    return frame.run.new_list(value) if value.is_list else value


def apply_method(frame: Frame, node: ast.AST, array: Array, method: str, *args: Value) -> Value:
    name = member_row_name(array.family, method)
    return apply_row(frame, node, name, (array, *args)) if name else LOST


def apply_row(
    frame: Frame, node: ast.AST, name: str, args: tuple[Value, ...], keywords: Mapping[str, Value] = _NO_KEYWORDS
) -> Value:
    """The result of a library's operation. After a failure it is unknown, so that one mistake gives one error."""
    run, library = frame.run, library_of(name)
    row = None if library is None else library.rows.get(name) or library.attributes.get(name)
    if library is None or not run.is_reachable or (row is None and name not in library.exact):
        return LOST
    freezer = _Freezer(frame, node, library.takes_iterators(name), name)
    frozen = tuple([freezer.freeze(value) for value in args])
    named = {key: freezer.freeze(value) for key, value in keywords.items()} if keywords else keywords
    if freezer.has_subclass and library.with_subclasses is not None:
        row = functools.partial(library.with_subclasses, name)
    try:
        result = library.exact[name](frozen, named) if name in library.exact and not freezer.has_subclass else UNKNOWN
        if result is UNKNOWN and row is not None:
            result = row(frozen, named)
    except ShapeError as error:
        is_doubtful = freezer.has_assumed_axes or (freezer.is_assumed and _has_only_scalars(frozen))
        if _has_list_to_be_filled(node, args):
            return LOST
        if row is None or not is_doubtful or _rests_on_inferred_sizes(row, frozen, named):
            frame.fail(node, error, library.raises(name))
        # Variables that differ may still be equal in some run. With none, only the handler's path goes on.
        is_certain = not freezer.is_assumed and not any(sizes_in(Items((*frozen, *named.values()))))
        if is_certain and run.is_caught(library.raises(name)):
            run.is_reachable = False
        return LOST
    finally:
        for function in freezer.functions:
            _after_callbacks(frame, function)
    if name in library.warnings:
        try:
            library.warnings[name](frozen, named)
        except ShapeError as warning:
            frame.report(node, SHAPE, str(warning), warning.hint)
    if result is UNKNOWN:
        return unknown_from(*args)
    if type(result) is Array:
        if UNKNOWN not in result.shape and result.shape != ANY_SHAPE and result.shape:
            run.reward((node, outline(result.shape)))
        if len(result.shape) == 2 == len(frozen) and result.shape[0] == result.shape[1] and row is not None:
            check_broadcast(frame, node, library, row, frozen, result)
        if name in library.layouts:
            check_order(frame, node, library, name, frozen, named, result)
    return thaw(frame, result, _history(frame, freezer, frozen, result))


def _has_list_to_be_filled(node: ast.AST, args: tuple[Value, ...]) -> bool:
    """Whether an empty list is handed to a function. Code that was lost track of, or earlier rounds, may fill it."""
    given = node.args if type(node) is ast.Call else ()
    is_empty = any(type(value) is ListObject and length_of(value.content) == 0 for value in args)
    return is_empty and bool(given) and ast.List not in map(type, given)


def _has_only_scalars(args: tuple[Value, ...]) -> bool:
    return all(value.shape == () for value in args if type(value) is Array)


def _after_callbacks(frame: Frame, function: Value) -> None:
    """A library may call a function any number of times. An object that is not callable is only read."""
    if type(function) is not Instance or any("__call__" in cls.slots for cls in function.cls.mro):
        frame.run.escape(function, is_kept=False)
        frame.run.run_unknown_code()


def _history(frame: Frame, freezer: _Freezer, args: tuple[Value, ...], result: Value) -> History:
    is_about_counts = False
    if type(result) in (Array, Number) and getattr(result, "element", None) == "bool":
        elements = [value.element for value in args if isinstance(value, (Array, Number))]
        is_about_counts = freezer.is_about_counts or not any(e == "bool" or kind(e) == FLOATING for e in elements)
    born = frame.run.modules.reshapes if frame.run.facts.reshapes else 0
    is_assumed = freezer.has_assumed_axes or (freezer.is_assumed and getattr(result, "shape", None) == ())
    # Whatever it was given, a library's class gives back a true array. A hinted scalar may still be an array.
    is_assumed = is_assumed and not (freezer.has_assumed_axes and frame.scope.module.is_model)
    if born or is_about_counts or is_assumed:
        return History(born, (), is_assumed, is_about_counts)
    return NO_HISTORY


def _rests_on_inferred_sizes(row: AnyRow, args: tuple[Value, ...], keywords: Mapping[str, Value]) -> bool:
    """Whether a failure is of `n` against `n + 1`, and so does not depend on the class of an assumed array."""

    def vague(value: Value) -> Value:
        return substitute_in(
            value, lambda name: UNKNOWN if isinstance(name, Variable) and name.is_inferred else symbol(name)
        )

    try:
        row(tuple(map(vague, args)), {key: vague(value) for key, value in keywords.items()})
    except ShapeError:
        return False
    return True


def call_library(frame: Frame, library: Library, callee: External, call: Call) -> Value:
    """A function or method of an array library."""
    name, call = callee.name, call.after(*callee.bound)
    if name in library.objects:
        return External(f"{library.objects[name]}()")
    if name in library.converters and call.args and type(first := call.args[0]) is Instance:
        return _convert(frame, library, name, call, first)
    result = _call_row(frame, library, name, call)
    if name in library.reshapers and call.args:
        result = _after_resizing(frame, call.args[0], result)
        method = getattr(call.node, "func", None)
        if callee.bound and type(result) is Array and type(method) is ast.Attribute:
            _rebind(frame, method, name, result)
    elif library.resizes_out and (out := call.keywords.get("out")) is not None:
        for array in out.items if type(out) is Items else (out,):
            result = _after_resizing(frame, array, result) if type(array) is Array else result
    return result


def _convert(frame: Frame, library: Library, name: str, call: Call, instance: Instance) -> Value:
    """A call whose first argument, if it is of a model class, stands for what its `__array__` gives."""
    is_described = instance.cls.scope.module.is_model
    if not is_described or not any("__array__" in cls.slots for cls in instance.cls.mro):
        return _call_row(frame, library, name, call)
    array = frame.call_method(instance, "__array__", call.node)
    result = _call_row(frame, library, name, dataclasses.replace(call, args=(array, *call.args[1:])))
    return as_loaded(result, array.history.reasons[0]) if type(array) is Array and array.history.reasons else result


def _rebind(frame: Frame, method: ast.Attribute, name: str, result: Array) -> None:
    """The variable that a method was called on is known to hold the array that it reshaped."""
    if name.endswith(f".{method.attr}"):
        names.refine(frame, method.value, result)


def _after_resizing(frame: Frame, array: Value, result: Value) -> Value:
    """Note that an array has taken on the shape of a result, and give that result."""
    if has_same_shape(array, result):
        return result
    reshape_in_place(frame, array)
    if type(result) is not Array:
        return result
    return thaw(frame, result, result.history._replace(born=frame.run.modules.reshapes))


def has_same_shape(first: Value, second: Value) -> bool:
    if type(first) is not Array or type(second) is not Array:
        return False
    return first.shape == second.shape and UNKNOWN not in first.shape and ANY_AXES not in first.shape


def _call_row(frame: Frame, library: Library, name: str, call: Call) -> Value:
    args = list(call.args)
    for place in call.starred:
        # Unknown sizes can stand among the others only where a row takes a shape as separate arguments.
        signature = getattr(library.rows.get(name), "signature", "*shape: sizes" if name.endswith(".reshape") else "")
        if "*shape: sizes" not in signature and "*args: shape" not in signature:
            return LOST
        args[place] = args[place] if type(args[place]) is Sizes else Sizes(ANY_SHAPE)
    return LOST if call.has_more_keywords else apply_row(frame, call.node, name, tuple(args), call.keywords)


def reshape_in_place(frame: Frame, array: Value) -> None:
    run = frame.run
    run.modules.reshapes += 1
    run.impurities += 1
    shape, family = (array.shape, array.family) if type(array) is Array else (ANY_SHAPE, Family.NDARRAY)
    run.facts = run.facts.after_reshape(Reshape(run.modules.reshapes, shape, family))
