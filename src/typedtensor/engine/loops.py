"""Loops. A short one is unrolled; the rounds of any other are run on a state that holds for all of them."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Final

from typedtensor.engine import names
from typedtensor.engine.conditions import branch
from typedtensor.engine.frame import ON_DATA, ON_FLAG, Frame, Loop
from typedtensor.engine.layers import holds_layer
from typedtensor.engine.memory import State
from typedtensor.engine.sequences import item_of, range_item
from typedtensor.engine.streams import give_up, is_stale
from typedtensor.engine.windows import counting
from typedtensor.shapes.dims import UNKNOWN, Dim, Poly
from typedtensor.source.scopes import nodes_in, statements_in, targets_of
from typedtensor.values.kinds import LOST, SOME_INT, Items, Repeated, Untracked, Value
from typedtensor.values.objects import BORN, CONTENT, Cell, ListObject, Range, Stream
from typedtensor.values.sequences import Sequence, items_of, length_of
from typedtensor.values.substitution import sizes_in

_UNROLLED_STEPS: Final = 300
"""A loop is unrolled until it has run this many statements, and for longer only if it makes or visits objects."""
_MOST_ROUNDS: Final = 32
_MOST_ALIKE: Final = 4
"""Over items that are all alike, only so many rounds are worth running one by one."""
_ROUNDS_BEFORE_WIDENING: Final = 3
_LAST_ROUND: Final = 12
_DEEPEST: Final = 5


class _Rounds:
    """The paths through one loop."""

    def __init__(self, frame: Frame, node: ast.AST) -> None:
        self.frame, self.run, self.node = frame, frame.run, node
        self.loop = Loop()
        self.exits: list[State | None] = []
        """Where it may have come to its end."""
        self.start, self._jumps = frame.run.steps, frame.jumps
        self._layers_picked = frame.layers_picked

    @contextmanager
    def entered(self) -> Iterator[None]:
        frame = self.frame
        before = frame.is_in_loop, frame.is_tentative, frame.doubt, len(frame.returns)
        frame.is_in_loop = True
        frame.loops.append(self.loop)
        yield
        frame.loops.pop()
        frame.is_in_loop, frame.is_tentative = before[:2]
        frame.doubt = before[2] if len(frame.returns) == before[3] else frame.doubt
        self.run.merge_all(self.exits)

    @property
    def may_have_left(self) -> bool:
        return bool(self.loop.breaks) or self.frame.jumps != self._jumps

    @property
    def has_picked_layers(self) -> bool:
        return self.frame.layers_picked != self._layers_picked

    def once(self, body: Callable[[], None]) -> None:
        frame, doubt, returns = self.frame, self.frame.doubt, len(self.frame.returns)
        body()
        self.run.merge_all(self.loop.continues)
        self.loop.continues.clear()
        if not self.loop.breaks and len(frame.returns) == returns:
            frame.doubt = doubt
        frame.is_tentative |= self.may_have_left

    def settle(self, body: Callable[[], None], is_first: bool, between: Callable[[], None] = lambda: None) -> None:
        """Run rounds until the current state is true at the start of each."""
        frame, run = self.frame, self.run
        is_hasty = len(frame.loops) > _DEEPEST or run.steps > 4 * run.limit + _UNROLLED_STEPS
        for number in range(_LAST_ROUND):
            if number == (0 if is_hasty else _LAST_ROUND - 1):
                self._forget_all_that_it_may_change()
            head, partly_bound = run.snapshot(), run.partly_bound
            frame.is_tentative |= number > 0 or not is_first
            self.once(body)
            if run.is_reachable:
                between()
            is_changed = run.merge(head, number + 1 >= _ROUNDS_BEFORE_WIDENING, run.partly_bound != partly_bound)
            if is_hasty or not is_changed:
                return

    def _forget_all_that_it_may_change(self) -> None:
        run, scope = self.run, self.frame.scope
        assigned = {getattr(target, "id", "") for part in statements_in([self.node]) for target in targets_of(part)}
        for part in nodes_in(self.node):
            if type(part) is ast.NamedExpr:
                assigned.add(part.target.id)
            elif type(part) is ast.Name:
                run.escape(names.load(self.frame, part))
        for name in sorted(assigned & scope.slots.keys()):
            run.heap.write(scope, name, LOST)
        run.run_unknown_code()


def run_for(frame: Frame, node: ast.AST, source: ast.expr, iterable: Value, body: Callable[[Value], None]) -> Loop:
    """Run a body for each item. The current state is then that of having run out of them."""
    rounds = _Rounds(frame, node)
    sequence = frame.iterate(iterable, source)
    if type(iterable) is Stream and not iterable.is_reusable and _is_named_again(source, node):
        sequence = Repeated(item_of(frame, sequence), UNKNOWN)  # The body may take items too.
    current = _watch(frame, source, iterable, sequence)
    with rounds.entered():
        if type(sequence) is Repeated and type(sequence.item) is Untracked and sequence.length is UNKNOWN:
            frame.doubt = max(frame.doubt, ON_FLAG if frame.depth and type(iterable) is Untracked else ON_DATA)
        done = _unroll(rounds, current, body, 0, frame.run.instances_made)
        if frame.run.is_reachable and length_of(current()) != done:
            with counting(frame, node, source, iterable):
                _summarise(rounds, iterable, current, done, body)
    return rounds.loop


def _is_named_again(source: ast.expr, loop: ast.AST) -> bool:
    return type(source) is ast.Name and sum(getattr(part, "id", "") == source.id for part in nodes_in(loop)) > 1


def _watch(frame: Frame, source: ast.expr, iterable: Value, sequence: Sequence) -> Callable[[], Sequence]:
    """Gives a loop's items as they are by now, since its body may change a list, even under `enumerate`."""
    if type(iterable) is ListObject:
        return lambda: iterable.content
    if type(iterable) is not Stream or not iterable.inputs:
        return lambda: sequence
    is_whole = iterable.is_reusable or iterable.made_by is source

    def current() -> Sequence:
        if not is_stale(iterable):
            return sequence
        is_live = is_whole and iterable.owner is frame.run.heap
        return iterable.remake() if is_live and iterable.remake else give_up(frame.run, sequence)

    return current


