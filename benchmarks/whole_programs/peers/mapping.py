import functools
import math

import jax
import jax.numpy as jnp
import numba
import numpy as np
from programs.mapping import LANDMARKS, MOTION_NOISE, READINGS, SEEN, SENSOR_NOISE, SPEED, TURN, UNKNOWN


def build_map(seen, readings):
    x, p = np.zeros(3), np.zeros((3, 3))
    for step in range(len(readings)):
        reading = readings[step]
        c, s = math.cos(x[2]), math.sin(x[2])
        f = np.array(((1.0, 0.0, -SPEED * s), (0.0, 1.0, SPEED * c), (0.0, 0.0, 1.0)))
        p[:3] = f @ p[:3]
        p[:, :3] = np.ascontiguousarray(p[:, :3]) @ f.T
        p[:3, :3] += MOTION_NOISE * np.eye(3)
        x[:3] += np.array((SPEED * c, SPEED * s, TURN))
        c, s, first = math.cos(x[2]), math.sin(x[2]), 3 + 2 * seen[step]
        if first == len(x):
            x = np.concatenate((x, x[:2] + np.array(((c, -s), (s, c))) @ reading))
            grown = UNKNOWN * np.eye(len(x))
            grown[:first, :first] = p
            p = grown
        places = np.array((0, 1, 2, first, first + 1))
        dx, dy = x[first] - x[0], x[first + 1] - x[1]
        ahead, left = c * dx + s * dy, c * dy - s * dx
        h = np.array(((-c, -s, left, c, s), (s, -c, -ahead, -s, c)))
        hp = h @ p[places]
        gain = np.linalg.solve(hp[:, places] @ h.T + SENSOR_NOISE * np.eye(2), hp).T
        p -= gain @ hp
        x, p = x + gain @ (reading - np.array((ahead, left))), np.ascontiguousarray((p + p.T) / 2)
    return x


@jax.jit
def build_map_in_jax(seen, readings):
    """Shapes cannot change under `jit`, so the state has its full size from the start."""

    def step(state, inputs):
        (x, p, known), (landmark, reading) = state, inputs
        c, s = jnp.cos(x[2]), jnp.sin(x[2])
        f = jnp.array([[1.0, 0.0, -SPEED * s], [0.0, 1.0, SPEED * c], [0.0, 0.0, 1.0]])
        p = p.at[:3].set(f @ p[:3])
        p = p.at[:, :3].set(p[:, :3] @ f.T).at[:3, :3].add(MOTION_NOISE * jnp.eye(3))
        x = x.at[:3].add(jnp.array([SPEED * c, SPEED * s, TURN]))
        c, s, own = jnp.cos(x[2]), jnp.sin(x[2]), 3 + 2 * landmark + jnp.arange(2)
        x = x.at[own].set(jnp.where(landmark == known, x[:2] + jnp.array([[c, -s], [s, c]]) @ reading, x[own]))
        places = jnp.concatenate([jnp.arange(3), own])
        expected = jnp.array([[c, s], [-s, c]]) @ (x[own] - x[:2])
        h = jnp.array([[-c, -s, expected[1], c, s], [s, -c, -expected[0], -s, c]])
        hp = h @ p[places]
        gain = jnp.linalg.solve(hp[:, places] @ h.T + SENSOR_NOISE * jnp.eye(2), hp).T
        p -= gain @ hp
        return (x + gain @ (reading - expected), (p + p.T) / 2, jnp.maximum(known, landmark + 1)), None

    size = 3 + 2 * LANDMARKS
    start = jnp.zeros(size), jnp.diag(UNKNOWN * (jnp.arange(size) >= 3)), 0
    return jax.lax.scan(step, start, (seen, readings))[0][0]


with_numpy, with_numba, with_jax = (
    functools.partial(f, SEEN, READINGS) for f in (build_map, numba.njit(build_map), build_map_in_jax)
)
