"""What the functions of `linalg` take: tensors, and plain ndarrays too."""

from typing import Any, TypeAlias

import numpy as np

from typedtensor.runtime.tensors.aliases import NDArray, S, T
from typedtensor.runtime.tensors.conversion import to_array
from typedtensor.runtime.tensors.tensor import Tensor

Shaped: TypeAlias = Tensor[S, T] | np.ndarray[S, Any]
AnyShaped: TypeAlias = Tensor[Any, Any] | NDArray


def array_in(operand: Any) -> NDArray:
    """The elements of a tensor, or a copy of an ndarray's. For anything else, `explain` words the AttributeError."""
    is_array = type(operand) is not Tensor and isinstance(operand, np.ndarray)
    array: NDArray = to_array(operand) if is_array else operand._array
    return array
