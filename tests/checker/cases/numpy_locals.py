"""Shapes through locals, branches, loops and unpacking."""

import math
from typing import Any, Final, assert_type
from typing import Literal as L

import numpy as np
import numpy.linalg as la
from numpy import concatenate as join
from numpy.typing import NDArray
from vocabulary import K, M, Mat, N, Vec

STATES: Final = 4
GAIN = np.ones((STATES, 2))


def reassigned(x: Mat[M, N], w: Mat[N, K]) -> Vec[K]:
    x = x @ w
    x = x.T
    x = x.sum(axis=1)
    return x


def reassigned_wrongly(x: Mat[M, N], w: Mat[N, K]) -> None:
    x = x @ w
    x @ w  # error: Cannot multiply (M, K) @ (N, K): inner sizes K and N differ  [shape]


def rank_changes(x: Mat[M, N]) -> float:
    x = x[None]
    a, b, c = x.shape
    for plane in x:
        for row in plane:
            row.sum(axis=0)
    return float(x.shape[2] + a + b + c + len(x[0, 0]))


def transposed_shape(x: Mat[L[2], L[3]]) -> None:  # not run
    assert x.T.shape == (3, 2)
    assert_type(x.T, Mat[L[3], L[2]])
    assert_type(x.T, Mat[L[2], L[3]])  # from mypy  # error


def branches_agree(x: Mat[M, N], flag: bool) -> None:
    y = x[:, :1] * x if flag else np.zeros_like(x)
    y + x.T  # error


def branches_disagree(x: Mat[M, N], flag: bool) -> None:
    if flag:
        y = np.zeros((3, x.shape[1]))
    else:
        y = np.zeros((4, x.shape[1]))
    if flag:
        np.ones(3) @ y
    y @ np.ones(x.shape[0])  # error: Cannot multiply (?, N) @ (M,): inner sizes N and M differ  [shape]


def branch_that_is_never_taken(x: Mat[M, N]) -> Mat[M, N]:
    if x.ndim == 1:
        x = x[:, None] + np.ones((2, 3, 4))
    if len(x.shape) > 2:
        return x[:, :, 0]
    match x.ndim:
        case 3:
            x[0, 0, 0]
        case _:
            pass
    match x.shape:
        case (_, _, depth):
            x[0, 0, depth - 1]
        case (rows, _):
            np.ones(rows) @ x
    return x


def loop_keeps_shape(x: Vec[N], a: Mat[N, N], b: Mat[M, N]) -> None:
    for _ in range(3):
        x = a @ x
    for _ in range(3):
        x = x + b @ x  # error


def loop_changes_shape(x: Vec[N]) -> None:
    grown = np.zeros((0, len(x)))
    previous = np.zeros(1)
    for i in range(3):
        if i > 0:
            previous[0, 0]
            grown[0]
        grown = np.vstack([grown, x])
        previous = grown
    grown @ x
    while len(x) > 1:
        x = x[1:]
    x + np.ones(7)


def nested_loops(x: Vec[N]) -> None:
    y = x
    for _ in range(2):
        for _ in range(2):
            for _ in range(2):
                for _ in range(2):
                    for _ in range(2):
                        y = y[None]
    y[0, 0, 0]


def iteration(x: Mat[M, N], y: Vec[M]) -> None:
    for i, (row, weight) in enumerate(zip(x, y)):
        x[i] = row * weight
        row + y  # error


def unpacking(x: Mat[L[2], N]) -> Vec[N]:
    low, high = x
    first, *rest = x
    return low + high + first + rest[0]


def unpacking_too_many(x: Mat[L[2], N]) -> None:
    a, b, c = x  # error: Cannot unpack (2, N) into 3 names: axis 0 has size 2  [shape]
    print(a, b, c)


def unpacking_shape(x: Mat[M, N]) -> None:
    a, b, c = x.shape  # error: Cannot unpack the shape (M, N) into 3 names  [shape]
    print(a, b, c)


def unpacking_results(x: Mat[M, N]) -> None:
    (rows,) = np.nonzero(x)  # error


