"""The models of the standard library, against CPython.

In each program, the engine must know what `exact(...)` is given, and claim nothing false of what `sound(...)` is.
"""

import ast
import textwrap
from pathlib import Path

import numpy as np
import pytest

from typedtensor.engine.checker import Engine
from typedtensor.engine.results import FileResult, place_of
from typedtensor.source.project import Project
from typedtensor.values.kinds import Array, Items, Number, OneOf, Repeated, Value

HEADER = """
import abc, collections, collections.abc, copy, dataclasses, enum, functools, itertools, math, numbers, operator
import os, random, sys, types, typing
import numpy as np
unknown = len(os.sep)
"""

PROGRAMS = {
    "regular expressions": r"""
        import re
        exact((re.split(r"(\d.*)", "se0.25"), re.findall(r"([a-z])(\d+)", "k3_s22"), re.sub("_+", "-", "a__b")))
        sound((re.split("a", "bAb", flags=re.I), re.sub("a", lambda found: "c", "ab"), re.split(os.sep, "a")))
        def backtracks_for_ever():
            return re.split("(a+)+b", "a" * 48)
    """,
    "sequences": """
        exact((len([1, 2]), len("abc"), len(range(2, 11, 3)), len({"a": 1}), len(np.zeros((4, 2)))))
        exact((list(range(3)), tuple([1, 2]), list("ab"), list(reversed((1, 2, 3))), list(reversed(range(3)))))
        exact((sorted([3, 1, 2]), sorted(["bb", "a"], key=len, reverse=True), sorted({"b": 1, "a": 2})))
        exact(sorted({"b": np.zeros(2), "a": np.zeros(3)}.items()))
        exact((list(enumerate("ab", 1)), list(zip([1, 2, 3], "ab")), list(zip(*[(1, 2), (3, 4)])), list(zip())))
        exact((list(map(len, ["a", "bb"])), list(map(pow, [2, 3], [2, 2])), list(filter(None, [0, 1, None, 2]))))
        exact(np.zeros((4, 5))[slice(1, 3), slice(2)])
        exact(np.array(list(enumerate(range(100)))))
        sound(sorted([3, unknown, 2]))
        sound(list(filter(lambda n: n > unknown, [0, 1, 2])))
    """,
    "iterators": """
        it = iter([1, 2, 3])
        exact((next(it), list(it), next(iter(()), 7)))
        sound(next(it, 7))
        it = iter(range(6))
        sound(list(zip(it, it)))
        it = iter([0, 1, 2, 3])
        sound((any(it), list(it)))
        it = iter([0, 1, 2, 3])
        sound((list(zip([1], it)), list(it)))
        it = iter([0, 1, 2, 3])
        sound((list(itertools.islice(it, 2)), list(itertools.islice(it, 1)), list(it)))
        seen = []
        list(map(seen.append, range(100 + unknown)))
        sound(seen)
        seen = []
        never_read = map(seen.append, [1, 2])
        sound(seen)
    """,
    "lazy_iterators": """
        rows = [np.zeros(1), np.zeros(1)]
        for place, row in enumerate(rows):
            last = row
            rows[1] = np.zeros(5)
        sound(last)
        todo = [1]
        for place, item in enumerate(todo):
            if item < 3:
                todo.append(item + 1)
        sound(todo)
        it, pairs = iter([2, 3, 4, 5]), []
        for first in it:
            pairs.append((first, next(it)))
        sound(pairs)
        items = list(range(30))
        np.random.shuffle(items)
        sound(items)
    """,
    "callbacks": """
        import json, threading
        first, second, third = [], [], []
        json.loads("{}", object_hook=first.append)
        sound(first)
        thread = threading.Thread(target=lambda: second.append(1))
        thread.start(); thread.join()
        sound(second)
        def note(row):
            third.append(1)
            return row
        np.apply_along_axis(note, 1, np.zeros((3, 4)))
        sound(third)
        inner, holder = [1], np.empty(1, object)
        holder[0] = inner
        holder[0].append(2)
        sound(inner)
        def zeros_like(row):
            n = len(row)
            return np.zeros(n)
        rows = list(map(zeros_like, json.loads("[[1, 2], [1, 2, 3]]")))
        sound(np.append(rows[0], 0) + rows[1])
    """,
    "object_hooks": """
        size = 2
        class Base:
            size = 3
            sizes = [size for _ in range(1)]
            def __init__(self):
                self.__own = 1
            def own(self):
                return self.__own
            @functools.cached_property
            def first_size(self):
                return self.size
            @property
            def width(self):
                return 2
            def third(self):
                return np.zeros(self.width)[2]
        class Child(Base):
            def __init__(self):
                super().__init__()
                self.__own = 2
            @property
            def width(self):
                return 3
        class Liar:
            n = 1
            def __getattribute__(self, name):
                return 2
        child = Child()
        exact((child.first_size, Base.sizes, child.third()))
        child.size = 4
        exact(child.first_size)
        sound((child.own(), Liar().n))
        attributes = vars(child)
        child.size = 5
        attributes["size"] = 6
        sound(child.size)
        try:
            count = size.shape[0]
        except AttributeError:
            count = 1
        sound(count)
    """,
    "folds": """
        exact((sum([1, 2], 3), sum([[1], [2]], []), math.prod((2, 3, 4)), min(3, 2), max([1, 5]), max([], default=4)))
        exact((max(["a", "ccc", "bb"], key=len), min(2.5, 3), any([0, 1]), all([]), all(n > 1 for n in (1, 2))))
        exact(sum(np.zeros((3, 2)) for _ in range(100 + unknown)))
        exact(sum(np.zeros((4, 2))))
        exact(functools.reduce(operator.matmul, [np.zeros((2, 3)), np.zeros((3, 4))]))
        sound(functools.reduce(np.kron, [np.eye(2)] * (2 + unknown)))
        sound(functools.reduce(lambda total, n: total + [n], range(2 + unknown), []))
        sound((sum([2] * unknown), max(1, unknown + 4), any([0, unknown]), max([np.ones(2), np.ones(3)], key=np.sum)))
    """,
    "numbers": """
        exact((int(7.9), int("12"), int(True), float(2), abs(-3), round(2.5), round(2.567, 1), divmod(7, 2), bool([])))
        exact((pow(2, 5), pow(2, 5, 7), math.ceil(7 / 2), math.floor(-0.5), math.gcd(12, 18), math.comb(5, 2)))
        exact((int(math.sqrt(49)), int(math.log2(64)), math.isqrt(17), (5).bit_length(), (2.0).is_integer()))
        exact(abs(np.zeros((2, 3))))
        sound((math.factorial(2000) > 0, round(unknown / 3), random.randint(1, 3), random.uniform(np.zeros(2), 1)))
    """,
    "text": """
        exact(("a,b".split(","), "-".join(str(n) for n in (1, 2)), "Ab".lower(), "ab".startswith(("a", "c"))))
        exact(("layer{}".format(2), "{n:02d}".format(n=3), "a.b".rpartition("."), chr(ord("a") + 1), repr("a")))
        sound((str(unknown).split(), "a".center(10**6), "{:99999}".format(1), str((1, 2))))
    """,
    "lists": """
        items = [3, 1]
        alias = items
        items.append(2); items.extend((5, 4)); items.insert(-1, 9); items.remove(5)
        exact((alias, items.index(9), items.count(1), (1, 2).index(2)))
        exact((items.pop(), items.pop(0), alias))
        other = items.copy()
        items.sort(); other.reverse()
        exact((items, other))
        items.insert(unknown, 0); other.pop(unknown)
        sound((items, other))
        exact((len(items), len(other)))
        items.clear()
        exact(alias)
        items = [1, 2, 3, 4, 5, 6]
        random.shuffle(items)
        sound(items)
    """,
    "dicts": """
        table = dict([("a", 1)], b=2)
        table.update({"c": 3}, a=4)
        exact((list(table.items()), table.get("z"), table.get("b", 0), table.setdefault("d", 5), table.pop("a")))
        exact((table.popitem(), list(table.keys()), list(table.values()), list(dict.fromkeys("aba", 0).items())))
        ordered = collections.OrderedDict(zip("xyz", range(3)))
        ordered.move_to_end("x")
        exact((list(ordered), ordered.popitem(last=False), isinstance(ordered, collections.OrderedDict)))
        table.pop("bc"[unknown])
        sound((len(table), table.get("c"), list(table.items())))
        table.update({"ab"[unknown]: 9})
        sound(table["b"])
        groups = collections.defaultdict(list)
        groups["a"].append(1); groups["b"].append(2); groups["a"].append(3)
        sound((groups["a"], groups["c"], len(groups)))
        counts = collections.defaultdict(int)
        counts["a"] += 1; counts["a"] += 1
        sound((counts["a"], counts["b"], len(counts)))
        inner = [1]
        queue = collections.deque([inner])
        queue[0].append(2)
        sound(inner)
    """,
    "itertools": """
        exact((list(itertools.chain([1], (2, 3))), list(itertools.chain.from_iterable([[1], [2, 3]]))))
        exact((list(itertools.product("ab", repeat=2)), tuple(itertools.repeat(3, 2)), list(itertools.pairwise("abc"))))
        exact((list(itertools.islice(range(9), 1, 6, 2)), list(itertools.accumulate([1, 2, 3], initial=0))))
        exact((list(itertools.zip_longest([1, 2], "a", fillvalue=0)), list(itertools.combinations(range(3), 2))))
        exact((list(itertools.starmap(pow, [(2, 3)])), list(itertools.compress("abc", [1, 0, 1]))))
        exact(np.array(list(itertools.product(range(10), range(20)))))
        exact(np.array(list(itertools.permutations(range(6), 3))))
        exact(list(zip([4, 5], itertools.repeat(1))))
        sound((list(zip("abc", itertools.cycle([1, 2]))), list(zip("ab", itertools.count(5)))))
        sound(list(itertools.accumulate([np.zeros(2)] * (2 + unknown), np.append)))
    """,
    "functions": """
        def scale(x, by=2):
            return x * by
        def doubled(function):
            @functools.wraps(function)
            def wrapper(*args):
                return 2 * function(*args)
            return wrapper
        exact((functools.partial(scale, by=3)(2), doubled(scale)(1), doubled(scale).__name__))
        exact((functools.lru_cache(maxsize=None)(scale)(4), functools.cache(scale)(4)))
        exact((operator.itemgetter(1, 0)("ab"), operator.attrgetter("T.shape")(np.zeros((2, 3))), operator.mul(2, 3)))
        exact(operator.methodcaller("sum", axis=0)(np.zeros((2, 3))))
        @functools.cache
        def registry():
            return []
        registry().append(1)
        exact(registry())
    """,
    "attributes": """
        class Box:
            size = 1
            @property
            def double(self):
                return 2 * self.size
            @double.setter
            def double(self, value):
                self.size = value // 2
            @classmethod
            def make(cls):
                return cls()
            @staticmethod
            def three():
                return 3
        box = Box.make()
        setattr(box, "double", 8)
        exact((box.size, getattr(box, "double"), getattr(box, "none", 5), hasattr(box, "none"), box.three()))
        exact([hasattr(value, "__len__") for value in (1, 1.5, None, (1,), [], {}, "a", np.zeros(2), box)])
        delattr(box, "size")
        exact(box.size)
        setattr(box, "size" * unknown, 7)
        sound(box.size)
        setattr(Box, "size" * unknown, 9)
        sound(Box().size)
        space, missing = types.SimpleNamespace(n=3), object()
        space.m = 4
        exact((space.n, space.m, missing is missing, missing is object(), isinstance(space, types.SimpleNamespace)))
    """,
    "variables": """
        first = second = 1
        items = [1]
        eval("items.append(2)")
        sound(items)
        exec("first = 2")
        sound(first)
        second = 1
        globals()["second"] = 2
        sound(second)
        def settings(n, m):
            return locals()
        exact(settings(3, 4)["m"])
    """,
    "copies": """
        class Node:
            def __init__(self, child):
                self.child, self.sizes = child, [1]
        shared = Node(None)
        shared.child = shared
        deep, shallow = copy.deepcopy([shared, shared]), copy.copy(shared)
        deep[0].sizes.append(2)
        shallow.sizes.append(3)
        exact((shared.sizes, deep[1].child.sizes, shallow.child is shared, deep[0] is shared))
        model = copy.deepcopy([[Node(np.zeros(n)) for n in range(20)] for _ in range(10)])
        exact(model[9][7].child)
    """,
    "dataclasses": """
        @dataclasses.dataclass
        class Base:
            width: int
            count: typing.ClassVar[int] = 9
            sizes: list = dataclasses.field(default_factory=list)
        @dataclasses.dataclass(frozen=False)
        class Config(Base):
            scale: dataclasses.InitVar[int] = 1
            total: int = dataclasses.field(init=False, default=0)
            _: dataclasses.KW_ONLY
            depth: int = 2
            def __post_init__(self, scale):
                self.total = self.width * scale
        config = Config(4, [1], 3, depth=5)
        exact((config.total, config.depth, Config(1).sizes, Config.depth, [f.name for f in dataclasses.fields(config)]))
        exact((dataclasses.astuple(config), list(dataclasses.asdict(config).items()), dataclasses.is_dataclass(config)))
        class Fixed(Config):
            def __init__(self):
                super().__init__(3, scale=2)
        @dataclasses.dataclass
        class Doubling:
            n: int
            def __setattr__(self, name, value):
                super().__setattr__(name, 2 * value)
        exact((Fixed().total, Doubling(2).n))
        exact(dataclasses.replace(Base(1, [2]), width=7).width)
    """,
    "named_tuples": """
        Point = collections.namedtuple("Point", "x, y", defaults=[9])
        class Size(typing.NamedTuple):
            rows: int
            columns: int = 2
            def area(self):
                return self.rows * self.columns
        class Wide(Point):
            def total(self):
                return self.x + self.y
        class Options(typing.TypedDict):
            n: int
        exact((Point(1).y, Point._fields, Point._make([3, 4]).x, Size(3).area(), Size(3)._replace(columns=5).area()))
        exact((list(Size(1)._asdict().items()), Wide(1, 2).total(), isinstance(Size(1), tuple), Options(n=3)["n"]))
        class Shifted(Point):
            def __new__(cls, x):
                return super().__new__(cls, x + 1)
        sound(Shifted(1).x)
        exact(typing.NamedTuple("Pair", [("a", int), ("b", int)])(1, 2).b)
    """,
    "enums": """
        class Mode(enum.Enum):
            GRAY = 1
            RGB = 3
            COLOUR = 3
            RGBA = enum.auto()
            def doubled(self):
                return 2 * self.value
        class Axis(enum.IntEnum):
            X = 0
            Y = 1
        class Kind(enum.StrEnum):
            MEAN = enum.auto()
        class Bits(enum.Flag):
            A = enum.auto()
            B = enum.auto()
            C = enum.auto()
        exact(([mode.name for mode in Mode], len(Mode), Mode(3).name, Mode["RGBA"].value, Mode.COLOUR is Mode.RGB))
        exact((Mode.RGB.doubled(), Mode.RGB == Mode.GRAY, Kind.MEAN.value, Bits.C.value, int(Axis.Y)))
        sound((Axis.Y == 1, Kind.MEAN == "mean", bool(Axis.X), (Bits.A | Bits.B).value, Bits.A in Bits.A | Bits.B))
        sound((np.zeros((2, 3)).sum(Axis.Y), (4, 5)[Axis.Y], Kind.MEAN in ("mean",), {"mean": 1}.get(Kind.MEAN)))
    """,
    "classes": """
        class Base: pass
        class Child(Base):
            def __len__(self): return 2
        class Abstract(abc.ABC): pass
        Abstract.register(Base)
        exact((isinstance(Child(), Base), isinstance(Base(), Child), issubclass(Child, (int, Base)), len(Child())))
        exact((isinstance(Child(), collections.abc.Sized), isinstance(Child(), list), type(Child()) is Child))
        exact((isinstance(1, int | None), isinstance(None, int | None), isinstance([1], np.ndarray), type([]) is list))
        exact((isinstance(np.zeros(2), np.ndarray), isinstance(np.zeros(2), (list, tuple, numbers.Number))))
        exact((callable(len), callable(Base), callable(Base()), callable(3), callable(lambda: 0)))
        exact((isinstance(1, int), isinstance(1.5, int), isinstance(True, int), isinstance(unknown / 2, (int, float))))
        sound((isinstance(Base(), Abstract), isinstance(np.zeros(2).sum(), np.ndarray), type(np.float64(1)) is float))
        sound((isinstance(np.prod((2, 3)), np.integer), isinstance(np.zeros(2).sum(), float)))
    """,
}

