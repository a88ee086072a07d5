"""What the functions that are handed to solvers must return."""

from typing import Final

from typedtensor.libraries.row import Row
from typedtensor.shapes.axes import count_axes
from typedtensor.shapes.broadcasting import try_broadcast
from typedtensor.shapes.decide import differ
from typedtensor.shapes.dims import Dims, product, show
from typedtensor.shapes.errors import ShapeError


def _refusal(solver: str, returned: Dims, wanted: str, hint: str | None = None) -> ShapeError:
    return ShapeError(f"The function given to {solver} returns {show(returned)}, but must return {wanted}", hint)


def _one_number(solver: str, returned: Dims) -> None:
    if any(differ(size, 1) for size in returned):
        raise _refusal(solver, returned, "one number")


def _vector(solver: str, returned: Dims) -> Dims:
    if len(returned) > 1:
        raise _refusal(solver, returned, f"at most {count_axes(1)}", "Flatten it with `.ravel()`")
    return returned or (1,)


def _one_each(solver: str, returned: Dims, name: str, start: Dims, may_broadcast: bool) -> None:
    count = product(returned)
    if differ(count, product(start)) and (not may_broadcast or differ(count, 1)):
        raise _refusal(solver, returned, f"one value for each of `{name}` {show(start)}")


def _predictions(returned: Dims, observed: Dims) -> None:
    if try_broadcast(returned, observed) is None:
        raise _refusal("curve_fit", returned, f"one value for each of `ydata` {show(observed)}")


ROWS: Final = {
    "_one_number": Row("solver: text, returned: array", _one_number),
    "_vector": Row("solver: text, returned: data", _vector, "float64"),
    "_one_each": Row("solver: text, returned: array, name: text, start: data, may_broadcast: flag = False", _one_each),
    "_predictions": Row("returned: array, observed: data", _predictions),
}
"""For models to call."""
