"""The heap's journal, against plain copies of every cell."""

import random

import pytest

from typedtensor.engine.heap import Heap
from typedtensor.values.objects import ABSENT, Cell

KEYS = "abc"


def contents(cells):
    return {(cell, key): cell.slots.get(key, ABSENT) for cell in cells for key in KEYS}


def wander(seed, heap, cells):
    """Write at random and go back now and then, which makes a tree of states. Gives each with a copy of the cells."""
    rng, states = random.Random(seed), [(heap.head, contents(cells))]
    for step in range(200):
        if rng.random() < 0.15:
            heap.restore(rng.choice(states)[0])
        heap.write(rng.choice(cells), rng.choice(KEYS), ABSENT if rng.random() < 0.2 else step)
        states.append((heap.head, contents(cells)))
    rng.shuffle(states)
    return states


@pytest.mark.parametrize("seed", range(5))
def test_any_state_can_be_brought_back_from_any_other(seed):
    heap = Heap()
    cells = [heap.add(Cell({})) for _ in range(4)]
    for state, copy in wander(seed, heap, cells):
        heap.restore(state)
        assert contents(cells) == copy


@pytest.mark.parametrize("seed", range(5))
def test_another_state_can_be_read_without_going_there(seed):
    heap = Heap()
    cells = [heap.add(Cell({})) for _ in range(4)]
    states = wander(seed, heap, cells)
    now = contents(cells)
    for state, copy in states:
        assert now | heap.values_in(state) == copy
    assert contents(cells) == now


@pytest.mark.parametrize("seed", range(5))
def test_writes_to_the_cells_of_another_heap_are_withdrawn(seed):
    owner, heap = Heap(), Heap()
    foreign, own = [owner.add(Cell({"a": "first"})) for _ in range(2)], [heap.add(Cell({}))]
    found = contents(foreign)
    wander(seed, heap, foreign + own)
    written, kept = contents(foreign), contents(own)
    with heap.withdrawn():
        assert contents(foreign) == found
    assert contents(foreign) == written
    assert found | heap.withdraw() == written
    assert (contents(foreign), contents(own)) == (found, kept)


def test_the_trail_has_the_writes_of_every_path():
    heap = Heap()
    cell = heap.add(Cell({}))
    start, heap.trail = heap.head, []
    heap.write(cell, "a", 1)
    heap.restore(start)
    heap.write(cell, "a", 2)
    assert [entry[-1] for entry in heap.trail] == [1, 2]
