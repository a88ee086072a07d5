"""A co-rotational tetrahedral beam sags under gravity onto a sphere: a 3x3 SVD for each element and step."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Generic, TypeVar

import typedtensor as tt
from typedtensor import L, Matrix, Vector

V = TypeVar("V", bound=int)  # vertices
E = TypeVar("E", bound=int)  # elements
Vec3 = Vector[L[3], float]
Mat3 = Matrix[L[3], L[3], float]
Corners = Matrix[L[4], L[3], float]
MU, LAMBDA, DENSITY, DT = 4e4, 6e4, 1000.0, 1e-3
GRAVITY, CENTRE, RADIUS = tt.tensor([0.0, 0.0, -9.81]), tt.tensor([0.9, 0.15, -0.35]), 0.25


@dataclass(frozen=True)
class Mesh(Generic[V, E]):
    points: Matrix[V, L[3], float]
    tets: Matrix[E, L[4], int]


def beam(nx: int, ny: int, nz: int, h: float) -> Mesh[int, int]:
    ids = tt.arange(nx * ny * nz).reshape((nx, ny, nz))
    points = tt.tensor([[h * i, h * j, h * k] for i in range(nx) for j in range(ny) for k in range(nz)])
    tets = []
    for cell in itertools.product(range(nx - 1), range(ny - 1), range(nz - 1)):
        for order in itertools.permutations(range(3)):
            walk = [[cell[axis] + (axis in order[:n]) for axis in range(3)] for n in range(4)]
            tets.append([ids[i, j, k] for i, j, k in walk])
    return Mesh(points, tt.tensor(tets))


@tt.unroll
def rest_shape(x: Corners) -> tuple[Mat3, float]:
    edges = (x[1:] - x[0]).T
    return tt.linalg.inv(edges), abs(tt.linalg.det(edges)) / 6


def polar(f: Mat3) -> Mat3:
    u, _, vt = tt.linalg.svd(f)
    return u @ tt.diag(tt.tensor([1.0, 1.0, tt.linalg.det(u @ vt)])) @ vt


@tt.unroll
def forces(x: Corners, rest: Mat3, volume: float) -> Corners:
    f = (x[1:] - x[0]).T @ rest
    r = polar(f)
    stress = 2 * MU * (f - r) + LAMBDA * ((r.T @ f).trace() - 3) * r
    h = -volume * rest @ stress.T
    return h.prepend(-h.sum(axis=0))


@tt.unroll
def advance(x: Vec3, v: Vec3, force: Vec3, mass: float, pinned: bool) -> tuple[Vec3, Vec3]:
    if pinned:
        return x, v
    v = 0.995 * (v + DT * (force / mass + GRAVITY))
    gap = x - CENTRE
    normal = tt.linalg.normalize(gap)
    if tt.linalg.norm(gap) < RADIUS and v @ normal < 0:
        v = v - (v @ normal) * normal
    return x + DT * v, v


def simulate(mesh: Mesh[V, E], steps: int) -> Matrix[V, L[3], float]:
    x, v = mesh.points, tt.zeros_like(mesh.points)
    rest, volume = rest_shape.batched(x[mesh.tets])
    mass = tt.zeros((len(x),)).at[mesh.tets].add(DENSITY * volume[:, None] / 4)
    pinned = x[:, 0] == 0
    for _ in range(steps):
        force = tt.zeros_like(x).at[mesh.tets].add(forces.batched(x[mesh.tets], rest, volume))
        x, v = advance.batched(x, v, force, mass, pinned)
    return x


MESH, STEPS = beam(11, 4, 4, 0.1), 1000


def run(steps: int = STEPS) -> Matrix[int, L[3], float]:
    return simulate(MESH, steps)
