"""jaxtyping's annotations as signatures. The marks are those of `tests.engine.test_contracts`."""

import random
import textwrap

import numpy as np
import pytest

from tests.checker.running import config_file, differences, run_mypy
from tests.engine.test_contracts import check_program, run_program

HEADER = """
        import torch, jax
        from beartype import beartype
        from typeguard import typechecked
        from jaxtyping import AbstractDtype, Bool, Float, Float32, Int, Num, PyTree, Shaped, jaxtyped
        import jaxtyping as jt
        A = np.ndarray
"""
PROGRAMS = {
    "names_stand_for_every_size": """
        def softmax(s: Float[A, "n k"]) -> Float[A, "n k"]:
            w = np.exp(s)
            return w / w.sum(axis=1)  # error: Cannot broadcast (n, k) / (n,)
        def turned(s: Float[A, "n k"]) -> Float[A, "n k"]:
            return s.T  # error: Return value has shape (k, n), expected (n, k)
        def kept(s: Float[A, "n k"]) -> Float[A, "n k"]:
            return s.sum(1, keepdims=True)  # error: axis 1 is 1, not k
        def doubled(s: Float[A, "n"]) -> Float[A, "n"]:
            return np.concatenate([s, s])  # error: axis 0 is 2 * n, not n
        def loss(s: Float[A, "n k"]) -> Union[Float[A, ""], Float[A, "n k"]]:
            return s[:, 1:]  # error: axis 1 is k - 1, not k
        def summed(s: Float[A, "*b n"]) -> Float[A, "*b"]:
            return s  # error: stands where *b should
    """,
    "a_name_may_equal_a_number_or_a_product": """
        def rotate(points: Float[A, "n xyz"], width: int) -> Float[A, "n xyz"]:
            points @ np.ones((width, 2))  # (n, 2)
            return points @ np.eye(3)
        def heads(x: Float[A, "b model"], w: Float[A, "h d"]) -> Float[A, "b h d"]:
            return x.reshape(len(x), *w.shape) * w
        def single(out: Float[A, "b outputs"], target: Float[torch.Tensor, "b c"]):
            return out.squeeze(-1) - out[:, 0], target.squeeze(-1) - target[:, 0]
        def grey(image: Float[A, "h 1"]): ...
        def paint(image: Float[A, "h channels"]):
            if image.dtype == bool:
                grey(image)
        def images(x: Float[A, "*b c"]) -> Float[A, "*b c"]:
            return np.ones((4, 4, 1)) * x[0, 0]
    """,
    "names_belong_to_one_call": """
        def free(x: Float[A, "n"]) -> Float[A, "m m"]:
            return np.outer(x, x)
        def uneven(x: Float[A, "n k"]) -> Float[A, "m m"]:
            return x  # error: axis 1 is k, not n
        def swap(x: Float[A, "n k"]) -> Float[A, "k n"]:
            return x.T
        def outer(x: Float[A, "k n"], y: Float[A, "j"]):
            swap(x)  # (n, k)
            def inner(v: Float[A, "n"], w: Float[A, "i"]):
                return v + w + y
            inner(y, y)  # (j,)
        class Layer:
            def __init__(self, w: Float[A, "n k"]):
                self.w = w
            def apply(self, x: Float[A, "k d"]) -> Float[A, "k n"]:
                return x @ self.w
        def masked(x: Float[A, "n"], mask: Optional[Bool[A, "k"]] = None) -> Float[A, "k"]:
            return x if mask is None else mask * 1.0
        def hook(x: Float[A, "n k"], f: Callable[[Float[A, "k n"]], Float[A, "n"]]):
            f(x)  # (?,)
        free(np.ones(3))  # (3, 3)
        swap(np.ones((2, 3)))  # (3, 2)
    """,
    "local_variables": """
        def f(x: Float[A, "n k"]) -> Float[A, "m"]:
            a: Float[A, "n k"] = unknown
            a  # (n, k)
            b: Float[A, "k n"] = x  # error: Value assigned to "b" has shape (n, k), expected (k, n)
            c: Float[A, "m"] = x[0]
            c = x
            d: Float[A, "m"] = unknown
            d  # (k,)
            for size in (2, 3):
                e: Float[A, "size"] = np.ones(size)
            return x[:, 0]  # error: axis 0 is n, not k
        def g(x: Float[A, "n k"]):
            x = x[0]
            return x  # (k,)
    """,
    "arguments_in_braces": """
        def full(size: int, xs: list) -> Float[A, "{size}+1 {len(xs)}"]:
            return unknown
        def short(size: int) -> Float[A, "{size}"]:
            return np.ones(size - 1)  # error: axis 0 is size - 1, not size
        class Layer:
            def __init__(self, width):
                self.width = width
            def apply(self, x: Float[A, "b {self.width}"]): ...
        full(2, [1, 2])  # (3, 2)
        Layer(3).apply(np.ones((2, 3)))
        Layer(3).apply(np.ones((2, 4)))  # error: axis 1 is 4, not 3
    """,
    "spellings": """
        Image = Float[A, "c=3 h w"]
        class Small(AbstractDtype):
            dtypes = ["uint8"]
        def nested(x: Shaped[Image, "b"], y: "jt.Int[torch.Tensor, 'b _ ?c']", z: Small[A, " b"] | None, q: Num[A, ""]):
            x  # (b, 3, h, w)
            y  # (b, ?, ?)
            q  # ()
        def either(x: Float32[Union[A, torch.Tensor], "n 2"], y: Union[Float[A, "n"], Float[A, "n 2"]]): ...
        def refused(x: Float[A, "a, b"], y: Float[A, "(a b) c"], z: Float[A, f"{unknown} c"]):
            x  # (...)
            y  # (...)
            z  # (...)
        nested(np.ones((2, 3, 4, 4)), torch.ones(2, 1, 1), np.ones(3), unknown)  # error: Argument "z" of "nested"
        either(torch.ones(3, 2), np.ones((3, 2)))
        either(torch.ones(3, 3), unknown)  # error: axis 1 is 3, not 2
        either(np.ones((3, 2)), np.ones(4))  # error: axis 0 is 4, not 3
    """,
    "other_libraries_raise_no_alarm": """
        def f(x: Float[jt.Array, "n 3"], y: Float[jax.Array, "k"], t: PyTree[Float[A, "?n"]]) -> Float[jt.Array, "n"]:
            return x + y
        def g(x: Float[Union[jt.Array, A], "n"], y: Float[jt.ArrayLike, ""], z: Float[float, ""]):
            return x[0, 0]
        f(np.ones(2), np.ones(2), [np.ones(2), np.ones(3)])
    """,
    "decorators": """
        @jaxtyped(typechecker=beartype)
        def a(x: Float[A, "n"]) -> Float[A, "n"]: ...
        @jaxtyped
        @typechecked
        def b(x: Float[A, "n"]) -> Float[A, "n"]: ...
        @beartype(conf=unknown)
        def c(x: Float[A, "n"]) -> Float[A, "n"]: ...
        a(b(c(np.ones(2))))  # (2,)
        def narrow(x: Float[A, "n k"], y: Float[A, "j"]):
            if isinstance(x, Float[A, "n n"]):
                return x @ x
    """,
    "fields_and_tuples": """
        @jaxtyped(typechecker=beartype)
        @dataclass
        class Rays:
            origins: Float[A, "*b 3"]
            lengths: Float[A, "*b"]
        class Pair(NamedTuple):
            left: Float[A, "n"]
            right: Float[A, "n+1"]
        def split(x: Float[A, "n k"]) -> tuple[Float[A, "n"], Float[A, "k"]]:
            return x[0], x[0]  # error: Item 0 of return value
        def use(pair: Pair, rays: Rays):
            rays.origins  # (..., 3)
        Rays(np.ones((5, 3)), unknown).lengths  # (5,)
        Rays(np.ones((5, 3)), np.ones(4))  # error: Argument "lengths" of "Rays"
        Pair(np.ones(2), unknown).right  # (3,)
        Pair(np.ones(2), np.ones(2))  # error: axis 0 is 2, not 3
    """,
    "functions_under_vmap": """
        def row(x: Float[torch.Tensor, "n"], scale: float) -> Float[torch.Tensor, "n n"]:
            return x[:, None] * x * scale
        def whole(x: Float[torch.Tensor, "b n"]): ...
        torch.vmap(row, in_dims=(1, None), out_dims=-1)(torch.ones(3, 5), 2.0)  # (3, 3, 5)
        torch.func.vmap(lambda x: (x.sum(), x))(torch.ones(3, 5))[0]  # (3,)
        torch.vmap(whole)(torch.ones(3, 5))  # error: it has 1 axis, not 2
    """,
    "axes_that_may_be_one": """
        def add(x: Float[A, "n k"], y: Float[A, "#n #k"], z: Float[A, "#j"]) -> Float[A, "n k"]:
            y  # (?, ?)
            return x + y + z
        def scale(x: Float[A, "*#b 3"], y: Float[A, "*#b"]) -> Float[A, "*b 3"]:
            return x * y[..., None]
        scale(np.ones((4, 1, 3)), np.ones(5))  # (4, 5, 3)
        scale(np.ones((4, 3)), np.ones(5))  # error: (5,) does not broadcast with (4,)
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, tmp_path):
    check_program(tmp_path / "program.py", HEADER + PROGRAMS[name])


def test_annotations_that_are_never_evaluated(tmp_path):
    text = """from __future__ import annotations
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from jaxtyping import Float as F
    from torch import Tensor
def f(x: F[Tensor, "n k"]) -> F[Tensor, "k n"]:
    return x
"""
    assert list(run_program(tmp_path / "program.py", text)[1]) == [7]


def test_calls_are_refused_exactly_where_jaxtyping_refuses_them(tmp_path):
    jaxtyping = pytest.importorskip("jaxtyping")
    draw = random.Random(0)
    single = ["a", "b", "a", "#a", "#b", "_", "_a", "2", "#2", "rows=3", "n=a"]
    runs = ["*r", "*r", "*#r", "#*r", "...", "*_"]
    arithmetic = ["a+1", "2*b-a", "#a+1", "min(a,b)", "a*b//2", "{size}", "{size}+a-2", "a**2"]
    lines, refused = ["import numpy as np", "from jaxtyping import Float"], set()
    for number in range(400):
        texts, shapes = ["a b"] * (number % 2), [(draw.randint(2, 3), draw.randint(2, 3))] * (number % 2)
        for _ in range(2):
            words = draw.choices(single + arithmetic * (number % 2), k=draw.randint(0, 2))
            rank = len(words) + (draw.random() < 0.05)
            if draw.random() < 0.5:
                words.insert(draw.randint(0, len(words)), draw.choice(runs))
                rank += draw.randint(0, 2)
            texts.append(" ".join(words))
            shapes.append(tuple(draw.choices((1, 2, 2, 3, 3), k=rank)))

        @jaxtyping.jaxtyped(typechecker=None)
        def accepts(size, texts=texts, shapes=shapes):
            pairs = zip(texts, shapes, strict=True)
            return all(isinstance(np.ones(shape), jaxtyping.Float[np.ndarray, text]) for text, shape in pairs)

        parameters = ", ".join(f'x{place}: Float[np.ndarray, "{text}"]' for place, text in enumerate(texts))
        lines += [
            f"def f{number}(size, {parameters}): ...",
            f"f{number}(2, {', '.join(f'np.ones({s})' for s in shapes)})",
        ]
        if not accepts(2):
            refused.add(len(lines))
    errors = run_program(tmp_path / "program.py", "\n".join(lines))[1]
    assert 100 < len(refused) < 300
    assert [lines[line - 2 : line] for line in errors.keys() ^ refused] == []


def test_the_plugin_reports_the_same(tmp_path):
    pytest.importorskip("jaxtyping")
    programs = {
        "annotated.py": """
            import numpy as np
            from jaxtyping import Float
            def softmax(s: Float[np.ndarray, "n k"]) -> Float[np.ndarray, "n k"]:
                return s / s.sum(axis=1)  # error
        """,
        "patterns.py": """
            from einops import rearrange
            def heads(x):
                return rearrange(x, "b (h d) -> b h d")  # error
        """,
        "tensors.py": """
            import torch
            torch.ones(2, 3) @ torch.ones(2, 3)  # error
        """,
    }
    for name, text in programs.items():
        (tmp_path / name).write_text(textwrap.dedent(text))
    # Reading PyTorch would take mypy longer than all the other tests here.
    skipped = "[mypy-torch.*,einops.*]\nfollow_imports = skip\nfollow_imports_for_stubs = True\n"
    (tmp_path / "mypy.ini").write_text(f"{config_file().read_text()}ignore_missing_imports = True\n{skipped}")
    messages = run_mypy("--config-file", "mypy.ini", *programs, cwd=tmp_path)
    assert [problem for name in programs for problem in differences(tmp_path / name, messages)] == []