SAMPLES = (
    *("1", "True", "1.5", "1j", "'a'", "None", "(1,)", "[1]", "{'a': 1}", "range(2)", "slice(1)", "iter([1])", "len"),
    *("{'a': 1}.keys()", "{'a': 1}.items()", "frozenset([1])", "lambda: 0", "np.zeros(2)", "np.zeros(2).sum()", "os"),
)
CLASSES = (
    *("int", "bool", "float", "str", "tuple", "list", "dict", "type(None)", "numbers.Real", "numbers.Integral"),
    *(f"collections.abc.{name}" for name in ("Sequence", "Iterable", "Iterator", "Mapping", "Hashable", "Callable")),
    *("collections.abc.Set", "collections.abc.ItemsView", "typing.Sequence", "types.GeneratorType", "os.PathLike"),
    *("np.ndarray", "np.generic", "np.floating", "np.float64"),
)
PROGRAMS["every_class"] = "\n".join(f"sound(isinstance({value}, {cls}))" for value in SAMPLES for cls in CLASSES)
NAMES = ("__len__", "__iter__", "__call__", "shape", "keys", "append", "real", "start", "nothing")
PROGRAMS["every_attribute"] = "\n".join(f"sound(hasattr({value}, {name!r}))" for value in SAMPLES for name in NAMES)


