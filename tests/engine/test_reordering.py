"""`shape-order`: reshapes that stand where a transpose was meant, and those that only look like it."""

import numpy as np
import pytest

from tests.engine.marked import check, write

MISTAKES = {
    "(32, 32, 3)": ("reshape(3, 32, 32)", "transpose(2, 0, 1)"),
    "(48, 48, 3)": ("reshape(3, 48, 48)", "transpose(2, 0, 1)"),
    "(5, 3, 20, 28)": ("reshape(-1, 20, 28, 3)", "transpose(0, 2, 3, 1)"),
    "(20, 28, 3)": ("reshape(1, 3, 20, 28)", "transpose(2, 0, 1).reshape(1, 3, 20, 28)"),
    "(100, 3)": ("reshape(3, 100)", "transpose(1, 0)"),
    "(2, 64, 7, 7)": ("reshape(2, -1, 64)", "transpose(0, 2, 3, 1).reshape(2, 49, 64)"),
    "(2, 49, 64)": ("reshape(2, 64, 7, 7)", "reshape(2, 7, 7, 64).transpose(0, 3, 1, 2)"),
    "(2, 10, 64)": ("reshape(2, 4, 10, 16)", "reshape(2, 10, 4, 16).transpose(0, 2, 1, 3)"),
    "(3, 6, 8)": ("reshape(6, -1, 4)", "reshape(3, 6, 2, 4).transpose(0, 2, 1, 3).reshape(6, 6, 4)"),
    "(2, 4, 10, 16)": ("reshape(2, 10, 64)", "transpose(0, 2, 1, 3).reshape(2, 10, 64)"),
    "(8, 10, 16)": ("reshape(2, 10, 64)", "reshape(2, 4, 10, 16).transpose(0, 2, 1, 3).reshape(2, 10, 64)"),
}
INNOCENT = """
zeros((1, 30, 20)).copy().reshape(30, 20, 1)
x = ones((30, 20, 3))
x.reshape(3, 30, 20, order="F")
np.reshape(x, (3, 30, 20), "F")
x.reshape(-1, 30)
x.reshape(600, 3)
zeros((30, 20, 3)).reshape(3, 30, 20)
np.reshape(np.random.rand(30, 20, 3), (3, 30, 20))
np.arange(1800).reshape(30, 20, 3).reshape(3, 30, 20)
small, points, maps, square = ones((2, 3, 4)), ones((3, 100)), ones((2, 64, 32, 32)), ones((2, 8, 64))
small.reshape(4, 3, 2)
points.reshape(-1, 3)
maps.reshape(2, 32, -1).reshape(maps.shape)
maps.reshape(2, 64, -1).reshape(2, -1, 64)
square.reshape(2, 8, 8, 8).reshape(16, 8, 8)
def groups(x):
    n, c, h, w = x.shape
    return x.reshape(n, 32, -1), x.reshape(n, c, h * w), x.reshape(n * c, 1, h, w), x.reshape(n, 4, c // 4, h, w)
def shift_relative_positions(scores):
    batch, heads, queries, positions = scores.shape
    scores = np.pad(scores, ((0, 0), (0, 0), (0, 0), (1, 0)))
    scores = scores.reshape(batch, heads, positions + 1, queries)
    return scores[:, :, 1:].reshape(batch, heads, queries, positions)
shift_relative_positions(ones((2, 4, 10, 19)))
"""


def errors_in(folder, program):
    return check(folder, write(folder, program))[1]


@pytest.mark.parametrize("shape", MISTAKES)
def test_the_repair_gives_the_same_shape_in_another_order(tmp_path, shape):
    mistake, repair = MISTAKES[shape]
    (error,) = errors_in(tmp_path, f"x = ones({shape})\nx.{mistake}\n")
    assert (error.code, error.failure.hint) == ("shape-order", f"{repair} would move them")
    sizes = eval(shape)
    names = {"x": np.arange(np.prod(sizes)).reshape(sizes)}
    scrambled, moved = eval(f"x.{mistake}", names), eval(f"x.{repair}", names)
    assert scrambled.shape == moved.shape
    assert (scrambled != moved).any()


def test_lookalikes_pass(tmp_path):
    assert not errors_in(tmp_path, INNOCENT)


@pytest.mark.parametrize(
    ("program", "hint"),
    [
        ("def f(x):\n    h, w, c = x.shape\n    return x.reshape(c, h, w)", "transpose(2, 0, 1)"),
        ("import torch\nx = torch.rand(32, 32, 3)\nx.view(3, 32, 32)", "permute(2, 0, 1)"),
        ("import typedtensor as tt\nx = tt.zeros((32, 32, 3))\nx.reshape(3, 32, 32)", "transpose(2, 0, 1)"),
        ("x = ones((2, 10, 64))\ny = x.reshape(8, 10, 16)\ny.reshape(2, 10, 64)", "transpose(0, 2, 1, 3)"),
        ("try:\n    x = ones((100, 3))\n    x.reshape(3, 100)\nexcept ValueError:\n    pass", "transpose(1, 0)"),
    ],
    ids=["named sizes", "torch", "Tensor", "undone later", "in try"],
)
def test_one_mistake_gives_one_error(tmp_path, program, hint):
    (error,) = errors_in(tmp_path, program)
    assert error.code == "shape-order"
    assert hint in error.failure.hint
