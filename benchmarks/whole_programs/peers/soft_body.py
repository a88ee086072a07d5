import functools

import jax
import jax.numpy as jnp
import numba
import numpy as np
from programs import soft_body
from programs.soft_body import DENSITY, DT, LAMBDA, MESH, MU, RADIUS, STEPS

POINTS, TETS, GRAVITY, CENTRE = map(np.array, (MESH.points, MESH.tets, soft_body.GRAVITY, soft_body.CENTRE))
EDGES = (POINTS[TETS[:, 1:]] - POINTS[TETS[:, :1]]).mT
REST, VOLUME = np.ascontiguousarray(np.linalg.inv(EDGES)), abs(np.linalg.det(EDGES)) / 6
MASS = np.bincount(TETS.ravel(), np.repeat(DENSITY * VOLUME / 4, 4))
PINNED = POINTS[:, 0] == 0


def corner_forces(xp, x):
    f = (x[TETS[:, 1:]] - x[TETS[:, :1]]).mT @ REST
    u, _, vt = xp.linalg.svd(f)
    r = (u * xp.where(xp.arange(3) == 2, xp.linalg.det(u @ vt)[:, None], 1.0)[:, None]) @ vt
    stress = 2 * MU * (f - r) + LAMBDA * ((r * f).sum(axis=(1, 2), keepdims=True) - 3) * r
    h = -VOLUME[:, None, None] * REST @ stress.mT
    return xp.concatenate([-h.sum(axis=1, keepdims=True), h], axis=1)


def advance(xp, x, v, force):
    v = 0.995 * (v + DT * (force / MASS[:, None] + GRAVITY))
    distance = xp.linalg.norm(x - CENTRE, axis=1, keepdims=True)
    normal = (x - CENTRE) / distance
    inward = (v * normal).sum(axis=1, keepdims=True)
    v = xp.where(PINNED[:, None], 0.0, xp.where((distance < RADIUS) & (inward < 0), v - inward * normal, v))
    return x + DT * v, v


def with_numpy():
    x, v = POINTS, np.zeros_like(POINTS)
    for _ in range(STEPS):
        force = np.zeros_like(x)
        np.add.at(force, TETS, corner_forces(np, x))
        x, v = advance(np, x, v, force)
    return x


@jax.jit
def simulate_in_jax(points):
    def step(_, state):
        return advance(jnp, *state, jnp.zeros_like(points).at[TETS].add(corner_forces(jnp, state[0])))

    return jax.lax.fori_loop(0, STEPS, step, (points, jnp.zeros_like(points)))[0]


@numba.njit
def element_by_element(points):
    x, v = points.copy(), np.zeros_like(points)
    for _ in range(STEPS):
        force = np.zeros_like(x)
        for element in range(len(TETS)):
            tet = TETS[element]
            f = (x[tet[1:]] - x[tet[0]]).T @ REST[element]
            u, _, vt = np.linalg.svd(f)
            u[:, 2] *= np.linalg.det(u @ vt)
            r = u @ vt
            h = -VOLUME[element] * REST[element] @ (2 * MU * (f - r) + LAMBDA * ((r * f).sum() - 3) * r).T
            for corner in range(3):
                force[tet[corner + 1]] += h[corner]
                force[tet[0]] -= h[corner]
        for vertex in np.flatnonzero(~PINNED):
            speed, gap = 0.995 * (v[vertex] + DT * (force[vertex] / MASS[vertex] + GRAVITY)), x[vertex] - CENTRE
            if np.linalg.norm(gap) < RADIUS and speed @ gap < 0:
                speed -= (speed @ gap) / (gap @ gap) * gap
            v[vertex] = speed
            x[vertex] += DT * speed
    return x


with_numba, with_jax = (functools.partial(f, POINTS) for f in (element_by_element, simulate_in_jax))
