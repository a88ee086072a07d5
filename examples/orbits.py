"""Propagate a cloud of satellites round an oblate Earth, with one native loop for each step."""

import math
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

import typedtensor as tt
from typedtensor import Array, L, Shape

N = TypeVar("N", bound=int)  # satellites

Vector = Array[Shape[L[3]], np.float64]
State = Array[Shape[L[6]], np.float64]  # Position in km, then velocity in km/s.
Cloud = Array[Shape[N, L[6]], np.float64]


@dataclass(frozen=True)
class Planet:
    mu: float
    radius: float
    j2: float

    def gravity(self, position: Vector) -> Vector:
        r = np.linalg.norm(position)
        latitude_term = 5 * (position[2] / r) ** 2
        bulge = 1.5 * self.j2 * (self.radius / r) ** 2 * (np.array([1, 1, 3]) - latitude_term)
        return -self.mu / r**3 * position * (1 + bulge)

    def potential(self, position: Vector) -> float:
        r = math.hypot(*position)
        sine = float(position[2]) / r
        return -self.mu / r * (1 - self.j2 * (self.radius / r) ** 2 * (3 * sine**2 - 1) / 2)


EARTH = Planet(mu=398_600.4418, radius=6378.137, j2=1.08263e-3)


class Elements(NamedTuple):
    energy: float
    eccentricity: Vector
    inclination: float
    node: float


def rate(planet: Planet, state: State) -> State:
    position, velocity = np.split(state, 2)
    return np.concatenate([velocity, planet.gravity(position)])


@tt.unroll
def advance(state: State, seconds: float, planet: Planet = EARTH, substeps: int = 4) -> State:
    """Classical Runge-Kutta steps."""
    h = seconds / substeps
    for _ in range(substeps):
        k1 = rate(planet, state)
        k2 = rate(planet, state + h / 2 * k1)
        k3 = rate(planet, state + h / 2 * k2)
        k4 = rate(planet, state + h * k3)
        state = state + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return state


@tt.unroll
def elements(state: State, planet: Planet = EARTH) -> Elements:
    position, velocity = state.reshape(2, 3)
    momentum = np.cross(position, velocity)
    return Elements(
        energy=np.dot(velocity, velocity) / 2 + planet.potential(position),
        eccentricity=np.cross(velocity, momentum) / planet.mu - position / np.linalg.norm(position),
        inclination=math.degrees(math.acos(momentum[2] / np.linalg.norm(momentum))),
        node=np.degrees(np.arctan2(momentum[0], -momentum[1])),
    )


@tt.unroll
def local_offset(state: State, leader: State) -> Vector:
    """Where a satellite is as its leader sees it: above, ahead and aside."""
    up, aside = leader[:3], np.cross(leader[:3], leader[3:])
    frame = np.stack([up, np.cross(aside, up), aside])
    frame /= np.linalg.norm(frame, axis=1, keepdims=True)
    return frame @ (state - leader)[:3]


def release(leader: State, count: N, speed: float) -> Cloud[N]:
    cloud = np.tile(leader, (count, 1))
    cloud[:, 3:] += np.random.default_rng(0).normal(scale=speed, size=(count, 3))
    return cloud


def main() -> None:
    r, tilt = EARTH.radius + 700, math.radians(98.2)
    speed = math.sqrt(EARTH.mu / r)
    leader = np.array([r, 0, 0, 0, speed * math.cos(tilt), speed * math.sin(tilt)])
    cloud = release(leader, 20, 0.001)
    before = elements.batched(cloud)

    period = math.tau * r / speed
    for _ in range(60):
        leader = advance(leader, period / 60)
        cloud = advance.batched(cloud, period / 60)

    after = elements.batched(cloud)
    assert np.allclose(after.energy, before.energy, rtol=1e-7)
    assert np.linalg.norm(after.eccentricity, axis=1).max() < 0.01
    drift = (after.node - before.node).mean() * 86_400 / period
    above, ahead, aside = local_offset.batched(cloud, leader).std(axis=0)
    print(f"the plane turns {drift:.2f} degrees a day, and the Sun {360 / 365.25:.2f}")
    print(f"spread after one orbit: {above:.2f} km up, {ahead:.2f} km along, {aside:.2f} km across")


if __name__ == "__main__":
    main()
