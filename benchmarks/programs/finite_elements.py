"""Poisson's equation on a rectangle with linear triangular elements."""

from typing import Literal as L
from typing import TypeVar

import numpy as np
import numpy.typing as npt

F = np.dtype[np.float64]
Index = np.dtype[np.int64]
V = TypeVar("V", bound=int)
E = TypeVar("E", bound=int)

REFERENCE_GRADIENTS = np.array([[-1.0, 1.0, 0.0], [-1.0, 0.0, 1.0]])


def rectangle_mesh(nx: int, ny: int) -> tuple[npt.NDArray[np.float64], npt.NDArray[np.int64]]:
    x, y = np.meshgrid(np.linspace(0, 1, nx), np.linspace(0, 1, ny), indexing="ij")
    nodes = np.stack([x.ravel(), y.ravel()], axis=1)
    ids = np.arange(nx * ny).reshape(nx, ny)
    a, b, c, d = ids[:-1, :-1], ids[1:, :-1], ids[1:, 1:], ids[:-1, 1:]
    lower = np.stack([a, b, c], axis=-1).reshape(-1, 3)
    upper = np.stack([a, c, d], axis=-1).reshape(-1, 3)
    return nodes, np.vstack([lower, upper])


def element_stiffness(corners: np.ndarray[tuple[L[3], L[2]], F]) -> tuple[np.ndarray[tuple[L[3], L[3]], F], float]:
    jacobian = REFERENCE_GRADIENTS @ corners
    gradients = np.linalg.solve(jacobian, REFERENCE_GRADIENTS)
    area = abs(np.linalg.det(jacobian)) / 2
    return area * gradients.T @ gradients, area


def solve_poisson(
    nodes: np.ndarray[tuple[V, L[2]], F], triangles: np.ndarray[tuple[E, L[3]], Index], source: np.ndarray[tuple[V], F]
) -> np.ndarray[tuple[V], F]:
    n = nodes.shape[0]
    stiffness = np.zeros((n, n))
    load = np.zeros(n)
    for triangle in triangles:
        local, area = element_stiffness(nodes[triangle])
        stiffness[np.ix_(triangle, triangle)] += local
        load[triangle] += area * source[triangle] / 3
    free = ~np.any((nodes == 0) | (nodes == 1), axis=1)
    u = np.zeros(n)
    u[free] = np.linalg.solve(stiffness[free][:, free], load[free])
    return u


def element_gradients(
    nodes: np.ndarray[tuple[V, L[2]], F], triangles: np.ndarray[tuple[E, L[3]], Index], u: np.ndarray[tuple[V], F]
) -> np.ndarray[tuple[E, L[2]], F]:
    jacobians = REFERENCE_GRADIENTS @ nodes[triangles]
    differences = u[triangles] @ REFERENCE_GRADIENTS.T
    return np.linalg.solve(jacobians, differences[:, :, None]).squeeze(axis=2)


if __name__ == "__main__":
    points, cells = rectangle_mesh(9, 7)
    exact = np.prod(np.sin(np.pi * points), axis=1)
    solution = solve_poisson(points, cells, 2 * np.pi**2 * exact)
    assert np.allclose(solution, exact, atol=0.05)
    assert element_gradients(points, cells, solution).shape == (96, 2)