def _unroll(
    rounds: _Rounds, current: Callable[[], Sequence], body: Callable[[Value], None], done: int, made: int
) -> int:
    """Run rounds one by one for as long as that is worth it, and give the number that are then done.

    `made` is how many instances there were before the loop.
    """
    run = rounds.run
    while run.is_reachable and isinstance(count := length_of(sequence := current()), int) and done < count:
        item = sequence.items[done] if isinstance(sequence, Items) else sequence.item
        is_about_objects = run.instances_made != made or _holds_objects(item)
        is_about_objects |= type(sequence) is Items and rounds.has_picked_layers
        is_short = count <= (_MOST_ROUNDS if type(sequence) is Items else _MOST_ALIKE)
        is_cheap = is_short and run.steps - rounds.start < _UNROLLED_STEPS
        is_affordable = run.steps <= run.limit + _UNROLLED_STEPS and (count <= 8 * _MOST_ROUNDS or holds_layer(item))
        if not (is_affordable and (is_cheap or is_about_objects)) and count != done + 1:
            break
        rounds.once(partial(body, item))
        done += 1
    return done


def _holds_objects(item: Value) -> bool:
    return isinstance(item, Cell) or (type(item) is Items and any(isinstance(part, Cell) for part in item.items))


def _summarise(
    rounds: _Rounds, iterable: Value, current: Callable[[], Sequence], done: int, body: Callable[[Value], None]
) -> None:
    """Run the rounds that are left, at once."""
    frame, run, sequence = rounds.frame, rounds.run, current()
    count = length_of(sequence)
    if type(sequence) is Items and item_of(frame, sequence) == SOME_INT:
        # A loop over sizes may be a guard that cannot be read.
        run.facts = run.facts.forget(sizes_in(sequence))

    def any_round() -> None:
        now = current()
        body(run.join_all(now.items[done:]) if type(now) is Items and now.items[done:] else item_of(frame, now))

    if count is UNKNOWN:
        rounds.settle(any_round, is_first=not done)
        return
    is_certain = isinstance(count, int) or not count.is_inferred
    before, made = run.snapshot(), run.instances_made
    assert before is not None
    if not isinstance(count, int):
        rounds.exits.append(before)
    was_tentative, frame.is_tentative = frame.is_tentative, frame.is_tentative or not is_certain
    rounds.once((lambda: body(range_item(iterable, done))) if type(iterable) is Range else any_round)
    if not run.is_reachable or count == done + 1:
        return
    is_about_objects = run.instances_made != made or rounds.has_picked_layers
    if isinstance(count, int) and is_about_objects and not done and count <= 2 * _MOST_ROUNDS:
        done = _unroll(rounds, current, body, 1, made)  # It has turned out to make objects.
        if run.is_reachable and done != count:
            _summarise(rounds, iterable, current, done, body)
        return
    growth = _Growth(rounds, before)
    rounds.settle(any_round, is_first=isinstance(count, int), between=growth.check)
    is_whole = current() == sequence and not rounds.loop.breaks
    if type(iterable) is Range and type(iterable.start) is int and not rounds.may_have_left:
        settled, frame.is_tentative = run.snapshot(), was_tentative
        observer, run.observer = run.observer, None
        rounds.once(lambda: body(range_item(iterable, count - 1)))  # Only for what goes wrong at the end.
        run.observer = observer
        run.restore(settled)
    run.merge_all(rounds.exits)
    rounds.exits.clear()
    growth.finish(count - done if is_whole else UNKNOWN)


