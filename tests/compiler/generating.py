"""Random function bodies, and a comparison of each with its unrolled self. Run this file for a long search:

python -m tests.compiler.generating 10000
"""

import collections
import copy
import dataclasses
import linecache
import math
import random
import re
import sys
import textwrap
import warnings
from typing import NamedTuple

import numpy as np

import typedtensor as tt
from typedtensor.compiler.verification import find_fault

# In a template: `$a` is any variable, `$v` a vector, `$m` a matrix, `$s` a scalar, `$k` an integer, `$w` an array that
# may be written to, `$t` a tensor, `$c` a condition and `$n` a literal. Templates that fail when run are drawn again.
EXPRESSIONS = """
    $a + $a; $a - $a; $a * $a; $a / $a; $a // $a; $a % $a; $a ** 2; $a ** 3; $a ** 0.5; $a ** $n; -$a; +$a; abs($a); ~$a
    $a + $n; $n - $a; $n * $a; $n / $a; $a // $n; $a % $n; $n ** $s; divmod($a, $n)[1]; $a & $a; $a | $a; $a ^ $a
    $k << 2; $k >> 1; $k * $k; $k % 3; $k // $k; $k / 2; $a < $a; $a >= $n; $a == $a; $a != $n; $s * $s; $s - $s
    np.sin($a); np.exp($a); np.sqrt(abs($a)); np.sqrt($a); np.log($a); np.tanh($a); np.arctan2($a, $a); np.hypot($a, $n)
    np.sign($a); np.floor($a); np.rint($a); np.round($a, 1); np.square($a); np.copysign($n, $a); np.signbit($a)
    np.isfinite($a); np.isinf($a); np.isnan($a); np.nan_to_num($a, posinf=7.0); np.logaddexp($a, $a); np.sinc($a)
    np.maximum($a, $a) + 0; np.minimum($a, $n) + 0; np.clip($a, -1, $n) + 0; np.clip($a, $s, None) + 0; np.fmod($a, $n)
    np.where($a > $n, $a, $a); np.where($c, $a, $n); np.isclose($a, $a); np.logical_and($a, $a); np.heaviside($a, $n)
    np.add($a, $a, dtype=np.float32); np.add.outer($a, $s); np.multiply.outer($v, $v); np.linspace($s, $n, 3); $a.sum()
    $a.sum(0); np.sum($a, axis=-1, keepdims=True); $a.prod(); $a.mean(); $m.mean(1); $a.max() + 0; $m.min(0) + 0
    $a.var(); $a.std(); $a.any(); $m.all(0); $a.argmax(); $m.argmin(1); $a.cumsum(); np.cumprod($m, 1); np.diff($a)
    np.count_nonzero($a); np.ptp($a); np.average($v); np.trace($m); np.polyval($v, $a); np.median($a) + 0; $a @ $a
    $m @ $v; $m @ $m; np.dot($a, $a); np.outer($v, $v); np.cross($v, $v); np.kron($v, $v); np.inner($a, $a)
    np.einsum("ij,j", $m, $v); np.einsum("ij->ji", $m); np.einsum("ij,ij->i", $m, $m); np.tensordot($m, $m)
    np.vecdot($a, $a); np.linalg.norm($a); np.linalg.norm($m, 1); np.linalg.norm(finite($m), 2)
    np.linalg.norm($v, np.inf); np.linalg.det($m); np.linalg.inv($m + 9 * np.eye(3))
    np.linalg.solve($m + 9 * np.eye(3), $a); np.linalg.matrix_power($m, 1); np.linalg.eigvalsh(finite($m))
    np.linalg.svdvals(finite($m)); np.linalg.qr($m + 9 * np.eye(3)).R; np.linalg.pinv(finite($m) + 9 * np.eye(3))
    np.linalg.lstsq(finite($m) + 9 * np.eye(3), $v)[0]; np.sort($a) + 0; np.argsort($v, kind="stable")
    np.searchsorted([-1, 0, 1], $a); np.interp($a, [-1.0, 0.0, 2.0], [3.0, 1.0, 2.0]); np.take($v, [$k % 3, 0])
    $v[np.argsort($v, kind="stable")]; $a.T; $m.T; $a.copy(); np.copy($a); copy.copy($a); $a.ravel(); $a.flatten()
    $a.reshape(-1); $m.reshape(1, -1); $a[::-1]; $m[0]; $m[:, 1]; $m[1, 2]; $v[0]; $v[-1]; $v[1:]; $m[[2, 0, 1]]
    $m[:, [1, 0, 2]]; $a[None]; $a[...]; $m.diagonal(); $v[$k % 3]; $m[$k % 3]; $m[:, $v.argmax()]
    $m[$k % 2, $v.argmin()]; $v[$k]; $v[j]; $m[j, j]; $m[..., j]; $v[k % 2 : k % 2 + 2]; ($s, $s, $n)[$v.argmax()]
    $v[: $v.argmax() + 1].sum(); np.asarray($a); np.array($a); np.ascontiguousarray($a); np.asarray($a, np.float32)
    $a.astype(float); $a.astype(int); $a.astype(np.float32); $a.astype(bool); $a.astype(np.int8)
    $a.astype(np.float64, copy=False); np.float64($a); np.float32($a); $a.conj(); $a.real; $a.imag; np.zeros_like($a)
    np.ones_like($a); np.full_like($a, $s); np.full((3,), $s); np.eye(3); np.array([$s, $s, $s]); np.array([$v, $v, $v])
    np.stack([$a, $a]); np.concatenate([$a, $a]); np.append($v[:2], $n); np.hstack([$s, $v]); np.r_[$s, $s, $n]
    np.diag($a); np.triu($m); np.roll($a, 1); np.flip($a); np.tile($s, 3); np.squeeze($a); np.atleast_2d($a)
    np.broadcast_to($a, (3, 3)); np.pad($v[:1], 1); np.insert($v[:2], 1, $s); np.column_stack([$v, $v, $v]); float($s)
    int($s); bool($s); round($s); math.floor($s); $s.item(); $v.tolist()[1]; sum($v); max($s, $s); min($s, $n); max($v)
    max(0, $s); math.sin($s); math.sqrt($s); math.exp($s); math.atan2($s, $s); math.isclose($s, $s); math.isinf($s)
    $a if $c else $a; $s if $c else $n; $n if $c else $n; $s or $s; $s and $n; not $s; $n < $s < $s; $c; any($v > 0)
    np.array([x if x > 0 else $n for x in $v]); sorted([$s, $s, $s])[1]; isinstance($a, float); hasattr($a, "shape")
    np.ndim($a); np.isscalar($a); Pair($a, $s).first; helper($a, $s); (lambda x: x if $c else -x)($a); tt.tensor($a)
    $t + $a; $t * $s; $t @ $t; $t[0]; $t.T; $t.sum(); np.asarray($t); tt.linalg.norm($t); tt.sin($t); $t.at[0].set($s)
    $t.at[$k % 3].set(0.5); tt.where($t > 0, $t, $n); tt.sort($t) + 0; $t[j]; tt.tensor([$s, $s, 1.0])
"""
STATEMENTS = """
    $w[0] = $s; $w[...] = $a; $w += $a; $w *= $n; $w[1:] -= $s; $w[$k % 3] = $s; $w[$v.argmax()] += $n; $w[$w > 0] = $n
    $w.T[0] = $s; $w.ravel()[1] = $s; $w.fill($s); np.fill_diagonal($w, $s); np.add($w, $n, out=$w)
    np.add.at($w, j, $s); np.add.at($w, [0, 0, 2], $n); $w[j] = $s; $w.sort(); $w += 0; items.append($s); items[0] = $a
    box.value = $a; box.value = box.value + $s; assert $s != 1.25
"""
CONDITIONS = "$s > $n; $s < $s; $s; $k % 2; $k > 1; $a.sum() > 0; $s > 0 and $s < 1; $s < 0 or $k; not $s > 0; mask[1]"
LITERALS = ["0", "1", "2", "-3", "0.0", "0.5", "-1.5", "2.0", "np.inf", "True", "np.float32(0.5)", "np.int64(2)"]
PARAMETERS = "m, v, u, s, t, k, j, mask"


