"""Random values for the variables of a template, and less than complete descriptions of them."""

import itertools

import numpy as np

from typedtensor.runtime.describe import describe
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, Variable, VariadicDim, symbol
from typedtensor.values.kinds import SOME_INT, Array, Items, Number

SMALL = (1, 2, 2, 3, 3, 4)
VARIABLES = {7: Variable("N"), 11: Variable("M")}
"""The sizes that variables stand for: larger than any constant in a template, and not made of them."""


def draw(random, names, pool):
    """a, b, c: floats of any rank; u, v: vectors; w: a vector of fractions; A, B: matrices; S: positive definite
    matrices; z: complex numbers; p, q: integer zeros; m: a mask; n, r: sizes; s: a shape; i, j, k: axes; t: a flag.
    """
    sizes = [random.choice(pool) for _ in range(2)]
    numbers = np.random.default_rng(random.getrandbits(32))
    usual = tuple(random.choice(sizes) for _ in range(3))

    def shape(rank=None):
        rank = random.choice([0, 1, 1, 2, 2, 2, 3, 3, 4 if max(pool) < 5 else 2]) if rank is None else rank
        if rank <= 3 and random.random() < 0.5:
            return usual[3 - rank :]
        return tuple(random.choice([*sizes, *sizes, 1]) for _ in range(rank))

    def floats(rank=None):
        return numbers.uniform(1.1, 2, shape(rank))

    makers = {
        "abc": floats,
        "uv": lambda: floats(1),
        "w": lambda: floats(1) / 2,
        "AB": lambda: floats(2),
        "S": lambda: np.ones((*shape(random.randrange(2)), 1, 1)) * np.eye(sizes[0]),
        "z": lambda: np.asarray(floats() * 1j),
        "pq": lambda: np.zeros(shape(), int),
        "m": lambda: np.asarray(floats() > 1.4),
        "nr": lambda: random.choice(sizes),
        "s": shape,
        "ijk": lambda: random.choice([-3, -2, -1, -1, 0, 0, 0, 1, 1, 2, 3]),
        "t": lambda: random.random() < 0.5,
    }
    return {name: make() for letters, make in makers.items() for name in letters if name in names}


def retyped(random, obj):
    """An array of about the same numbers in another dtype, most often a narrower one."""
    if not isinstance(obj, np.ndarray) or random.random() < 0.2:
        return obj
    dtypes = {"f": "f4 f4 f2 i8 u1 i2 ? c8 c16", "c": "c8", "i": "i1 u1 i4", "b": "?"}[obj.dtype.kind]
    return obj.astype(random.choice(dtypes.split()))


def with_variables(obj):
    """A description in which the sizes of `VARIABLES` are variables."""
    value = describe(obj)
    if isinstance(value, Array):
        return Array(tuple(map(with_variables, value.shape)), value.element)
    if isinstance(value, Items):
        return Items(tuple(map(with_variables, obj)))
    return symbol(VARIABLES[value]) if value in VARIABLES else value


def with_inferred(random, obj, meanings):
    """A description in which most sizes are inferred variables, which are added to `meanings`.

    Equal sizes may or may not share a variable, and a variable may be 1 or negative.
    """
    value = describe(obj)
    if isinstance(value, Array):
        return Array(tuple(with_inferred(random, size, meanings) for size in value.shape), value.element)
    if isinstance(value, Items):
        return Items(tuple(with_inferred(random, item, meanings) for item in obj))
    if not isinstance(value, int) or random.random() < 0.3:
        return value
    offset = random.choice([0, 0, 0, 1, -1]) if value > 1 else 0
    # `n` is refused beside `n + 1` even where it is 1 and would stretch, so each offset has variables of its own.
    name = Variable(f"{random.choice('nm')}{value}", f"?{offset}")
    meanings[name] = value - offset
    return symbol(name) + offset


def with_batch(random, obj, runs):
    """A description in which some leading axes of variable size are a named run, which is added to `runs`."""
    value = describe(obj)
    if not isinstance(value, Array):
        return value
    count = random.randint(0, len(list(itertools.takewhile(VARIABLES.__contains__, value.shape))))
    run = VariadicDim(f"Batch{value.shape[:count]}")
    runs[run] = value.shape[:count]
    return Array((run, *value.shape[count:]), value.element)


def blurred(random, obj):
    """A description from which something, or everything, may be missing."""
    value, luck = describe(obj), random.random()
    if luck < 0.25:
        return value
    if luck < 0.35:
        return UNKNOWN
    if isinstance(value, Items):
        return Items(tuple(blurred(random, item) for item in obj))
    if not isinstance(value, Array):
        return Number("bool") if isinstance(value, Number) else SOME_INT
    shape = [UNKNOWN if random.random() < 0.4 else size for size in value.shape]
    if luck < 0.7:
        start, stop = sorted(random.randint(0, len(shape)) for _ in range(2)) if luck < 0.55 else (0, len(shape))
        shape[start:stop] = [ANY_AXES]
    return Array(tuple(shape), None if random.random() < 0.2 else value.element)
