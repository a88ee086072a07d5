"""A robot arm on tensors: forward kinematics, damped inverse kinematics, and a Bezier path for its hand."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, TypeVar

import typedtensor as tt
from typedtensor import L, Matrix, UnitVector, Vector

J = TypeVar("J", bound=int)  # joints
C = TypeVar("C", bound=int)  # control points
T = TypeVar("T", bound=int)  # times

Point = Vector[L[3], float]
Pose = Matrix[L[4], L[4], float]


def rotation(axis: UnitVector[L[3], float], angle: float) -> Matrix[L[3], L[3], float]:
    """Rodrigues' formula."""
    x, y, z = axis
    skew = tt.tensor([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return tt.eye(3) + math.sin(angle) * skew + (1 - math.cos(angle)) * skew @ skew


def pose(turn: Matrix[L[3], L[3], float], shift: Point) -> Pose:
    return tt.eye(4).at[:3, :3].set(turn).at[:3, 3].set(shift)


@dataclass(frozen=True)
class Arm(Generic[J]):
    """A chain of hinges. Each turns about its axis and carries a link to the next."""

    axes: Matrix[J, L[3], float]
    links: Matrix[J, L[3], float]
    limits: Vector[J, float]

    def frames(self, angles: Vector[J, float]) -> list[Pose]:
        """The frame at the base, and at the end of each link."""
        frames = [tt.eye(4)]
        for axis, link, angle in zip(self.axes, self.links, angles, strict=True):
            turn = rotation(tt.linalg.normalize(axis), angle)
            frames.append(frames[-1] @ pose(turn, turn @ link))
        return frames

    def hand(self, angles: Vector[J, float]) -> Point:
        return self.frames(angles)[-1][:3, 3]

    def jacobian(self, angles: Vector[J, float]) -> Matrix[L[3], J, float]:
        *joints, hand = self.frames(angles)
        columns = [
            tt.linalg.cross(joint[:3, :3] @ axis, hand[:3, 3] - joint[:3, 3])
            for joint, axis in zip(joints, self.axes, strict=True)
        ]
        return tt.stack(columns, axis=1)

    def reach(self, target: Point, angles: Vector[J, float], damping: float = 0.05) -> Vector[J, float]:
        """Damped least squares, from the given angles."""
        for _ in range(100):
            miss = target - self.hand(angles)
            if tt.linalg.norm(miss) < 1e-9:
                return angles
            jacobian = self.jacobian(angles)
            angles += jacobian.T @ tt.linalg.solve(jacobian @ jacobian.T + damping**2 * tt.eye(3), miss)
            angles = angles.clip(-self.limits, self.limits)
        raise ValueError(f"{target} is out of reach")

    def follow(self, path: Matrix[T, L[3], float], angles: Vector[J, float]) -> Matrix[T, J, float]:
        rows = []
        for target in path:
            angles = self.reach(target, angles)
            rows.append(angles)
        return tt.stack(rows)


def bernstein(controls: C, steps: T) -> Matrix[T, C, Fraction]:
    """The exact weight of each control point at evenly spaced times."""
    degree = controls - 1

    def weight(step: int, k: int) -> Fraction:
        t = Fraction(step, steps - 1)
        return math.comb(degree, k) * t**k * (1 - t) ** (degree - k)

    return tt.generate((steps, controls), weight)


def bezier(controls: Matrix[C, L[3], float], steps: T) -> Matrix[T, L[3], float]:
    weights = bernstein(len(controls), steps)
    assert (weights.sum(axis=1) == 1).all()
    return weights.astype(float) @ controls


def length(path: Matrix[T, L[3], float]) -> float:
    return tt.linalg.norm(path[1:] - path[:-1], axis=-1).sum()


def main() -> None:
    arm = Arm(
        axes=tt.tensor([[0.0, 0, 1], [0, 1, 0], [0, 1, 0], [0, 1, 0]]),
        links=tt.tensor([[0, 0, 0.5], [1, 0, 0], [1, 0, 0], [0.5, 0, 0]]),
        limits=tt.full((4,), 0.9 * tt.pi),
    )
    rest = tt.tensor([0.0, -0.6, 0.9, 0.4])
    waypoints = tt.tensor([[1.5, 1, 1.5], [0.5, 1.5, 1], [0, 1.5, 0.3]])
    path = bezier(waypoints.prepend(arm.hand(rest)), 12)
    motion = arm.follow(path, rest)

    hands = tt.stack([arm.hand(angles) for angles in motion])
    assert tt.allclose(hands, path)
    busiest = abs(tt.diff(motion, axis=0)).sum(axis=0).argmax()
    jacobian = arm.jacobian(motion[-1])
    dexterity = tt.linalg.svd(jacobian).S.prod()
    print(f"path of length {length(path):.3f}; joint {busiest} moves most; dexterity at the end {dexterity:.3f}")
    print(f"final angles {motion[-1].map(math.degrees):.1f}")


if __name__ == "__main__":
    main()
