"""Recover a pinhole camera from point correspondences by the direct linear transform."""

from typing import Literal as L
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

N = TypeVar("N", bound=int)
F = np.dtype[np.float64]
Points: TypeAlias = np.ndarray[tuple[N, L[3]], F]
Pixels: TypeAlias = np.ndarray[tuple[N, L[2]], F]
Mat3: TypeAlias = np.ndarray[tuple[L[3], L[3]], F]
Projection: TypeAlias = np.ndarray[tuple[L[3], L[4]], F]


class Camera(NamedTuple):
    intrinsics: Mat3
    rotation: Mat3
    centre: np.ndarray[tuple[L[3]], F]


def homogeneous(points):
    return np.hstack([points, np.ones((points.shape[0], 1))])


def projection_of(camera: Camera) -> Projection:
    K, R, C = camera
    return K @ np.c_[R, -R @ C]


def project(P: Projection, world: Points[N]) -> Pixels[N]:
    image = (P @ homogeneous(world).T).T
    return image[:, :2] / image[:, 2:]


def fit_projection(world: Points[N], pixels: Pixels[N]) -> Projection:
    n = len(world)
    if n < 6:
        raise ValueError("six correspondences are needed")
    X = np.concatenate((world, np.ones((n, 1))), axis=1)
    A = np.zeros((2 * n, 12))
    A[0::2, 0:4] = X
    A[1::2, 4:8] = X
    A[0::2, 8:] = -pixels[:, [0]] * X
    A[1::2, 8:] = -pixels[:, 1, None] * X
    *_, Vt = np.linalg.svd(A)
    return Vt[-1].reshape(3, 4)


def decompose(P: Projection) -> Camera:
    left = P[:, :3]
    q, r = np.linalg.qr(np.flipud(left).T)
    K, R = r.T[::-1, ::-1], q.T[::-1]
    signs = np.diag(np.sign(np.diag(K)))
    K, R = K @ signs, signs @ R
    return Camera(K / K[2, 2], R * np.linalg.det(R), -np.linalg.solve(left, P[:, 3]))


def reprojection_errors(camera: Camera, world: Points[N], pixels: Pixels[N]) -> np.ndarray[tuple[N], F]:
    difference = project(projection_of(camera), world) - pixels
    return np.sqrt((difference**2).sum(1))


if __name__ == "__main__":
    lens = np.array([[800.0, 0, 320], [0, 780, 240], [0, 0, 1]])
    true = Camera(lens, np.eye(3), np.array([0.2, -0.1, -6.0]))
    markers = np.random.default_rng(0).uniform(-1, 1, size=(17, 3))
    seen = project(projection_of(true), markers)
    fitted = decompose(fit_projection(markers, seen))
    assert np.allclose(fitted.intrinsics, lens, atol=1e-4)
    assert reprojection_errors(fitted, markers, seen).max() < 1e-6
