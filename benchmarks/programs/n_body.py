"""Gravitating particles under a leapfrog integrator, with their conserved quantities."""

from typing import Generic, Literal, TypeVar

import numpy as np

N = TypeVar("N", bound=int)
T = TypeVar("T", bound=int)
F = np.dtype[np.float64]
DIMENSIONS = 3
SOFTENING = 0.1


class System(Generic[N]):
    mass: np.ndarray[tuple[N], F]
    pos: np.ndarray[tuple[N, Literal[3]], F]
    vel: np.ndarray[tuple[N, Literal[3]], F]

    def __init__(self, n: N, seed: int) -> None:
        state = np.random.RandomState(seed)
        self.mass = state.uniform(0.5, 1.5, n)
        self.pos = state.randn(n, DIMENSIONS)
        self.vel = 0.3 * state.randn(n, DIMENSIONS)
        self.vel -= np.sum(self.mass[:, None] * self.vel, 0) / self.mass.sum()

    def _separations(self):
        delta = self.pos[np.newaxis, :, :] - self.pos[:, np.newaxis, :]
        return delta, np.sqrt(np.sum(delta**2, axis=-1) + SOFTENING**2)

    def accelerations(self) -> np.ndarray[tuple[N, Literal[3]], F]:
        delta, distance = self._separations()
        pull = self.mass / distance**3
        np.fill_diagonal(pull, 0.0)
        return (pull[:, :, None] * delta).sum(axis=1)

    def step(self, dt: float) -> None:
        self.vel += 0.5 * dt * self.accelerations()
        self.pos += dt * self.vel
        self.vel += 0.5 * dt * self.accelerations()

    def energy(self) -> float:
        kinetic = 0.5 * self.mass @ np.sum(self.vel**2, axis=1)
        i, j = np.triu_indices(len(self.mass), k=1)
        distance = np.sqrt(((self.pos[i] - self.pos[j]) ** 2).sum(axis=1) + SOFTENING**2)
        return float(kinetic - np.sum(self.mass[i] * self.mass[j] / distance))

    def angular_momentum(self) -> np.ndarray[tuple[Literal[3]], F]:
        return self.mass @ np.cross(self.pos, self.vel)

    def inertia(self) -> np.ndarray[tuple[Literal[3], Literal[3]], F]:
        moments = self.pos.T @ (self.mass.reshape(-1, 1) * self.pos)
        return np.trace(moments) * np.eye(DIMENSIONS) - moments


def simulate(system: System[N], steps: T, dt: float) -> np.ndarray[tuple[N, Literal[3], T], F]:
    orbits = np.zeros((system.mass.size, DIMENSIONS, steps))
    for k in range(steps):
        system.step(dt)
        orbits[:, :, k] = system.pos
    return orbits


if __name__ == "__main__":
    cluster = System(8, seed=2)
    energy, spin = cluster.energy(), cluster.angular_momentum()
    assert simulate(cluster, 25, 1e-3).shape == (8, 3, 25)
    assert np.isclose(cluster.energy(), energy, rtol=1e-4)
    assert np.allclose(cluster.angular_momentum(), spin)
    assert np.all(np.linalg.eigvalsh(cluster.inertia()) > 0)
