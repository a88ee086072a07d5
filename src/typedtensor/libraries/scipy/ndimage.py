"""`scipy.ndimage`: filters, morphology, geometric transforms and measurements."""

from collections.abc import Sequence

from typedtensor.libraries import AnyRow
from typedtensor.libraries.cases import Case
from typedtensor.libraries.elements import Operands
from typedtensor.libraries.operands import as_items, is_scalar
from typedtensor.libraries.readers import read_number
from typedtensor.libraries.row import Result, Row
from typedtensor.libraries.scipy.subpackage import describe
from typedtensor.shapes.axes import length, require_rank, resolve_axes, unchanged
from typedtensor.shapes.dims import UNKNOWN, Dim, Dims, show
from typedtensor.shapes.errors import ShapeError
from typedtensor.shapes.sizes import same_size
from typedtensor.values.kinds import SOME_INT, Element, Value


def _of_input(operands: Operands) -> Element:
    """That of the image, unless there is an `output`."""
    return operands[0].element if len(operands) == 1 else None


def _mask(operands: Operands) -> Element:
    return "bool" if len(operands) == 1 else None


def _filtered(image: Dims, output: Value, axes: Sequence[int] | None, window: Dims | None = None) -> Dims:
    """A window has an axis for each of those that are filtered."""
    count = len(resolve_axes(axes, image))
    if window is not None and image:
        same_size(count, len(window), "filter {} with a window of {}", image, window, what="the numbers of axes")
    return image


def _with_window(image: Dims, window: Dims | None, output: Value, axes: Sequence[int] | None) -> Dims:
    return _filtered(image, output, axes, window)


def _one_for_each_axis(image: Dims, setting: Dims | None, count: int) -> None:
    if setting and image:
        what = "the numbers of axes and of settings"
        same_size(count, setting[0], "apply to {} a setting for each axis, of {}", image, setting, what=what)


def _with_widths(image: Dims, widths: Dims | None, output: Value, axes: Sequence[int] | None) -> Dims:
    _one_for_each_axis(image, widths, len(resolve_axes(axes, image)))
    return image


def _with_size(
    image: Dims, size: Dims | None, footprint: Dims | None, output: Value, axes: Sequence[int] | None
) -> Dims:
    """A footprint that is all true is taken for its sizes, and any footprint overrides `size`."""
    return _with_widths(image, size, output, axes) if footprint is None else _filtered(image, output, axes, footprint)


def _along_axis(image: Dims, axis: int, output: Value) -> Dims:
    return unchanged(image, axis)


def _with_weights(image: Dims, weights: Dims, axis: int, output: Value) -> Dims:
    length(weights, "A filter along one axis")
    return unchanged(image, axis)


def _zoom(image: Dims, factors: Value, output: Value, case: Case) -> Dims:
    each = (factors,) * len(image) if is_scalar(factors) else as_items(factors) or (UNKNOWN,) * len(image)
    _one_for_each_axis(image, (len(each),), len(image))
    return tuple(_scaled(size, read_number(factor, case)) for size, factor in zip(image, each, strict=False))


def _scaled(size: Dim, factor: Dim | float) -> Dim:
    if not isinstance(factor, float):
        return size * factor
    return round(size * factor) if isinstance(size, int) and abs(factor) < 2**31 else UNKNOWN


def _rotate(image: Dims, axes: Sequence[int], reshape: bool, output: Value) -> Dims:
    plane = resolve_axes(axes, require_rank(image, "rotate", 2))
    return tuple(UNKNOWN if reshape and axis in plane else size for axis, size in enumerate(image))


def _transformed(image: Dims, shape: Dims | None, has_output: bool) -> Result:
    """Without a shape, an array for the output decides."""
    return shape if shape is not None else (UNKNOWN,) * len(image) if has_output else image


def _sample(image: Dims, coordinates: Dims, output: Value) -> Dims:
    if len(coordinates) < 2:
        raise ShapeError(f"Cannot sample {show(image)} at {show(coordinates)}: each axis needs an array of coordinates")
    same_size(len(image), coordinates[0], "sample {} at {}", image, coordinates, what="the numbers of axes and rows")
    return coordinates[1:]


def _label(image: Dims, structure: Dims | None, has_output: bool) -> Result:
    return UNKNOWN if has_output else [_filtered(image, None, None, structure), SOME_INT]


def _distances(image: Dims, with_distances: bool, with_indices: bool) -> Result:
    image = image or (1,)
    indices = (len(image), *image)
    return [image, indices] if with_distances and with_indices else image if with_distances else UNKNOWN


def _measure(has_labels: bool, index: Dims | None) -> Result:
    return UNKNOWN if index and not has_labels else index or ()


_OUTPUT = "output: content = None"
_EDGES = "mode, cval, origin"
_AXES = "*, axes: axes?, **kwargs"
_SIZE = f"size: condition?, footprint: condition?, {_OUTPUT}, {_EDGES}, {_AXES}"
_SPLINE = "order, mode, cval, prefilter"
_STRUCTURE = "input: data, structure: condition?"
_RETURNED = "return_distances: flag = True, return_indices: flag = False"

