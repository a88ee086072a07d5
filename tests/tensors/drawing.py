"""Random operands and constants for the templates. They mostly fit each other, and now and then do not."""

import math

import numpy as np

ELEMENTS = {
    "float": np.float64,
    "int": np.int64,
    "bool": np.bool_,
    "complex": np.complex128,
    **{f"np.{name}": getattr(np, name) for name in ["float32", "int8", "uint8", "int32", "uint64", "complex64"]},
}
_SLIP_RATE = 0.12


class Draw:
    """One draw: `a` has a random shape, and each other operand's shape follows from it."""

    def __init__(self, rng):
        self._rng = rng
        self._shape = self._any_shape()
        self._element = self._any_element()
        self._side = rng.randint(1, 4)

    def operand(self, name):
        """The array that a name in a template stands for, or None if it is no operand."""
        rng, shape, side = self._rng, self._shape, self._side
        shapes = {
            "a": shape,
            "real": shape,
            "same": shape,
            "mask": shape,
            "positions": shape,
            "b": tuple(rng.choice([size, size, 1]) for size in shape[rng.randint(0, len(shape)) :]),
            "kin": shape[-1:],
            "row": shape[1:],
            "right": (*shape[-1:], *rng.choice([(), (2,), (3,)])),
            "v": (side,),
            "w": (side,),
            "zeros": (2,),
            "square": (*rng.choice([(), (), (2,)]), side, side),
            "sides": (side, *rng.choice([(), (2,)])),
            "points": (*shape[:1], 3),
            "point": (3,),
        }
        if name not in shapes:
            return None
        slips = name not in ("a", "real", "zeros") and rng.random() < _SLIP_RATE
        return self._filled(name, self._any_shape(least=name == "square") if slips else shapes[name])

    def _filled(self, name, shape):
        values = np.array([self._rng.randint(1, 3) for _ in range(math.prod(shape))]).reshape(shape)
        if name in ("zeros", "positions"):
            return np.zeros(shape, int)
        if name == "mask":
            return np.asarray(values > 1)
        if name == "real":
            return values.astype(float)
        element = self._element if name in ("a", "kin") else self._any_element()
        if name == "square" and len(shape) >= 2:
            # A dominant diagonal keeps it invertible, and its lower triangle positive definite.
            diagonal = np.eye(*shape[-2:], dtype=int)
            values = diagonal if element is np.bool_ and len(shape) == 2 else values + 10 * diagonal
            element = np.int64 if element is np.bool_ and len(shape) > 2 else element
        return np.asarray(values).astype(element)

    def constants(self):
        """The text of each `{field}`."""
        rng, shape = self._rng, self._shape
        rank, size = len(shape), math.prod(shape)
        order = rng.sample(range(rank), rank) if rng.random() > _SLIP_RATE else [0, 0]
        return {
            "n": rng.randint(0, 3),
            "i": rng.randint(-3, 3),
            "count": size + (rng.random() < _SLIP_RATE),
            "flag": rng.random() < 0.5,
            "scalar": rng.choice(["2", "2.5", "True", "2j", "np.float32(2)", "np.int8(2)"]),
            "dtype": rng.choice(list(ELEMENTS)),
            "axis": self._axis(),
            "axes": rng.choice([None, self._axis(), self._axis(), (self._axis(), self._axis())]),
            "order": tuple(order),
            "shape": self._any_shape() if rng.random() > _SLIP_RATE else (2, -1),
            "own_shape": shape,
            "reshaped": rng.choice([(-1,), shape[::-1], (size, 1), (2, -1), self._any_shape()]),
            "index": ", ".join(self._index_item() for _ in range(rng.randint(1, max(rank, 1)))),
            "slices": ", ".join(rng.choice([":", "1:", "::-1"]) for _ in range(max(rank, 1))),
            "nested": self._nested(),
        }

    def _any_shape(self, least=0):
        sizes = [size for size in (0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4) if size >= least]
        return tuple(self._rng.choice(sizes) for _ in range(self._rng.choice([0, 1, 1, 2, 2, 2, 2, 3, 3])))

    def _any_element(self):
        return self._rng.choice([np.float64, np.float64, np.int64, *ELEMENTS.values()])

    def _axis(self):
        rank = len(self._shape)
        return self._rng.randrange(-rank, rank) if rank and self._rng.random() > _SLIP_RATE else rank

    def _index_item(self):
        return self._rng.choice(["0", "1", "-1", "2", ":", "1:", "::2", "-2:5", "None", "...", "[0, 1]"])

    def _nested(self):
        rows = [[self._rng.choice([1, 2, 2.5, True]) for _ in range(2)] for _ in range(self._rng.randint(0, 3))]
        return [*rows, [1]] if self._rng.random() < _SLIP_RATE else rows
