"""Annotations as contracts.

In each program, exactly the lines marked `# error` have one, with the words that follow. A line `x  # (N, 3)` gives the
shape that the engine must know, and `# verified`, `# fitted` and `# unchecked` how the line's last value was checked.
"""

import ast
import random
import sys
import textwrap
from pathlib import Path

import pytest

from typedtensor.engine.checker import Engine
from typedtensor.engine.diagnostics import Diagnoser
from typedtensor.engine.results import FileResult, place_of
from typedtensor.shapes.dims import show
from typedtensor.shapes.errors import ShapeError
from typedtensor.source.project import Project
from typedtensor.values.kinds import Array

HEADER = """\
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import *
import numpy as np
import typedtensor as tt
from typedtensor import Add, Array, L, Matrix, Mul, Shape, Tensor, Vector
M = TypeVar("M", bound=int)
N = TypeVar("N", bound=int)
K = TypeVar("K", bound=int)
T = TypeVar("T")
S = TypeVar("S", bound=tuple[int, ...])
B = TypeVarTuple("B")
Vec = Array[Shape[N], np.float64]
Mat = Array[Shape[M, N], np.float64]
Arr = Array[Shape[*B], np.float64]
unknown = eval("None")
"""

PROGRAMS = {
    "arguments_and_results": """
        def apply(a: Mat[M, N], x: Vec[N]) -> Vec[M]:
            return a @ x
        def swapped(a: Mat[M, N]) -> Mat[N, M]:
            return a  # error: Return value has shape (M, N), expected (N, M): axis 0 is M, not N
        def pair(a: Mat[M, N]) -> tuple[Vec[N], Vec[M]]:
            return a.sum(0), a.sum(0)  # error: Item 1 of return value has shape (N,), expected (M,)
        def caller(a: Mat[N, M]):
            apply(a, a[0])  # (N,)
            apply(x=a[0], a=unknown)  # (?,)
            apply(a, a[:, 0])  # error: Argument "x" of "apply" has shape (N,), expected (N,): axis 0 is N, not M
        swapped(np.ones((2, 3))) @ np.ones(7)
    """,
    "arithmetic": """
        def pad(x: Vec[N]) -> Vec[Add[N, L[1]]]:
            return unknown
        def halve(x: Vec[Mul[L[2], N]]) -> Vec[N]:
            return unknown
        halve(pad(np.ones(5)))  # (3,)
        halve(np.ones(5))  # error: axis 0 is 5, which 2 * N is for no N
    """,
    "open_sizes_come_from_the_body": """
        def points() -> Mat[N, L[3]]:
            return np.zeros((5, 3))
        def square() -> Mat[N, N]:
            return np.zeros((5, 3))  # error: axis 1 is 3, not 5
        def product(a: Mat[int, int], b: Mat[int, int]) -> Mat[int, int]:
            return a @ b
        def plain(a: np.ndarray) -> np.ndarray:
            return a.T
        def lost(a: np.ndarray) -> np.ndarray:
            return unknown
        points()  # (5, 3)
        plain(product(points(), np.ones((3, 2))))  # (2, 5)
        lost(points())  # (...)
        product(points(), points())  # error: inner sizes 3 and 5 differ
    """,
    "a_result_that_is_wrong_for_some_sizes": """
        def drop(x: Mat[N, L[1]]) -> Vec[N]:
            return np.squeeze(x)  # error: Return value has shape (), expected (1,)
        drop(np.ones((4, 1)))  # (4,)
        drop(np.ones((1, 1))) @ np.ones(9)
    """,
    "inferred_sizes": """
        def three(a: Vec[N], b: Vec[N], c: Vec[N]) -> Vec[N]:
            return a
        def caller(n: int, m: int, rows: list[float]):
            np.zeros((n, len(rows)))  # (n, len(rows))
            three(np.ones(n), np.ones(m), np.ones(3))  # (3,)
            three(np.ones(n), np.ones(n + 1), np.ones(n))  # error: axis 0 is n + 1, not n
            three(np.ones(n), np.ones(3), np.ones(4))  # error: axis 0 is 4, not 3
    """,
    "variables_in_no_shape": """
        def clamp(x: N, low: N, high: N) -> N:
            return max(low, min(x, high))
        def relabel(a: Vec[M], old: N, new: N) -> None:
            a[a == old] = new
        class Packet(Generic[N]):
            def __init__(self, version: N) -> None:
                self.version = version
        def take(packet: Packet[L[2]]) -> None: ...
        np.zeros(clamp(5, 0, 3))  # (3,)
        relabel(np.zeros(3), 0, 7)
        take(Packet(3))
    """,
    "defaults": """
        def make(n: N = 3) -> Vec[N]:
            return unknown
        def wrong(x: Vec[L[3]] = np.zeros(4)): ...  # error: Default of "x" has shape (4,), expected (3,)
        def optional(x: Vec[N], y: Vec[N] = None, k: K | None = None):
            if y is None:
                x[0, 0]  # error: Too many indices
        make()  # (3,)
        make(5)  # (5,)
    """,
    "batches_stand_for_every_rank": """
        def lengths(v: Arr[*B, L[3]]) -> Arr[*B]:
            return np.sum(v * v, axis=-1)
        def first_axis(v: Arr[*B, L[3]]) -> Arr[*B]:
            return np.sum(v * v, axis=0)  # error: Return value has shape (3,), expected (B[0],)
        def column(v: Arr[*B, L[3]]) -> Arr[*B]:
            return v[:, 0]  # error: Return value has shape (B[0], 3)
        def no_keepdims(v: Arr[*B, N]) -> Arr[*B, N]:
            return v / v.sum(axis=-1)  # error: Cannot broadcast
        def by_rank(v: Arr[*B, N]) -> Arr[*B]:
            if v.ndim == 2:
                return v[:, 0]
            return v[..., 0]
        def softmax(x: Arr[*B]) -> Arr[*B]:
            return np.exp(x - x[..., :1]) / x.sum(axis=-1, keepdims=True)
        def flipped(x: Array[S, np.float64]) -> Array[S, np.float64]:
            return x[:, ::-1]
        softmax(lengths(np.ones((5, 2, 3))))  # (5, 2)
    """,
    "annotated_variables": """
        def outer(a: Mat[M, N]) -> Callable[[Vec[N]], Vec[M]]:
            b: Mat[N, M] = a.T
            c: Mat[N, N] = a @ b  # error: Value assigned to "c" has shape (M, M), expected (N, N)
            c  # (N, N)
            b = a  # error: Value assigned to "b"
            def inner(x: Vec[N]) -> Vec[M]:
                return a @ x
            inner(a[:, 0])  # error: has shape (M,), expected (N,)
            return inner
        def loaded(n: N, like: Vec[N]):
            x: Mat[N, int] = unknown
            return x
        loaded(3, np.ones(3))  # (3, ?)
        outer(np.ones((2, 3)))(np.ones(3))  # (2,)
        outer(np.ones((2, 3)))(np.ones(2))  # error: has shape (2,), expected (3,)
    """,
    "containers": """
        class Record(TypedDict):
            position: Vec[L[3]]
        def total(rows: Sequence[Vec[N]]) -> Vec[N]:
            return unknown
        def filled(a: Mat[M, N], given: list[Vec[N]], record: Record):
            total([a[0], a[1]])  # (N,)
            total([a[0], a[:, 0]])  # error: An item of argument "rows" of "total" has shape (M,)
            rows: list[Vec[N]] = []
            rows.append(a[:, 0])  # error: Argument 1 of "append" has shape (M,), expected (N,)
            given[0] = a  # error: Assigned item has shape (M, N)
            record["position"]  # (3,)
            record["position"] = np.ones(2)  # error: Value assigned to "position"
        def made() -> Record:
            return {"position": np.ones(2)}  # error: Item "position" of return value
        def named() -> dict[str, Vec[L[3]]]:
            return {"x": np.ones(2)}  # error: An item of return value
        def rows_of(a: Mat[M, N], more: Iterable[Vec[N]]) -> Iterator[Vec[N]]:
            yield from more
            yield a[:, 0]  # error: Yielded value has shape (M,)
        def spread(*rows: Vec[N], **named: Vec[N]) -> Vec[N]:
            return rows[0] + named["x"]
        next(rows_of(np.ones((2, 2)), unknown))  # (2,)
        spread(np.ones(2), x=np.ones(3))  # error: Argument "named" of "spread"
    """,
    "unions": """
        def move(p: Vec[L[3]] | Sequence[float], scale: Vec[L[3]] | float = 1.0, at: Optional[Vec[L[3]]] = None): ...
        def either(p: Vec[L[2]] | Vec[L[3]]): ...
        def anything(p: Union[Vec[L[2]], np.typing.ArrayLike]): ...
        move([1.0, 2.0], 2.0, None)
        move(np.ones(3), np.float64(2))
        either(np.ones(3))
        anything(np.ones(3))
        move(np.ones(4))  # error: Argument "p" of "move" has shape (4,)
        move(np.ones(3), np.ones(2))  # error: Argument "scale"
        move(np.ones(3), at=np.ones(2) if unknown else None)  # error: Argument "at"
        either(np.ones(4))  # error: Argument "p"
    """,
    "callables": """
        def step(f: Callable[[Vec[N]], Vec[M]], x: Vec[N]) -> Vec[M]:
            f(x)  # (M,)
            return f(x)
        def twice(f: Callable[[Vec[N]], Vec[M]], x: Vec[N]):
            f(f(x))  # error: Argument 1 has shape (M,), expected (N,)
        def settle(f: Callable[[Vec[N]], Vec[N]], x: Vec[N]) -> Vec[N]:
            return f(x)
        def planar(x: Vec[L[2]]) -> Vec[L[2]]:
            return x
        calls = []
        step(lambda v: calls.append(1) or v[:2], np.ones(3))  # (2,)
        np.zeros(len(calls))  # (2,)
        settle(planar, np.ones(3))  # error: N = 2 from parameter 1
        settle(lambda v: v[1:], np.ones(3))  # error: The result of argument "f" of "settle" has shape (2,)
    """,
    "overloads": """
        @overload
        def first(x: Vec[N]) -> float: ...
        @overload
        def first(x: Mat[M, N]) -> Vec[N]: ...
        @overload
        def first(x: str, count: N) -> Mat[N, N]: ...
        def first(x, count=None):
            return unknown
        first(np.ones((2, 3)))  # (3,)
        first("eye", count=4)  # (4, 4)
        first(unknown) @ np.ones(9)
        first(np.ones((2, 3, 4)))  # error: No overload of "first" accepts (2, 3, 4)
    """,
    "generic_classes": """
        @dataclass
        class Layer(Generic[N, K]):
            weight: Mat[N, K]
            bias: Vec[K] | None = None
            def __call__(self, x: Mat[M, N]) -> Mat[M, K]:
                return x @ self.weight
            def __matmul__(self, other: "Layer[K, M]") -> "Layer[N, M]":
                return Layer(self.weight @ other.weight)
            @classmethod
            def zeros(cls, n: N, k: K) -> "Layer[N, K]":
                return cls(np.zeros((n, k)))
            def transpose(self) -> None:
                self.weight = self.weight.T  # error: Value assigned to "weight" has shape (K, N)
        @dataclass
        class Body:
            position: Vec[L[3]] = field(default_factory=lambda: np.zeros(3))
            speed: Vec[L[3]] = field(default_factory=lambda: np.zeros(2))  # error: Value assigned to "speed"
        class Fixed(Layer[L[2], L[4]]):
            pass
        def uses(first: Layer[M, N], second: Layer[N, L[3]], x: Mat[K, M]):
            (first @ second)(x)  # (K, 3)
            second.weight  # (N, 3)
            second @ first  # error: Size N of argument "other" of "__matmul__" is M, expected 3
        Layer.zeros(2, 5)(np.ones((7, 2)))  # (7, 5)
        Layer[L[2], L[3]](unknown).weight  # (2, 3)
        Layer(np.ones((2, 3)), np.ones(2))  # error: K = 3 from argument "weight"
        Fixed(np.ones((2, 3)))  # error: Argument "weight" of "Fixed" has shape (2, 3), expected (2, 4)
    """,
    "constructors": """
        class Filter(Generic[N]):
            GRAVITY: ClassVar[Vec[L[3]]] = np.zeros(2)  # error: Value assigned to "GRAVITY"
            def __init__(self, n: N) -> None:
                self.state: Vec[N] = unknown
                self.gain = np.ones((n, 2))
            def update(self, z: Vec[N]) -> Vec[L[2]]:
                self.gain  # (N, 2)
                return z @ self.gain
        class Plain:
            def __init__(self, w: Mat[N, K]) -> None:
                self.w = w
            def apply(self, x: Vec[M]):
                return x @ self.w
        class Box(Generic[T]):
            def put(self, item: T) -> None: ...
        def uses(tracker: Filter[M], box: Box[Vec[M]], plain: Plain, x: Vec[K]):
            tracker.gain  # (M, 2)
            x @ plain.w
            box.put(x)  # error: Argument "item" of "put" has shape (K,), expected (M,)
        Filter(4).state  # (4,)
        Filter(4).update(np.ones(3))  # error: has shape (3,), expected (4,)
        Filter[L[3]](n=3).state  # (3,)
    """,
    "named_tuples": """
        class Pose(NamedTuple, Generic[N]):
            rotation: Mat[N, N]
            shift: Vec[N]
            def apply(self, p: Vec[N]) -> Vec[N]:
                return self.rotation @ p + self.shift
        def uses(pose: Pose[L[3]]):
            pose.apply(unknown)  # (3,)
            pose.apply(np.ones(2))  # error: Argument "p" of "apply" has shape (2,)
        Pose(np.eye(3), unknown).shift  # (3,)
        Pose(np.eye(3), np.ones(2))  # error: Argument "shift" of "Pose"
        uses(Pose(np.eye(2), np.ones(2)))  # error: Item 0 of argument "pose"
    """,
    "declarations_without_bodies": """
        class Model(Protocol):
            def predict(self, x: Mat[M, L[3]]) -> Vec[M]: ...
        def score(model: Model, x: Mat[N, L[3]]):
            model.predict(x) + 1  # (N,)
            model.predict(x.T)  # error: Argument "x" of "predict"
        class Base:
            def step(self, x: Vec[N]) -> Vec[M]:
                return x
        class Doubled(Base):
            def step(self, x: Vec[N]) -> Vec[M]:
                return np.append(x, x)
        async def fetch(n: N) -> Vec[N]:
            return unknown
        async def uses(base: Base):
            base.step(np.ones(2))  # (?,)
            await fetch(3)  # (3,)
    """,
    "guards": """
        def same(a: Vec[N], b: Vec[N]) -> None: ...
        def guarded(a: Vec[M], b: Vec[N]) -> Vec[N]:
            if len(a) != len(b):
                raise ValueError
            same(a, b)
            return a
        def narrowed(x: object):
            if tt.is_shaped(x, Matrix[L[3], L[4], float]):
                x  # (3, 4)
                x @ x  # error: Cannot multiply (3, 4) @ (3, 4)
        try:
            same(np.ones(2), np.ones(3))
        except ValueError:
            pass
        cast(Mat[L[2], int], unknown)  # (2, ?)
        cast("Vec[L[2]]", np.ones(2))  # (2,)
        np.ones(NewType("Rows", int)(4))  # (4,)
    """,
    "batched": """
        @tt.unroll
        def step(v: Vec[L[2]], dt: float) -> Vec[L[2]]:
            return v * dt
        class Body:
            @tt.unroll
            def length(self, v: Vector[L[3], float]) -> float:
                return tt.linalg.norm(v)
        step.batched(np.ones((5, 2)), 0.5)  # (5, 2)
        step.batched(np.ones(2), dt=np.ones(7))  # (7, 2)
        Body().length.batched(tt.ones((5, 3)))  # (5,)
        step.batched(np.ones((5, 3)), 0.5)  # error: Argument "v" of "step"
        step.batched(np.ones((5, 2)), np.ones(4))  # error: Cannot batch over axis 0: sizes 5 and 4 differ
    """,
    "what_is_verified": """
        def take(x: Vec[L[3]]) -> None: ...
        def length(v: Vec[N]) -> float:
            return np.linalg.norm(v)  # verified
        def narrow(a: Array[Shape[N], np.float32]) -> Vec[N]:
            return a * a  # fitted
        take(np.ones(3))  # verified
        take(np.ones(3, dtype=unknown))  # fitted
        take("text")  # unchecked
        take(np.asarray(unknown, float))  # unchecked
        for x in (np.ones(3), unknown):
            take(x)  # unchecked
    """,
}
NEW_SYNTAX = """
    type Floats[*Dims] = np.ndarray[tuple[*Dims], np.dtype[np.float64]]
    type Turned[A: int, C: int] = Later[C, A]
    Later = Mat
    def project[*Batch, A: int, C: int](x: Floats[*Batch, A], w: Turned[C, A]) -> Floats[*Batch, C]:
        return x @ w
    class Stack[*Batch]:
        def __init__(self, *sizes: *Batch) -> None: ...
        def total(self, x: Floats[*Batch, L[2]]) -> Floats[*Batch]:
            return unknown
    project(np.ones((5, 4, 2)), np.ones((2, 3)))  # (5, 4, 3)
    Stack(4, 3).total(unknown)  # (4, 3)
    Stack(4, 3).total(np.ones((4, 2)))  # error: it has 2 axes, not 3
"""


