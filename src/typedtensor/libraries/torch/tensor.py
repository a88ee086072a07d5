"""What only a tensor does: measuring, iteration, conversion, and its attributes."""

from collections.abc import Mapping
from typing import Final

from typedtensor.libraries.cases import Case
from typedtensor.libraries.description import AnyRow
from typedtensor.libraries.elements import COMPLEX, FLOATING, PYTHON_SCALARS, kind
from typedtensor.libraries.generalise import size_value
from typedtensor.libraries.operands import as_array, as_shape, is_opaque
from typedtensor.libraries.readers import read_data
from typedtensor.libraries.row import Result, Several
from typedtensor.libraries.torch.elements import CASTS, real, without_width
from typedtensor.libraries.torch.row import TorchRow, overloaded
from typedtensor.shapes.axes import matrix_transpose, permute, require_rank, resolve_axis, unchanged
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import UNKNOWN, Dims, Pattern, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.nesting import fixed
from typedtensor.values.kinds import (
    FALSE,
    SOME_BOOL,
    SOME_INT,
    TRUE,
    Array,
    DType,
    Family,
    Items,
    Number,
    OneOf,
    Repeated,
    Sizes,
    Value,
)


def shape_value(shape: Pattern) -> Value:
    """A `torch.Size`."""
    sizes = fixed(shape)
    return Sizes(shape) if sizes is None else Items(tuple(map(size_value, sizes)))


def _iterate(shape: Dims) -> Result:
    return Several(require_rank(shape, "Iteration", 1)[1:], shape[0])


def _scalar(receiver: Value) -> Value:
    """An element as a Python number."""
    own_kind = kind(as_array(receiver).element)
    return UNKNOWN if own_kind is None else Number(PYTHON_SCALARS[own_kind])


def _only(attempt: str, result: Value = None) -> TorchRow:
    """A conversion that needs exactly one element, at any rank."""

    def rule(receiver: Value, case: Case) -> Value:
        shape = read_data(receiver, case)
        if differ(product(shape), 1):
            raise ShapeError(f"Cannot {attempt.format(show(shape))}: it has {product(shape)} elements")
        return _scalar(receiver) if result is None else result

    return TorchRow("input: value", rule, takes_case=True)


def _to_list(receiver: Value, case: Case) -> Value:
    nested = _scalar(receiver)
    for size in reversed(read_data(receiver, case)):
        nested = Repeated(nested, size, is_list=True)
    return nested


def _to(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """An unknown argument is taken for a device, which is far commoner there than a dtype of another kind."""
    if not args or not isinstance(args[0], Array):
        return UNKNOWN
    element = args[0].element
    for value in (*args[1:], *kwargs.values()):
        if isinstance(value, (DType, Array)):
            element = without_width(value.element)
    may_convert = UNKNOWN in (*args[2:3], kwargs.get("dtype"))
    return Array(args[0].shape, None if may_convert else element, Family.TORCH)


def _type(args: tuple[Value, ...], kwargs: Mapping[str, Value]) -> Value:
    """With no argument it is the name of the type."""
    target = args[1] if len(args) > 1 else kwargs.get("dtype", kwargs.get("other"))
    if target is None or not args or not isinstance(args[0], Array):
        return UNKNOWN
    element = without_width(target.element) if isinstance(target, (DType, Array)) else None
    return Array(args[0].shape, element, Family.TORCH)


def _is_of_kind(wanted: int) -> TorchRow:
    def rule(tensor: Value) -> Value:
        own_kind = kind(as_array(tensor).element)
        return SOME_BOOL if own_kind is None else TRUE if own_kind == wanted else FALSE

    return TorchRow("input: value", rule)


def _is_tensor(value: Value) -> Value:
    if isinstance(value, Array):
        return TRUE if value.family is Family.TORCH else FALSE
    return UNKNOWN if is_opaque(value) and value is not None and not isinstance(value, str) else FALSE


def _constant(value: Value) -> AnyRow:
    return lambda args, kwargs: value


_SAME: Final = TorchRow("input: pattern, *args, **kwargs", unchanged)
_SHAPE: Final = TorchRow("input: pattern", shape_value)
_SIZE: Final = TorchRow("input: data, dim: axis", lambda shape, axis: size_value(shape[resolve_axis(axis, shape)]))
_RANK: Final = TorchRow("input: data", len)

SHARED: dict[str, AnyRow] = {
    "numel": TorchRow("input: data", lambda shape: size_value(product(shape))),
    "clone detach detach_ alias_copy": _SAME,
    "is_floating_point": _is_of_kind(FLOATING),
    "is_complex": _is_of_kind(COMPLEX),
    "is_nonzero": _only("take the truth of {}", SOME_BOOL),
}
FUNCTIONS: dict[str, AnyRow] = {"Size": TorchRow("sizes: value = ()", lambda sizes: shape_value(as_shape(sizes)))}
METHODS: dict[str, AnyRow] = {
    "size": overloaded(lambda args, kwargs: _SIZE if (*args[1:], *kwargs.values()) not in ((), (None,)) else _SHAPE),
    "dim ndimension": _RANK,
    "nelement": SHARED["numel"],
    "__len__": TorchRow("input: data", lambda shape: size_value(require_rank(shape, "len", 1)[0])),
    "__iter__": TorchRow("input: data", _iterate),
    "item": _only("take the only item of {}"),
    "__int__ __index__": _only("convert {} to an int", SOME_INT),
    "__float__": _only("convert {} to a float", Number("float64")),
    "__complex__": _only("convert {} to a complex", Number("complex128")),
    "__bool__": _only("take the truth of {}", SOME_BOOL),
    "tolist": TorchRow("input: value", _to_list, takes_case=True),
    "numpy": TorchRow("input: content, *, force", lambda tensor: as_array(tensor).shape, family=Family.NDARRAY),
    "to": _to,
    "type type_as": _type,
    "contiguous cpu cuda xpu pin_memory requires_grad_ share_memory_ to_dense to_sparse __copy__ __deepcopy__": _SAME,
    **{names: TorchRow("input: pattern", unchanged, element) for names, element in CASTS.items()},
    "is_contiguous is_pinned is_shared": _constant(SOME_BOOL),
    "element_size data_ptr storage_offset get_device": _constant(SOME_INT),
    "backward retain_grad": _constant(None),
}
ATTRIBUTES: dict[str, AnyRow] = {
    "shape": _SHAPE,
    "ndim": _RANK,
    "data": _SAME,
    "grad": lambda args, kwargs: OneOf((Array(as_array(args[0]).shape, None, Family.TORCH), None)),
    "T": TorchRow("input: data", permute),
    "H": TorchRow("input: data", lambda shape: shape and permute(require_rank(shape, "H", 2, 2))),
    "mT mH": TorchRow("input: data", lambda shape: shape and matrix_transpose(shape)),
    "real imag": TorchRow("input: pattern", unchanged, real),
    "dtype": TorchRow("input: value", lambda tensor: DType(as_array(tensor).element)),
    "requires_grad is_cuda is_cpu is_leaf is_meta is_sparse": _constant(SOME_BOOL),
}
EXACT: dict[str, AnyRow] = {
    "is_tensor": TorchRow("obj: value", _is_tensor),
    "jit.is_scripting jit.is_tracing compiler.is_compiling compiler.is_dynamo_compiling compiler.is_exporting "
    "onnx.is_in_onnx_export _dynamo.is_compiling _C._get_tracing_state overrides.has_torch_function "
    "overrides.has_torch_function_unary overrides.has_torch_function_variadic": _constant(FALSE),
}
