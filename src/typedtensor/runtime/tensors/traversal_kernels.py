"""Traversals of a tensor's elements: written out for each small size, and as loops with the same results above it.

A kernel takes the elements as a flat row-major list.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, TypeAlias

from typedtensor.runtime.tensors.elems import Elems

Kernel: TypeAlias = Callable[..., Any]

MOST_UNROLLED = 128
"""Above this many elements a loop is about as fast, and needs no compiling."""
_STEPS_PER_STATEMENT = 12


def slot_for(size: int) -> int:
    """The place of a size's kernel in `Traversal.kernels`. All large sizes share the last, which is the loop."""
    return size if size <= MOST_UNROLLED else -1


class Traversal:
    """One traversal's kernels, each compiled on first use. They are in a plain list, which CPython indexes fastest."""

    def __init__(self, name: str, parameters: str, write: Callable[[int], Iterable[str]], loop: Kernel) -> None:
        self.name, self.parameters, self.write, self.loop = name, parameters, write, loop
        self.kernels: list[Kernel] = [*(partial(self._first_call, size) for size in range(MOST_UNROLLED + 1)), loop]

    def source(self, size: int) -> str:
        return _function(f"{self.name}_{size}", self.parameters, self.write(size))

    def _first_call(self, size: int, *arguments: Any) -> Any:
        self.kernels[size] = compile_kernel(self.source(size))
        return self.kernels[size](*arguments)


def compile_kernel(source: str) -> Kernel:
    defined: dict[str, Kernel] = {}
    exec(compile(source, "<typedtensor traversal>", "exec"), {"Elems": Elems}, defined)
    return defined.popitem()[1]


def _function(name: str, parameters: str, body: Iterable[str]) -> str:
    return f"def {name}({parameters}):\n" + "".join(f"    {line}\n" for line in body)


def _each(template: str, size: int) -> list[str]:
    return [template.format(place) for place in range(size)]


def _unpack(template: str, size: int, source: str) -> str:
    return f"[{', '.join(_each(template, size))}] = {source}"


def _display(opening: str, items: Iterable[str], closing: str) -> list[str]:
    return [opening, *(f"    {item}," for item in items), closing]


def _nested(template: str, places: range) -> Iterator[str]:
    """A fold's steps, several to a statement: that saves storing each result, but CPython limits nesting."""
    for start in range(0, len(places), _STEPS_PER_STATEMENT):
        steps = places[start : start + _STEPS_PER_STATEMENT]
        yield "z = " + reduce(lambda inner, place: template.format(place=place, z=inner), steps, "z")


def _write_zip(size: int) -> list[str]:
    pairs = _display("return Elems((", _each("(x{0}, y{0})", size), "))")
    return [_unpack("x{}", size, "xs"), _unpack("y{}", size, "ys"), *pairs]


def _loop_zip(xs: Iterable[Any], ys: Iterable[Any]) -> Elems[Any, Any]:
    return Elems(zip(xs, ys, strict=True))


def _write_zip_with(size: int) -> list[str]:
    results = _display("return [", _each("f(x{0}, y{0})", size), "]")
    return [_unpack("x{}", size, "xs"), _unpack("y{}", size, "ys"), *results]


def _loop_zip_with(xs: Iterable[Any], ys: Iterable[Any], f: Kernel) -> list[Any]:
    return [f(x, y) for x, y in zip(xs, ys, strict=True)]


def _write_unzip(size: int) -> list[str]:
    firsts, seconds = (", ".join(_each(name, size)) for name in ("x{}", "y{}"))
    return [_unpack("(x{0}, y{0})", size, "pairs"), f"return [{firsts}], [{seconds}]"]


def _loop_unzip(pairs: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    return [x for x, _ in pairs], [y for _, y in pairs]


def _write_map(size: int) -> list[str]:
    return [_unpack("x{}", size, "xs"), *_display("return [", _each("f(x{})", size), "]")]


def _loop_map(xs: Iterable[Any], f: Kernel) -> list[Any]:
    return [f(x) for x in xs]


def _write_foldl(size: int) -> list[str]:
    return [_unpack("x{}", size, "xs"), *_nested("f({z}, x{place})", range(size)), "return z"]


def _loop_foldl(xs: Iterable[Any], f: Kernel, z: Any) -> Any:
    for x in xs:
        z = f(z, x)
    return z


def _write_foldr(size: int) -> list[str]:
    return [_unpack("x{}", size, "xs"), *_nested("f(x{place}, {z})", range(size)[::-1]), "return z"]


def _loop_foldr(xs: Sequence[Any], f: Kernel, z: Any) -> Any:
    for x in reversed(xs):
        z = f(x, z)
    return z


def _write_fold_map(size: int) -> list[str]:
    steps = reversed(_each("z = combine(f(x{}), z)", size))
    return [_unpack("x{}", size, "xs"), "z = empty", *steps, "return z"]


def _loop_fold_map(xs: Sequence[Any], f: Kernel, empty: Any, combine: Kernel) -> Any:
    z = empty
    for x in reversed(xs):
        z = combine(f(x), z)
    return z


ZIP = Traversal("zip", "xs, ys", _write_zip, _loop_zip)
ZIP_WITH = Traversal("zip_with", "xs, ys, f", _write_zip_with, _loop_zip_with)
UNZIP = Traversal("unzip", "pairs", _write_unzip, _loop_unzip)
MAP = Traversal("map", "xs, f", _write_map, _loop_map)
FOLDL = Traversal("foldl", "xs, f, z", _write_foldl, _loop_foldl)
FOLDR = Traversal("foldr", "xs, f, z", _write_foldr, _loop_foldr)
FOLD_MAP = Traversal("fold_map", "xs, f, empty, combine", _write_fold_map, _loop_fold_map)


def subtensor_source(shape: tuple[int, ...], index: Sequence[int]) -> str:
    """The kernel that picks a subtensor's elements. The index must be within the shape."""
    count = math.prod(shape[len(index) :])
    start = 0
    for position, size in zip(index, shape, strict=False):
        start = start * size + position % size
    picks = (f"xs[{place}]" for place in range(start * count, (start + 1) * count))
    return _function("subtensor_elems", "xs", _display("return Elems((", picks, "))"))
