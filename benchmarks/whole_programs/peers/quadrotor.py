import functools

import jax
import jax.numpy as jnp
import numba
import numpy as np
from numba.extending import register_jitable
from programs.quadrotor import DT, STEPS, Quadrotor

QUAD = Quadrotor()
MASS, DRAG, INERTIA, MIXER = QUAD.mass, QUAD.drag, np.array(QUAD.inertia), np.array(QUAD.mixer)
UP, AHEAD, SIZE, RATE = np.array([[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [2.0, 1.0, 0.3], [0.5, 1.0, 0.25]])
START = np.eye(13)[6]


@register_jitable
def rotation_rows(w, x, y, z):
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )


def step_in(np, decorate):
    """One step, up to the test for the ground, for NumPy or JAX's version of it."""

    @decorate
    def dynamics(x, motors):
        v, q, w = x[3:6], x[6:10], x[10:]
        wrench = MIXER @ motors
        thrust = np.array(rotation_rows(q[0], q[1], q[2], q[3]))[:, 2] * wrench[0]
        a = (thrust - DRAG * np.linalg.norm(v) * v) / MASS - 9.81 * UP
        dq = 0.5 * np.concatenate((np.array((-q[1:] @ w,)), q[0] * w + np.cross(q[1:], w)))
        return np.concatenate((v, a, dq, np.linalg.solve(INERTIA, wrench[1:] - np.cross(w, INERTIA @ w))))

    @decorate
    def control(x, t):
        r, w, swing = np.array(rotation_rows(x[6], x[7], x[8], x[9])), x[10:], SIZE * np.sin(RATE * t)
        speed_error = x[3:6] - SIZE * RATE * np.cos(RATE * t)
        force = MASS * (-(RATE**2) * swing + 9.81 * UP - 8 * (x[:3] - swing - UP) - 4 * speed_error)
        b3 = force / np.linalg.norm(force)
        b2 = np.cross(b3, AHEAD)
        b2 = b2 / np.linalg.norm(b2)
        wanted = np.stack((np.cross(b2, b3), b2, b3), axis=1)
        e = 0.5 * (wanted.T @ r - r.T @ wanted)
        torque = INERTIA @ (-400 * np.array((e[2, 1], e[0, 2], e[1, 0])) - 40 * w) + np.cross(w, INERTIA @ w)
        return np.clip(np.linalg.inv(MIXER) @ np.concatenate(((force @ r)[2:], torque)), 0.0, 6.0)

    @decorate
    def step(x, t):
        motors = control(x, t)
        k1 = dynamics(x, motors)
        k2 = dynamics(x + DT / 2 * k1, motors)
        k3 = dynamics(x + DT / 2 * k2, motors)
        x = x + DT / 6 * (k1 + 2 * k2 + 2 * k3 + dynamics(x + DT * k3, motors))
        return np.concatenate((x[:6], x[6:10] / np.linalg.norm(x[6:10]), x[10:]))

    return step


array_step, jax_step = step_in(np, register_jitable), step_in(jnp, jax.jit)


def fly(x):
    path = np.empty((STEPS, 13))
    for k in range(STEPS):
        x = array_step(x, k * DT)
        if x[2] < 0:
            x[2] = x[5] = 0.0
        path[k] = x
    return path


@jax.jit
def fly_in_jax(start):
    def step(x, t):
        x = jax_step(x, t)
        return (jnp.where(x[2] < 0, x.at[2].set(0.0).at[5].set(0.0), x),) * 2

    return jax.lax.scan(step, start, jnp.arange(STEPS) * DT)[1]


with_numpy, with_numba, with_jax = (functools.partial(f, START) for f in (fly, numba.njit(fly), fly_in_jax))
