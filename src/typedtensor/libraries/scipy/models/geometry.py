"""Trees of points, hulls and triangulations."""

from typing import Any

import numpy as np
from scipy.spatial import _fit

from typedtensor.libraries.intrinsics import ANY_INT, ANYTHING, forget, new_size, surely
from typedtensor.libraries.scipy.models.records import PartlyKnown


class cKDTree(PartlyKnown):
    def __init__(self, data: Any, *_: Any, **__: Any) -> None:
        self.data, self.mins = _fit("KDTree: data[n m] -> n m | m", data)
        self.n, self.m = self.data.shape
        self.maxes, self.indices = self.mins, np.empty(self.n, int)

    def query(self, x: Any, k: Any = 1, *_: Any, **__: Any) -> Any:
        nearest = _fit("KDTree.query: data[n m], x[... m] -> ...", self.data, x)
        if surely(isinstance(k, (list, tuple))):
            nearest = np.empty((*nearest.shape, len(k)))
        elif surely(np.ndim(k) == 0) and surely(k != 1):
            nearest = np.empty((*nearest.shape, k))
        elif not surely(k == 1):
            return ANYTHING, ANYTHING
        return nearest, nearest.astype(int)

    def query_ball_point(self, x: Any, *_: Any, **__: Any) -> Any:
        _fit("KDTree.query_ball_point: data[n m], x[... m] ->", self.data, x)
        return ANYTHING

    def query_pairs(self, r: Any, p: Any = 2.0, eps: Any = 0, output_type: Any = "set") -> Any:
        return np.empty((ANY_INT, 2), int) if surely(output_type == "ndarray") else ANYTHING

    def query_ball_tree(self, *_: Any, **__: Any) -> Any:
        return ANYTHING

    count_neighbors = sparse_distance_matrix = query_ball_tree


class KDTree(cKDTree):
    pass


class _Qhull(PartlyKnown):
    def _read(self, points: Any, options: Any) -> Any:
        """Some of Qhull's options drop a coordinate."""
        given = _fit("Qhull: points[n d] -> n d", points)
        self.points: Any = given if surely(options is None) else np.empty((len(given), ANY_INT))
        self.npoints, self.ndim = self.points.shape
        self.min_bound = self.max_bound = np.empty(self.ndim)
        return self.ndim

    def add_points(self, *_: Any, **__: Any) -> None:
        forget(self)


class ConvexHull(_Qhull):
    def __init__(self, points: Any, incremental: Any = False, qhull_options: Any = None) -> None:
        ndim, self.nsimplex = self._read(points, qhull_options), new_size("facets")
        self.simplices = self.neighbors = np.empty((self.nsimplex, ndim), np.int32)
        self.equations = np.empty((self.nsimplex, ndim + 1))
        self.vertices = np.empty(new_size("vertices"), np.int32)
        self.area = self.volume = float(ANY_INT)


class Delaunay(_Qhull):
    def __init__(
        self, points: Any, furthest_site: Any = False, incremental: Any = False, qhull_options: Any = None
    ) -> None:
        ndim, self.nsimplex = self._read(points, qhull_options), new_size("simplices")
        self.simplices = self.neighbors = np.empty((self.nsimplex, ndim + 1), np.int32)
        self.equations = np.empty((self.nsimplex, ndim + 2))
        self.transform = np.empty((self.nsimplex, ndim + 1, ndim))
        self.convex_hull = np.empty((ANY_INT, ndim), np.int32)

    def find_simplex(self, xi: Any, *_: Any, **__: Any) -> Any:
        return _fit("Delaunay.find_simplex: points[n d], xi[... d] -> ...", self.points, xi, element="int32")


class Voronoi(_Qhull):
    def __init__(
        self, points: Any, furthest_site: Any = False, incremental: Any = False, qhull_options: Any = None
    ) -> None:
        self.vertices = np.empty((new_size("vertices"), self._read(points, qhull_options)))
        self.ridge_points = np.empty((new_size("ridges"), 2), np.int32)


class SphericalVoronoi(PartlyKnown):
    def __init__(self, points: Any, *_: Any, **__: Any) -> None:
        self.points, self.vertices = _fit("SphericalVoronoi: points[n d] -> n d | ? d", points)

    def sort_vertices_of_regions(self) -> None:
        pass

    def calculate_areas(self) -> Any:
        return np.empty(len(self.points))


def tsearch(tri: Any, xi: Any) -> Any:
    return tri.find_simplex(xi)