def _listed(text):
    return [item for line in text.strip().splitlines() for item in line.strip().split("; ")]


class Pair(NamedTuple):
    first: object
    second: object


@dataclasses.dataclass
class Box:
    value: object


def helper(x, limit):
    if limit < 0:
        return x * 2
    for step in range(3):
        if limit < step:
            break
        x = x + step
    return x


def finite(m):
    """LAPACK's svd never returns from an infinity."""
    return np.nan_to_num(m, posinf=1.0, neginf=-1.0)


NAMES = {"finite": finite, "np": np, "tt": tt, "math": math, "copy": copy, "Pair": Pair, "Box": Box, "helper": helper}


def draw_arguments(rng, kinds, special=0.0):
    """Quarters, on which most arithmetic is exact and ties are common. `kinds` fixes the classes and dtypes."""
    dtype, scalar, whole = kinds

    def floats(*shape):
        values = rng.integers(-8, 9, shape) / 4
        odd = rng.choice([0.0, -0.0, np.inf, -np.inf, np.nan], shape, p=[0.3, 0.3, 0.15, 0.15, 0.1])
        return np.where(rng.random(shape) < special, odd, values)

    m = np.array(floats(3, 3), dtype, order=rng.choice(["C", "F"]))
    v = np.repeat(floats(3).astype(dtype), 2)[::2] if rng.random() < 0.3 else floats(3).astype(dtype)
    indices, mask = rng.integers(-3, 3, 3).astype(whole), rng.random(3) < 0.5
    return m, v, tt.tensor(floats(3)), scalar(floats()), float(floats()), int(rng.integers(-2, 5)), indices, mask


