"""A Python loop over many small poses: odometry is integrated, and each pose is compared with one a while before."""

import math
from typing import NamedTuple

import numpy as np

import typedtensor as tt
from typedtensor import L, Matrix, Vector

Vec3 = Vector[L[3], float]
TWISTS = np.random.default_rng(0).normal(size=(60_000, 6)) * 0.02
TWISTS[::10, 3:] = 0
LAG = 25


class Pose(NamedTuple):
    r: Matrix[L[3], L[3], float]
    t: Vec3


@tt.unroll
def moved(pose: Pose, twist: Vector[L[6], float]) -> Pose:
    x, y, z = twist[3:]
    k = tt.tensor([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
    angle = tt.linalg.norm(twist[3:])
    turn = tt.eye(3) + k
    if angle > 1e-8:
        turn = tt.eye(3) + math.sin(angle) / angle * k + (1 - math.cos(angle)) / angle**2 * (k @ k)
    return Pose(pose.r @ turn, pose.t + pose.r @ twist[:3])


@tt.unroll
def offset(earlier: Pose, later: Pose) -> Vec3:
    return earlier.r.T @ (later.t - earlier.t)


def run() -> Matrix[int, L[3], float]:
    poses = [Pose(tt.eye(3), tt.zeros(3))]
    for twist in tt.tensor(TWISTS):
        poses.append(moved(poses[-1], twist))
    return tt.stack([offset(earlier, later) for earlier, later in zip(poses, poses[LAG:], strict=False)])
