"""Small NumPy functions of the kind that `unroll` is for, and arguments for them."""

import math

import numpy as np


def transform_chain(a, b, c, v):
    return np.linalg.inv(a @ b @ c) @ v + v


def kalman_step(x, p, f, q, h, r, z):
    x = f @ x
    p = f @ p @ f.T + q
    gain = p @ h.T @ np.linalg.inv(h @ p @ h.T + r)
    return x + gain @ (z - h @ x), p - gain @ h @ p


def quaternion_update(q, rate, dt):
    """Turn the orientation `q` by the angular velocity `rate` for the time `dt`."""
    speed = math.sqrt(rate @ rate)
    w, x, y, z = q
    a = math.cos(speed * dt / 2)
    b, c, d = rate * (math.sin(speed * dt / 2) / speed)
    turned = np.asarray(
        [
            w * a - x * b - y * c - z * d,
            w * b + x * a + y * d - z * c,
            w * c - x * d + y * a + z * b,
            w * d + x * c - y * b + z * a,
        ]
    )
    return turned / math.sqrt(turned @ turned)


def chain_arguments(size):
    rng = np.random.default_rng(size)
    return (*rng.normal(size=(3, size, size)), rng.normal(size=size))


def kalman_arguments(states, measured):
    rng = np.random.default_rng(states)
    transition = np.eye(states) + 0.1 * rng.normal(size=(states, states))
    model = transition, 0.01 * np.eye(states), rng.normal(size=(measured, states)), 0.1 * np.eye(measured)
    return rng.normal(size=states), np.eye(states), *model, rng.normal(size=measured)


def quaternion_arguments():
    return np.array([0.5, 0.5, -0.5, 0.5]), np.array([0.1, -0.4, 0.3]), 0.01
