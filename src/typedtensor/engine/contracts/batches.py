"""`f.batched(...)` of an unrolled function: a call of `f` with a leading axis on some arguments and on the result."""

from typedtensor.engine.contracts.declarations import signature_of
from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.registry import models
from typedtensor.notation.forms import ArrayType, Declared, NumberType, SizeType, without_none
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import UNKNOWN, Dim, Pattern, Poly, product
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.unify import split
from typedtensor.values.kinds import LOST, Array, Family, Items, Number, Value
from typedtensor.values.objects import Function, Partial


@models("builtins.function.batched")
def _batched(frame: Frame, call: Call) -> Value:
    """Unknown unless the annotations say, for every array, whether it has the batch's axis."""
    callee, arguments = call.args[0], dict[int | str, Value](enumerate(call.args[1:])) | dict(call.keywords)
    mapped = _mapped(frame, callee, arguments) if call.is_plain else None
    if not mapped:
        return frame.call_unknown(callee, call)
    length: Dim = UNKNOWN
    for key, array in mapped.items():
        size = product(array.shape[:1])
        if differ(length, size):
            frame.fail(call.node, ShapeError(f"Cannot batch over axis 0: sizes {length} and {size} differ"))
            return LOST
        length, arguments[key] = merge(length, size), _row(array)
    positional = tuple(value for key, value in arguments.items() if isinstance(key, int))
    result = frame.call(callee, Call(call.node, positional, {key: arguments[key] for key in call.keywords}))
    has_tensors = any(array.family is not Family.NDARRAY for array in mapped.values())
    return _stacked(frame, result, length, Family.TENSOR if has_tensors else Family.NDARRAY)


def _mapped(frame: Frame, callee: Value, arguments: dict[int | str, Value]) -> dict[int | str, Array] | None:
    """The arguments, by position or keyword, that have one axis more than is declared."""
    function, bound = (callee.function, len(callee.args)) if isinstance(callee, Partial) else (callee, 0)
    if not isinstance(function, Function):
        return None
    parameters = signature_of(frame, function).parameters[bound:]
    types: dict[int | str, Declared] = {name: declared for name, _, declared in parameters}
    types.update((place, typ) for place, (_, kind, typ) in enumerate(parameters) if kind == "positional")
    mapped = {}
    for key, value in arguments.items():
        if isinstance(value, Array) and value.shape != ():
            rank, declared_rank = _rank(value.shape), _declared_rank(types[key]) if key in types else None
            if rank is None or declared_rank is None:
                return None
            if rank == declared_rank + 1:
                mapped[key] = value
    return mapped


def _rank(shape: Pattern) -> int | None:
    return len(shape) if split(shape)[1] is None else None


def _declared_rank(declared: Declared) -> int | None:
    declared = without_none(declared)
    if isinstance(declared, ArrayType):
        return _rank(declared.shape)
    return 0 if isinstance(declared, (NumberType, SizeType)) else None


def _row(array: Array) -> Value:
    if array.family is Family.NDARRAY:
        return Array(array.shape[1:], array.element, array.family, array.history)
    return Array(array.shape[1:], array.element, Family.TENSOR) if array.shape[1:] else Number(array.element)


def _stacked(frame: Frame, result: Value, length: Dim, family: Family) -> Value:
    """`family` is what a stack of numbers belongs to."""
    if isinstance(result, Items):
        items = tuple(_stacked(frame, item, length, family) for item in result.items)
        return Items(items, result.is_list, result.names, result.cls)
    if isinstance(result, (int, Poly, Number)):
        return Array((length,), result.element if isinstance(result, Number) else "int64", family)
    if isinstance(result, Array):
        own = Family.TENSOR if result.family is not Family.NDARRAY else Family.NDARRAY if result.shape else family
        return Array((length, *result.shape), result.element, own, result.history)
    frame.run.escape(result)
    return result if result is None or isinstance(result, str) else LOST
