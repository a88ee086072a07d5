"""`jacobian` and `scan`: what can be made of a function once it is traced."""

import functools
import operator
from collections.abc import Callable, Hashable
from typing import Any, ParamSpec, TypeVar

from typedtensor.compiler.cliffs import Cliff
from typedtensor.compiler.sharing import code_key
from typedtensor.compiler.traced_forms import traced_as
from typedtensor.compiler.unrolling import BoundUnrolled, Unrolled
from typedtensor.runtime.dispatch.entry import LOCK

P = ParamSpec("P")
State = TypeVar("State")


def _traced_jacobian(f: Callable[..., Any], /, argnums: Any = 0) -> Callable[..., Any]:
    with LOCK:
        from typedtensor.compiler.tracing.derivatives import traced_jacobian

    return functools.partial(traced_jacobian, f, _checked(argnums))


def _plain(function: Callable[..., Any]) -> Callable[..., Any]:
    """Only this is traced, and kernels that are tied to an unrolled function would keep that alive."""
    return function.definition if isinstance(function, Unrolled) else function


def _checked(argnums: Any) -> int | tuple[int, ...]:
    return tuple(map(operator.index, argnums)) if isinstance(argnums, tuple) else operator.index(argnums)


@traced_as(_traced_jacobian)
def jacobian(f: Callable[P, Any], /, argnums: int | tuple[int, ...] = 0) -> Unrolled[P, Any]:
    """The exact derivative of `f` by one of its positional arguments, as an unrolled function of the same arguments.

    For a result `y` and that argument `x` it has the shape `y.shape + x.shape`. A result in containers gives those
    containers of derivatives, and several `argnums` give a tuple in the place of each.
    """
    if not callable(f):
        raise TypeError(f"jacobian takes a function, not a {type(f).__name__}")
    argnums = _checked(argnums)
    shared = _jacobians(code_key(f), argnums)
    if not shared:
        with LOCK:
            from typedtensor.compiler.differentiating import jacobian_definition
        shared.append(Unrolled(jacobian_definition(argnums), Cliff(f, "the Jacobian of ")))
    derivative: Any = _Jacobian(shared[0], _plain(f))
    derivative.recipe = f, argnums
    return derivative  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=128)
def _jacobians(_key: Hashable, _argnums: int | tuple[int, ...]) -> list[Unrolled[..., Any]]:
    """Room for the unrolled derivative of all functions with the same code."""
    return []


class _Jacobian(BoundUnrolled):
    recipe: tuple[Callable[..., Any], int | tuple[int, ...]]

    def __reduce__(self) -> tuple[Any, ...]:
        return jacobian, self.recipe


def _traced_scan(*args: Any, **kwargs: Any) -> Any:
    with LOCK:
        from typedtensor.compiler.scanning import unrolled_scan

    return unrolled_scan(*args, **kwargs)


@traced_as(_traced_scan)
def scan(
    step: Callable[[State, Any], tuple[State, Any]],
    state: State,
    xs: Any = None,
    length: int | None = None,
    *,
    reverse: bool = False,
) -> tuple[State, Any]:
    """Run `state, y = step(state, x)` for each row `x` of `xs`, in one native loop: the state, and the stacked `y`.

    `xs` is an array, or containers of arrays. Without it `x` is None, and there are `length` steps. `step` is traced
    as an unrolled function is. With `reverse` the rows are taken from the last, and each `y` stays beside its `x`.
    """
    with LOCK:
        from typedtensor.compiler.scanning import run_scan

    return run_scan(_plain(step), state, xs, None if length is None else operator.index(length), reverse)
