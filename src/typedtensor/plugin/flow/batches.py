"""`f.batched(...)` of an unrolled function: its signature, with a leading axis on some arguments and on the result."""

from dataclasses import replace

from mypy.nodes import CallExpr
from mypy.types import CallableType

from typedtensor.plugin.flow.frame import Frame
from typedtensor.plugin.flow.loosening import rank_of
from typedtensor.plugin.flow.signatures import Argument, call_function, parameters_of
from typedtensor.plugin.lattice import transform
from typedtensor.shapes.decide import differ, merge
from typedtensor.shapes.dims import UNKNOWN, Dim, product
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import Array, Family, Items, Number, Value


def call_batched(frame: Frame, call: CallExpr, signature: CallableType, arguments: list[Argument]) -> Value:
    """Unknown unless the annotations say, for every array, whether it has the batch's axis."""
    length: Dim = UNKNOWN
    single = list(arguments)
    for typ, places in zip(signature.arg_types, parameters_of(signature, arguments), strict=True):
        declared = frame.types.read.declared(typ)
        rank = rank_of(declared.shape) if isinstance(declared, Array) else 0 if isinstance(declared, Number) else None
        for place in places:
            value = arguments[place].value
            if not isinstance(value, Array):
                continue
            if rank is None or rank_of(value.shape) is None:
                return UNKNOWN
            if len(value.shape) == rank + 1:
                size = product(value.shape[:1])
                if differ(length, size):
                    frame.fail(call, ShapeError(f"Cannot batch over axis 0: sizes {length} and {size} differ"))
                    return UNKNOWN
                length = merge(length, size)
                single[place] = replace(arguments[place], value=Array(value.shape[1:], value.element, value.family))

    def stacked(part: Value) -> Value:
        if isinstance(part, Array) and part.shape:
            return Array(
                (length, *part.shape), part.element, Family.NDARRAY if part.family is Family.NDARRAY else Family.TENSOR
            )
        # To mypy the result is `Any`, so there is no class to give a named tuple.
        return part if isinstance(part, Items) and not part.names else UNKNOWN

    result = call_function(frame, call, signature, single)
    frame.call_types.pop(call, None)
    return transform(result, stacked)