ROWS: dict[str, AnyRow] = {
    "convolve correlate": Row(f"input: data, weights: data, {_OUTPUT}, {_EDGES}, {_AXES}", _with_window, None),
    "convolve1d correlate1d": Row(
        f"input: data, weights: data, axis: axis = -1, {_OUTPUT}, {_EDGES}", _with_weights, None
    ),
    "gaussian_filter": Row(
        f"input: data, sigma: condition, order, {_OUTPUT}, mode, cval, truncate, {_AXES}", _with_widths, _of_input
    ),
    "gaussian_laplace gaussian_gradient_magnitude": Row(
        f"input: data, sigma: condition, {_OUTPUT}, mode, cval, {_AXES}", _with_widths, _of_input
    ),
    "uniform_filter": Row(f"input: data, size: condition?, {_OUTPUT}, {_EDGES}, {_AXES}", _with_widths, _of_input),
    "gaussian_filter1d": Row(
        f"input: data, sigma, axis: axis = -1, order, {_OUTPUT}, **kwargs", _along_axis, _of_input
    ),
    "uniform_filter1d maximum_filter1d minimum_filter1d": Row(
        f"input: data, size, axis: axis = -1, {_OUTPUT}, {_EDGES}", _along_axis, _of_input
    ),
    "sobel prewitt": Row(f"input: data, axis: axis = -1, {_OUTPUT}, mode, cval", _along_axis, _of_input),
    "laplace": Row(f"input: data, {_OUTPUT}, mode, cval, {_AXES}", _filtered, _of_input),
    "median_filter maximum_filter minimum_filter": Row(f"input: data, {_SIZE}", _with_size, _of_input),
    "percentile_filter": Row(f"input: data, percentile, {_SIZE}", _with_size, _of_input),
    "rank_filter": Row(f"input: data, rank, {_SIZE}", _with_size, _of_input),
    "generic_filter": Row(f"input: data, function, {_SIZE}", _with_size, _of_input),
    "grey_erosion grey_dilation grey_opening grey_closing white_tophat black_tophat morphological_gradient "
    "morphological_laplace": Row(
        f"input: data, size, footprint, structure, {_OUTPUT}, {_EDGES}, {_AXES}", _filtered, _of_input
    ),
    "binary_erosion binary_dilation": Row(f"{_STRUCTURE}, iterations, mask, {_OUTPUT}, {_AXES}", _with_window, _mask),
    "binary_opening binary_closing": Row(f"{_STRUCTURE}, iterations, {_OUTPUT}, {_AXES}", _with_window, _mask),
    "binary_propagation": Row(f"{_STRUCTURE}, mask, {_OUTPUT}, {_AXES}", _with_window, _mask),
    "binary_fill_holes": Row(
        f"{_STRUCTURE}, *, origin, axes: axes?", lambda a, s, axes: _filtered(a, None, axes, s), "bool"
    ),
    "binary_hit_or_miss": Row("input: data, structure1, structure2, *, origin1, origin2", unchanged, "bool"),
    "generate_binary_structure": Row("rank: int, connectivity", lambda rank: (3,) * rank, "bool"),
    "iterate_structure": Row(
        "structure: data, iterations: size",
        lambda shape, times: tuple(
            (size - 1) * times + 1 if isinstance(times, int) and times > 0 else UNKNOWN for size in shape
        ),
        None,
    ),
    "fourier_gaussian": Row("input: data, sigma, n, axis", unchanged, None),
    "fourier_uniform fourier_ellipsoid": Row("input: data, size, n, axis", unchanged, None),
    "fourier_shift": Row("input: data, shift, n, axis", unchanged, None),
    "spline_filter": Row("input: data, order, output, mode", unchanged, None),
    "spline_filter1d": Row(f"input: data, order, axis: axis = -1, {_OUTPUT}, mode", _along_axis, None),
    "shift": Row(
        f"input: data, shift: condition, {_OUTPUT}, {_SPLINE}",
        lambda image, shift, output: _with_widths(image, shift, output, None),
        _of_input,
    ),
    "zoom": Row(f"input: data, zoom: value, {_OUTPUT}, {_SPLINE}, *, grid_mode", _zoom, _of_input, takes_case=True),
    "rotate": Row(
        f"input: data, angle, axes: axes = (1,0), reshape: flag = True, {_OUTPUT}, {_SPLINE}", _rotate, _of_input
    ),
    "affine_transform": Row(
        f"input: data, matrix, offset, output_shape: shape?, output: given = None, {_SPLINE}", _transformed, None
    ),
    "geometric_transform": Row(
        "input: data, mapping, output_shape: shape?, output: given = None, **kwargs", _transformed, None
    ),
    "map_coordinates": Row(f"input: data, coordinates: condition, {_OUTPUT}, {_SPLINE}", _sample, _of_input),
    "label": Row(f"{_STRUCTURE}, output: given = None", _label, "integer"),
    "watershed_ift": Row("input: data, markers, structure", unchanged, "integer"),
    "distance_transform_edt": Row(f"input: data, sampling, {_RETURNED}", _distances, ["float64", "int32"]),
    "distance_transform_cdt": Row(f"input: data, metric, {_RETURNED}", _distances, "int32"),
    "distance_transform_bf": Row(f"input: data, metric, sampling, {_RETURNED}", _distances, [None, "int32"]),
    "sum sum_labels mean variance standard_deviation": Row(
        "input, labels: given = None, index: condition?", _measure, None
    ),
    "histogram": Row("input, min, max, bins: size, labels", lambda bins: (bins,), "int64"),
}

LIBRARY = describe("ndimage", ROWS)
