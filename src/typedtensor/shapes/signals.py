"""Fourier transforms, convolutions and polynomials."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from typedtensor.shapes.axes import length, replace_axis, require_rank, resolve_axis
from typedtensor.shapes.broadcasting import broadcast
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, maximum, minimum, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.linalg import square
from typedtensor.shapes.sizes import clamp, exceeds, require_sizes, same_size

Spectrum: TypeAlias = Literal["whole", "to half", "from half"]
"""A real signal needs only half of its spectrum."""


def fourier(shape: Dims, points: Dim | None, axis: int, spectrum: Spectrum = "whole") -> Dims:
    """Transform one axis, cut or padded to so many points."""
    size = shape[resolve_axis(axis, shape)]
    if points is None:
        points = 2 * (size - 1) if spectrum == "from half" else size
    if exceeds(1, points):
        raise ShapeError(f"Cannot transform axis {axis} of {show(shape)} at {points} points")
    return replace_axis(shape, axis, points // 2 + 1 if spectrum == "to half" else points)


def fourier_nd(shape: Dims, points: Dims | None, axes: Sequence[int] | None, spectrum: Spectrum = "whole") -> Dims:
    """Transform several axes; only the last of them is halved."""
    if axes is None:
        axes = range(-len(shape if points is None else points), 0)
    if points is not None:
        same_size(len(points), len(axes), "transform {} to sizes {}", shape, points, what="the numbers of axes")
    steps: list[tuple[Dim | None, int, Spectrum]] = []
    for place, axis in enumerate(axes):
        size = shape[resolve_axis(axis, shape)]
        own: Spectrum = spectrum if place == len(axes) - 1 else "whole"
        default = 2 * (size - 1) if own == "from half" else size
        steps.append((default if points is None else size if points[place] == -1 else points[place], axis, own))
    # The order matters only when an axis is named twice.
    for step in steps if spectrum == "from half" else reversed(steps):
        shape = fourier(shape, *step)
    return shape


def convolve(first: Dims, second: Dims, mode: str) -> Dims:
    """Every overlap of two vectors ("full"), as many as the longer has ("same"), or the complete ones ("valid")."""
    lengths = [product(require_rank(shape, "A convolution", 0, 1)) for shape in (first, second)]
    if mode == "full":
        return (lengths[0] + lengths[1] - 1,)
    shorter, longer = minimum(*lengths), maximum(*lengths)
    return (longer if mode == "same" else longer - shorter + 1 if mode == "valid" else UNKNOWN,)


def polynomial_from_roots(shape: Dims) -> Dims:
    """The roots are given, or are the eigenvalues of a matrix."""
    roots = square(shape, "poly")[0] if len(require_rank(shape, "poly", 0, 2)) == 2 else product(shape)
    return () if roots == 0 else (roots + 1,)


def add_polynomials(first: Dims, second: Dims) -> Dims:
    """The one with fewer coefficients is padded, which only a vector can be."""
    first, second = first or (1,), second or (1,)
    if len(first) == len(second) == 1:
        return (maximum(first[0], second[0]),)
    vector, table = sorted((first, second), key=len)
    if len(vector) == 1 and not exceeds(vector[0], table[0]):
        return broadcast(table[:1], table, operation="a sum of polynomials")
    same_size(first[0], second[0], "add polynomials {} and {}", first, second, what="the numbers of coefficients")
    return broadcast(first, second, operation="a sum of polynomials")


def differentiate_polynomial(shape: Dims, order: Dim) -> Dims:
    if len(require_rank(shape, "polyder", 1)) == 1:
        return (clamp(shape[0] - order),)
    # NumPy drops the last row, but multiplies by the exponents along the last axis.
    exponents = (clamp(shape[0] - 1),)
    return (UNKNOWN,) * len(broadcast(exponents + shape[1:], exponents, operation="polyder"))


def evaluate_polynomial(coefficients: Dims, points: Dims) -> Dims:
    if require_rank(coefficients, "polyval", 1)[0] == 0:
        return points
    return broadcast(coefficients[1:], points, operation="polyval")


def fit_polynomial(points: Dims, values: Dims, degree: Dim, weights: Dims | None) -> Dims:
    """Coefficients for each column of values."""
    count = length(points, "polyfit")
    same_size(count, require_rank(values, "polyfit", 1, 2)[0], "fit points {} to values {}", points, values)
    if weights is not None:
        same_size(count, length(weights, "polyfit"), "weigh points {} by {}", points, weights)
    return (require_sizes([degree])[0] + 1, *values[1:])
