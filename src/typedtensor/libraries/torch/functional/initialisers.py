"""`torch.nn.init`, whose functions fill a tensor and give it back."""

from typedtensor.libraries.generalise import size_value
from typedtensor.libraries.row import Result
from typedtensor.libraries.torch.functional.features import unchanged
from typedtensor.libraries.torch.functional.rows import named, plain
from typedtensor.shapes.dims import Dim, Dims, product
from typedtensor.shapes.features import divide_evenly, take_rank
from typedtensor.values.kinds import SOME_FLOAT

_OPTIONS = "*options, **kwargs"


def _fill_weights(name: str, shape: Dims) -> Dims:
    return shape if 0 in shape else take_rank(name, shape, 2, role="tensor")


def _dirac(name: str, shape: Dims, groups: Dim) -> Dims:
    divide_evenly(name, take_rank(name, shape, 3, 5, "tensor")[0], groups, "output channels")
    return shape


def _fans(name: str, shape: Dims) -> Result:
    outputs, inputs, *kernel = take_rank(name, shape, 2, role="tensor")
    return [size_value(inputs * product(kernel)), size_value(outputs * product(kernel))]


ROWS = {
    **dict.fromkeys(
        ("constant_", "normal_", "ones_", "trunc_normal_", "uniform_", "zeros_"),
        plain(f"tensor: kept, {_OPTIONS}", unchanged),
    ),
    **named(
        "kaiming_normal_ kaiming_uniform_ orthogonal_ xavier_normal_ xavier_uniform_",
        f"tensor: data, {_OPTIONS}",
        _fill_weights,
    ),
    **named("eye_ sparse_", f"tensor: data, {_OPTIONS}", lambda name, shape: take_rank(name, shape, 2, 2, "tensor")),
    **named("dirac_", "tensor: batch, groups: size = 1", _dirac),
    **named("_calculate_fan_in_and_fan_out", "tensor: data", _fans),
    "calculate_gain": plain("nonlinearity, param", lambda: SOME_FLOAT),
}
