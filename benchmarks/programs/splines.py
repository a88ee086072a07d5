"""Natural cubic splines through points in any dimension, and least-squares Bezier curves."""

from math import comb
from typing import Generic, TypeVar

import numpy as np

F = np.dtype[np.float64]
N = TypeVar("N", bound=int)
D = TypeVar("D", bound=int)
Q = TypeVar("Q", bound=int)
K = TypeVar("K", bound=int)


class CubicSpline(Generic[N, D]):
    def __init__(self, knots: np.ndarray[tuple[N], F], values: np.ndarray[tuple[N, D], F]) -> None:
        if knots.ndim != 1 or len(knots) != len(values):
            raise ValueError("one value is needed for each knot")
        n = len(knots)
        h = np.diff(knots)
        slopes = np.diff(values, axis=0) / h[:, None]
        system = np.diag(2 * (h[:-1] + h[1:])) + np.diag(h[1:-1], 1) + np.diag(h[1:-1], -1)
        curvature = np.zeros((n, values.shape[1]))
        curvature[1:-1] = np.linalg.solve(system, 6 * (slopes[1:] - slopes[:-1]))
        self._knots = knots
        self._coefficients = np.stack(
            [
                values[:-1],
                slopes - h[:, None] * (2 * curvature[:-1] + curvature[1:]) / 6,
                curvature[:-1] / 2,
                np.diff(curvature, axis=0) / (6 * h[:, None]),
            ],
            axis=1,
        )

    def __call__(self, at: np.ndarray[tuple[Q], F]) -> np.ndarray[tuple[Q, D], F]:
        piece = np.clip(np.searchsorted(self._knots, at) - 1, 0, len(self._knots) - 2)
        powers = np.vander(at - self._knots[piece], 4, increasing=True)
        return np.einsum("qp,qpd->qd", powers, self._coefficients[piece])


def chord_parameters(points: np.ndarray[tuple[N, D], F]) -> np.ndarray[tuple[N], F]:
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
    return np.insert(np.cumsum(lengths), 0, 0.0) / lengths.sum()


def bernstein(t: np.ndarray[tuple[Q], F], order: K) -> np.ndarray[tuple[Q, K], F]:
    degree = order - 1
    return np.array([comb(degree, i) * t**i * (1 - t) ** (degree - i) for i in range(order)]).T


def fit_bezier(points: np.ndarray[tuple[N, D], F], order: K) -> np.ndarray[tuple[K, D], F]:
    return np.linalg.lstsq(bernstein(chord_parameters(points), order), points, rcond=None)[0]


def de_casteljau(control: np.ndarray[tuple[K, D], F], t: float) -> np.ndarray[tuple[D], F]:
    while len(control) > 1:
        control = (1 - t) * control[:-1] + t * control[1:]
    return control[0]


if __name__ == "__main__":
    angle = np.linspace(0, 2, 11)
    helix = np.c_[np.cos(angle), np.sin(angle), angle]
    between = np.linspace(0.5, 1.5, 17)
    assert np.allclose(CubicSpline(angle, helix)(between)[:, 1], np.sin(between), atol=1e-3)
    assert np.allclose(de_casteljau(fit_bezier(helix, 6), 0.5), helix[5], atol=1e-3)
