"""Rigid transforms, and the projection of points through a pinhole camera."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TypeVar

import typedtensor as tt
from typedtensor import L, Matrix, UnitVector, Vector

N = TypeVar("N", bound=int)

Point = Vector[L[3], float]
Matrix3 = Matrix[L[3], L[3], float]


def rotation_about(axis: UnitVector[L[3], float], angle: float) -> Matrix3:
    """Rodrigues' formula, which holds only for an axis of length 1."""
    x, y, z = axis
    cross = tt.tensor([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
    return tt.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * (cross @ cross)


@dataclass(frozen=True)
class Pose:
    """A rotation followed by a translation."""

    rotation: Matrix3
    translation: Point

    def after(self, first: Pose) -> Pose:
        return Pose(self.rotation @ first.rotation, self.rotation @ first.translation + self.translation)

    def inverse(self) -> Pose:
        return Pose(self.rotation.T, -(self.rotation.T @ self.translation))

    def matrix(self) -> Matrix[L[4], L[4], float]:
        return self.rotation.append(self.translation, axis=1).append([0, 0, 0, 1], axis=0)


def look_at(eye: Point, target: Point, up: Point) -> Pose:
    """Where a camera stands in the world. It looks along its z axis, and its y axis points down."""
    forward = tt.linalg.normalize(target - eye)
    right = tt.linalg.normalize(tt.linalg.cross(forward, up))
    return Pose(tt.stack([right, tt.linalg.cross(forward, right), forward], axis=1), eye)


def pinhole(focal_length: float, width: int, height: int) -> Matrix3:
    return tt.tensor([[focal_length, 0.0, width / 2], [0.0, focal_length, height / 2], [0.0, 0.0, 1.0]])


@tt.checked
def project(points: Matrix[N, L[3], float], lens: Matrix3, to_camera: Pose) -> Matrix[N, L[2], float]:
    """The pixel at which each point is seen."""
    camera = lens @ to_camera.matrix()[:3]
    return tt.linalg.from_homogeneous(tt.linalg.to_homogeneous(points) @ camera.T)


def main() -> None:
    origin, up = tt.zeros((3,)), tt.tensor([0.0, 0.0, 1.0])
    turntable = Pose(rotation_about(tt.linalg.normalize(up), math.pi / 2), origin)
    camera = look_at(tt.tensor([0.0, -5.0, 0.0]), origin, up)
    corners = tt.eye(3).prepend(origin)
    pixels = project(corners, pinhole(500.0, 640, 480), camera.inverse().after(turntable))
    print("pixels:", pixels.round().tolist())


if __name__ == "__main__":
    main()
