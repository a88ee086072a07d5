"""However a type is spelled, it is read as the same declared type."""

import ast
from pathlib import Path

import pytest

from typedtensor.engine.checker import Engine
from typedtensor.engine.results import place_of
from typedtensor.notation.forms import ANYTHING, ArrayType, ShapeType, SizeType, Spread, TupleType, has_shapes
from typedtensor.notation.substitution import bind_arguments, substitute
from typedtensor.notation.syntax import parse_annotation
from typedtensor.shapes.dims import ANY_SHAPE, UNKNOWN, VariadicDim, show, variable
from typedtensor.source.project import Project
from typedtensor.values.kinds import Array, Family, Value
from typedtensor.values.objects import TypeVariable

HEADER = """\
import typing as t
from typing import TYPE_CHECKING, Annotated, Any, Final, Literal, NewType, TypeAlias, TypeVar, TypeVarTuple, Unpack
import numpy, numpy as np, numpy.typing as npt, typing_extensions
import typedtensor as tt
from typedtensor import Add, Array, FloorDiv, L, Shape, Size, Sub
if TYPE_CHECKING:
    from numpy import ndarray
M, N = TypeVar("M", bound=int), TypeVar("N", bound="int")
E, Ts = TypeVar("E"), TypeVarTuple("Ts")
Pair = TypeVar("Pair", bound=tuple[int, int])
Rows = NewType("Rows", int)
Three = Literal[3]
Mat = Array[Shape[M, N], np.float64]
Wide = Mat[N, Three]
Turned: TypeAlias = "Array[Shape[N, M], Later]"
Arr = np.ndarray[tuple[*Ts], np.dtype[E]]
Loop: TypeAlias = "list[Loop] | Loop"
Later = np.float64
"""


def _parameter(annotation: str, path: Path, definitions: str = "") -> Value:
    text = f"{HEADER}{definitions}\ndef f(x: {annotation}):\n    x\n"
    path.write_text(text)
    project = Project([str(path)])
    result = Engine(project, observes=True).check(project.file(path))
    assert (result.faults, result.failures) == ([], [])
    (value,) = result.observations[place_of(str(path), ast.parse(text).body[-1].body[0].value)].values
    return value


@pytest.mark.parametrize(
    ("annotation", "shape", "element"),
    [
        *(
            (spelling, "(N, 3)", "float64")
            for spelling in (
                "np.ndarray[tuple[N, Literal[3]], np.dtype[np.float64]]",
                "numpy.ndarray[t.Tuple[N, typing_extensions.Literal[3]], numpy.dtype[numpy.double]]",
                "'ndarray[tuple[N, Three], np.dtype[Later]]'",
                "'''\n    Mat[N,\n        L[3]]  # rows\n'''",
                "Array[Shape['N', L[3]], np.float64]",
                "Wide[N]",
                "Turned[N, L[3]]",
                "Arr[N, L[3], np.float64]",
                "Arr[*tuple[N, L[3]], np.float64]",
                "Annotated[Mat[N, Add[L[1], L[2]]], 'no type']",
                "tt.Matrix[N, L[3], float]",
                "tt.Tensor[Shape[N, L[3]], np.float64]",
            )
        ),
        ("Mat", "(?, ?)", "float64"),
        ("Mat[Rows, Any]", "(?, ?)", "float64"),
        ("Mat[L[2, 3], int]", "(?, ?)", "float64"),
        ("Mat[N, M]", "(N, M)", "float64"),
        ("Mat[N, M, N]", "(?, ?)", "float64"),
        ("Mat[FloorDiv[N, L[2]], Sub[Size[Shape[M, N]], L[1]]]", "(N // 2, M * N - 1)", "float64"),
        ("Arr[*Ts, N, np.int8]", "(*Ts, N)", "int8"),
        ("Arr[Unpack[Ts], np.bool_]", "(*Ts,)", "bool"),
        ("Arr[*tuple[int, ...], L[3], Any]", "(..., 3)", None),
        ("Array[Shape[()], np.floating[Any]]", "()", "floating"),
        ("Array[Pair, E]", "(?, ?)", None),
        ("Array[Shape[int, ...], np.float32]", "(...)", "float32"),
        ("npt.NDArray[np.int64]", "(...)", "int64"),
        ("np.ndarray", "(...)", None),
        ("tt.Vector", "(?,)", None),
    ],
)
def test_arrays(annotation: str, shape: str, element: str | None, tmp_path: Path) -> None:
    value = _parameter(annotation, tmp_path / "program.py")
    assert isinstance(value, Array)
    assert (show(value.shape), value.element) == (shape, element)


@pytest.mark.parametrize("annotation", ["'not a type'", "Missing[N]", "Loop", "3", "print('x')", "'\\0'", "[Mat]"])
def test_what_is_no_type_says_nothing(annotation: str, tmp_path: Path) -> None:
    assert not isinstance(_parameter(annotation, tmp_path / "program.py"), Array)


def test_an_alias_that_doubles_at_each_step_is_cut_short(tmp_path: Path) -> None:
    definitions = "A0 = Mat\n" + "".join(f"A{step + 1} = tuple[A{step}, A{step}]\n" for step in range(60))
    assert not isinstance(_parameter("A60", tmp_path / "program.py", definitions), Array)


def test_a_string_holds_one_expression() -> None:
    assert isinstance(parse_annotation("*Ts"), ast.Starred)
    assert [parse_annotation(text) for text in ("", "a, b", "a] + [b", "(" * 500)] == [None] * 4


def test_variables_are_replaced_all_at_once() -> None:
    m, n = variable("M", "m"), variable("N", "n")
    matrix = ArrayType((m, n + 1), ANYTHING, Family.NDARRAY)
    assert substitute(matrix, {"m": SizeType(n), "n": SizeType(m)}).shape == (n, m + 1)
    assert substitute(matrix, {"n": ANYTHING}).shape == (m, UNKNOWN)


def test_a_variadic_parameter_takes_the_arguments_that_are_left() -> None:
    parameters = [TypeVariable(name, is_variadic=name == "Ts", scope=name) for name in ("M", "Ts", "N")]
    one, two, three = map(SizeType, (1, 2, 3))
    run = ShapeType((VariadicDim("B", "b"),))
    assert bind_arguments(parameters, [one, two]) == {"M": one, "Ts": ShapeType(()), "N": two}
    assert bind_arguments(parameters, [Spread(TupleType((one, two))), three])["Ts"] == ShapeType((2,))
    assert bind_arguments(parameters, [one, Spread(run), three])["Ts"] == run
    assert set(bind_arguments(parameters, [one]).values()) == {ANYTHING}


def test_a_plain_array_or_literal_has_no_shape() -> None:
    assert not has_shapes(TupleType((ArrayType(ANY_SHAPE, ANYTHING, Family.NDARRAY), SizeType(3))))
    assert has_shapes(TupleType((ArrayType((UNKNOWN,), ANYTHING, Family.NDARRAY),)))
