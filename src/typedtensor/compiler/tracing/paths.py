"""Which branches lead to the code that is being traced.

Python needs a real answer from `bool(x)`. So the innermost piece of code that can be run again gets the answer True,
and is later replayed with False.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from typedtensor.compiler.builder import branch
from typedtensor.compiler.program import Node, Path


class Scope:
    """A piece of code, and the branches taken since it began. If it can be replayed, `untaken` collects the others."""

    def __init__(self, branches: Path = (), untaken: list[Path] | None = None, owner: object = None) -> None:
        self.branches, self.untaken = branches, untaken
        self.owner = owner  # the function that it belongs to


class Paths:
    """The nested scopes of a trace. `on_fork` is told of each scope that is about to need a replay."""

    def __init__(self, on_fork: Callable[[Scope], None]) -> None:
        self.scopes: list[Scope] = []
        self.current: Path = ()
        self.oracle: Callable[[Node], bool] | None = None
        """If the trace follows the data of one call: the value of a condition."""
        self._on_fork = on_fork

    @contextmanager
    def inside(self, scope: Scope) -> Iterator[None]:
        self.scopes.append(scope)
        self.move(scope, scope.branches)
        try:
            yield
        finally:
            self.scopes.pop()
            self.move(scope, scope.branches)

    def move(self, scope: Scope, branches: Path) -> None:
        """Go on along another path of a scope."""
        scope.branches = branches
        self.current = tuple(taken for entered in self.scopes for taken in entered.branches)

    def known(self, condition: Node) -> bool | None:
        """The value of a condition, if the current path settles it."""
        if condition.op == "constant":
            return bool(condition.value)
        if self.oracle:
            return self.oracle(condition)
        return next((value for value in (True, False) if branch(condition, value)[0] in self.current), None)

    def decide(self, condition: Node) -> bool:
        """An answer for now. The code will be replayed with the other."""
        if (answer := self.known(condition)) is not None:
            return answer
        scope, untaken = next((scope, scope.untaken) for scope in reversed(self.scopes) if scope.untaken is not None)
        self._on_fork(scope)
        untaken.append(scope.branches + branch(condition, False))
        self.move(scope, scope.branches + branch(condition, True))
        return True
