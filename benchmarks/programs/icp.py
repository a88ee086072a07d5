"""Rigid registration of two point clouds by iterative closest points."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal as L
from typing import TypeVar

import numpy as np
from numpy.linalg import det, norm, svd

F = np.dtype[np.float64]
N = TypeVar("N", bound=int)
M = TypeVar("M", bound=int)


@dataclass(frozen=True)
class Pose:
    rotation: np.ndarray[tuple[L[3], L[3]], F]
    translation: np.ndarray[tuple[L[3]], F]

    def apply(self, points: np.ndarray[tuple[N, L[3]], F]) -> np.ndarray[tuple[N, L[3]], F]:
        return points @ self.rotation.T + self.translation

    def then(self, other: Pose) -> Pose:
        return Pose(other.rotation @ self.rotation, other.rotation @ self.translation + other.translation)

    @property
    def matrix(self) -> np.ndarray[tuple[L[4], L[4]], F]:
        top = np.hstack([self.rotation, self.translation[:, None]])
        return np.vstack([top, [0, 0, 0, 1]])


def kabsch(source: np.ndarray[tuple[N, L[3]], F], target: np.ndarray[tuple[N, L[3]], F]) -> Pose:
    source_centre, target_centre = source.mean(axis=0), target.mean(axis=0)
    covariance = (source - source_centre).T @ (target - target_centre)
    u, _, vt = svd(covariance)
    if det(vt.T @ u.T) < 0:
        vt[-1, :] *= -1
    rotation = vt.T @ u.T
    return Pose(rotation, target_centre - rotation @ source_centre)


def register(
    source: np.ndarray[tuple[N, L[3]], F],
    target: np.ndarray[tuple[M, L[3]], F],
    guess: Pose | None = None,
    cutoff: float = 1.0,
) -> tuple[Pose, np.ndarray[tuple[N], F]]:
    pose = guess or Pose(np.eye(3), np.zeros(3))
    previous = np.inf
    while True:
        moved = pose.apply(source)
        distances = norm(moved[:, None] - target[None], axis=-1)
        nearest = distances.argmin(axis=1)
        gaps = distances[np.arange(len(moved)), nearest]
        if previous - gaps.mean() < 1e-10:
            return pose, gaps
        previous = gaps.mean()
        close = gaps < cutoff
        pose = pose.then(kabsch(moved[close], target[nearest[close]]))


if __name__ == "__main__":
    model = np.random.default_rng(0).normal(size=(41, 3))
    c, s = np.cos(0.1), np.sin(0.1)
    truth = Pose(np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]]), np.array([0.05, -0.02, 0.03]))
    found, residuals = register(model[:29], truth.apply(model))
    assert residuals.shape == (29,)
    assert np.allclose(found.matrix, truth.matrix)
