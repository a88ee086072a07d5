"""`tt.stack` and `tt.concat` of small tensors that have one element type."""

from typedtensor.compiler.native.routines.allocation import allocate_tensor, elements_of
from typedtensor.compiler.native.routines.objects import discard, is_only_keyword, items_of, read_integer
from typedtensor.compiler.native.routines.views import (
    copy_elements,
    count_elements,
    is_row_major,
    lay_out_rows,
    view_either,
    view_tensor,
)
from typedtensor.compiler.native.routines.words import DECLINED, MOST_VIEW_AXES, NULL, VIEW_WORDS, Word, stack_words
from typedtensor.runtime.dispatch.sizes import MOST_COPIED, MOST_ELEMENTS


def stack(args: Word, count: Word, keywords: Word) -> Word:
    return _join(args, count, keywords, True)


def concat(args: Word, count: Word, keywords: Word) -> Word:
    return _join(args, count, keywords, False)


def _join(args: Word, count: Word, keywords: Word, adds_axis: Word) -> Word:
    given_axis = stack_words(1)
    given_axis[0] = 0
    if (count == 2 and not keywords) or (count == 1 and is_only_keyword(keywords, "axis")):
        if not read_integer(args[1], given_axis):
            return DECLINED
    elif count != 1 or keywords:
        return DECLINED
    pieces = args[0]
    whole = stack_words(VIEW_WORDS)
    if not items_of(pieces) or not pieces.length or not view_either(items_of(pieces)[0], whole):
        return DECLINED
    axes = whole.axes + adds_axis
    axis = given_axis[0] + axes if given_axis[0] < 0 else given_axis[0]
    if not 0 <= axis < axes or not _view_piece(items_of(pieces)[0], axis, adds_axis, whole):
        return DECLINED
    whole.shape[axis] = pieces.length if adds_axis else _total_size(pieces, axis)
    if not whole.shape[axis]:
        return DECLINED
    result = allocate_tensor(whole)
    if not result:
        return NULL
    whole.start = elements_of(result)
    lay_out_rows(whole)
    return result if _fill(whole, pieces, axis, adds_axis) else discard(result, DECLINED)


def _view_piece(piece: Word, axis: Word, adds_axis: Word, view: Word) -> Word:
    """View a piece, for `stack` with its new axis of size 1. NumPy copies large pieces faster."""
    if not (view_either(piece, view) if adds_axis else view_tensor(piece, view)):
        return False
    if not axis < view.axes + adds_axis <= MOST_VIEW_AXES or count_elements(view) > MOST_ELEMENTS:
        return False
    if adds_axis:
        place = view.axes
        while place > axis:
            view.shape[place] = view.shape[place - 1]
            view.steps[place] = view.steps[place - 1]
            place -= 1
        view.shape[axis] = 1
        view.steps[axis] = 0
        view.axes += 1
    return True


def _total_size(pieces: Word, axis: Word) -> Word:
    """The sum of the pieces' sizes along an axis; 0 if one cannot be viewed."""
    piece = stack_words(VIEW_WORDS)
    total = 0
    for place in range(pieces.length):
        if not _view_piece(items_of(pieces)[place], axis, False, piece):
            return 0
        total += piece.shape[axis]
    return total


def _fill(whole: Word, pieces: Word, axis: Word, adds_axis: Word) -> Word:
    """Copy the pieces into `whole`, and say whether they fitted it exactly."""
    piece = stack_words(VIEW_WORDS)
    # NumPy lays a large result out as its pieces are laid out.
    needs_row_major = count_elements(whole) > MOST_COPIED
    filled = 0
    for place in range(pieces.length):
        if not _view_piece(items_of(pieces)[place], axis, adds_axis, piece):
            return False
        if piece.kind != whole.kind or piece.axes != whole.axes or filled + piece.shape[axis] > whole.shape[axis]:
            return False
        for other in range(whole.axes):
            if other != axis and piece.shape[other] != whole.shape[other]:
                return False
        if needs_row_major and not is_row_major(piece):
            return False
        copy_elements(piece, whole.start + filled * whole.steps[axis], whole.steps)
        filled += piece.shape[axis]
    return filled == whole.shape[axis]
