"""One of each kind of object that can be pickled. Run with release 0.1.0, this wrote `objects_0_1_0.pickle`."""

import operator
import pickle
import sys

import typedtensor as tt


@tt.unroll
def doubled(x):
    return 2 * x


class Gain:
    @tt.unroll
    def apply(self, x):
        return 3 * x


def tripled(x):
    return 3 * x


def objects():
    m = tt.tensor([[2.0, 1.0], [1.0, 2.0]])
    methods = {name: getattr(tt.Tensor, name) for name in dir(tt.Tensor) if name[0] != "_"}
    return {
        "names": {name: getattr(tt, name) for name in tt.__all__ if name.islower() and callable(getattr(tt, name))},
        "classes": [tt.Tensor, tt.UnitVector, tt.Elems, tt.Monoid, tt.ShapeError, tt.UnrollError, tt.Add, tt.Size],
        "linalg": {name: getattr(tt.linalg, name) for name in tt.linalg.__all__},
        "methods": {name: method for name, method in methods.items() if callable(method)},
        "types": [tt.Matrix[tt.L[2], tt.Add[tt.L[1], tt.L[1]], float], tt.UnitVector[tt.L[2], float]],
        "results": [
            *(function(m) for function in (tt.linalg.qr, tt.linalg.svd, tt.linalg.eigh, tt.linalg.slogdet)),
            *(function(m) for function in (tt.unique_all, tt.unique_counts, tt.unique_inverse)),
            m.elems(),
            m.zip(m),
        ],
        "monoid": tt.Monoid(0.0, operator.add),
        "selections": [m.at, m.at[0]],
        "bound": [m.sum, m.foldr],
        "unrolled": [doubled, tt.unroll(tripled), Gain().apply, doubled.batched_over("x")],
        "error": tt.ShapeError("message", "hint"),
    }


def write():
    sys.stdout.buffer.write(pickle.dumps(objects()))
