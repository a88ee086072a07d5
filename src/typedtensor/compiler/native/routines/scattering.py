"""Setting or adding rows at an array of positions, for elements of a whole word."""

from typing import Final

from typedtensor.compiler.native.routines.allocation import allocate_array
from typedtensor.compiler.native.routines.objects import FLOAT64, INT64, TRUE, discard
from typedtensor.compiler.native.routines.views import copy_in_row_major_order, is_row_major, view_array
from typedtensor.compiler.native.routines.words import DECLINED, NULL, VIEW_WORDS, Word, add_floats, stack_words

_EXPONENT: Final = 0x7FF << 52
"""These bits are all set in a float that is infinite or NaN."""


def scatter_rows(args: Word, count: Word, keywords: Word) -> Word:
    """`scatter_rows(rows, positions, matrix, adds)`."""
    rows = stack_words(VIEW_WORDS)
    positions = stack_words(VIEW_WORDS)
    matrix = stack_words(VIEW_WORDS)
    if count != 4 or keywords or not (_is_dense(args[0], 2, rows) and _is_dense(args[1], 1, positions)):
        return DECLINED
    if not _is_dense(args[2], 2, matrix) or rows.kind != matrix.kind or positions.kind != INT64:
        return DECLINED
    if rows.shape[0] != positions.shape[0] or rows.shape[1] != matrix.shape[1]:
        return DECLINED
    result = allocate_array(matrix)
    if not result:
        return NULL
    copy_in_row_major_order(matrix, result.data)
    matrix.start = result.data
    return result if _scatter(rows, positions.start, matrix, args[3] == TRUE) else discard(result, DECLINED)


def _is_dense(array: Word, axes: Word, view: Word) -> Word:
    if not view_array(array, view) or view.axes != axes:
        return False
    return (view.kind == FLOAT64 or view.kind == INT64) and is_row_major(view)


def _scatter(rows: Word, positions: Word, matrix: Word, adds: Word) -> Word:
    """Says whether all went well. For a bad position, or a sum that is not finite, NumPy raises or warns."""
    height = matrix.shape[0]
    width = matrix.shape[1]
    start = matrix.start
    source = rows.start
    adds_floats = adds and matrix.kind == FLOAT64
    for place in range(rows.shape[0]):
        position = positions[place] + height if positions[place] < 0 else positions[place]
        if not 0 <= position < height:
            return False
        target = start + 8 * width * position
        if adds_floats:
            for column in range(width):
                total = add_floats(target[column], source[column])
                if total & _EXPONENT == _EXPONENT:
                    return False
                target[column] = total
        else:
            for column in range(width):
                target[column] = target[column] + source[column] if adds else source[column]
        source += 8 * width
    return True
