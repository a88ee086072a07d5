"""Memory and references over ten million calls, 10,000 distinct shapes and many short-lived functions."""

import contextlib
import gc
import itertools
import resource
import sys
import warnings
from collections.abc import Callable

import numpy as np
from timing import print_table

import typedtensor as tt

MATRIX, VECTOR, SINGULAR = np.eye(3) + 0.5, np.ones(3), np.ones((3, 3))
TENSOR, SHORT = tt.tensor(MATRIX), tt.ones((2,))
SHAPES = list(itertools.product(range(1, 11), repeat=4))


@tt.unroll
def solved(matrix, scale):
    solution = np.linalg.solve(matrix, VECTOR) * scale
    return solution, float(solution.sum())


@tt.unroll
def centred(array):
    return array - array.mean()


def calls(share: float) -> None:
    """Ten million calls. One in a hundred raises."""
    for _ in range(int(50_000 * share)):
        for _ in range(33):
            tt.linalg.inv(TENSOR @ TENSOR).T.sum()
            solved(MATRIX, 2.0), solved(MATRIX.T, 2.0)
        with contextlib.suppress(np.linalg.LinAlgError):
            solved(SINGULAR, 2.0)
        with contextlib.suppress(tt.ShapeError):
            TENSOR + SHORT


def shapes(share: float) -> None:
    """Each of 10,000 shapes through two operations and an unrolled function."""
    for shape in SHAPES[: int(len(SHAPES) * share)]:
        tensor = tt.ones(shape)
        centred(tensor + tensor).sum()


def functions(share: float) -> None:
    """A thousand functions that are unrolled, called and dropped."""
    for _ in range(int(1000 * share)):
        tt.unroll(lambda vector: vector * 2)(VECTOR)


def transforms(share: float) -> None:
    """100,000 derivatives, scans and batches, of closures that are made for one call."""
    for gain in np.linspace(1, 2, int(33_334 * share)).tolist():
        tt.jacobian(lambda vector, gain=gain: vector * gain if vector[0] > 0 else vector)(VECTOR)
        tt.scan(lambda total, row, gain=gain: (total + gain * row, total), VECTOR, MATRIX)
        solved.batched(MATRIX, VECTOR)


def state() -> tuple[float, int, int]:
    gc.collect()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    references = sum(map(sys.getrefcount, (MATRIX, VECTOR, SINGULAR, TENSOR, SHORT, solved)))
    return peak, sys.getallocatedblocks(), references


def growth(title: str, work: Callable[[float], None]) -> list[str]:
    """What a first tenth of the work adds, which fills the caches, and then what all of it adds."""
    start, _, warm, _, end = state(), work(0.1), state(), work(1), state()
    return [title, f"{warm[0] - start[0]:.1f} MB", f"{end[0] - warm[0]:.1f} MB", end[1] - warm[1], end[2] - warm[2]]


if __name__ == "__main__":
    warnings.simplefilter("ignore", tt.UnrollWarning)  # of the shapes beyond the last kernel
    calls(0.01), transforms(0.001)
    jobs = {"10,000,000 calls": calls, "10,000 shapes": shapes, "1,000 functions": functions}
    jobs["100,000 transforms"] = transforms
    header = ["work", "peak memory: a first tenth", "then all of it", "Python blocks", "references to operands"]
    print_table(header, itertools.starmap(growth, jobs.items()))
