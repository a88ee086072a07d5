"""Operations on growing tensors, through the sizes at which kernels hand over to NumPy."""

import re
import timeit
from collections.abc import Iterator

import numpy as np
from timing import best_times, duration, print_table

import typedtensor as tt
from typedtensor.runtime.dispatch.operations import CALLS_BEFORE_COMPILING

SIZES = {
    "a + a": (8, 16, 24, 31, 32, 64),
    "a.T": (7, 8, 14, 15, 32),
    "a.sum()": (8, 16, 24, 31, 32, 64),
    "a @ a": (8, 10, 11, 12, 16),
    "la.det(a)": (8, 10, 12, 13, 16),
    "la.inv(a)": (7, 8, 9, 12),
}


def rows() -> Iterator[list[str]]:
    for statement, sizes in SIZES.items():
        for size in sizes:
            array = np.random.default_rng(size).normal(size=(size, size))
            names = {"a": tt.tensor(array), "la": tt.linalg, "array": array, "np": np}
            in_numpy = re.sub(r"\ba\b", "array", statement).replace("la.", "np.linalg.")
            timeit.timeit(statement, globals=names, number=CALLS_BEFORE_COMPILING)
            ours, numpy = best_times(statement, in_numpy, names=names)
            yield [f"`{statement}`", f"{size}x{size}", duration(ours), duration(numpy), f"{numpy / ours:.2f}x"]


if __name__ == "__main__":
    print_table(["operation", "shape", "typedtensor", "NumPy", "gain"], rows())
