"""Batches of unit quaternions: products, rotation, averaging and gyroscope integration."""

import typing as t

import numpy as np

N = t.TypeVar("N", bound=int)
P = t.TypeVar("P", bound=int)
F = np.dtype[np.float64]
Quat = np.ndarray[tuple[t.Literal[4]], F]
Quats = np.ndarray[tuple[N, t.Literal[4]], F]
Vectors = np.ndarray[tuple[N, t.Literal[3]], F]

IDENTITY: t.Final = np.array([1.0, 0.0, 0.0, 0.0])


def multiply(p: Quat, q: Quat) -> Quat:
    scalar = p[0] * q[0] - np.dot(p[1:], q[1:])
    vector = p[0] * q[1:] + q[0] * p[1:] + np.cross(p[1:], q[1:])
    return np.r_[scalar, vector]


def from_rotation_vectors(vectors: "Vectors[N]") -> "Quats[N]":
    angles = np.linalg.norm(vectors, axis=1, keepdims=True)
    axes = np.divide(vectors, angles, out=np.zeros_like(vectors), where=angles > 0)
    return np.concatenate([np.cos(angles / 2), np.sin(angles / 2) * axes], axis=1)


def to_matrices(quats: "Quats[N]") -> "np.ndarray[tuple[N, t.Literal[3], t.Literal[3]], F]":
    w, x, y, z = quats.T
    matrices = np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    )
    return matrices.transpose(2, 0, 1)


def rotate_all(quats: "Quats[N]", points: "Vectors[P]") -> "np.ndarray[tuple[N, P, t.Literal[3]], F]":
    return np.einsum("nij,pj->npi", to_matrices(quats), points)


def average(quats: "Quats[N]", weights: "np.ndarray[tuple[N], F] | None" = None) -> Quat:
    if weights is None:
        weights = np.ones(len(quats))
    _, vectors = np.linalg.eigh((quats * weights[:, None]).T @ quats)
    mean = vectors[:, -1]
    return mean if mean[0] >= 0 else -mean


def integrate(rates: "Vectors[N]", dt: float) -> "Quats[N]":
    attitude = IDENTITY
    history = np.empty((rates.shape[0], 4))
    for i, increment in enumerate(from_rotation_vectors(rates * dt)):
        attitude = multiply(attitude, increment)
        history[i] = attitude
    return history / np.sqrt(np.sum(history**2, axis=-1))[..., None]


if __name__ == "__main__":
    turn = integrate(np.tile([0.0, 0.0, np.pi / 2], (10, 1)), 0.1)
    cloud = np.random.default_rng(0).normal(size=(7, 3))
    turned = rotate_all(turn, cloud)
    assert turned.shape == (10, 7, 3)
    assert np.allclose(turned[-1, :, 1], cloud[:, 0])
    assert np.isclose(2 * np.arccos(average(turn)[0]), 0.55 * np.pi / 2)