class Generator:
    def __init__(self, seed, arguments):
        self.random, self.arguments, self.count = random.Random(seed), arguments, 0
        self.lines = ["items, box = [0.0], Box(1.0)", "w = m.copy()", "z = v * 1"]

    def variables(self, lines):
        """Their values after some lines, or None if those fail."""
        names = NAMES | dict(zip(PARAMETERS.split(", "), copy.deepcopy(self.arguments), strict=True))
        for value in names.values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
        try:
            with warnings.catch_warnings(action="error"):
                exec("\n".join(re.sub(r"return .*|raise .*", "pass", line) for line in lines), names)
        except Exception:
            return None
        found = {name: value for name, value in names.items() if re.fullmatch(r"[mvustkjwz]|x\d+|mask", name)}
        is_usable = all(np.asarray(x).dtype.kind in "fiub" and 0 < np.size(x) <= 27 for x in found.values())
        return found if is_usable else None

    def filled(self, template, known):
        def fits(kind, x):
            if kind == "w":
                return isinstance(x, np.ndarray) and x.flags.writeable
            if kind == "t" or isinstance(x, tt.Tensor):
                return kind == "t" and isinstance(x, tt.Tensor)
            shape = {"a": np.shape(x), "v": (3,), "m": (3, 3)}.get(kind, ())
            return np.shape(x) == shape and (kind != "k" or np.asarray(x).dtype.kind == "i")

        def fill(match):
            if match[1] in "nc":
                chosen = self.random.choice(LITERALS if match[1] == "n" else _listed(CONDITIONS))
                return f"({self.filled(chosen, known)})"
            names = [name for name, value in known.items() if fits(match[1], value)]
            return self.random.choice(names + names[-2:] * 2 or ["missing"])

        return re.sub(r"\$(\w)", fill, template)

    def statement(self, known, depth):
        """The lines of one statement. Inside a block it assigns to a variable that exists."""
        kind = self.random.random()
        if kind < 0.25 and depth < 2:
            return self.compound(known, depth)
        if kind < 0.42:
            return [self.filled(self.random.choice(_listed(STATEMENTS)), known)]
        self.count += 1
        old = [name for name in known if name not in PARAMETERS.split(", ")]
        name = self.random.choice(old) if depth or kind > 0.93 else f"x{self.count}"
        template = self.random.choice(_listed(EXPRESSIONS) + [f"{name} + $s", f"{name} * $n"] * 60 * bool(depth))
        return [f"{name} = {self.filled(template, known)}"]

    def block(self, known, depth, *endings):
        for _ in range(20):
            lines = [line for _ in range(self.random.randint(1, 2)) for line in self.statement(known, depth + 1)]
            if self.variables(self.lines + lines):
                break
        else:
            lines = ["pass"]
        ending = self.random.choice(["", "", *endings])
        return ["    " + line for line in lines + self.filled(ending, known).splitlines()]

    def compound(self, known, depth):
        jumps = ["if $c: break", "if $c: continue", "if $c: return $a"]
        head, endings = self.random.choice(
            [("if $c:", ["return $a, $s", "return None", "raise ValueError", "", ""])] * 5
            + [("for _ in range(3):", jumps), ("for item in $v:", ["if item > 0: break"])]
            + [("with np.errstate(all='ignore'):", ["if $c: return $s"]), ("while", jumps)]
        )
        body = self.block(known, depth, *endings)
        if head == "while":
            start = [f"i{depth} = 0", self.filled(f"while i{depth} < 3 and $c:", known), f"    i{depth} += 1"]
            return start + body
        has_else = not head.startswith("with") and self.random.random() < 0.4
        return [self.filled(head, known), *body, *(["else:", *self.block(known, depth)] if has_else else [])]

    def source(self):
        known, wanted = self.variables(self.lines), self.random.randint(2, 7)
        for _ in range(60):
            lines = self.statement(known, 0)
            if after := self.variables(self.lines + lines):
                self.lines, known, wanted = self.lines + lines, after, wanted - 1
            if not wanted:
                break
        results = [name for name in known if name not in PARAMETERS.split(", ")]
        body = "\n".join([*self.lines, f"return {', '.join(results)}, items, box"])
        return f"def body({PARAMETERS}):\n{textwrap.indent(body, '    ')}\n"


