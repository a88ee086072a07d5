"""mypy's own errors stay unless the engine shows them to be wrong."""

import functools
import queue
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, Self, TypedDict, TypeVar, assert_type
from typing import Literal as L

import numpy as np
from vocabulary import F, K, M, Mat, N, Vec

import typedtensor as tt
from typedtensor import Vector

Version = TypeVar("Version", bound=int)
Flat = np.ndarray[tuple[int], F]
Plane = np.ndarray[tuple[int, int], F]


class Packet(Generic[Version]):
    def __init__(self, version: Version) -> None:
        self.version = version


class Record(TypedDict):
    position: Vec[L[3]]


def _second_version(packet: Packet[L[2]]) -> None:
    assert packet.version == 2


def _corner(a: Plane) -> float:
    return float(a[0, 0])


def _apply(f: Callable[[Vec[L[3]]], Vec[L[3]]]) -> None:
    f(np.zeros(3))


def _four(a: Vec[L[4]]) -> Vec[L[4]]:
    return a + np.ones(4)


def element_types(a: np.ndarray[tuple[N], np.dtype[np.float32]]) -> Vec[N]:  # not run
    image = np.zeros((4, 4), dtype=np.uint8)
    image /= 255  # from mypy  # error
    flags = np.zeros(3)
    flags &= 1  # from mypy  # error
    return a * a  # from mypy  # error


def array_without_axes(v: Vec[N]) -> float:  # not run
    return np.zeros(())  # from mypy  # error


def after_a_change_of_rank() -> None:  # not run
    c = np.zeros((2, 3))
    c = c.reshape(6)
    c[1:].sume()  # from mypy  # error


def integer_that_is_no_size(packet: Packet[bool], version: Version) -> Version:  # not run
    _second_version(packet)  # from mypy  # error
    version = 3  # from mypy  # error
    return version


def ranks(x: Flat, xs: list[Flat]) -> None:  # not run
    try:
        _corner(x)  # either  # error
    except Exception:
        raise
    list(map(_corner, xs))  # either  # error
    functools.partial(_corner, x)  # from mypy  # error


def callback() -> None:  # not run
    _apply(_four)  # either  # error


def containers(x: Vec[L[4]], xs: list[Vec[L[3]]], stream: Iterator[Vec[L[4]]]) -> Vec[L[3]]:  # not run
    record: Record = {"position": x}  # either  # error
    table: dict[int, Vec[L[3]]] = {i: x for i in range(3)}  # either  # error
    xs += [x]  # either  # error
    return next(stream)  # either  # error


def one_of_two(x: Vec[L[4]] | Vec[L[3]]) -> Vec[L[3]]:  # not run
    return x  # either  # error


def tensors_that_only_mypy_knows(waiting: "queue.Queue[Vector[L[3], float]]") -> None:  # not run
    assert_type(tt.stack([waiting.get(), tt.ones(3)]).T, tt.Matrix[L[3], L[2], float])
    waiting.get().zip(tt.ones(4))  # either  # error


def scalars(a: Vec[N], flag: bool) -> float:
    return np.linalg.norm(a) if flag else np.mean(a**2)


def operands_in_parentheses(v: Vector[N, float], a: Mat[M, N]) -> Mat[N, M]:
    assert_type((v[1:] - 1) @ (v[:-1] + 1), float)
    return (a + 1).T * (2 + (a.T - 1))


def norm(a: Vec[N]) -> float:
    return np.linalg.norm(a)


def optional_size(x: Mat[M, N], k: K | None = None) -> int:
    if k is None:
        k = x.shape[1]
    return len(np.ones(k + 1))


def clamped_size(x: Vec[N], k: K) -> Flat:
    k = min(k, len(x))
    return np.sort(x)[:k]


def unit_vectors(v: Vector[L[3], float]) -> None:
    found = [tt.linalg.normalize(v)]
    found.append(-found[0])


class Pose(NamedTuple):
    shift: Vector[L[3], float]

    def __matmul__(self, point: Vector[L[3], float]) -> Vector[L[3], float]:
        return point + self.shift


def own_operator(point: Vector[L[3], float]) -> None:
    assert_type(Pose(point) @ point, Vector[L[3], float])


def own_operator_wrongly(point: Vector[L[3], float]) -> None:
    Pose(point) @ tt.ones(4)  # error


@dataclass
class Motion(Generic[N]):
    shift: Vector[N, float]

    @classmethod
    @tt.unroll
    def doubling(cls, v: Vector[N, float]) -> "Motion[N]":
        return cls(2 * v)

    @staticmethod
    @tt.unroll
    def twice(v: Vector[K, float]) -> Vector[K, float]:
        return 2 * v

    @tt.unroll
    def inverse(self) -> Self:
        return type(self)(-self.shift)

    @tt.unroll
    def spread(self, weights: Vector[K, float]) -> tt.Matrix[K, N, float]:
        return weights[:, None] * self.shift


def unrolled_methods(v: Vector[L[3], float]) -> None:
    motion = Motion(v)
    assert_type(Motion.doubling(v).shift, Vector[L[3], float])
    assert_type(motion.twice(v), Vector[L[3], float])
    assert_type(motion.inverse().shift, Vector[L[3], float])
    assert_type(motion.spread(tt.ones(2)), tt.Matrix[L[2], L[3], float])
    assert_type(Motion.inverse(motion).shift, Vector[L[3], float])


def lists_given_to_numpy(a: Vec[N], b: Vec[M], f: Callable[[Vec[N]], Vec[M]]) -> Vec[tt.Add[N, M]]:  # not run
    pair: Mat[L[2], M] = np.array([f(row) for row in np.stack([a, a])])
    return np.concatenate([a, pair[0]])


def branch_that_the_shape_rules_out(x: Mat[M, N]) -> tuple[float, Mat[N, M]]:
    if x.ndim == 1:
        return 0.0, x[None]
    return np.linalg.norm(x), x.T


class Column(np.ma.MaskedArray[Any, Any]):
    def __new__(cls, data: Any) -> "Column":
        made: Any = np.ma.MaskedArray.__new__(cls, data)
        column: Column = made
        return column


def row_of_a_subclass() -> None:  # not run
    column = Column([np.ma.MaskedArray([1, 2], mask=[True, False])])
    assert column.shape == (1, 2)
    print(column[0].mask)


class Sized(Protocol):
    def size(self) -> int:
        """A body that only raises this makes the method abstract."""
        raise NotImplementedError("for subclasses")


class Unfinished(Sized):
    def twice(self) -> int:
        return 2 * super().size()  # from mypy  # error


def abstract_methods_stay_abstract() -> None:  # not run
    Unfinished()  # from mypy  # error


def body_that_only_raises(v: Vector[L[3], float]) -> None:  # not run
    raise ValueError(tt.ones((2, 3)) @ v + tt.ones(2))
