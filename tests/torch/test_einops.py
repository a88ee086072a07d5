"""einops's functions against einops itself, and in small programs. The marks are those of `test_contracts`."""

import math
import random

import numpy as np
import pytest

from tests.engine.test_contracts import check_program
from typedtensor.libraries import find_row
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.unify import fits
from typedtensor.values.kinds import Array, Family, Items

HEADER = """
        import einops
        from einops import asnumpy, einsum, pack, parse_shape, rearrange, reduce, repeat, unpack
"""
PROGRAMS = {
    "known_shapes": """
        x = np.ones((2, 6, 4))
        rearrange(x, "b (h d) n -> b h n d", h=3)  # (2, 3, 4, 2)
        rearrange(tensor=[x, x, x], pattern="k ... -> (...) k")  # (48, 3)
        einops.reduce(x, "b (h 2) n -> b h ()", reduction="max")  # (2, 3, 1)
        reduce(x, "b ... -> b", np.mean)  # (2,)
        repeat(asnumpy(x), "b ... -> (b r) ...", r=5)  # (10, 6, 4)
        rearrange(np.ones(48), "(b h n) -> n h b", **parse_shape(x, "b h _"))  # (4, 6, 2)
        einsum(x, x, "batch i d, batch j d -> batch i j")  # (2, 6, 6)
        packed, shapes = pack([x, x[:, 0], x[:, None]], "b * d")
        packed  # (2, 13, 4)
        unpack(packed[..., :1], shapes, "b * d")[2]  # (2, 1, 6, 1)
        rearrange(tt.ones((2, 3)), "a b -> b a")  # (3, 2)
    """,
    "messages": """
        x = np.ones((2, 6, 4))
        rearrange(x, "b (h d) n -> b h n d", h=4)  # error: axis 1, (h d), is 6, which does not divide by h = 4
        rearrange(x, "b n -> n b")  # error: Cannot rearrange (2, 6, 4) by "b n -> n b": the pattern takes 2 axes, not 3
        rearrange(x, "b (h w) n -> b h w n", h=2, w=2)  # error: axis 1 is 6, not (h w) = 4
        rearrange(unknown, "b (h d) -> b h d")  # error: all but one of the sizes in (h d) must be given
        rearrange(unknown, "b n -> b m")  # error: "n" is only on the left
        repeat(x, "... -> ... k")  # error: "k" is new on the right, and its size is not given
        reduce(x, "b ... -> b", "average")  # error: "average" is none of
        einsum(x, x, "b rows cols, b cols out -> b rows out")  # error: cols is 4 in (2, 6, 4), but 6 in (2, 6, 4)
        pack([x, x.T], "b * d")  # error: b is both 2 and 4
        unpack(x, [[2], [3]], "b * d")  # error: axis 1 is 6, but the packed shapes hold 5
        try:
            rearrange(x, "b -> b")
        except einops.EinopsError:
            pass
    """,
    "sizes_from_locals": """
        def split(x, h, w):
            sizes = {name: size for name, size in locals().items() if name != "x"}
            return rearrange(x, "(c h w) -> c h w", **sizes)
        split(np.ones(24), 2, 3)  # (4, 2, 3)
    """,
    "symbolic_sizes": """
        def f(x: Mat[M, N], batch: Arr[*B, N], heads: int):
            rearrange(x, "m n -> (n m)")  # (M * N,)
            rearrange(x, "m (h d) -> h m d", h=heads)  # (heads, M, N // heads)
            repeat(batch, "... n -> ... n 2")  # (*B, N, 2)
            rearrange(x, "m n -> n m", m=x.shape[1])  # error: axis 0 is M, not m = N
    """,
    "unknown_operands": """
        def f(x, y, z, w, pattern, sizes):
            heads = rearrange(x, "b n (h d) -> b h n d", h=8)
            heads  # (?, 8, ?, ?)
            x  # (?, ?, ?)
            rearrange(x, "b n -> n b")  # error: the pattern takes 2 axes, not 3
            heads + np.ones((4, 1, 1))  # error: sizes 8 and 4 differ
            einsum(y, z, w, x, "a b, b c, c d, d e f -> a f")  # (?, ?)
            rearrange(x, pattern)[0, 0, 0, 0]
            rearrange(x, "b n (h d) -> b h n d", **sizes)
        def g(images, x, y):
            rearrange(images, "k h w -> h (k w)")
            images + [1, 2] + np.ones((2, 3, 4, 5))
            return pack([x, y], "b * d")[0]  # (?, ?, ?)
    """,
}
LAYERS = """
        import torch
        from einops.layers.torch import EinMix, Rearrange, Reduce
        x = torch.ones(2, 3, 8, 8)
        patches = torch.nn.Sequential(Rearrange("b c (h p) (w q) -> b (h w) (p q c)", p=4, q=2), torch.nn.Linear(24, 5))
        patches(x)  # (2, 8, 5)
        Reduce("b c h w -> b c", "mean")(x)  # (2, 3)
        mix = EinMix("b c (h p) w -> b (h w) out", weight_shape="c p out", bias_shape="out", c=3, p=2, out=7)
        mix(x)  # (2, 32, 7)
        mix.weight  # (3, 2, 7)
        mix.bias  # (1, 1, 1, 7)
        EinMix("b c ... -> b d ...", "c d", c=4, d=5)(x)  # error: c is 3, but 4 in the weight
        Rearrange("b c (h p) w -> b c h p w", p=3)(x)  # error: does not divide by p = 3
        broken = Rearrange("b c -> b d")  # error: "c" is only on the left
        broken(x)
        rearrange(x, "b c h w -> b (h w) c").permute(2, 0, 1)  # (3, 2, 64)
        einsum(x, "... w -> w")  # (8,)
"""


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, tmp_path):
    check_program(tmp_path / "program.py", HEADER + PROGRAMS[name])


