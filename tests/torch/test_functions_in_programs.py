"""Tensors whose sizes are names, and tensors that change in place. None of this needs PyTorch."""

import textwrap

import pytest

from tests.engine.marked import check, observation_at
from typedtensor.shapes.dims import show
from typedtensor.values.kinds import Array

START = """\
import numpy as np, torch
def f(x, y: torch.Tensor, h: int):
    B, T, C = x.shape
"""


def checked(folder, body):
    path, text = folder / "main.py", START + textwrap.indent(body, "    ")
    path.write_text(text, encoding="utf-8")
    results, errors = check(folder, [path])
    return results[path], text.count("\n") + 1, [error.message for error in errors]


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        ("x.view(B, T, h, C // h).transpose(1, 2)", "(B, h, T, C // h)"),
        ("x.view(x.size(0), -1)", "(B, C * T)"),
        ("x.flatten(1).unsqueeze(0).expand(h, -1, -1)", "(h, B, C * T)"),
        ("torch.cat([x, x, x], -1).chunk(3, dim=-1)[2]", "(B, T, C)"),
        ("torch.cat([x, x, x], -1).split(C, dim=2)[2]", "(B, T, C)"),
        ("q, k = torch.stack([x, x]).unbind(0)\nq @ k.mT", "(B, T, T)"),
        ("(y @ torch.ones(4, 5)).softmax(-1).to(y.device)", "(..., 5)"),
        ("x.new_zeros(*x.shape[:-1], 2)", "(B, T, 2)"),
        ("x.mean(1, keepdim=True).repeat(1, 2, 1)", "(B, 2, C)"),
        ("z = torch.ones(2, 3)\nz.unsqueeze_(0)\nz", "(1, 2, 3)"),
        ("z = torch.ones(2, 3)\nalias = z\nz.t_()\nalias[0]", "(...)"),
        ("z = torch.ones(2, 3)\nz.data = z - 1\nz[0]", "(3,)"),
        ("z = torch.ones(2, 3)\nz.data = torch.ones(4, 5)\nz[0]", "(...)"),
        ("m = torch.nn.Linear(4, 6)\nfor p in m.parameters(): p.data = p[:3]\nm.bias + 1", "(...)"),
        ("m = torch.nn.Linear(4, 6)\nfor p in m.parameters(): p.data -= 1\nm.bias + 1", "(6,)"),
        ("z = torch.empty(0)\ntorch.add(torch.ones(3), 1, out=z)\nz + torch.ones(3)", "(..., 3)"),
        ("torch._assert(y.shape == (2, 3), 'no')\ny.T", "(3, 2)"),
        ("np.asarray(torch.ones(2, 3)).transpose(0, 1)", "(2, 3)"),
        ("(torch.ones(2, 3) + np.ones(3)).transpose(0, 1)", "(3, 2)"),
        ("np.exp(torch.ones(2, 3)).transpose(0, 1)", None),
    ],
)
def test_shape(body, shape, tmp_path):
    result, line, errors = checked(tmp_path, body)
    arrays = [show(value.shape) for value in observation_at(result, line).values if isinstance(value, Array)]
    assert (arrays, errors) == ([shape] if shape else [], [])


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("x[:, 1:] + x", "Cannot broadcast"),
        ("torch.ones(2, 3)[::-1]", "negative step"),
        ("torch.ones(3).mul_(torch.ones(2, 3))", "in place"),
        ("torch.ones(2, 3).item()", "it has 6 elements"),
        ("z = torch.ones(2, 3)\ntorch._assert(z.size(1) == 4, 'no')", "The assertion"),
    ],
)
def test_mistake(body, words, tmp_path):
    (message,) = checked(tmp_path, body)[2]
    assert words in message


def test_a_failure_that_is_caught_is_no_mistake(tmp_path):
    assert checked(tmp_path, "try:\n    torch.ones(2).view(3)\nexcept RuntimeError:\n    pass")[2] == []
