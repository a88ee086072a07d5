"""Shapes across calls, returns, annotations and classes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, TypedDict, assert_type, overload
from typing import Literal as L

import numpy as np
from vocabulary import Arr, Batch, F, K, M, Mat, N, S, Vec

import typedtensor as tt
from typedtensor import Add, Matrix, Mul, Shape


def apply(a: Mat[M, N], x: Vec[N]) -> Vec[M]:
    return a @ x


def calls(a: Mat[L[2], L[3]]) -> Vec[L[3]]:
    y = apply(a, np.ones(3))
    return apply(x=y, a=a.T)


def calls_wrongly(a: Mat[L[2], L[3]]) -> None:
    apply(a, np.ones(2))  # error: Argument "x" of "apply" has shape (2,), expected (N,): axis 0 is 2, not 3; N = 3 from argument "a"  [shape]


def calls_with_unknowns(a: Mat[L[2], L[3]]) -> None:
    anything: Any = a
    y = apply(anything, anything[0])
    y + np.ones(2)


def returns_wrongly(a: Mat[M, N]) -> Mat[N, M]:
    return a  # error: Return value has shape (M, N), expected (N, M): axis 0 is M, not N  [shape]


def returns_some_size() -> Mat[N, L[3]]:
    return np.zeros((5, 3))


def returns_a_pair(a: Mat[M, N]) -> tuple[Vec[N], Vec[M]]:
    return a.sum(axis=0), a.sum(axis=0)  # error


def annotated_local(a: Mat[M, N]) -> None:
    b: Mat[N, M] = a.T
    c: Mat[N, N] = a @ b  # error
    np.linalg.det(c) + a @ c @ c.dot(a.T @ a)


def other_errors_stay(a: Vec[N]) -> None:  # not run
    text: str = a  # from mypy  # error
    apply("a", a)  # from mypy  # error


def dtype_errors_stay(a: Vec[N]) -> Vec[N]:  # not run
    return np.ones(len(a), dtype=np.int64) > 0  # from mypy  # error


def pad(x: tt.Array[Shape[N], np.float64]) -> tt.Array[Shape[Add[N, L[1]]], np.float64]:
    return np.append(x, 1.0)


def unpad(x: Vec[Add[N, L[1]]]) -> Vec[N]:
    return x[:-1]


def flatten(x: Mat[M, N]) -> Vec[Mul[M, N]]:
    return x.ravel()


def arithmetic(a: Mat[L[2], L[3]]) -> None:
    assert_type(pad(flatten(a)), Vec[L[7]])
    assert_type(unpad(np.ones(5)), Vec[L[4]])


def project(x: np.ndarray[tuple[*Batch, N], F], w: Mat[N, K]) -> np.ndarray[tuple[*Batch, K], F]:
    *leading, n = x.shape
    flat = np.exp(x).reshape(-1, n) @ w
    return flat.reshape(*leading, w.shape[1])


def normalise(x: Arr[*Batch, N]) -> Arr[*Batch, N]:
    return x / np.linalg.norm(x, axis=-1, keepdims=True)


def same(x: np.ndarray[S, F]) -> np.ndarray[S, F]:
    return np.zeros(x.shape) + x


def batches(w: Mat[L[3], L[5]]) -> None:
    y = same(normalise(project(np.ones((7, 2, 3)), w)))
    assert_type(y, Arr[L[7], L[2], L[5]])
    project(y, w)  # error


def identity(n: N) -> Mat[N, N]:
    return np.eye(n)


def sizes_as_arguments(x: Mat[M, N]) -> M:
    identity(x.shape[1] + 1) @ x.T  # error
    return len(x)


def through_other_names(a: Mat[L[2], L[3]]) -> None:
    def nested(x: Vec[N], y: Vec[N]) -> Vec[N]:
        return x + y

    alias = apply
    nested(alias(a, a[0]), a[0])  # error


def total(rows: Sequence[Vec[N]]) -> Vec[N]:
    return np.sum(rows, axis=0)


def sequences(a: Mat[M, N]) -> None:
    total([a[0], a[1]]) + a
    total([a[0], a[:, 0]])  # error


def declared_containers(a: Mat[M, N]) -> None:
    rows: list[Vec[N]] = [np.zeros(a.shape[1])]
    rows.append(a[0])
    named: dict[str, Vec[N]] = {"first": np.zeros(a.shape[1])}
    named["second"] = np.ones(a.shape[1])
    rows.append(np.ones(len(a)))  # error
    named["first"] + rows[0]
    np.stack(rows)


def rows_of(a: Mat[M, N]) -> Iterator[Vec[N]]:  # not run
    yield np.zeros(a.shape[1])
    yield a[:, 0]  # error


def integrate(f: Callable[[Vec[N]], Vec[N]], x: Vec[N]) -> Vec[N]:
    return x + f(x)


def callbacks(x: Vec[L[3]]) -> Vec[L[3]]:
    return integrate(lambda v: np.zeros(3) - v, np.zeros(3)) + integrate(same, x)


def default_values(x: Vec[L[3]] = np.zeros(3)) -> None:
    pass


@overload
def first(x: Vec[N]) -> float: ...
@overload
def first(x: Mat[M, N]) -> Vec[N]: ...
def first(x: Any) -> Any:
    return x[0]


def overloads(a: Mat[M, N]) -> None:
    first(a.T) + a  # error


class Pose(NamedTuple, Generic[N]):
    rotation: Mat[N, N]
    shift: Vec[N]


class Record(TypedDict):
    position: Vec[L[3]]


def records() -> None:
    pose = Pose(np.eye(3), np.zeros(3))
    rotation, shift = pose
    record: Record = {"position": pose.rotation @ shift}
    record["position"] @ rotation[:2]  # error


@dataclass
class Layer(Generic[N, K]):
    weight: Mat[N, K]

    def __call__(self, x: Mat[M, N]) -> Mat[M, K]:
        return x @ self.weight

    def __matmul__(self, other: "Layer[K, M]") -> "Layer[N, M]":
        return Layer(self.weight @ other.weight)

    @property
    def gram(self) -> Mat[K, K]:
        return self.weight.T @ self.weight

    @classmethod
    def zeros(cls, n: N, k: K) -> "Layer[N, K]":
        return cls(np.zeros((n, k)))

    def transpose(self) -> None:
        self.weight = self.weight.T  # error


class Doubled(Layer[L[2], L[4]]):
    def __call__(self, x: Mat[M, L[2]]) -> Mat[M, L[4]]:
        return 2 * super().__call__(x)


def generic_classes(x: Mat[M, L[2]]) -> Mat[M, L[3]]:
    wide, narrow = Layer(np.ones((2, 4))), Layer.zeros(4, 3)
    for layer in [wide, narrow]:
        layer.gram
    Doubled(np.ones((2, 4)))(x) @ wide.gram
    assert_type(wide @ narrow, Layer[L[2], L[3]])
    return (wide @ narrow)(x)


def generic_classes_wrongly(x: Mat[M, L[2]]) -> None:
    Layer(np.ones((3, 4)))(x)  # error


def operators_wrongly() -> None:
    Layer(np.ones((3, 4))) @ Layer(np.ones((3, 4)))  # error


class Filter(Generic[N]):
    def __init__(self, n: N) -> None:
        self.n = n
        self.gain = np.ones((n, 2))
        self.state = np.zeros(n)
        self.history = np.zeros((1, n))
        self.noise = np.eye(2)
        self.placeholder = np.zeros(0)

    def update(self, z: Vec[L[2]]) -> None:
        self.state = self.state + self.gain @ z
        self.history = np.vstack([self.history, self.state])

    def second(self) -> Vec[N]:
        self.placeholder.sum()
        return self.history[1] + np.zeros(self.n)


def attributes() -> None:
    tracker = Filter(4)
    tracker.update(np.ones(2))
    tracker.noise = np.eye(3)
    tracker.noise @ np.ones(3)
    tracker.second() @ tracker.gain
    tracker.gain @ tracker.state  # error: Cannot multiply (4, 2) @ (4,): inner sizes 2 and 4 differ  [shape]


def optional_argument(v: Vec[N], y: Vec[N] | None = None, scale: Vec[N] | float = 1.0) -> Vec[N]:
    y = y if y is not None else np.zeros(len(v))
    if isinstance(scale, float):
        scale = np.full(len(v), scale)
    return (y + v) * scale.copy()


def optional_from_a_local(v: Vec[N], y: Vec[N] | None = None) -> Vec[N]:
    zeros = np.zeros(len(v))
    if y is None:
        y = zeros
    return y + v


@dataclass
class Lazy:
    EYE: ClassVar[Mat[L[3], L[3]]] = np.eye(3)
    position: Vec[L[3]] = field(default_factory=lambda: np.zeros(3))
    cached: Vec[L[3]] | None = None

    def get(self, up: Vec[L[3]] = np.array([0.0, 0.0, 1.0])) -> Vec[L[3]]:
        if self.cached is None:
            self.cached = np.zeros(3)
        return self.cached


def _spring(x: Vec[L[2]]) -> Vec[L[2]]:
    return np.array([x[1], -x[0]])


def other_sinks(a: Mat[M, N]) -> Iterator[Vec[N]]:
    Lazy().get()
    integrate(_spring, np.array([1.0, 0.0]))
    table: dict[int, Vec[N]] = defaultdict(lambda: np.zeros(a.shape[1]))
    record: Record = {"position": np.ones(3)}
    record["position"] = np.ones(3) * 2
    low: Vec[N]
    low, high = np.zeros((2, a.shape[1]))
    parts = [low, np.zeros(3)]
    np.concatenate(parts)
    total([table[0], a.sum(0)])
    sum(apply(a, row) for row in a) + np.array([apply(a, row) for row in a])
    yield from a


def callback_of_another_size() -> None:
    integrate(_spring, np.zeros(3))  # error


def lambda_of_another_size() -> None:
    integrate(lambda v: v + np.ones(2), np.zeros(3))  # error


def rounding_up(v: Vec[N]) -> Vec[N]:
    n = len(v)
    return np.pad(v, (0, -n % 4)).reshape(-1, 4).ravel()[:n] + v


def scalar_or_array(a: Mat[M, N]) -> np.ndarray[tuple[N], np.dtype[np.bool]]:
    return (a > 0).any(axis=0)


def last_step(x: Mat[M, N], w: Mat[N, N], v: Vec[N]) -> Mat[M, N]:
    return x


def precision_lost_by_ambiguous_overloads(x: Mat[M, N], w: Mat[N, N], v: Vec[N]) -> Mat[M, N]:
    scaled = np.sqrt(abs(x)) * v[None, :]
    solved = np.linalg.solve(w, scaled.T).T
    largest = np.maximum(solved, np.zeros((2, 1, 1)))[0]
    rescaled = np.sqrt(abs(largest)) * v[None, :]
    joined = np.concat([rescaled[:2], solved[2:]], axis=0)
    return last_step(joined, w, v)


def results_of_callbacks(a: Mat[M, N]) -> Vec[N]:
    assert_type(np.fromiter((row[0] for row in a), float).shape, tuple[M])
    np.fromfunction(lambda i, j: i + j, (2, 3)) @ np.ones(2)  # error
    return np.apply_along_axis(np.sum, 0, a)


def scalar_product(v: Vec[N]) -> float:
    return v @ v / 2 + 1.0


@tt.unroll
def _step(state: Vec[L[2]], dt: float) -> Vec[L[2]]:
    return state * dt


def batches_of_unrolled_calls(states: Mat[M, L[2]]) -> Mat[M, L[2]]:
    assert_type(_step.batched(states[0], np.ones(5)).shape, tuple[L[5], L[2]])
    return _step.batched(states, 0.5)


def batch_of_another_shape(states: Mat[M, L[3]]) -> None:  # not run
    _step.batched(states, 0.5)  # error
    tt.unroll(apply)(states, states[:, 0])  # error


def result_that_the_stubs_tie_to_the_arguments(a: Mat[M, L[2]], b: Mat[M, L[3]], k: int) -> Mat[M, L[5]]:
    if k == 0:
        return np.zeros((len(a), k + 5))
    if k == 1:
        return np.ndarray((len(a), k + 4))
    if k == 2:
        return np.ones(5 * len(a)).reshape((len(a), k + 3))
    return np.append(a, b, axis=-1)


def one_error_under_strict(path: Matrix[M, L[3], float]) -> float:
    return tt.linalg.norm(path[1:] - path, axis=-1).sum()  # error
