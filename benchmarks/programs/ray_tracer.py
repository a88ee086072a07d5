"""A vectorised ray tracer for diffuse spheres under one distant light."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

import numpy as np

from typedtensor import Array, Shape

H = TypeVar("H", bound=int)
W = TypeVar("W", bound=int)
R = TypeVar("R", bound=int)
S = TypeVar("S", bound=int)
Three = Literal[3]

LIGHT = np.array([1.0, 1.0, -1.0]) / np.sqrt(3)
SKY = (0.6, 0.7, 0.9)


@dataclass
class Scene(Generic[S]):
    centres: Array[Shape[S, Three], np.float64]
    radii: Array[Shape[S], np.float64]
    colours: Array[Shape[S, Three], np.float64]


def camera_rays(height: H, width: W) -> Array[Shape[H, W, Three], np.float64]:
    xs, ys = np.meshgrid(np.linspace(-1, 1, width), np.linspace(0.7, -0.7, height))
    rays = np.dstack([xs, ys, np.ones_like(xs)])
    return rays / np.linalg.norm(rays, axis=-1, keepdims=True)


def intersect(
    scene: Scene[S], origins: Array[Shape[R, Three], np.float64], directions: Array[Shape[R, Three], np.float64]
) -> Array[Shape[R, S], np.float64]:
    to_centre = scene.centres[None, :, :] - origins[:, None, :]
    along = np.einsum("rsk,rk->rs", to_centre, directions)
    discriminant = along**2 - (to_centre**2).sum(axis=2) + scene.radii**2
    depth = along - np.sqrt(np.maximum(discriminant, 0))
    depth[(discriminant < 0) | (depth < 1e-6)] = np.inf
    return depth


def render(scene: Scene[S], height: H, width: W) -> Array[Shape[H, W, Three], np.float64]:
    directions = camera_rays(height, width).reshape(-1, 3)
    depths = intersect(scene, np.zeros_like(directions), directions)
    sphere, depth = depths.argmin(axis=1), depths.min(axis=1)
    hit = np.isfinite(depth)

    image = np.tile(SKY, (height * width, 1))
    if not hit.any():
        return image.reshape(height, width, 3)

    points = directions[hit] * depth[hit, None]
    normals = (points - scene.centres[sphere[hit]]) / scene.radii[sphere[hit]][:, None]
    shadowed = np.isfinite(intersect(scene, points, np.broadcast_to(LIGHT, points.shape))).any(axis=1)
    brightness = np.where(shadowed, 0.0, np.clip(normals @ LIGHT, 0, 1))
    image[hit] = scene.colours[sphere[hit]] * (0.1 + 0.9 * brightness[:, np.newaxis])
    return image.reshape(height, width, 3)


if __name__ == "__main__":
    rng = np.random.default_rng(3)
    spheres = Scene(rng.uniform(-2, 2, (5, 3)) + np.array([0, 0, 5]), rng.uniform(0.6, 1.0, 5), rng.random((5, 3)))
    picture = render(spheres, 14, 19)
    assert picture.shape == (14, 19, 3)
    assert picture.min() >= 0 and picture.max() <= 1
    assert not np.allclose(picture, SKY)