class _Growth:
    """The lists that a round has lengthened. If every round does the same, their final lengths are known."""

    def __init__(self, rounds: _Rounds, before: State) -> None:
        self._run = run = rounds.run
        self._lists: dict[ListObject, tuple[Dim, Dim, Poly]] = {}
        """Each one's length before, what a round adds, and the size that stands for its length at a round's start."""
        changed = run.heap.values_in(before.head)
        for (cell, key), old in changed.items():
            if type(cell) is ListObject and key is CONTENT and (cell, BORN) not in changed:
                assert isinstance(old, (Items, Repeated))
                step = length_of(cell.content) - length_of(old)
                if step not in (0, UNKNOWN) and not (cell.is_many or cell.members or cell.summaries):
                    self._lists[cell] = length_of(old), step, run.new_size("length")
                    self._resize(cell, self._lists[cell][2])

    def _resize(self, cell: ListObject, length: Dim) -> None:
        self._run.heap.write(cell, CONTENT, Repeated(self._run.item_for(items_of(cell.content)), length, True))

    def check(self) -> None:
        for cell, (_, step, length) in list(self._lists.items()):
            if length_of(cell.content) - length == step:
                self._resize(cell, length)
            else:
                del self._lists[cell]

    def finish(self, count: Dim) -> None:
        for cell, (first, step, _) in self._lists.items():
            self._resize(cell, first + step * count)


def run_while(frame: Frame, node: ast.While) -> Loop:
    run, rounds = frame.run, _Rounds(frame, node)
    is_decided = True

    def one_round() -> None:
        nonlocal is_decided
        frame.statement = node
        outcome = branch(frame, node.test)
        is_decided = outcome.is_decided
        rounds.exits.append(outcome.when_false)
        run.restore(outcome.when_true)
        frame.doubt = max(frame.doubt, outcome.doubt)
        frame.execute(node.body)

    with rounds.entered():
        done = 0
        while run.is_reachable and is_decided and not rounds.may_have_left and done < _MOST_ROUNDS:
            if done and run.steps - rounds.start > _UNROLLED_STEPS:
                break
            rounds.once(one_round)
            done += 1
        if run.is_reachable:
            rounds.settle(one_round, is_first=False)
        run.is_reachable = False
    return rounds.loop