def check(text: str, folder: Path) -> FileResult:
    path = folder / "program.py"
    path.write_text(text)
    project = Project([str(path)])
    return Engine(project, observes=True).check(project.file(path))


def agrees(value: Value, real: object, exactly: bool) -> bool:
    if value is None or isinstance(value, (int, str)):
        return bool(np.ndim(real) == 0 and value == real)
    if isinstance(value, Number) and value.value is not None:
        return bool(value.value == real) and isinstance(real, (bool, np.bool_)) == (value.element == "bool")
    if isinstance(value, Array) and all(isinstance(size, int) for size in value.shape):
        return value.shape == np.shape(real)
    if isinstance(value, Items):
        is_alike = isinstance(real, list if value.is_list else tuple) and len(real) == len(value.items)
        return is_alike and all(agrees(item, part, exactly) for item, part in zip(value.items, real, strict=True))
    if exactly:
        return False
    if isinstance(value, Repeated):
        is_as_long = not isinstance(value.length, int) or value.length == len(real)
        return is_as_long and all(agrees(value.item, part, False) for part in real)
    if isinstance(value, Array):
        return all(size == actual for size, actual in zip(value.shape[::-1], np.shape(real)[::-1]) if type(size) is int)  # noqa: B905
    return not isinstance(value, OneOf) or any(agrees(member, real, False) for member in value.members)


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_engine_agrees_with_python(name: str, tmp_path: Path) -> None:
    text = HEADER + textwrap.dedent(PROGRAMS[name])
    result = check("exact = sound = print" + text, tmp_path)
    assert (result.faults, result.failures) == ([], [])

    calls = [node.value for node in ast.parse(text).body if isinstance(node, ast.Expr)]
    claims = iter(call for call in calls if getattr(call.func, "id", "") in ("exact", "sound"))
    wrong = []

    def compare(real: object) -> None:
        call = next(claims)
        values = result.observations[place_of(result.path, call.args[0])].values
        if not any(agrees(value, real, call.func.id == "exact") for value in values):
            wrong.append(f"{ast.unparse(call)} is {real!r:.300}, not {values!r:.900}")

    exec(text, {"exact": compare, "sound": compare, "__name__": __name__})
    if wrong:
        pytest.fail("\n".join(wrong), pytrace=False)