def test_layers(tmp_path):
    check_program(tmp_path / "program.py", HEADER + LAYERS)


def _side(draw, words, groups_ellipsis):
    """The words in a random order and grouping."""
    words, groups = draw.sample(words, len(words)), []
    while words:
        count = draw.choice((0, 1, 1, 1, 1, 1, 2, 2, 3))
        group, words = words[:count], words[count:]
        is_apart = "..." in group and not groups_ellipsis
        groups += [[word] for word in group] if is_apart else [group]
    return groups, " ".join(
        g[0] if len(g) == 1 else f"({' '.join(g)})" if g else draw.choice(("1", "()")) for g in groups
    )


def _transform(draw):
    name = draw.choice(("rearrange", "reduce", "repeat"))
    sizes = {word: draw.randint(1, 3) for word in ("a", "b", "c2", "long_name", "e", "f")} | {"2": 2}
    shared = draw.sample(["a", "b", "c2", "long_name", "..."], draw.randint(0, 4))
    extra = draw.sample(["e", "f", "2"], draw.randint(0, 2))
    groups, left = _side(draw, shared + extra * (name == "reduce"), groups_ellipsis=False)
    _, right = _side(draw, shared + extra * (name == "repeat"), groups_ellipsis=True)
    shape = []
    for group in groups:
        shape += [2, 3][: draw.randint(0, 2)] if group == ["..."] else [math.prod(sizes[word] for word in group)]
    given = [word for group in groups for word in group[draw.random() < 0.8 :]] + extra * (name == "repeat")
    keywords = {word: sizes[word] for word in given if word.isidentifier()}
    return (
        name,
        [np.ones(_slip(draw, shape)), _typo(draw, f"{left} -> {right}"), *["sum"] * (name == "reduce")],
        keywords,
    )


def _einsum(draw):
    sizes = {"i": 2, "jay": 3, "k": 4, "_": 2}
    terms = [draw.choices([*sizes, "..."], k=draw.randint(0, 3)) for _ in range(draw.randint(1, 3))]
    arrays = [np.ones(_slip(draw, [sizes.get(word, 5) for word in term])) for term in terms]
    words = sorted({word for term in terms for word in term})
    output = draw.sample(words, draw.randint(0, len(words)))
    return "einsum", [*arrays, _typo(draw, f"{', '.join(map(' '.join, terms))} -> {' '.join(output)}")], {}


def _packing(draw):
    before, after = [2, 3][: draw.randint(0, 2)], [4][: draw.randint(0, 1)]
    pattern = _typo(draw, " ".join([*"ab"[: len(before)], "*", *"c"[: len(after)]]))
    parts = [draw.choices((1, 2, 3), k=draw.randint(0, 2)) for _ in range(draw.randint(1, 3))]
    if draw.random() < 0.5:
        return "pack", [[np.ones(_slip(draw, before + part + after)) for part in parts], pattern], {}
    whole = np.ones(_slip(draw, [*before, sum(map(math.prod, parts)), *after]))
    if parts[0] and draw.random() < 0.3:
        parts[0][0] = -1
    return "unpack", [whole, parts, pattern], {}


def _slip(draw, shape):
    if shape and draw.random() < 0.15:
        shape[draw.randrange(len(shape))] += 1
    return shape + [2] * (draw.random() < 0.04)


def _typo(draw, pattern):
    place = draw.randrange(len(pattern))
    return pattern[:place] + draw.choice(["", *"()_.a0,\t"]) + pattern[place + 1 :] if draw.random() < 0.15 else pattern


def _described(value, hide=lambda shape: shape):
    if isinstance(value, (np.ndarray, np.generic)):
        return Array(hide(value.shape), "float64", Family.NDARRAY)
    if isinstance(value, (list, tuple)):
        return Items(tuple(_described(item, hide) for item in value), isinstance(value, list))
    return value


def _allows(claim, truth):
    if isinstance(claim, Items) and isinstance(truth, Items):
        return len(claim.items) == len(truth.items) and all(map(_allows, claim.items, truth.items))
    if isinstance(claim, Array):
        return fits(claim.shape, truth.shape)
    return not isinstance(claim, int) or claim == truth


@pytest.mark.parametrize("generate", [_transform, _einsum, _packing])
def test_rows_agree_with_einops(generate):
    einops = pytest.importorskip("einops")
    draw, refusals = random.Random(0), 0

    def hide(shape):
        return ANY_SHAPE if draw.random() < 0.2 else tuple(UNKNOWN if draw.random() < 0.3 else n for n in shape)

    for _ in range(800):
        name, args, keywords = generate(draw)
        row, call = find_row(f"einops.{name}"), (name, _described(args), keywords)
        try:
            truth = _described(getattr(einops, name)(*args, **keywords))
        except (RuntimeError, ValueError):
            refusals += 1
            with pytest.raises(ShapeError):
                pytest.fail(f"{call} gave {row(_described(args).items, keywords)}")
            continue
        assert row(_described(args).items, keywords) == truth, call
        assert _allows(row(_described(args, hide).items, keywords), truth), call
    assert 100 < refusals < 500
