"""`@checked`, `is_shaped` and pydantic fields."""

import asyncio
import dataclasses
import gc
import inspect
import re
import sys
import weakref
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Any, NamedTuple, TypeVar, TypeVarTuple

import numpy as np
import pytest

import typedtensor as tt
from typedtensor import Add, Array, L, Matrix, Shape, Tensor, UnitVector, Vector

M = TypeVar("M", bound=int)
N = TypeVar("N", bound=int)
S = TypeVar("S", bound=tuple[Any, ...])
Batch = TypeVarTuple("Batch")
TWO, THREE = tt.ones((2,)), tt.ones((3,))


def refuses(message, error=tt.ShapeError):
    return pytest.raises(error, match=re.escape(message))


@tt.checked
def shift(points: Matrix[M, N, float], by: "Vector[N, float]") -> Matrix[M, N, float]:
    """Documented."""
    return points + by


def test_an_error_names_the_parameter_and_where_each_variable_was_bound():
    assert shift(tt.zeros((4, 2)), by=TWO).shape == (4, 2)
    for _ in ("first", "again"):
        with refuses('"by" of "shift" has shape (3,), expected (N,): axis 0 is 3, not 2; N = 2 from argument "points"'):
            shift(tt.zeros((4, 2)), THREE)
    with refuses('Argument "by" of "shift" is ndarray, expected Tensor', TypeError):
        shift(tt.zeros((4, 2)), np.ones(2))
    with refuses('Argument "by" of "shift" has elements of int, expected float', TypeError):
        shift(tt.zeros((4, 2)), tt.tensor([1, 2]))
    with refuses("missing 1 required positional argument", TypeError):
        shift(tt.zeros((4, 2)))
    assert (shift.__doc__, list(inspect.signature(shift).parameters)) == ("Documented.", ["points", "by"])


def test_results_and_arithmetic_are_checked():
    @tt.checked
    def grow(x: Vector[N, float], count: int) -> tuple[str, Vector[Add[N, L[1]], float]]:
        return "grown", tt.concat([x, tt.ones((count,))])

    assert grow(TWO, 1)[1].shape == (3,)
    with refuses('The result[1] of "grow" has shape (4,), expected (N + 1,)'):
        grow(TWO, 2)


def test_ndarrays_sizes_and_whole_shapes():
    @tt.checked
    def fill(n: N, shape: S, like: Array[Shape[N], np.floating], x: np.ndarray[S, Any]) -> None:
        pass

    fill(2, (1, 5), np.ones(2, np.float32), np.ones((1, 5)))
    with refuses('N = 3 from argument "n"'):
        fill(3, (), np.ones(2), np.ones(()))
    with refuses('Argument "x" of "fill" has shape (1, 4)'):
        fill(2, (1, 5), np.ones(2), np.ones((1, 4)))
    with refuses("has elements of int, expected floating", TypeError):
        fill(2, (), np.ones(2, int), np.ones(()))


def test_a_batch_may_have_no_axes():
    @tt.checked
    def total(x: Tensor[Shape[*Batch, N], float]) -> Tensor[Shape[*Batch], float]:
        return x.sum(axis=-1)

    assert total(THREE) == 3 and total(tt.ones((4, 5, 3))).shape == (4, 5)


@tt.checked
def gather(
    first: Annotated[Vector[N, float], "note"] = TWO,
    /,
    *more: Vector[N, float],
    maybe: Vector[N, float] | float | None = None,
    listed: list[Vector[N, float]] | None = None,
    **named: Vector[N, float],
):
    pass


@pytest.mark.parametrize(
    ("call", "source"),
    [
        (lambda x: gather(TWO, TWO, x), "more[1]"),
        (lambda x: gather(maybe=x), "maybe"),
        (lambda x: gather(maybe=1, listed=[TWO, x]), "listed[1]"),
        (lambda x: gather(first=x, maybe=None), "named['first']"),
    ],
)
def test_every_kind_of_parameter(call, source):
    call(TWO)
    with refuses(f'Argument "{source}" of "gather" has shape (3,)'):
        call(THREE)


def test_a_union_takes_any_of_its_members():
    @tt.checked
    def either(x: Vector[L[2], float] | Matrix[L[2], L[2], float] | None):
        pass

    either(TWO), either(tt.eye(2)), either(None)
    with refuses("has shape (3,), expected (2,)"):
        either(THREE)
    with refuses("is list, expected Tensor", TypeError):
        either([1, 2])


def test_classes_methods_and_coroutines():
    Pair = Vector[L[2], float]

    @tt.checked
    @dataclass
    class Segment:
        start: "Pair"

        @tt.checked
        @staticmethod
        def make(start: Pair):
            pass

    @tt.checked
    class Record(NamedTuple):
        start: Pair

    @tt.checked
    async def later(x: Vector[N, float]) -> "Pair":
        return x

    for call in (Segment, Record, Segment.make, lambda x: asyncio.run(later(x))):
        call(TWO)
        with refuses("has shape (3,), expected (2,)"):
            call(THREE)


def test_an_annotation_that_cannot_be_read_does_not_hide_the_others():
    @tt.checked
    def partly(x: Vector[L[2], float], other: "OnlyForCheckers"):  # noqa: F821
        pass

    with pytest.warns(RuntimeWarning, match='cannot check "other" of "partly"'), refuses("expected (2,)"):
        partly(THREE, None)


def test_the_defining_scope_is_not_kept_alive():
    def define():
        a = np.ones(2)

        @tt.checked
        def function(data: Vector[N, float]):
            pass

        return function, weakref.ref(a)

    _function, reference = define()
    gc.collect()
    assert reference() is None