@pytest.mark.parametrize(
    "guard",
    [
        "len(set(map(len, arrays))) == 1",
        "len({array.shape for array in arrays}) == 1",
        "all(len(array) == len(arrays[0]) for array in arrays)",
        "str(arrays[0].shape) == str(arrays[1].shape)",
        "list(map(len, arrays)).count(2) == 2",
    ],
)
def test_a_guard_protects_only_its_own_arm(guard: str, tmp_path: Path) -> None:
    text = f"import numpy as np\narrays = [np.zeros(2), np.zeros(3)]\nif {guard}: np.stack(arrays)\nnp.stack(arrays)\n"
    assert [failure.steps[-1].place.line for failure in check(text, tmp_path).failures] == [4]


@pytest.mark.parametrize(
    "mistake",
    [
        "sum([np.zeros(2), np.zeros(3)])",
        "list(map(np.dot, [np.zeros(2)], [np.zeros(3)]))",
        "functools.reduce(operator.matmul, [np.zeros((2, 3))] * 2)",
        "divmod(np.zeros(2), np.zeros(3))",
        "float(np.zeros(2))",
        "len(np.zeros(()))",
        "functools.cache(lambda n: np.zeros(n))(2) + np.zeros(3)",
    ],
)
def test_a_mistake_in_a_standard_function_is_reported_once(mistake: str, tmp_path: Path) -> None:
    with pytest.raises((ValueError, TypeError)):
        exec(HEADER + mistake, {})
    assert len(check(HEADER + mistake, tmp_path).failures) == 1


@pytest.mark.parametrize(
    "costly",
    [
        "math.factorial(10**9)",
        "math.comb(10**12, 10**6)",
        "round(1, -10**9)",
        "'a'.zfill(10**12)",
        "'{:{}}'.format(1, 10**12)",
        "list(itertools.repeat(1, 10**12))",
        "list(itertools.product(range(60), repeat=60))",
        "list(itertools.permutations(range(60)))",
        "sum(range(10**12)), sorted(range(10**12)), max(map(abs, range(10**12)))",
    ],
)
def test_what_would_take_long_is_left_unknown(costly: str, tmp_path: Path) -> None:
    result = check(f"{HEADER}{costly}\nnp.zeros(2) + np.zeros(3)", tmp_path)
    assert (len(result.failures), result.faults) == (1, [])
