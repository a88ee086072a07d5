"""What the frames of one run share: the state of the path, the budget, and what has been found."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Final, NamedTuple, Protocol, TypeAlias, TypeVar

from typedtensor.engine.memory import Memory, State
from typedtensor.engine.results import Failure, FileResult
from typedtensor.shapes.dims import Poly, variable
from typedtensor.source.scopes import ModuleChanges, ScopeInfos
from typedtensor.values.kinds import Value
from typedtensor.values.objects import Class, Function, Import, Module

if TYPE_CHECKING:
    from typedtensor.engine.contracts.documented import Docstrings
    from typedtensor.engine.observer import Observer
    from typedtensor.source.files import SourceFile

T = TypeVar("T")
Member: TypeAlias = tuple[Module | Class, str]

ANY_EXCEPTION: Final = "BaseException"


class Budget(NamedTuple):
    """How many statements an entry point may run before it stops following calls and unrolling loops."""

    start: int
    least: int
    """The start is less by the steps that the file's earlier entry points have wasted, but never less than this."""
    reward: int
    """What is added for each operation that gives a new and fully known shape, as the run is then worth its cost."""
    most: int


class Modules(Protocol):
    """What a run needs of the program's modules."""

    explains: bool
    """Whether an unknown value is to say why it is unknown."""
    readings: dict[Hashable, tuple[Any, frozenset[str]]]
    """What has been worked out of modules that are fully loaded, with the files that were read for it."""
    reshapes: int
    """How many arrays have been reshaped in place."""
    infos: ScopeInfos

    def changes_of(self, module: Module) -> ModuleChanges: ...
    def file_of(self, module: Module) -> SourceFile: ...
    def resolve(self, run: Run, imported: Import) -> Value: ...
    def member(self, run: Run, module: Module, name: str) -> Value: ...
    def external(self, run: Run, name: str) -> Value: ...
    def is_certain(self, imported: Import) -> bool: ...
    def from_stars(self, run: Run, module: Module, name: str) -> Value: ...
    def stub_of(self, run: Run, module: Module) -> Module | None: ...


class Definition(NamedTuple):
    """A function or class that is to be run on its own, and the state in which it was defined."""

    value: Function | Class
    state: State


