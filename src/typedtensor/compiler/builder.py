"""Making the nodes of a program. Asking twice for the same operation gives the same node."""

import itertools
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from typedtensor.compiler.program import BOOL, EVERYWHERE, DType, Node, Path, Site

_MOST_SITES = 4

_row_numbers = itertools.count(1)


class Builder:
    """`steps` holds the nodes that compute something, in the order of their making."""

    def __init__(self) -> None:
        self.steps: dict[tuple[object, ...], Node] = {}
        self._constants: dict[tuple[DType, str], Node] = {}
        self.true, self.false = self.constant(BOOL, True), self.constant(BOOL, False)

    def constant(self, dtype: DType, value: Any) -> Node:
        key = dtype, repr(value)  # which tells -0.0 from 0.0
        if key not in self._constants:
            self._constants[key] = Node("constant", dtype, (), value)
        return self._constants[key]

    def row(
        self, op: str, dtype: DType, operands: Iterable[tuple[Node, ...]], sites: tuple[Site, ...], value: Any = None
    ) -> list[Node]:
        """One operation on each tuple of operands."""
        steps, row, nodes = self.steps, next(_row_numbers), []
        simplify = self._chosen if op == "choose" else self._logical if dtype == BOOL and op in _LOGICAL else None
        for scalars in operands:
            found = simplify(op, *scalars) if simplify else scalars
            if isinstance(found, Node):
                nodes.append(found)
                continue
            node = steps.get(key := (op, dtype, found, value))
            if node is None:
                node = steps[key] = Node(op, dtype, found, value, row, sites)
            elif node.sites is not sites:
                node.sites = reduce(with_site, sites, node.sites)
            nodes.append(node)
        return nodes

    def negation(self, condition: Node) -> Node:
        return self.logic("xor", condition, self.true)

    def logic(self, op: str, left: Node, right: Node) -> Node:
        """`and`, `or` or `xor` of two conditions."""
        return self.row(op, BOOL, [(left, right)], EVERYWHERE)[0]

    def is_taken(self, path: Path) -> Node:
        """Whether a call takes this path."""
        taken = self.true
        for condition, value in path:
            taken = self.logic("and", taken, condition if value else self.negation(condition))
        return taken

    def is_reached(self, sites: Sequence[Site]) -> Node:
        """Whether a call comes to any of these sites."""
        return reduce(lambda reached, site: self.logic("or", reached, self.is_taken(site.path)), sites, self.false)

    def _logical(self, op: str, left: Node, right: Node) -> Node | tuple[Node, ...]:
        if left.op == "constant":
            left, right = right, left
        if right.op != "constant":
            return left if left is right and op != "xor" else (left, right)
        if op != "xor":
            return left if right.value == (op == "and") else right
        if not right.value:
            return left
        if left.op == "constant":
            return self.constant(BOOL, not left.value)
        return negated(left) or (left, right)

    def _chosen(self, _op: str, condition: Node, one: Node, other: Node) -> Node | tuple[Node, ...]:
        if condition.op == "constant":
            return one if condition.value else other
        if opposite := negated(condition):
            condition, one, other = opposite, other, one
        if one.op == "choose" and one.operands[0] is condition:
            one = one.operands[1]
        if other.op == "choose" and other.operands[0] is condition:
            other = other.operands[2]
        if one is self.true and other is self.false:
            return condition
        return one if one is other else (condition, one, other)


_LOGICAL = ("and", "or", "xor")


def negated(condition: Node) -> Node | None:
    """The condition of which this one is the negation, if it is one."""
    is_negation = condition.op == "xor" and condition.dtype == BOOL and condition.operands[1].op == "constant"
    return condition.operands[0] if is_negation else None


def branch(condition: Node, value: bool) -> Path:
    """The path of one branch."""
    opposite = negated(condition)
    return ((opposite, not value),) if opposite else ((condition, value),)


def with_site(sites: tuple[Site, ...], new: Site) -> tuple[Site, ...]:
    """The sites with one more. Those that another covers are left out, and both arms of a branch become one."""
    if any(_covers(site, new) for site in sites):
        return sites
    others = [site for site in sites if not _covers(new, site)]
    if new.path:
        condition, value = new.path[-1]
        sibling = (*new.path[:-1], (condition, not value))
        if any(site.path == sibling and site.ignored == new.ignored for site in others):
            return with_site(tuple(others), new._replace(path=new.path[:-1]))
    if len(others) < _MOST_SITES:
        return (*others, new)
    # One site for them all keeps the branches that they share, which usually include the one that guards the step.
    path = tuple(taken for taken in others[0].path if all(taken in site.path for site in (*others, new)))
    return (Site(path, new.ignored.intersection(*(site.ignored for site in others)), others[0].place),)


def _covers(wide: Site, narrow: Site) -> bool:
    return wide.ignored <= narrow.ignored and set(wide.path).issubset(narrow.path)


def common_start(paths: Sequence[Path]) -> Path:
    """The branches with which all of the paths begin."""
    agreed = itertools.takewhile(lambda branches: len(set(branches)) == 1, zip(*paths, strict=False))
    return tuple(branches[0] for branches in agreed)