def outcome(function, arguments):
    """The result or the class of the error, and what the call has left of its arguments."""
    arguments = [np.array(x, order="K") if isinstance(x, np.ndarray) and x.base is None else x for x in arguments]
    arguments[1] = np.repeat(arguments[1], 2)[::2] if arguments[1].base is not None else arguments[1]
    try:
        return function(*arguments), arguments
    except tt.UnrollError:
        raise
    except Exception as error:
        return type(error), arguments


def is_same(actual, expected, signs=True):
    """Classes, dtypes, shapes and the signs of zeros exactly, and other values within rounding."""
    if type(actual) is not type(expected):
        return False
    if isinstance(expected, Box):
        return is_same(actual.value, expected.value, signs)
    if isinstance(expected, tuple | list):
        return len(actual) == len(expected) and all(
            is_same(*pair, signs) for pair in zip(actual, expected, strict=True)
        )
    if not isinstance(expected, np.ndarray | np.generic | tt.Tensor | float):
        return actual == expected
    actual, expected = np.asarray(actual), np.asarray(expected)
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return False
    if expected.dtype.kind != "f":
        return np.array_equal(actual, expected)
    tolerance, zeros = 1e3 * np.finfo(expected.dtype).eps, (actual == 0) & (expected == 0)
    is_near = np.allclose(actual, expected, tolerance, tolerance, equal_nan=True)
    return is_near and (not signs or np.array_equal(np.signbit(actual[zeros]), np.signbit(expected[zeros])))


def compare(seed):
    """What became of one body: "compiled", "plain" or "refused". Raises `AssertionError` if it is ever wrong."""
    rng = np.random.default_rng(seed)
    kinds = [options[rng.integers(len(options))] for options in _KINDS]
    source = Generator(seed, draw_arguments(rng, kinds)).source()
    file, names = f"<body {seed}>", dict(NAMES)
    if seed % 4:  # The others are traced without their source.
        linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    exec(compile(source, file, "exec"), names)
    plain, unrolled = names["body"], tt.unroll(names["body"])
    with warnings.catch_warnings(record=True, action="always") as caught:
        for special in (0, 0, 0, 0, 0.05, 0.3):
            arguments = draw_arguments(rng, kinds, special)
            try:
                actual = outcome(unrolled, arguments)
            except tt.UnrollError:
                return "refused"
            expected = outcome(plain, arguments)
            problem = f"seed {seed}\n{source}{arguments}\nunrolled: {actual[0]}\nplain:    {expected[0]}"
            assert is_same(actual, expected) or _is_rounding(unrolled, source, arguments, actual, expected), problem
    faults = [str(warning.message) for warning in caught if "fault of typedtensor" in str(warning.message)]
    assert not faults, f"seed {seed}\n{source}{faults}"
    linecache.cache.pop(file, None)
    return "compiled" if any(kernel.plan.program for kernel in unrolled.compiled) else "plain"


_KINDS = ((np.float64, np.float64, np.float32), (float, np.float64, np.float32), (np.int64, np.int32))
SENSITIVE = []
"""The bodies with a result that was further off than `is_same` allows, but no further than rounding explains."""


def _is_rounding(unrolled, source, arguments, actual, expected):
    def rerun():
        return unrolled.__wrapped__(*outcome(lambda *_: None, arguments)[1])

    if is_same(actual, expected, signs=False):  # BLAS and LAPACK leave the signs of zeros open.
        return bool(re.search(r"linalg|@|dot\(|inner|einsum|interp", source))
    plans = [kernel.plan for kernel in unrolled.compiled if kernel.plan.program and kernel.plan.covers(arguments, {})]
    if not plans or not is_same(actual[1], expected[1]) or find_fault(plans[0], arguments, actual[0], rerun):
        return False
    SENSITIVE.append((source, arguments, actual[0], expected[0]))
    return True


if __name__ == "__main__":
    first, count = (0, *map(int, sys.argv[1:]))[-2:]
    tally = collections.Counter()
    for seed in range(first, first + count):
        try:
            tally[compare(seed)] += 1
        except AssertionError as error:
            tally["wrong"] += 1
            print(error, end="\n\n")
    print(dict(tally), f"and {len(SENSITIVE)} calls within the effect of rounding")
