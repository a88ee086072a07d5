"""Random draws."""

from collections.abc import Sequence

from typedtensor.shapes.axes import length, replace_axis, require_rank, resolve_axis
from typedtensor.shapes.broadcasting import broadcast, broadcast_to
from typedtensor.shapes.dims import Dim, Dims, product, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.indexing import Picks
from typedtensor.shapes.linalg import square
from typedtensor.shapes.sizes import clamp, exceeds, require_sizes, same_size


def draw(parameters: Sequence[Dims], size: Dims | None) -> Dims:
    """One draw for each set of parameters, which must stretch to `size` if that is given."""
    shape = broadcast(*parameters, operation="the parameters of a distribution")
    return shape if size is None else broadcast_to(shape, require_sizes(size), "draw with parameters of {} at size {}")


def draw_vectors(parameter: Dims, size: Dims | None) -> Dims:
    """Draws that are each as long as a vector of parameters."""
    return (*draw([], size), length(parameter, "A vector of parameters"))


def multinomial(trials: Dims, probabilities: Dims, size: Dims | None) -> Dims:
    outcomes = require_rank(probabilities, "multinomial", 1)[-1]
    return (*draw([trials, probabilities[:-1]], size), outcomes)


def multivariate_normal(mean: Dims, covariance: Dims, size: Dims | None) -> Dims:
    rows = square(require_rank(covariance, "A covariance", 2, 2), "multivariate_normal")[0]
    count = same_size(length(mean, "A mean"), rows, "draw with mean {} and covariance {}", mean, covariance)
    return (*draw([], size), count)


def choice(pool: Picks, size: Dims | None, replace: bool, weights: Dims | None, axis: int = 0) -> Dims:
    """Draws along one axis of an array, or from `range(n)`."""
    shape, axis = (pool.shape, axis) if pool.shape else ((pool.total,), 0)
    available, drawn = shape[resolve_axis(axis, shape)], draw([], size)
    if weights is not None:
        same_size(available, length(weights, "choice's p"), "choose from {} with probabilities {}", shape, weights)
    if not replace and exceeds(product(drawn), clamp(available)):
        raise ShapeError(f"Cannot choose {product(drawn)} from {show(shape)} without replacement")
    return replace_axis(shape, axis, *drawn)


def permutation(pool: Picks, axis: int = 0) -> Dims:
    """A shuffled array, or a shuffled `range(n)`."""
    if pool.shape:
        resolve_axis(axis, pool.shape)
    count: Dim = clamp(pool.total)
    return pool.shape or (count,)