NEW_SYNTAX = """
from __future__ import annotations
type Flipped[R: int, C: int] = Matrix[C, R, float]
type Points[*B] = Tensor[Shape[*B, L[3]], float]
type Tree = Points[()] | list[Tree]

class Layer[R: int]:
    @tt.checked
    def apply[C: int](self, x: Matrix[R, C, float], y: Flipped[R, C], tree: Tree, points: Points[R]): ...
"""


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs type statements")
def test_type_statements_and_parameters():
    names = dict(globals())
    exec(NEW_SYNTAX, names)
    apply, x = names["Layer"]().apply, tt.ones((2, 3))
    apply(x, x.T, [THREE], x)
    with refuses('Argument "y" of "Layer.apply" has shape (2, 3), expected (C, R)'):
        apply(x, x, THREE, x)
    with refuses('Argument "points" of "Layer.apply" has shape (3, 3), expected (R, 3)'):
        apply(x, x.T, THREE, tt.eye(3))
    assert tt.is_shaped(x, names["Points"][L[2]])


@pytest.mark.parametrize(
    ("value", "declared", "fits"),
    [
        (THREE, Vector[L[3], float], True),
        (THREE, Vector[L[2], float], False),
        (THREE, Vector[int, int], False),
        (THREE, Vector[Any, np.float64], True),
        (THREE, Tensor, True),
        (THREE, UnitVector[L[3], float], False),
        (tt.linalg.normalize(THREE), UnitVector[L[3], float], True),
        (tt.ones((2, 3)), Matrix[N, N, float], False),
        (tt.eye(2), Matrix[N, N, float], True),
        (THREE.astype(Fraction), Vector[int, Fraction], True),
        (THREE.map(str), Vector[int, Fraction], False),
        (np.ones(3), Vector[L[3], float], False),
        (np.ones(3), Array[Shape[L[3]], np.float64], True),
        (np.ones(3), np.typing.NDArray[np.float32], False),
        (1.0, Tensor[Shape[*Batch], float], False),
        (None, Tensor, False),
    ],
)
def test_is_shaped(value, declared, fits):
    assert tt.is_shaped(value, declared) is fits


def test_a_tensor_type_is_a_pydantic_field():
    pydantic = pytest.importorskip("pydantic")

    class Body(pydantic.BaseModel):
        points: Matrix[int, L[2], float]
        shares: Vector[int, Fraction] | None = None
        counts: Tensor[Shape[int, ...], np.int8] = pydantic.Field(default_factory=lambda: tt.ones((1,), np.int8))

    body = Body(points=[[1, 2]], shares=[Fraction(1, 3)])
    again = Body.model_validate_json(body.model_dump_json())
    for name in Body.model_fields:
        assert getattr(again, name).equals(getattr(body, name))
    assert Body(**body.model_dump()).points.tolist() == [[1.0, 2.0]]
    for mode in ("validation", "serialization"):
        assert Body.model_json_schema(mode=mode)["properties"]["points"]["items"]["maxItems"] == 2
    for bad in ([[1, 2, 3]], [["1", "2"]], None):
        with pytest.raises(pydantic.ValidationError, match="points"):
            Body(points=bad)
    with pytest.raises(pydantic.ValidationError, match="points"):
        Body.model_validate_json('{"points": [["1", 2]]}')


def test_a_checked_generator_is_still_one():
    @tt.checked
    def rows(m: tt.Matrix[int, tt.L[2], float]):
        sent = yield from m
        return sent, (yield len(m))

    assert inspect.isgeneratorfunction(rows)
    generator = rows(tt.ones((1, 2)))
    assert next(generator).shape == (2,) and next(generator) == 1
    with pytest.raises(StopIteration, match="sent"):
        generator.send("sent")
    with pytest.raises(tt.ShapeError):
        rows(tt.ones((1, 3)))


@pytest.fixture
@tt.checked
def yielded_fixture():
    yield tt.ones(2)


def test_a_checked_generator_works_as_a_fixture_and_as_a_method(yielded_fixture):
    class Source:
        @tt.checked
        async def echo(self, v: tt.Vector[tt.L[2], float]):
            yield len(v)

    async def drain():
        return [item async for item in Source().echo(yielded_fixture)]

    assert inspect.isasyncgenfunction(Source().echo) and asyncio.run(drain()) == [2]
    with pytest.raises(tt.ShapeError):
        Source().echo(tt.ones(3))


@pytest.mark.skipif(sys.version_info < (3, 14), reason="Annotations are evaluated lazily from Python 3.14 on")
def test_annotations_may_name_what_is_not_defined_yet():
    class Pose:
        @tt.checked
        def moved(self, other: Pose, by: Step) -> Pose:  # noqa: F821
            return other

    @tt.checked
    @dataclasses.dataclass
    class Path:
        start: Step  # noqa: F821
        rest: Path | None = None  # noqa: F821

    @tt.checked
    def partly(v: tt.Vector[tt.L[2], float], other: OnlyForCheckers[int]):  # noqa: F821
        return other

    Step = tt.Vector[tt.L[2], float]  # noqa: F841
    assert Pose().moved(Pose(), tt.ones(2)) and Path(tt.ones(2))
    for call in (lambda: Pose().moved(Pose(), tt.ones(3)), lambda: Path(tt.ones(3))):
        with pytest.raises(tt.ShapeError):
            call()
    with pytest.warns(RuntimeWarning, match='cannot check "other"'), pytest.raises(tt.ShapeError):
        partly(tt.ones(3), None)