def missing_axis(x: Mat[M, N]) -> None:
    x.shape[2]  # error: Axis 2 is out of range for (M, N)  [shape-index]


def integers(x: Mat[M, N]) -> Vec[M]:
    rows, columns = x.shape
    columns += 1
    rows = rows * 2
    padded = np.zeros((rows // 2, columns))
    padded[:, 1:] = x
    assert math.prod(padded.shape) == padded.size
    return padded @ np.ones(x.shape[-1] + 1)


def constants() -> None:
    GAIN @ np.ones(STATES)  # error


def counter_past_the_end(v: Vec[L[3]]) -> None:
    for i in range(4):
        v[i]  # error: Index 3 is out of range for axis 0 of (3,)  [shape-index]


def counter_in_comprehension(v: Vec[L[3]]) -> None:
    [v[i + 1] for i in range(3)]  # error


def counter_guarded(v: Vec[L[3]]) -> None:
    for i in range(4):
        if i < 3:
            v[i]
    for j in range(4):
        if j == 3:
            break
        v[j]
    for k in range(4):
        v[k % 3], v[min(k, 2)], v[k:], k < 3 and v[k]
    for m in range(4):
        m = m // 2
        v[m]
    [v[i] for i in range(4) if i != 3]
    for _ in range(0):
        v[5]


def writes(x: Mat[M, N], v: Vec[N]) -> None:
    x[0] = v
    x += v
    x[1:] -= v
    np.add(x, v, out=x)
    x[:, 0] = v  # error


def write_in_place(x: Mat[M, N], v: Vec[N]) -> None:
    v += x  # error


def write_item_in_place(x: Mat[M, N], v: Vec[M]) -> None:
    x[0] += v  # error


def write_out(x: Mat[M, N], v: Vec[N]) -> None:
    np.add(x, v, out=v)  # error


def import_aliases(x: Mat[M, N]) -> None:
    la.inv(join([x, x]))  # error


def function_as_value(x: Mat[M, N]) -> None:
    multiply = np.matmul
    multiply(x, x)  # error


def generators(n: N) -> None:
    rng = np.random.default_rng(0)
    rng.normal(size=(n, 3)) @ np.random.rand(4)  # error


def unknown_fits_everything(k: int) -> Mat[L[3], L[3]]:
    x: NDArray[np.float64] = np.loadtxt(["1 2", "3 4"])
    y: Any = x.sum()
    np.zeros(k) + np.zeros(3)
    y + np.zeros(3)
    return np.resize(x, (3, 3)) + x.sum()


def unknown_on_one_axis(k: int) -> None:
    np.zeros((k, 3)) @ np.zeros(4)  # error


def one_mistake_one_error(x: Mat[M, N]) -> Vec[K]:
    y = x @ x  # error
    z = y + x
    return z[0]


def optional(x: Vec[N], weights: Vec[N] | None = None) -> None:
    if weights is None:
        weights = np.ones(len(x))
    weights + np.ones(2)  # error


def optional_in_loop(x: Mat[M, N]) -> None:
    previous = None
    for row in x:
        if previous is not None:
            previous + x[:, 0]  # error
        previous = row


def closures(x: Mat[M, N]) -> None:
    gram = x.T @ x

    def inner() -> None:
        x.T @ gram  # error

    inner()


def lambdas(x: Mat[M, N]) -> None:
    y = x
    later = lambda: y @ x
    y = x.T
    later()
    (lambda x: x @ np.ones(5))(np.ones(5))
    (lambda: x @ x)()  # error


def lists(x: Mat[M, N]) -> Mat[M, N]:
    rows = []
    for row in x:
        rows.append(2 * row)
    assert_type(np.array(rows).shape, tuple[M, N])
    return np.stack([row for row in rows])


def lists_wrongly(x: Mat[M, N]) -> None:
    rows = []
    for row in x:
        rows.append(2 * row)
    np.array(rows) @ x  # error


def _extend(values: list[float]) -> None:
    values.append(0.0)


def lists_that_change() -> None:
    a = [1.0, 2.0]
    _extend(a)
    np.array(a) + np.ones(3)
    b = [1.0, 2.0]
    c = b
    c.append(3.0)
    np.array(b) + np.ones(3)
    d = [[1.0], [2.0]]
    for row in d:
        row.append(0.0)
    np.array(d) @ np.ones(2)
    e = [1.0, 2.0, 3.0]
    del e[0]
    np.array(e) + np.ones(2)
    f = [1.0]
    f += [2.0]
    f.insert(0, 0.0)
    np.array(f) + np.ones(3)
    g = [1.0, 2.0]

    def grow() -> None:
        g.append(3.0)

    grow()
    np.array(g) + np.ones(3)
    h = [1.0, 2.0]
    push = h.append
    push(3.0)
    np.array(h) + np.ones(3)
    shape = [2, 3]
    shape[0] = 4
    np.zeros(shape) + np.ones((4, 3))
    mixed = [np.zeros(2)]
    mixed.append(np.zeros((3, 3)))
    mixed[1] @ np.ones(3)
    table = {"a": np.zeros(2)}
    table["b"] = np.zeros((3, 3))
    table["b"] @ np.ones(3)


def tuple_assignment(x: Mat[M, N], w: Vec[M]) -> None:
    x, old = x * w, x  # error


def ranges_and_index_iterators(x: Mat[L[2], L[3]]) -> None:
    assert_type(x[range(2)].shape, tuple[L[2], L[3]])
    for i, j in np.ndindex(x.shape):
        x[i, j, 0]  # error


def _homogeneous(points, fill=1):  # type: ignore[no-untyped-def]
    if points.ndim == 1:
        return np.append(points, fill)
    return np.hstack([points, np.full((len(points), 1), fill)])


def _centred(points):  # type: ignore[no-untyped-def]
    return points - points.mean(axis=1)


def _must_match(a, b):  # type: ignore[no-untyped-def]
    if len(a) != len(b):
        raise NotImplementedError


def _either_kind(x):  # type: ignore[no-untyped-def]
    return x[0, 0] if hasattr(x, "rows") else x[0]


def unannotated_callees(x: Mat[M, L[3]], v: Vec[N]) -> Mat[M, L[4]]:
    _centred(x.T @ x)
    _either_kind(v)
    _must_match(x, v)
    return v[:, None] * _homogeneous(x) + _homogeneous(x[0])


def unannotated_callee_result(x: Mat[M, L[3]]) -> None:
    _homogeneous(x) @ np.eye(3)  # error


def unannotated_callee_fails(x: Mat[M, L[3]]) -> None:
    _centred(x)  # error


def precision_that_the_stubs_lose(a: Mat[N, N], x: Vec[N]) -> Vec[N]:
    x = np.linalg.solve(a, x)
    return np.linalg.solve(a, x)


def dictionaries(x: Mat[M, N]) -> None:
    params = {"w": np.ones((x.shape[1], 2)), "b": np.zeros(2)}
    for name in params:
        params[name] += 1
    x @ params["w"] + params["b"]
    x.T @ params["w"]  # error


def dictionaries_that_change(x: Mat[M, N]) -> None:
    a, b, c = {"w": np.ones(2)}, {"w": np.ones(2)}, {"w": np.ones(2)}
    a["w"] = np.ones(3)
    b.update(a)
    for key in c:
        c[key] = np.ones(3)
    a["w"] + b["w"] + c["w"] + np.ones(3)
    d = {"w": np.ones(2)}
    e = d
    e |= a
    d["w"] + np.ones(3)


def generator_that_runs_later() -> None:
    a = np.zeros(2)
    sums = (a + np.ones(3) for _ in range(2))
    a = np.zeros(3)
    list(sums)


def _same(a, b):  # type: ignore[no-untyped-def]
    assert type(a) is type(b) or float(a) == float(b)
    return [a[0, 0] for _ in getattr(a, "extras", ())]


def callee_that_fails_only_where_it_does_not_run(v: Vec[N]) -> None:
    _same(v, v)
