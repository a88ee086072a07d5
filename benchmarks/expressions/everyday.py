"""Random chains of the operations that NumPy programs are mostly made of."""

import random
from collections.abc import Iterator

from cases import Case, Parameter, draw_dims, draw_sizes, judge

# `{x}` is the chain so far, `{y}` a parameter, `{axis}` an axis and `{k}` a small count.
STEPS = """
{x} + {y} | {y} - 2.0 * {x} | {x} * {y} | {x} / (1.0 + {y}) | {x} ** 2 | -{x} | abs({x}) | ({x} > {y}) * 1.0
np.maximum({x}, {y}) | np.arctan2({y}, {x}.real) | np.exp({x}) | np.sqrt({x}) | np.clip({x}, 0.0, 1.0)
np.where({y} > 0, {x}, {y}) | {x} * np.arange({k}) | {x} + np.array([1.0, 2.0, 3.0]) | {x} + np.zeros({y}.shape)
{x} - np.ones(({k}, 1)) | {x} * np.linspace(0, 1, len({y})) | np.zeros_like({x}) | {x}.copy() | {x}.astype(np.float32)
{x} @ {y} | {x} @ {y}.T | {y}.T @ {x} | {x} @ np.eye({k}) | np.dot({x}, {y}) | {x}.dot({y}) | np.matmul({y}, {x})
np.outer({x}, {y}) | np.kron({x}, {y}) | np.cross({x}, {y}) | np.tensordot({x}, {y}, axes=1)
np.einsum('ij,jk->ik', {x}, {y}) | np.einsum('bij,bkj->bik', {x}, {y}) | np.einsum('...i,...i->...', {x}, {y})
{x}.sum(axis={axis}) | {x}.mean(axis={axis}, keepdims=True) | {x}.std({axis}) | np.max({x}, axis={axis})
np.sum({x}, axis=(0, -1)) | np.argmax({x}, axis={axis}) | np.median({x}, axis={axis}) | np.cumsum({x}, axis={axis})
np.linalg.norm({x}, axis={axis}) | np.linalg.norm({x}, axis={axis}, keepdims=True) | np.diff({x}, axis={axis})
np.sort({x}, axis={axis}) | np.flip({x}, {axis}) | np.roll({x}, 1, axis={axis}) | np.fft.fft({x}, axis={axis})
{x}.T | {x}.transpose(1, 0, 2) | np.transpose({x}, (2, 0, 1)) | np.swapaxes({x}, -1, {axis})
np.moveaxis({x}, {axis}, -1) | {x}.reshape(-1, {k}) | {x}.reshape(2, -1) | {x}.reshape({y}.shape) | {x}.ravel()
{x}.reshape(len({y}), -1) | {x}.flatten() | np.squeeze({x}, axis={axis}) | np.expand_dims({x}, {axis})
np.atleast_2d({x}) | np.broadcast_to({x}, {y}.shape) | np.tile({x}, (2, 1)) | np.repeat({x}, 2, axis={axis})
np.pad({x}, 1) | np.concatenate([{x}, {y}], axis={axis}) | np.stack([{x}, {y}], axis={axis}) | np.hstack([{x}, {y}])
np.vstack(({x}, {y})) | np.column_stack([{x}, {y}]) | np.diag({x}) | np.triu({x})
{x}[0] | {x}[{k}] | {x}[-1] | {x}[:, 0] | {x}[..., {k}] | {x}[:, :2] | {x}[1:] | {x}[..., 1:3] | {x}[::-1] | {x}[::2]
{x}[:, None] | {x}[None, ...] | {x}[..., np.newaxis] | {x}[[0, 1]] | {x}[: len({y})]
np.linalg.inv({x}) | np.linalg.pinv({x}) | np.linalg.solve({x}, {y}) | np.linalg.svd({x})[2] | np.linalg.eigh({x})[0]
"""


def everyday_cases(rng: random.Random) -> Iterator[Case]:
    steps = [step for line in STEPS.strip().splitlines() for step in line.split(" | ")]
    while True:
        sizes = draw_sizes(rng)
        parameters = {name: Parameter("float64", draw_dims(rng, sizes)) for name in "uv"}
        expression = "u"
        for _ in range(rng.choice((1, 2, 2, 3))):
            expression = rng.choice(steps).format(
                x=expression if expression == "u" else f"({expression})",
                y=rng.choice("uvv"),
                axis=rng.choice((0, 0, 1, 1, -1, -1, 2)),
                k=rng.choice((1, 2, 3, 3, 4)),
            )
            case = judge(parameters, expression)
            if case is None:
                break
        else:
            yield case
