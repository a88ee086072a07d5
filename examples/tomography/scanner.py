"""A parallel-beam scanner and a phantom for it, in plain NumPy."""

from typing import Generic, Literal, TypeVar

import numpy as np

from typedtensor import Array, Mul, Shape

A = TypeVar("A", bound=int)  # angles
D = TypeVar("D", bound=int)  # detectors
E = TypeVar("E", bound=int)  # ellipses
P = TypeVar("P", bound=int)  # pixels along a side

Image = Array[Shape[P, P], np.float64]
Sinogram = Array[Shape[A, D], np.float64]


def pixel_centres(side: P) -> Array[Shape[P, P, Literal[2]], np.float64]:
    ticks = np.linspace(-1, 1, side)
    return np.stack(np.meshgrid(ticks, ticks, indexing="ij"), axis=-1)


def phantom(ellipses: Array[Shape[E, Literal[5]], np.float64], side: P) -> Image[P]:
    """Add up ellipses, each given by its centre, its radii and its density."""
    centres, radii, densities = np.split(ellipses, [2, 4], axis=1)
    offsets = (pixel_centres(side)[:, :, None] - centres) / radii
    inside = np.sum(offsets**2, axis=-1) <= 1
    return inside @ densities.ravel()


class Scanner(Generic[A, D, P]):
    def __init__(self, angles: A, detectors: D, side: P) -> None:
        self.side = side
        self.angles = np.linspace(0, np.pi, angles, endpoint=False)
        self.detectors, self.spacing = np.linspace(-1.5, 1.5, detectors, retstep=True)
        directions = np.column_stack([np.cos(self.angles), np.sin(self.angles)])
        shadows = np.einsum("xyc,ac->axy", pixel_centres(side), directions)
        gaps = shadows[:, None] - self.detectors[:, None, None]
        self.weights = np.maximum(0, 1 - np.abs(gaps) / self.spacing)
        self.scale = (2 / (side - 1)) ** 2 / self.spacing

    @property
    def matrix(self) -> Array[Shape[Mul[A, D], Mul[P, P]], np.float64]:
        """One row for each ray, and one column for each pixel."""
        return self.scale * self.weights.reshape(-1, self.side**2)

    def project(self, image: Image[P]) -> Sinogram[A, D]:
        return self.scale * np.tensordot(self.weights, image, axes=2)

    def smear(self, sinogram: Sinogram[A, D]) -> Image[P]:
        return np.tensordot(sinogram, self.weights, axes=2) * np.pi / len(self.angles)
