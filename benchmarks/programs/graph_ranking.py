"""PageRank, hubs and authorities, shortest paths and a spectral layout, from an edge list."""

from typing import Literal as L
from typing import TypeVar

import numpy as np

N = TypeVar("N", bound=int)
E = TypeVar("E", bound=int)
K = TypeVar("K", bound=int)
F = np.dtype[np.float64]
Z = np.dtype[np.int64]


def adjacency(edges: np.ndarray[tuple[E, L[2]], Z], n: N) -> np.ndarray[tuple[N, N], F]:
    sources, targets = edges.T
    links = np.zeros([n, n])
    links[sources, targets] = 1
    return links


def personalised_pagerank(
    links: np.ndarray[tuple[N, N], F], topics: np.ndarray[tuple[K, N], F], damping: float = 0.85
) -> np.ndarray[tuple[K, N], F]:
    degree = links.sum(axis=1)
    dangling = degree == 0
    walk = links / np.where(dangling, 1, degree)[:, None]
    restart = topics / topics.sum(axis=1)[:, None]
    rank, change = restart.copy(), 1.0
    while change > 1e-10:
        stranded = rank[:, dangling].sum(axis=1, keepdims=True)
        updated = damping * (rank @ walk + stranded * restart) + (1 - damping) * restart
        change = np.abs(updated - rank).sum(axis=1).max()
        rank = updated
    return rank


def hits(ratings: np.ndarray[tuple[K, N], F]) -> tuple[np.ndarray[tuple[K], F], np.ndarray[tuple[N], F]]:
    hubs = np.ones(ratings.shape[0])
    for _ in range(30):
        authorities = ratings.T @ hubs
        hubs = ratings @ authorities
        hubs /= np.linalg.norm(hubs)
    return hubs, authorities / np.linalg.norm(authorities)


def shortest_paths(links: np.ndarray[tuple[N, N], F]) -> np.ndarray[tuple[N, N], F]:
    distance = np.where(links > 0, links, np.inf)
    np.fill_diagonal(distance, 0)
    for via in range(len(links)):
        np.minimum(distance, distance[:, via, None] + distance[via], out=distance)
    return distance


def edge_lengths(edges: np.ndarray[tuple[E, L[2]], Z], n: int) -> np.ndarray[tuple[E], F]:
    """Measure each edge in the layout that the Laplacian's three smoothest modes give."""
    incidence = np.zeros((len(edges), n))
    for row, (source, target) in enumerate(edges):
        incidence[row, [source, target]] = 1, -1
    layout = np.linalg.eigh(incidence.T @ incidence).eigenvectors[:, 1:4]
    return np.linalg.norm(incidence @ layout, axis=1)


if __name__ == "__main__":
    pairs = np.array([(i, (i + 1) % 9) for i in range(9)] + [(0, 4), (2, 7), (5, 9), (3, 9)])
    web = adjacency(pairs, 10)
    ranks = personalised_pagerank(web, np.random.default_rng(0).random((4, 10)))
    assert np.allclose(ranks.sum(axis=1), np.ones(4))
    assert [len(scores) for scores in hits(ranks)] == [4, 10]
    assert shortest_paths(web)[0, 9] == 3
    assert edge_lengths(pairs, 10).shape == (13,)
