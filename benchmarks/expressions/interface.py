"""Calls drawn from all of NumPy's public interface, found by walking its namespaces."""

import inspect
import random
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from arguments import Arguments, has_choices
from cases import ASSIGNMENTS, Case, draw_dims, evaluate, judge

Writer = Callable[[Arguments], str]
ATTEMPTS = 60
SPOILED_SHARE = 0.6
NAMESPACES = {
    "np": np,
    "np.linalg": np.linalg,
    "np.fft": np.fft,
    "np.random": np.random,
    "np.lib.stride_tricks": np.lib.stride_tricks,
    "rng": np.random.default_rng(0),
    "$a": np.zeros((2, 2)),
}
# These print, run tests, or change NumPy's settings.
NEVER_CALLED = ("test", "info", "show_", "set_", "seterr", "setbufsize", "seed")
# Syntax, and the calls whose signature says no more than `*args`.
FORMS = [
    "$a[$k] | $a[$k:] | $a[:, ::$k] | $a[-$k:, None] | $a[..., :$n] | $a[$d, ..., $d] | $a[$k:0:-1]",
    "$a[$i] | $a[:, $i] | $a[$i, $i] | $a[$i, :, $i] | $a[[0, 1], [1, 0]] | $a[0, :, [0, 1]] | $a[..., $i, None]",
    "$a[$m] | $a[np.ix_([0, 1], [0])] | $a[np.arange($n), $i] | $a[[True, False, True]] | $a.flat[$i]",
    "$a[np.s_[1:, ::2]] | $a[np.index_exp[:2]] | $a[np.triu_indices($k)] | $a[np.argsort($a)]",
    "np.r_[$x, $x] | np.r_[0:$k, 1.0, $a] | np.r_['1', $a, $a] | np.r_['0,2', $x, $x] | np.r_[0:1:5j]",
    "np.c_[$x, $x] | np.c_[$a, np.ones($n)]",
    "np.mgrid[0:$n, 0:$k] | np.mgrid[-1:1:5j] | np.mgrid[:$k, 1:8:2] | np.ogrid[0:$n, 0:1:3j]",
    "$a + $x | $x * $a | $a // $x | $a % $x | $a ** $x | $a < $x | $a != $x | divmod($a, $x)",
    "$m & $m | ~$m | $i << $i",
    "$a @ $x | $x @ $a",
    "$a.T | $a.mT | $a.real | $a.imag",
    "np.einsum('ij,j', $x, $x) | np.einsum('ii->i', $a) | np.einsum('...ij,...jk', $a, $a) "
    "| np.einsum('i,j,k->kij', $a, $a, $x) | np.einsum($a, [0, 1], $a, [1, 2], [0, 2]) "
    "| np.einsum('ij, ij -> i', $a, $a, optimize=True)",
]
STARRED = "$x | $x, $x | $a, $a, $a | $k | $n, $k | 1, 0 | 2, 0, 1 | -1, $k | ($k, -1) | $a.shape | *$a.shape"


def _write_call(callee: str, signature: inspect.Signature, arguments: Arguments) -> str:
    rng, written, by_position = arguments.rng, [], True
    callee = arguments.draw(callee)
    for name, parameter in signature.parameters.items():
        required = parameter.default is parameter.empty
        chance = {"axis": 0.7, "size": 0.7, "out": 0.05, "where": 0.05}.get(name, 0.3)
        if parameter.kind is parameter.VAR_POSITIONAL:
            written += [arguments.draw(STARRED)] * by_position
        elif has_choices(name) and (required or rng.random() < chance):
            if parameter.kind is not parameter.POSITIONAL_ONLY:
                by_position &= parameter.kind is not parameter.KEYWORD_ONLY and rng.random() < (
                    0.9 if required else 0.5
                )
            written.append(("" if by_position else f"{name}=") + arguments.draw_for(name))
        else:
            by_position = False
    return f"{callee}({', '.join(written)})"


def _ufunc_methods(ufuncs: list[str]) -> Iterator[Writer]:
    """Each method counts once, as a function does, and not once for every ufunc."""
    for forms in (
        "reduce($x) | reduce($x, $d) | reduce($a, axis=($d, $d)) | reduce($a, axis=$d, keepdims=True)",
        "accumulate($x) | accumulate($a, axis=$d)",
        "outer($x, $x)",
        "reduceat($a, [0, 1]) | reduceat($a, $i, axis=$d)",
    ):
        choices = " | ".join(f"{ufunc}.{form}" for ufunc in ufuncs for form in forms.split(" | "))
        yield partial(Arguments.draw, choices=choices)


def writers() -> list[Writer]:
    """One writer of calls for each public function and method, and for each kind of syntax."""
    found: list[Writer] = [partial(Arguments.draw, choices=forms) for forms in FORMS]
    binary_ufuncs = []
    for prefix, namespace in NAMESPACES.items():
        for name in sorted(getattr(namespace, "__all__", None) or dir(namespace)):
            if name.startswith(("_", *NEVER_CALLED)):
                continue
            member = getattr(namespace, name)
            if not callable(member) or inspect.isclass(member):
                continue
            if isinstance(member, np.ufunc) and member.nin == 2:
                binary_ufuncs.append(f"{prefix}.{name}")
            try:
                found.append(partial(_write_call, f"{prefix}.{name}", inspect.signature(member)))
            except ValueError:
                continue  # No signature to draw from.
    return [*found, *_ufunc_methods(binary_ufuncs)]


def _valid_case(rng: random.Random, write: Writer) -> Case | None:
    for _ in range(ATTEMPTS):
        arguments = Arguments(rng)
        expression = write(arguments)
        result = evaluate(arguments.parameters, expression, ASSIGNMENTS[0], rng.choice(("random", "diagonal")))
        if isinstance(result, Exception):
            continue
        if isinstance(result, tuple | list) and result:
            position = rng.randrange(len(result))
            by_name = hasattr(result, "_fields") and rng.random() < 0.5
            expression += f".{result._fields[position]}" if by_name else f"[{position}]"
        if (case := judge(arguments.parameters, expression)) and case.shape:
            return case
    return None


def _spoil(rng: random.Random, case: Case) -> Case | None:
    """The same expression with one array of another shape, so that the shape alone is why it fails."""
    sizes = [dim for _, dims in case.parameters.values() for dim in dims] + [2, 3]
    for name, parameter in rng.choices(list(case.parameters.items()), k=8) if case.parameters else ():
        spoiled = judge(case.parameters | {name: parameter._replace(dims=draw_dims(rng, sizes))}, case.expression)
        if spoiled and spoiled.shape is None:
            return spoiled
    return None


def interface_cases(rng: random.Random) -> Iterator[Case]:
    """Go round the interface in random order, leaving out whatever never gives an array of a fixed shape."""
    everything = writers()
    while True:
        for write in rng.sample(everything, len(everything)):
            case = _valid_case(rng, write)
            if case:
                yield (rng.random() < SPOILED_SHARE and _spoil(rng, case)) or case
