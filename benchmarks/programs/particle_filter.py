"""Monte Carlo localisation of a wheeled robot from its ranges to known landmarks."""

from typing import Generic, Literal, TypeVar

import numpy as np

F = np.dtype[np.float64]
P = TypeVar("P", bound=int)
K = TypeVar("K", bound=int)
T = TypeVar("T", bound=int)

MOTION_NOISE = np.array([0.05, 0.05, 0.01])


class ParticleFilter(Generic[P, K]):
    def __init__(self, count: P, landmarks: np.ndarray[tuple[K, Literal[2]], F], seed: int = 0) -> None:
        self.rng = np.random.default_rng(seed)
        self.count = count
        self.landmarks = landmarks
        self.particles = self.rng.normal(size=(count, 3)) * MOTION_NOISE
        self.weights = np.full(count, 1.0 / count)

    def predict(self, speed: float, turn: float) -> None:
        heading = self.particles[:, 2]
        step = np.column_stack([np.cos(heading), np.sin(heading)])
        self.particles[:, :2] += speed * step
        self.particles[:, 2] += turn
        self.particles += self.rng.standard_normal((self.count, 3)) * MOTION_NOISE

    def update(self, ranges: np.ndarray[tuple[K], F], sigma: float = 0.3) -> None:
        offsets = self.particles[:, np.newaxis, :2] - self.landmarks
        residuals = np.linalg.norm(offsets, axis=2) - ranges
        self.weights *= np.exp(-0.5 * np.sum(residuals**2, axis=1) / sigma**2) + 1e-300
        self.weights /= self.weights.sum()
        if 1 / (self.weights @ self.weights) < self.count / 2:
            self.resample()

    def resample(self) -> None:
        positions = (np.arange(self.count) + self.rng.random()) / self.count
        chosen = np.searchsorted(np.cumsum(self.weights), positions)
        self.particles = self.particles[np.minimum(chosen, self.count - 1)]
        self.weights.fill(1.0 / self.count)

    def estimate(self) -> tuple[np.ndarray[tuple[Literal[3]], F], np.ndarray[tuple[Literal[3], Literal[3]], F]]:
        mean = np.average(self.particles, weights=self.weights, axis=0)
        spread = self.particles - mean
        return mean, (self.weights[:, None] * spread).T @ spread


def localise(
    readings: np.ndarray[tuple[T, K], F], landmarks: np.ndarray[tuple[K, Literal[2]], F], speed: float
) -> np.ndarray[tuple[T, Literal[3]], F]:
    tracker = ParticleFilter(200, landmarks)
    track = []
    for ranges in readings:
        tracker.predict(speed, 0.0)
        tracker.update(ranges)
        pose, _ = tracker.estimate()
        track.append(pose)
    return np.array(track)


if __name__ == "__main__":
    beacons = np.random.default_rng(1).uniform(-5, 5, (7, 2))
    path = np.column_stack([0.5 * np.arange(1, 12), np.zeros(11)])
    measured = np.linalg.norm(path[:, None] - beacons, axis=-1)
    poses = localise(measured, beacons, 0.5)
    assert poses.shape == (11, 3)
    assert np.allclose(poses[:, :2], path, atol=0.3)