class Run(Memory):
    # CPython looks up the attributes and methods of an object slowly if it has over thirty and no slots.
    __slots__ = (
        "_entry",
        "_inferred",
        "_rewarded",
        "barren_steps",
        "blank_instances",
        "budget",
        "catching",
        "costly_calls",
        "definitions",
        "docstrings",
        "excused",
        "fruitless_calls",
        "impurities",
        "instances_made",
        "limit",
        "members_read",
        "misfits",
        "modules",
        "notes",
        "observer",
        "overspent",
        "pure_calls",
        "raises",
        "result",
        "steps",
        "tentative",
        "visits",
        "wasted",
    )

    def __init__(self, modules: Modules, result: FileResult) -> None:
        super().__init__(modules.infos.__getitem__, modules.changes_of)
        self.modules, self.result = modules, result
        self.steps = self.limit = 0
        self.budget = Budget(0, 0, 0, 0)
        self.catching: list[frozenset[str]] = []
        """For each open `try`, the last names of the exception classes that it handles."""
        self.excused = 0
        """How many failures have not been reported."""
        self.visits: Counter[ast.AST] = Counter()
        """How often each statement in a loop has run without failing."""
        self.tentative: list[tuple[ast.AST, Failure]] = []
        """Failures in a loop that count only if their statement never ran without one."""
        self.definitions: dict[ast.AST, Definition] = {}
        self.pure_calls: dict[Hashable, Value] = {}
        self.overspent: dict[tuple[ast.AST, bool], int] = {}
        """For a function whose call has run out of steps, the allowance with which it is not worth trying again."""
        self.fruitless_calls: set[Hashable] = set()
        self.costly_calls: dict[Function, set[Hashable]] = {}
        """For a function, the outlines of the arguments with which it has taken many steps to find nothing."""
        self.misfits: dict[ast.AST, Function] = {}
        """The calls whose arguments did not fit the function's parameters."""
        self.barren_steps = 0
        self.wasted = 0
        """The steps that calls have cost beyond what they earned."""
        self.impurities = 0
        """How often a call has read or changed something that its arguments do not fix."""
        self.members_read: dict[Member, None] = {}
        """The global variables and class attributes that have been read from outside their own scope, in order."""
        self.instances_made = self.raises = 0
        self.blank_instances: list[Class] = []
        """The classes of which an instance is being made up."""
        self.notes: dict[Hashable, Any] = {}
        """For the parts of the engine to keep what they have worked out in this run."""
        self.observer: Observer | None = None
        self.docstrings: Docstrings | None = None
        """Set in a run that takes shapes from docstrings."""
        self._rewarded: set[Hashable] = set()
        self._inferred: Counter[str] = Counter()
        self._entry = ""

    def begin(self, budget: Budget, entry: str) -> None:
        """Start on an entry point. `entry` tells its inferred sizes from those of others."""
        self.budget, self.steps, self._entry = budget, 0, entry
        self.limit = max(budget.start - self.wasted, budget.least)
        self._rewarded, self._inferred, self.catching, self.heap.trail = set(), Counter(), [], None

    def finish(self) -> None:
        self.result.failures += [failure for statement, failure in self.tentative if self.visits[statement] <= 0]
        self.visits, self.tentative = Counter(), []

    def close(self) -> None:
        """Free all that it holds, which frames that are caught in reference cycles would keep alive."""
        self.heap.close()
        for name in (*Run.__slots__, "facts"):
            delattr(self, name)

    def recover(self, observer: Observer | None) -> None:
        """Go on after an exception in the engine itself."""
        self.observer, self.is_reachable, self.blank_instances, self._joining = observer, True, [], []

    @property
    def is_rewarded(self) -> bool:
        return bool(self._rewarded)

    def reward(self, achievement: Hashable, at_least: int = 0) -> None:
        """Making up an instance for a parameter earns nothing, as its class is checked on its own."""
        if achievement not in self._rewarded and not self.blank_instances:
            self._rewarded.add(achievement)
            self.limit = min(self.limit + max(self.budget.reward, at_least), self.budget.most)

    def new_size(self, name: str) -> Poly:
        """An inferred size: one that is not known, and is shown by this name."""
        self._inferred[name] += 1
        self.impurities += 1
        return variable(name, f"?{self._entry}{self._inferred[name]}")

    @contextmanager
    def naming_sizes_after(self, node: ast.AST) -> Iterator[None]:
        """Let each run of a function infer the same sizes."""
        outer = self._entry, self._inferred
        self._entry, self._inferred = f"{self._entry}{getattr(node, 'lineno', 0)}/", Counter()
        yield
        self._entry, self._inferred = outer

    def remember(self, key: Hashable, read: Callable[[], T]) -> T:
        """Work out once, for all runs, something that depends only on modules that are fully loaded."""
        if key not in self.modules.readings:
            outer, self.result.dependencies = self.result.dependencies, set()
            try:
                self.modules.readings[key] = read(), frozenset(self.result.dependencies)
            finally:
                self.result.dependencies = outer
        found: T
        found, dependencies = self.modules.readings[key]
        self.result.dependencies |= dependencies
        return found

    def is_caught(self, classes: frozenset[str]) -> bool:
        return any(ANY_EXCEPTION in handled or not handled.isdisjoint(classes) for handled in self.catching)

    def is_overridden(self, cls: Class, name: str) -> bool:
        """Whether a class in the same module, which may be a subclass or be mixed in, has a member of this name."""
        ancestors = {ancestor.name for ancestor in cls.mro}
        changes = self.changes_of(cls.scope.module)
        relatives = changes.relatives(cls.name) - ancestors
        return name in changes.set_from_outside or any(name in changes.members[other] for other in relatives)

    def is_mixed_in(self, cls: Class, name: str) -> bool:
        """Whether a subclass has another base with this member, to which `super()` in the class may then lead."""
        changes = self.changes_of(cls.scope.module)
        others = changes.relatives(cls.name) - changes.descendants(cls.name) - {ancestor.name for ancestor in cls.mro}
        return any(name in changes.members[other] for other in others)
