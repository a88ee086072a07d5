"""Recover an image from its noisy projections, by filtering and by iteration."""

from dataclasses import dataclass, field
from typing import Generic

import numpy as np
from scanner import A, D, Image, P, Scanner, Sinogram, phantom


def filtered_back_projection(scanner: Scanner[A, D, P], sinogram: Sinogram[A, D]) -> Image[P]:
    detectors = sinogram.shape[1]
    padded = np.pad(sinogram, ((0, 0), (0, detectors)))
    ramp = np.fft.rfftfreq(2 * detectors, d=scanner.spacing)
    filtered = np.fft.irfft(np.fft.rfft(padded) * ramp, n=2 * detectors)
    return scanner.smear(filtered[:, :detectors])


@dataclass
class Sirt(Generic[A, D, P]):
    """The simultaneous iterative reconstruction technique."""

    scanner: Scanner[A, D, P]
    residuals: list[float] = field(default_factory=list)

    def solve(self, sinogram: Sinogram[A, D], steps: int) -> Image[P]:
        matrix = self.scanner.matrix
        ray_lengths = matrix.sum(axis=1).clip(min=1e-9)
        coverage = matrix.sum(axis=0)
        pixels = np.zeros_like(coverage)
        for _ in range(steps):
            residual = sinogram.ravel() - matrix @ pixels
            pixels += matrix.T @ (residual / ray_lengths) / coverage
            pixels[pixels < 0] = 0
            self.residuals.append(float(np.linalg.norm(residual)))
        return pixels.reshape(self.scanner.side, -1)


def relative_error(found: Image[P], truth: Image[P]) -> float:
    return float(np.linalg.norm(found - truth) / np.linalg.norm(truth))


def main() -> None:
    ellipses = np.array([[0, 0, 0.8, 0.6, 1], [0.2, 0.1, 0.3, 0.2, -0.5], [-0.4, -0.1, 0.15, 0.25, 0.7]])
    truth = phantom(ellipses, 24)
    scanner = Scanner(angles=30, detectors=35, side=24)
    sinogram = scanner.project(truth)
    sinogram += np.random.default_rng(0).normal(scale=0.005, size=sinogram.shape)

    sirt = Sirt(scanner)
    images = {"filtered": filtered_back_projection(scanner, sinogram), "iterated": sirt.solve(sinogram, 100)}
    for name, image in images.items():
        row, column = np.unravel_index(np.abs(image - truth).argmax(), truth.shape)
        print(f"{name}: error {relative_error(image, truth):.1%}, worst at ({row}, {column})")
        assert relative_error(image, truth) < 0.3
    assert np.all(np.diff(sirt.residuals) < 0)


if __name__ == "__main__":
    main()