def run_program(path: Path, text: str) -> tuple[FileResult, dict[int, str]]:
    path.write_text(text)
    project = Project([str(path)])
    result = Engine(project, observes=True).check(project.file(path))
    assert result.faults == []
    return result, {found.place.line: found.message for found in Diagnoser(project).diagnose(result.failures)}


def check_program(path: Path, program: str) -> None:
    text = HEADER + textwrap.dedent(program)
    result, errors = run_program(path, text)
    remarks = {number: line.partition("  # ")[2] for number, line in enumerate(text.splitlines(), 1) if "  # " in line}
    expected = {line: remark.removeprefix("error: ") for line, remark in remarks.items() if remark.startswith("error")}
    assert {
        line: expected[line] if expected.get(line, "\n") in got else got for line, got in errors.items()
    } == expected

    found = {}
    for statement in ast.walk(ast.parse(text)):
        remark = remarks.get(getattr(statement, "lineno", 0), "error")
        if not isinstance(statement, (ast.Expr, ast.Return)) or remark.startswith("error"):
            continue
        if remark.startswith("("):
            values = result.observations[place_of(str(path), statement.value)].values
            found[statement.lineno] = " ".join(show(v.shape) if isinstance(v, Array) else repr(v) for v in values)
        else:
            place = place_of(
                str(path), statement.value.args[-1] if isinstance(statement, ast.Expr) else statement.value
            )
            found[statement.lineno] = ("unchecked", "fitted", "verified")[
                (place in result.fitted) + (place in result.verified)
            ]
    assert found == {line: remark for line, remark in remarks.items() if line not in expected}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name: str, tmp_path: Path) -> None:
    check_program(tmp_path / "program.py", PROGRAMS[name])


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the syntax is new in Python 3.12")
def test_type_parameter_syntax(tmp_path: Path) -> None:
    check_program(tmp_path / "program.py", NEW_SYNTAX)


