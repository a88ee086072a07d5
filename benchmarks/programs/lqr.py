"""Linear-quadratic regulation of a discretised linear system."""

from typing import TypeVar

import numpy
from numpy import block, eye, zeros
from numpy.linalg import matrix_power, matrix_rank, solve

X = TypeVar("X", bound=int)
U = TypeVar("U", bound=int)
T = TypeVar("T", bound=int)
Mat = numpy.ndarray[tuple[X, U], numpy.dtype[numpy.float64]]
Vec = numpy.ndarray[tuple[X], numpy.dtype[numpy.float64]]


def expm(a: Mat[X, X], terms: int = 15) -> Mat[X, X]:
    total = term = eye(len(a))
    for k in range(1, terms):
        term = term @ a / k
        total = total + term
    return total


def discretise(A: Mat[X, X], B: Mat[X, U], dt: float) -> tuple[Mat[X, X], Mat[X, U]]:
    n, m = B.shape
    held = expm(dt * block([[A, B], [zeros((m, n)), zeros((m, m))]]))
    return held[:n, :n], held[:n, n:]


def is_controllable(A: Mat[X, X], B: Mat[X, U]) -> bool:
    n = A.shape[0]
    reach = numpy.hstack([matrix_power(A, k) @ B for k in range(n)])
    return bool(matrix_rank(reach) == n)


def gain(A: Mat[X, X], B: Mat[X, U], Q: Mat[X, X], R: Mat[U, U] | None = None) -> Mat[U, X]:
    if R is None:
        R = eye(B.shape[1])
    P = Q
    for _ in range(500):
        K = solve(R + B.T @ P @ B, B.T @ P @ A)
        P, previous = Q + K.T @ R @ K + (A - B @ K).T @ P @ (A - B @ K), P
        if numpy.allclose(P, previous):
            return K
    raise RuntimeError("the Riccati iteration did not converge")


def rollout(A: Mat[X, X], B: Mat[X, U], K: Mat[U, X], x0: Vec[X], steps: T) -> tuple[Mat[X, T], Mat[U, T]]:
    n, m = B.shape
    states, inputs = zeros((n, steps)), zeros((m, steps))

    def advance(x: Vec[X]) -> tuple[Vec[X], Vec[U]]:
        u = numpy.clip(-K @ x, -5, 5)
        return A @ x + B @ u, u

    x = x0
    for t in range(steps):
        states[:, t] = x
        x, inputs[:, t] = advance(x)
    return states, inputs


if __name__ == "__main__":
    drift = numpy.diag([1.0, 1.0, 0.0, 1.0], 1)
    drive = eye(5)[:, [2, 4]]
    Ad, Bd = discretise(drift, drive, 0.5)
    assert is_controllable(Ad, Bd)
    xs, us = rollout(Ad, Bd, gain(Ad, Bd, eye(5)), numpy.ones(5), 60)
    assert us.shape == (2, 60) and abs(xs[:, -1]).max() < 1e-4
