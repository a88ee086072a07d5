"""Rotations, each of which is described by its quaternions: `(4,)` for one, and `(..., 4)` for a stack."""

from typing import Any

import numpy as np
from scipy.spatial import _euler_quaternions, _fit

from typedtensor.libraries.intrinsics import ANY_INT, ANYTHING, repeated, surely
from typedtensor.libraries.scipy.models.records import PartlyKnown


class Rotation(PartlyKnown):
    def __init__(self, quat: Any, *_: Any, **__: Any) -> None:
        self._quat = _fit("Rotation: quat[... 4] -> ... 4", quat)

    @staticmethod
    def from_quat(quat: Any, **_: Any) -> Any:
        return Rotation(_fit("Rotation.from_quat: quat[... 4] -> ... 4", quat))

    @staticmethod
    def from_matrix(matrix: Any, **_: Any) -> Any:
        return Rotation(_fit("Rotation.from_matrix: matrix[... 3 3] -> ... 4", matrix))

    @staticmethod
    def from_rotvec(rotvec: Any, degrees: Any = False) -> Any:
        return Rotation(_fit("Rotation.from_rotvec: rotvec[... 3] -> ... 4", rotvec))

    @staticmethod
    def from_mrp(mrp: Any) -> Any:
        return Rotation(_fit("Rotation.from_mrp: mrp[... 3] -> ... 4", mrp))

    @staticmethod
    def from_euler(seq: Any, angles: Any, degrees: Any = False) -> Any:
        return Rotation(_euler_quaternions(seq, angles))

    @staticmethod
    def from_davenport(*_: Any, **__: Any) -> Any:
        return Rotation(ANYTHING)

    @staticmethod
    def create_group(*_: Any, **__: Any) -> Any:
        return Rotation(np.empty((ANY_INT, 4)))

    @staticmethod
    def identity(num: Any = None, *_: Any, shape: Any = None, **__: Any) -> Any:
        stack = np.empty(num if num is not None else () if shape is None else shape)
        return Rotation(_fit("Rotation: stack[...] -> ... 4", stack))

    random = identity

    @staticmethod
    def concatenate(rotations: Any) -> Any:
        if not surely(isinstance(rotations, (list, tuple))):
            return Rotation(ANYTHING)
        return Rotation(np.vstack([rotation.as_quat() for rotation in rotations]))

    @staticmethod
    def align_vectors(a: Any, b: Any, weights: Any = None, return_sensitivity: Any = False) -> Any:
        _fit("Rotation.align_vectors: a[... 3], b[*b 3] ->", a, b)
        found = Rotation(np.empty(4)), float(ANY_INT)
        return (*found, np.empty((3, 3))) if return_sensitivity else found

    @property
    def single(self) -> Any:
        return self._quat.ndim == 1

    @property
    def shape(self) -> Any:
        return self._quat.shape[:-1]

    def as_quat(self, *_: Any, **__: Any) -> Any:
        return _fit("Rotation: quat[... 4] -> ... 4", self._quat)

    def as_matrix(self) -> Any:
        return _fit("Rotation: quat[... 4] -> ... 3 3", self._quat)

    def as_rotvec(self, *_: Any, **__: Any) -> Any:
        return _fit("Rotation: quat[... 4] -> ... 3", self._quat)

    as_euler = as_mrp = as_davenport = as_rotvec

    def magnitude(self) -> Any:
        return _fit("Rotation: quat[... 4] -> ...", self._quat)

    def apply(self, vectors: Any, inverse: Any = False) -> Any:
        return _fit("Rotation.apply: rotations[... 4], vectors[... 3] -> ... 3", self._quat, vectors)

    def inv(self) -> Any:
        return Rotation(self._quat)

    def mean(self, weights: Any = None, axis: Any = None) -> Any:
        return Rotation(np.empty(4) if surely(axis is None) else ANYTHING)

    def approx_equal(self, *_: Any, **__: Any) -> Any:
        return ANYTHING

    reduce = approx_equal

    def __mul__(self, other: Any) -> Any:
        if not surely(isinstance(other, Rotation)):
            return ANYTHING
        return Rotation(_fit("composing rotations: p[... 4], q[... 4] -> ... 4", self._quat, other._quat))

    def __pow__(self, n: Any) -> Any:
        return Rotation(self._quat if surely(np.ndim(n) == 0) else ANYTHING)

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return len(self._quat) if surely(self._quat.ndim > 1) else ANY_INT

    def __getitem__(self, indexer: Any) -> Any:
        return Rotation(_fit("Rotation: stack[...] -> ... 4", self.magnitude()[indexer]))

    def __setitem__(self, indexer: Any, value: Any) -> None:
        pass

    def __iter__(self) -> Any:
        return iter(repeated(Rotation(self._quat[0] if surely(self._quat.ndim > 1) else ANYTHING), len(self)))


class Slerp(PartlyKnown):
    def __init__(self, times: Any, rotations: Any) -> None:
        self.times = _fit("Slerp: times[n], rotations[n 4] -> n", times, rotations.as_quat())

    def __call__(self, times: Any) -> Any:
        return Rotation(_fit("Slerp: times[...] -> ... 4", times))


class RotationSpline(PartlyKnown):
    def __init__(self, times: Any, rotations: Any) -> None:
        self.times = _fit("RotationSpline: times[n], rotations[n 4] -> n", times, rotations.as_quat())

    def __call__(self, times: Any, order: Any = 0) -> Any:
        if order == 0:
            return Rotation(_fit("RotationSpline: times[...] -> ... 4", times))
        return _fit("RotationSpline: times[...] -> ... 3", times)
