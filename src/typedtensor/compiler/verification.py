"""The net under tracing: each new kernel's result is compared with the plain function's, on the call that traced it.

Where they differ by more than plain rounding, the program runs a few more times with noise of the size of rounding
errors in every step. How far that moves the result is how far an ill-conditioned call may be off.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from typedtensor.compiler.evaluation import Evaluation
from typedtensor.compiler.plan import Plan, array_of
from typedtensor.compiler.program import FLOAT32, Node
from typedtensor.compiler.scalar_ops import OPS
from typedtensor.compiler.subroutines import spectra
from typedtensor.compiler.tracing.results import take_apart
from typedtensor.runtime.storage import Storage

_NOISY_RUNS = 12
_ROUNDING_ERRORS = 1000
"""How many rounding errors, or times the effect of the noise, a result may be off by."""


class _Result:
    """A result taken apart: `form` has all that must be equal, and `arrays` the numbers."""

    def __init__(self, value: Any, ignores_classes: bool) -> None:
        self._ignores_classes = ignores_classes
        self.form: list[object] = []
        self.arrays: list[np.ndarray[Any, Any]] = []
        self._add(value, 0)

    def _add(self, value: Any, depth: int) -> None:
        is_scalar = isinstance(value, np.generic | float | int)
        self.form.append(None if is_scalar and self._ignores_classes else type(value))
        if isinstance(value, np.ndarray | np.generic | Storage | float | int) and array_of(value).dtype.kind in "biuf":
            self.form += array_of(value).shape, self.form[-1] and array_of(value).dtype.newbyteorder("=")
            self.arrays.append(array_of(value).astype(float))
        elif isinstance(value, str | bytes | int | complex | np.generic):
            self.form.append(repr(value))
        elif depth < 6:  # An object that the function only hands back can lead anywhere, even to itself.
            container = take_apart(value)
            fields = getattr(value, "__dict__", {}) if not callable(value) else {}
            self.form.append(list(value) if type(value) is dict else None if container else sorted(fields))
            for part in container[1] if container else map(fields.get, sorted(fields)):
                self._add(part, depth + 1)

    def distances(self, other: "_Result") -> list[float]:
        """For each array, the largest difference. NaN is as good as NaN."""
        pairs = zip(self.arrays, other.arrays, strict=True)
        gaps = [np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, abs(a - b)) for a, b in pairs]
        return [float(np.nan_to_num(gap, nan=np.inf, posinf=np.inf).max(initial=0)) for gap in gaps]


def find_fault(
    plan: Plan, arguments: Sequence[Any], actual: Any, run_plainly: Callable[[], Any], ignores_classes: bool = False
) -> str | None:
    """How the result of a plan's kernel is wrong, if it is. It may ignore the classes and dtypes of scalars."""
    noisy = _noisy_results(plan, arguments, ignores_classes)
    with np.errstate(all="ignore"):
        try:
            expected = _Result(run_plainly(), ignores_classes)
        except Warning:
            raise
        except Exception as error:
            is_unstable = any(run is None for run in noisy)
            return None if is_unstable else f"its kernel returns where it raises {type(error).__name__}"
        return _difference(plan, _Result(actual, ignores_classes), expected, noisy)


def _difference(plan: Plan, actual: _Result, expected: _Result, noisy_runs: Iterator[_Result | None]) -> str | None:
    assert plan.program
    is_single = any(node.dtype == FLOAT32 for node in plan.program.steps)
    epsilon = float(np.finfo(np.float32 if is_single else float).eps)
    slack = [epsilon * abs(array[np.isfinite(array)]).max(initial=0) for array in expected.arrays]

    def is_near(result: _Result) -> bool:
        if result.form != expected.form:
            return False
        return all(gap <= _ROUNDING_ERRORS * most for gap, most in zip(result.distances(expected), slack, strict=True))

    if is_near(actual):
        return None
    has_signs = any(step.op == "call" and step.value.function in _LAPACK for step in plan.program.steps)
    exact = next(noisy_runs)
    for run in noisy_runs:
        if exact is None or run is None or run.form != exact.form:
            return None  # The call is on the edge of a branch.
        if exact.form == expected.form:
            slack = [max(gaps) for gaps in zip(slack, run.distances(exact), strict=True)]
        if is_near(actual) or (has_signs and is_near(exact)):
            return None
    what = "values" if actual.form == expected.form else "classes, shapes or dtypes"
    return f"its kernel gives other {what} than it does"


def _noisy_results(plan: Plan, arguments: Sequence[Any], ignores_classes: bool) -> Iterator[_Result | None]:
    """First without noise. None for a run whose results do not stand."""
    assert plan.program
    for seed in range(1 + _NOISY_RUNS):
        evaluation = _NoisyEvaluation(plan.read_inputs(arguments), random.Random(seed) if seed else None)
        evaluation.run(plan.program.steps)
        if evaluation.failure(plan.program):
            yield None
        else:
            yield _Result(plan.build_result(evaluation.outputs(plan.program), arguments), ignores_classes)


def _eigh(elements: list[float], n: int) -> list[Any]:
    values, vectors = np.linalg.eigh(np.reshape(elements, (n, n)))
    return [values, vectors.T]


def _svd(elements: list[float], m: int, n: int, count: int, is_transposed: int) -> list[Any]:
    columns = np.reshape(elements, (n, m))
    u, values, vh = np.linalg.svd(columns if is_transposed else columns.T, full_matrices=count > n)
    return [vh, values, u.T] if is_transposed else [u.T, values, vh]


_LAPACK: dict[object, Callable[..., list[Any]]] = {spectra.eigh: _eigh, spectra.svd: _svd}
"""What the plain function gets from these subroutines. Its vectors may have other signs."""


class _NoisyEvaluation(Evaluation):
    def __init__(self, inputs: Sequence[Sequence[Any]], noise: random.Random | None) -> None:
        super().__init__(inputs)
        self._noise = noise

    def _error(self, node: Node) -> float:
        size = 2 * float(np.finfo(node.dtype).eps) if self._noise and node.dtype.kind == "f" else 0
        return size and self._noise.choice((-size, size))  # type: ignore[union-attr]

    def _compute(self, step: Node, operands: list[Any]) -> Any:
        if self._noise and step.op == "outweighs":  # The careful formula makes the kind of errors that LAPACK makes.
            return False
        value = super()._compute(step, operands)
        return value * (1 + self._error(step)) if step.dtype.kind == "f" and OPS[step.op].ieee else value

    def _call(self, step: Node, operands: list[Any]) -> tuple[bool, Sequence[Sequence[Any]]]:
        largest = max((abs(x) for x in operands if type(x) is float and np.isfinite(x)), default=0) or 1
        moved = [
            x + error * largest if (error := self._error(n)) else x
            for x, n in zip(operands, step.operands, strict=True)
        ]
        stands, results = super()._call(step, moved)
        if stands and step.value.function in _LAPACK:
            results = [array.ravel().tolist() for array in _LAPACK[step.value.function](moved, *step.value.sizes)]
        return stands, results