def test_a_stub_is_a_contract_only_if_it_has_shapes(tmp_path: Path) -> None:
    (tmp_path / "geometry.py").write_text("def cross(a, b): return eval('a')\ndef turn(a): return a.T\n")
    stub = "def cross(a: Vec[L[3]], b: Vec[L[3]]) -> Vec[L[3]]: ...\ndef turn(a: np.ndarray) -> np.ndarray: ...\n"
    (tmp_path / "geometry.pyi").write_text(HEADER + stub)
    program = """
        from geometry import cross, turn
        cross(np.ones(3), unknown)  # (3,)
        turn(np.ones((2, 3)))  # (3, 2)
        cross(np.ones(3), np.ones(2))  # error: Argument "b" of "cross"
    """
    check_program(tmp_path / "program.py", program)


def test_calls_are_refused_exactly_where_checked_refuses_them(tmp_path: Path) -> None:
    draw = random.Random(0)
    axes = ["M", "N", "N", "int", "L[2]", "Add[N, L[1]]", "Mul[L[2], M]"]
    lines, calls = [], {}
    for number in range(150):
        declared = [draw.choices(axes, k=draw.randint(1, 2)) for _ in range(2)]
        prefix = ["*B"] * (draw.random() < 0.3)
        parameters = ", ".join(
            f"{name}: Arr[{', '.join(prefix + shape)}]" for name, shape in zip("ab", declared, strict=True)
        )
        shapes = [[draw.randint(2, 3) for _ in range(len(shape) + draw.choice([0] * 6 + [1]))] for shape in declared]
        lines += ["@tt.checked", f"def f{number}({parameters}) -> None: ..."]
        calls[number] = f"f{number}(np.ones({shapes[0]}), np.ones({shapes[1]}))"
    definitions = HEADER + "\n".join(lines) + "\n"
    _, errors = run_program(tmp_path / "program.py", definitions + "\n".join(calls.values()))

    names: dict[str, object] = {}
    exec(definitions, names)
    refused = set()
    for number, call in calls.items():
        try:
            eval(call, names)
        except ShapeError:
            refused.add(number)
    assert 30 < len(refused) < 140
    assert {line - definitions.count("\n") - 1 for line in errors} == refused
