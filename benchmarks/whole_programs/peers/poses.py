import functools
import math

import jax
import jax.numpy as jnp
import numba
import numpy as np
from programs.poses import LAG, TWISTS


def integrate(twists):
    rotations, places = np.empty((len(twists) + 1, 3, 3)), np.zeros((len(twists) + 1, 3))
    rotations[0] = np.eye(3)
    for step in range(len(twists)):
        twist = twists[step]
        x, y, z = twist[3:]
        k = np.array(((0.0, -z, y), (z, 0.0, -x), (-y, x, 0.0)))
        angle = np.linalg.norm(twist[3:])
        if angle > 1e-8:
            k = math.sin(angle) / angle * k + (1 - math.cos(angle)) / angle**2 * (k @ k)
        rotations[step + 1] = rotations[step] @ (np.eye(3) + k)
        places[step + 1] = places[step] + rotations[step] @ twist[:3]
    offsets = np.empty((len(places) - LAG, 3))
    for step in range(len(offsets)):
        offsets[step] = rotations[step].T @ (places[step + LAG] - places[step])
    return offsets


@jax.jit
def integrate_in_jax(twists):
    def move(pose, twist):
        (r, t), angle = pose, jnp.linalg.norm(twist[3:])
        k = jnp.cross(jnp.eye(3), twist[3:])
        k = jnp.where(angle > 1e-8, jnp.sin(angle) / angle * k + (1 - jnp.cos(angle)) / angle**2 * (k @ k), k)
        return (r @ (jnp.eye(3) + k), t + r @ twist[:3]), pose

    last, (rotations, places) = jax.lax.scan(move, (jnp.eye(3), jnp.zeros(3)), twists)
    places = jnp.vstack([places, last[1]])
    return jnp.einsum("nji,nj->ni", rotations[: len(places) - LAG], places[LAG:] - places[:-LAG])


with_numpy, with_numba, with_jax = (
    functools.partial(f, TWISTS) for f in (integrate, numba.njit(integrate), integrate_in_jax)
)
