"""Small seeded programs that move matrices through the constructs of `grammar.toml`.

In a production, `$kind` stands for any production of that kind. `$x` and `$y` are each one array variable throughout
the production, and `$k` is a new name. `$block` is a few statements, and `$body` those of a function. Productions
under a key such as "statement loop" need the tag `loop`, which `$block+loop` gives and `$body-loop` would take away.
"""

import itertools
import re
import textwrap
import tomllib
from pathlib import Path
from random import Random

FEATURES = tomllib.loads(Path(__file__).with_name("grammar.toml").read_text(encoding="utf-8"))
SCRIPT = "main.py"
MOST_DEPTH = 5
"""Past this depth of productions, those with the fewest holes are chosen."""

HOLE = re.compile(r"\$([a-z]+)((?:[+-][a-z]+)*)")
IMPORTS = """\
import bisect, collections, contextlib, copy, dataclasses, functools, json, operator, os, pickle, queue, random, re
import sched, types, typing
import numpy as np
"""
SHARED = "b, c, q, ys, d, e, n, flag"
DEFINITIONS = """\
class Base:
    shared = $fresh
    def __init__(self, a):
        self.w, self.v, self.peer = a, $fresh, self
        self.items, self.table = [a], {"u": a, "v": self.v}
    def step(self, a, xs):
        p = self
        $body+method
        return $array
    $members
class Child(Base):
    def __init__(self, a):
        super().__init__(a.T)
        self.v = a
    def step(self, a, xs):
        p = self
        $body+method
        return super().step($array, xs)
def first(a, p, xs):
    $body
    return $array
def second(a, p, xs):
    $body+calls
    return $array
$definitions
a, b, c, n, i, flag = $fresh, $fresh, $fresh, $size, 0, False
xs, ys, d, e = [a], [b, c], {"u": a, "v": b}, {"u": c, "v": $fresh}
p, q = Base($fresh), Child($fresh)
"""
ENDING = "a, b, c, p.w, p.v, q.w, q.v, xs[0], xs[-1], ys[0], ys[-1], d['u'], e['v'], p.items[-1], q.table['u']"


class Generator:
    def __init__(self, seed):
        self.random = Random(seed)
        optional = [name for name in FEATURES if name != "core"]
        self.features = [FEATURES[name] for name in ("core", *self.random.sample(optional, self.random.randint(1, 3)))]
        self.layout = self.random.choice(["script", "function", "modules"])
        self.names = (f"k{number}" for number in itertools.count())
        self.elsewhere = {"place script": ["library.b", "library.q.w"]} if self.layout == "modules" else {}

    def files(self):
        """The program: at the top level, inside one function, or as a script and the module that it imports."""
        definitions = self.expand(DEFINITIONS, set(), 0)
        script = self.statements(self.random.randint(3, 8), {"script", "calls"}, 0) + f"\nprint({ENDING})\n"
        if self.layout == "modules":
            return {SCRIPT: f"import library\nfrom library import *\n{script}", "library.py": IMPORTS + definitions}
        if self.layout == "function":
            return {SCRIPT: f"{IMPORTS}def main():\n{textwrap.indent(definitions + script, '    ')}main()\n"}
        return {SCRIPT: IMPORTS + definitions + script}

    def expand(self, production, tags, depth):
        fixed = {"x": self.random.choice("abc"), "y": self.random.choice("abc"), "k": next(self.names)}

        def fill(hole):
            kind, changes = hole[1], re.findall(r"([+-])(\w+)", hole[2])
            inner = ({"function"} if kind == "body" else tags) | {tag for sign, tag in changes if sign == "+"}
            text = fixed.get(kind) or self.produce(kind, inner - {tag for sign, tag in changes if sign == "-"}, depth)
            line = production[: hole.start()].rpartition("\n")[2]
            return text.replace("\n", "\n" + " " * (len(line) - len(line.lstrip())))

        return HOLE.sub(fill, production)

    def produce(self, kind, tags, depth):
        if kind == "block":
            return self.statements(self.random.randint(1, 2), tags, depth + 2)
        if kind == "body":
            declaration = f"{'nonlocal' if self.layout == 'function' else 'global'} {SHARED}"
            return f"{declaration}\ni = 0\n{self.statements(self.random.randint(0, 2), tags, depth + 1)}"
        if kind in ("members", "definitions"):
            every = [production for feature in self.features for production in feature.get(kind[:-1], ())]
            return "\n".join(self.expand(production, tags, depth) for production in every)
        choices = [
            production
            for feature in (*self.features, self.elsewhere)
            for key, productions in feature.items()
            if key.split()[0] == kind and tags.issuperset(key.split()[1:])
            for production in productions
        ]
        drawn = self.random.choices(choices, k=1 if depth < MOST_DEPTH else 8)
        return self.expand(min(drawn, key=lambda production: production.count("$")), tags, depth + 1)

    def statements(self, count, tags, depth):
        return "\n".join(self.produce("statement", tags, depth) for _ in range(count))


def generate(seed):
    """The source of each file of a program."""
    return Generator(seed).files()
