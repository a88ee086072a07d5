"""Chemistry: Robertson's stiff reactions, by implicit Euler steps that Newton's method solves."""

import numpy as np

import typedtensor as tt
from typedtensor import L, Matrix, Vector

Vec3 = Vector[L[3], float]
STEPS = np.diff(np.geomspace(1e-6, 1e5, 40_001))
TOLERANCE, MOST_ITERATIONS = 1e-12, 8


def rates(y: Vec3) -> Vec3:
    a, b, c = y
    return tt.tensor([-0.04 * a + 1e4 * b * c, 0.04 * a - 1e4 * b * c - 3e7 * b**2, 3e7 * b**2])


@tt.unroll
def implicit_step(y: Vec3, dt: float) -> Vec3:
    guess = y
    for _ in range(MOST_ITERATIONS):
        residual = guess - y - dt * rates(guess)
        if tt.linalg.norm(residual) < TOLERANCE:
            break
        guess = guess - tt.linalg.solve(tt.eye(3) - dt * tt.jacobian(rates)(guess), residual)
    return guess


def run() -> Matrix[int, L[3], float]:
    y = tt.tensor([1.0, 0.0, 0.0])
    history = []
    for dt in STEPS:
        y = implicit_step(y, dt)
        history.append(y)
    return tt.stack(history)
