"""What `@tt.checked` adds to a call, against jaxtyping with beartype (which this script needs installed)."""

import itertools
from typing import TypeVar

import numpy as np
from beartype import beartype
from jaxtyping import Float64, jaxtyped
from timing import best_times, duration, print_table

import typedtensor as tt
from typedtensor import Array, Matrix, Shape, Vector

M = TypeVar("M", bound=int)
N = TypeVar("N", bound=int)


def plain(points, centre):
    return points


def annotated(matrix, vector):
    def function(points: matrix, centre: vector) -> matrix:
        return points

    return function


on_tensors = tt.checked(annotated(Matrix[M, N, float], Vector[N, float]))
on_arrays = tt.checked(annotated(Array[Shape[M, N], np.float64], Array[Shape[N], np.float64]))
peer = jaxtyped(typechecker=beartype)(annotated(Float64[np.ndarray, "m n"], Float64[np.ndarray, "n"]))


def row(label, row_counts):
    arrays = [(np.broadcast_to(0.0, (rows, 3)), np.zeros(3)) for rows in row_counts]
    tensors = [(tt.broadcast_to(tt.tensor(0.0), (rows, 3)), tt.zeros((3,))) for rows in row_counts]
    calls = [(plain, arrays), (peer, arrays), (on_arrays, arrays), (on_tensors, tensors)]
    bare, *times = best_times(*(lambda f=f, each=itertools.cycle(args): f(*next(each)) for f, args in calls))  # noqa: B008
    theirs, *ours = (time - bare for time in times)
    return label, duration(theirs), *(f"{duration(time)} ({time / theirs:.2f}x)" for time in ours)


if __name__ == "__main__":
    cases = {"the same shapes": [5], "new shapes on every call": range(20_000)}
    print_table(
        ["cost per call", "jaxtyping", "checked, ndarrays", "checked, tensors"], itertools.starmap(row, cases.items())
    )
