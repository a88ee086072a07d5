"""Whatever may change a shape behind the checker's back makes it unknown."""

from typing import Any

import numpy as np

BUFFER = np.zeros(2)
SCRATCH = np.zeros(6)


def resized() -> None:
    a, other = np.zeros(6), np.zeros(4)
    a.resize((2, 3), refcheck=False)
    a[1, 2]
    other[4]  # error


def resized_through_an_alias() -> None:
    a = np.zeros(6)
    b = a
    held = (a, 1)
    b.resize((2, 3), refcheck=False)
    a[1, 2], held[0][1, 2]


def resized_in_a_loop() -> None:
    a = np.zeros(6)
    for i in range(2):
        if i:
            a[1, 2]
        a.resize((2, 3), refcheck=False)


def _fold(a: Any) -> None:
    a.resize((2, 3), refcheck=False)


def _fold_indirectly(a: Any) -> None:
    _fold(a)


def resized_by_a_function() -> None:
    a = np.zeros(6)
    _fold_indirectly(a)
    a[1, 2]


def _fold_scratch() -> None:
    SCRATCH.resize((2, 3), refcheck=False)


def global_resized() -> None:
    _fold_scratch()
    SCRATCH[1, 2]


def _replace_buffer() -> None:
    global BUFFER
    BUFFER = np.zeros(3)


def global_replaced() -> None:
    _replace_buffer()
    BUFFER + np.ones(3)


def nonlocal_replaced() -> None:
    a = np.zeros(2)

    def replace() -> None:
        nonlocal a
        a = np.zeros(3)

    replace()
    a + np.ones(3)


def matrices() -> None:
    m = np.matrix([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
    m[0][0, 1]
    m * np.ones((3, 2))
    np.ones((4, 2)) * m
    np.asmatrix(np.ones((2, 3))).sum(axis=0)[0, 1]
    np.ones((2, 3)).view(np.matrix)[0][0, 1]
    np.exp(m)[0][0, 1]


def records() -> None:
    points = np.zeros(4, dtype=[("position", float, 3)])
    points["position"] @ np.ones(3)
    points[0][0][2]
