"""Tensors in generic code: reassignment, containers, guards and users' own arithmetic."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeAlias, TypeVar, assert_type, overload

from vocabulary import Batch, K, M, N, S

import typedtensor as tt
from typedtensor import Add, FloorDiv, L, Matrix, Mul, Shape, Size, Sub, Tensor, Vector

E = TypeVar("E")
Real = TypeVar("Real", float, complex)
Joined: TypeAlias = Vector[Add[M, N], float]

ORIGIN = tt.zeros((3,))


def join(a: Vector[M, float], b: "Vector[N, float]") -> Joined[N, M]:
    return tt.concat([a, b])


def join_wrongly(a: Vector[M, float], b: Vector[N, float]) -> Joined[M, M]:
    return tt.concat([a, b])  # error: Return value has shape (M + N,), expected (2 * M,): axis 0 is M + N, not 2 * M  [shape]


def magnitudes(x: Vector[N, float], offset: float) -> Vector[N, float]:
    z = x * 1j
    assert_type(abs(z[1:]), Vector[Sub[N, L[1]], float])
    assert_type(abs(z[0]), float)
    assert_type(abs(len(z) - 2.5), float)
    return abs(offset) + abs(z)


def steps(x: Vector[N, E]) -> Vector[Sub[N, L[1]], E]:
    return x[1:]


def halves(x: Vector[Mul[L[2], N], float]) -> Matrix[L[2], N, float]:
    return x.reshape((2, -1))


def heads(x: Matrix[M, N, float], h: K) -> Tensor[Shape[M, K, FloorDiv[N, K]], float]:
    m, n = x.shape
    split = x.reshape((m, h, n // h))
    split.reshape((m, n)) + x
    return split


def flat(x: Tensor[S, float]) -> Vector[Size[S], float]:
    return x.reshape((x.size,))


def solved_at_calls() -> None:
    five = join(tt.zeros((2,)), ORIGIN)
    assert_type(five, Joined[L[1], L[4]])
    assert_type(steps(tt.tensor([1, 2, 3])), Vector[L[2], int])
    assert_type(halves(steps(five)), Matrix[L[2], L[2], float])
    assert_type(flat(heads(tt.ones((2, 6)), 3)), Vector[L[12], float])
    halves(five)  # error: Argument "x" of "halves" has shape (5,), expected (2 * N,): axis 0 is 5, which 2 * N is for no N  [shape]


def reassigned(x: Matrix[M, N, float], w: Matrix[N, K, float]) -> Vector[K, float]:
    x = x @ w
    assert_type(x, Matrix[M, K, float])
    kept = {"x": x}
    kept["x"] + x
    counts = tt.tensor([1, 2])
    counts = counts / 2
    counts /= 2
    assert_type(counts, Vector[L[2], float])
    direction = tt.linalg.normalize(counts)
    direction = direction * 2
    size = direction.size
    size -= 1
    shape = direction.shape
    shape = x.shape
    assert_type(tt.zeros((size, *shape)), Tensor[Shape[L[1], M, K], float])
    x = x.sum(axis=0)
    return x


def branches(x: Vector[N, float], flag: bool) -> None:
    if flag:
        y = tt.stack([x, x])
    else:
        y = tt.stack([x, x, x])
    assert_type(y, Matrix[int, N, float])
    z = x if flag else 2 * x
    y @ z
    y @ tt.concat([z, z])  # error


def loops(x: Vector[N, float], a: Matrix[N, N, float]) -> Vector[N, float]:
    path = x[None]
    for _ in range(3):
        x = a @ x
        path = path.append(x, axis=0)
        assert_type(x, Vector[N, float])
    while len(path) > 1:
        path = path[1:]
    for row in path:
        x += row
    return x


def containers(a: Vector[M, float], b: Vector[N, float]) -> None:
    both = [a, b]
    for vector in both:
        vector.sum() + 1
    both[1] + b
    grown = [a]
    grown.append(b)
    grown[-1] + b
    named = {"a": a}
    named["b"] = b
    fetched = named["b"]
    fetched + named["b"] + b
    later = []
    later.append(a)
    later.append(b)
    max(later, key=len).sum()
    tt.stack([a * k for k in range(3)]) @ b  # error


def guarded(a: Vector[M, float], b: Vector[N, float]) -> Vector[N, float]:
    if len(a) != len(b):
        raise NotImplementedError
    a.zip(b)
    return a + b


def constrained(a: Vector[N, Real], b: Vector[M, Real]) -> Vector[N, Real]:
    c = a[None]
    c = c[0]
    a + b  # error
    return c


@dataclass
class Linear(Generic[N, K]):
    weight: Matrix[N, K, float]

    def __call__(self, x: Tensor[Shape[*Batch, N], float]) -> Tensor[Shape[*Batch, K], float]:
        return x @ self.weight


class Network(Generic[N]):
    def __init__(self, n: N) -> None:
        self.first = Linear(tt.ones((n, 5)))
        self.bias = tt.zeros((5,))
        self.seen = tt.zeros((1, n))

    def __call__(self, x: Vector[N, float]) -> Vector[L[5], float]:
        self.seen = self.seen.append(x, axis=0)
        self.seen[1]
        self.bias = self.bias + 1
        return self.first(x) + self.bias


def layers(x: Matrix[M, L[2], float]) -> None:
    h = x
    for layer in [Linear(tt.ones((2, 3))), Linear(tt.ones((3, 4)))]:
        h = layer(h)
    for mixed in [Linear(x), Linear(tt.ones((3, 4)))]:
        mixed.weight.sum()
    assert_type(Network(2)(x[0]), Vector[L[5], float])
    Network(3)(x[0])  # error


class Model(Protocol[N]):
    def predict(self, x: Vector[N, float]) -> Vector[N, float]: ...


class Still(Generic[N]):
    def predict(self, x: Vector[N, float]) -> Vector[N, float]:
        return x


def simulate(model: Model[N], f: Callable[[Vector[N, float]], Vector[N, float]], x: Vector[N, float]) -> Vector[N, float]:
    return f(model.predict(x))


def callbacks() -> None:
    assert_type(simulate(Still[L[3]](), lambda v: 2 * v + ORIGIN, ORIGIN), Vector[L[3], float])


@overload
def lift(x: Vector[N, float]) -> Vector[Add[N, L[1]], float]: ...
@overload
def lift(x: Matrix[M, N, float]) -> Matrix[M, Add[N, L[1]], float]: ...
def lift(x: Tensor[Shape[int, ...], float]) -> Tensor[Shape[int, ...], float]:
    return tt.concat([x, x[..., :1]], axis=-1)


def overloads() -> None:
    assert_type(lift(ORIGIN), Vector[L[4], float])
    assert_type(lift(tt.eye(2)), Matrix[L[2], L[3], float])


@tt.checked
def scaled(a: Matrix[M, N, float], by: Vector[N, float]) -> Matrix[M, N, float]:
    return a * by


def decorated() -> None:
    assert_type(scaled(tt.ones((2, 3)), ORIGIN), Matrix[L[2], L[3], float])
    scaled(tt.eye(2), ORIGIN)  # error


def several_results(a: Matrix[L[5], L[3], float]) -> None:
    u, s, vh = tt.linalg.svd(a, full_matrices=False)
    assert_type(u * s @ vh, Matrix[L[5], L[3], float])
    assert_type(tt.linalg.qr(a).R, Matrix[L[3], L[3], float])


def deferred() -> None:
    later_constant() + LATE  # error


def later_constant() -> Vector[L[2], float]:
    return tt.zeros((2,))


LATE = tt.ones((4,))


def text_that_is_not_ascii(α: Matrix[L[2], L[3], float]) -> None:
    θ = α.T; print("形状 größe", assert_type(α @ θ, Matrix[L[2], L[2], float])); θ = θ[0]
    print("形状形状形状", (θ @ α).sum(), "é", θ + α)  # error


class Lifter(Generic[N]):
    def lift(self, x: Vector[N, float]) -> Vector[Add[N, L[1]], float]:
        return x.append(1.0)


class PlaneLifter(Lifter[L[2]]):
    def lift(self, x: Vector[L[2], float]) -> Vector[L[3], float]:
        return super().lift(x)


class WrongLifter(Lifter[L[2]]):
    def lift(self, x: Vector[L[2], float]) -> Vector[L[2], float]:  # from mypy  # error
        return x


def copies() -> None:
    copy.deepcopy(Linear(tt.ones((2, 3))))(ORIGIN)  # error
