import functools

import jax
import jax.numpy as jnp
import numba
import numpy as np
from numba.extending import register_jitable
from programs.kinetics import MOST_ITERATIONS, STEPS, TOLERANCE


@register_jitable
def rates(a, b, c):
    return -0.04 * a + 1e4 * b * c, 0.04 * a - 1e4 * b * c - 3e7 * b**2, 3e7 * b**2


def react(steps):
    y, history = np.array([1.0, 0.0, 0.0]), np.empty((len(steps), 3))
    for step, dt in enumerate(steps):
        guess = y
        for _ in range(MOST_ITERATIONS):
            a, b, c = guess
            residual = guess - y - dt * np.array(rates(a, b, c))
            if np.linalg.norm(residual) < TOLERANCE:
                break
            slopes = np.array(((-0.04, 1e4 * c, 1e4 * b), (0.04, -1e4 * c - 6e7 * b, -1e4 * b), (0.0, 6e7 * b, 0.0)))
            guess = guess - np.linalg.solve(np.eye(3) - dt * slopes, residual)
        history[step] = y = guess
    return history


@jax.jit
def react_in_jax(steps):
    def step(y, dt):
        def residual(guess):
            return guess - y - dt * jnp.array(rates(*guess))

        def is_unfinished(state):
            return (state[0] < MOST_ITERATIONS) & (jnp.linalg.norm(residual(state[1])) >= TOLERANCE)

        def improve(state):
            count, guess = state
            return count + 1, guess - jnp.linalg.solve(jax.jacfwd(residual)(guess), residual(guess))

        return (jax.lax.while_loop(is_unfinished, improve, (0, y))[1],) * 2

    return jax.lax.scan(step, jnp.array([1.0, 0.0, 0.0]), steps)[1]


with_numpy, with_numba, with_jax = (functools.partial(f, STEPS) for f in (react, numba.njit(react), react_in_jax))
