"""A state that grows: an extended Kalman filter maps 20 landmarks, and adds each to its state when first seen."""

import math

import numpy as np

import typedtensor as tt
from typedtensor import L, Matrix, Vector

Vec2 = Vector[L[2], float]
State, Covariance = Vector[int, float], Matrix[int, int, float]
SPEED, TURN, LANDMARKS, STEPS = 0.1, 0.01, 20, 20_000
MOTION_NOISE, SENSOR_NOISE, UNKNOWN = 1e-4, 1e-2, 100.0


def drive() -> tuple[np.ndarray, np.ndarray]:
    """For each step round a circle, the landmark that is seen, and where it lies in the robot's frame."""
    rng = np.random.default_rng(0)
    heading = TURN * np.arange(STEPS + 1)
    place = np.cumsum(SPEED * np.stack([np.cos(heading), np.sin(heading)], axis=1), axis=0)[:-1]
    seen = np.arange(STEPS) // 32 % LANDMARKS
    dx, dy = (rng.uniform(-10, 10, (LANDMARKS, 2))[seen] + [0, 10] - place).T
    c, s = np.cos(heading[1:]), np.sin(heading[1:])
    return seen, np.stack([c * dx + s * dy, c * dy - s * dx], axis=1) + 0.1 * rng.normal(size=(STEPS, 2))


SEEN, READINGS = drive()


@tt.unroll
def predict(x: State, p: Covariance) -> tuple[State, Covariance]:
    c, s = math.cos(x[2]), math.sin(x[2])
    f = tt.tensor([[1.0, 0.0, -SPEED * s], [0.0, 1.0, SPEED * c], [0.0, 0.0, 1.0]])
    p = p.at[:3].set(f @ p[:3])
    p = p.at[:, :3].set(p[:, :3] @ f.T)
    return x.at[:3].add(tt.tensor([SPEED * c, SPEED * s, TURN])), p.at[:3, :3].add(MOTION_NOISE * tt.eye(3))


@tt.unroll
def update(x: State, p: Covariance, places: Vector[L[5], int], reading: Vec2) -> tuple[State, Covariance]:
    px, py, heading, lx, ly = x[places]
    c, s, dx, dy = math.cos(heading), math.sin(heading), lx - px, ly - py
    ahead, left = c * dx + s * dy, c * dy - s * dx
    h = tt.tensor([[-c, -s, left, c, s], [s, -c, -ahead, -s, c]])
    hp = h @ p[places]
    gain = tt.linalg.solve(hp[:, places] @ h.T + SENSOR_NOISE * tt.eye(2), hp).T
    p = p - gain @ hp
    return x + gain @ (reading - tt.tensor([ahead, left])), (p + p.T) / 2


def run() -> State:
    x, p = tt.zeros(3), tt.zeros((3, 3))
    for landmark, reading in zip(SEEN.tolist(), tt.tensor(READINGS), strict=True):
        x, p = predict(x, p)
        first = 3 + 2 * landmark
        if first == len(x):
            c, s = math.cos(x[2]), math.sin(x[2])
            x = tt.concat([x, x[:2] + tt.tensor([[c, -s], [s, c]]) @ reading])
            p = tt.block_diag(p, UNKNOWN * tt.eye(2))
        x, p = update(x, p, tt.tensor([0, 1, 2, first, first + 1]), reading)
    return x
