"""Taking out of a loop's program the steps that give the same in every round, such as the inverse of a fixed matrix."""

from collections.abc import Collection

from typedtensor.compiler.program import DType, Node, Output, Program, Site, Slot


class Hoisted:
    """`program` has the steps that depend on the `varying` inputs. Its further inputs are the outputs of `fixed`."""

    def __init__(self, whole: Program, varying: Collection[int]) -> None:
        self._varying, self._first_new = varying, len(whole.input_sizes)
        self._fixed: dict[Node, None] = {}
        self._copies: dict[Node, Node] = {}  # of the steps that vary
        self._moved: dict[DType, dict[Node, Node]] = {}  # for each further input: fixed nodes, and its nodes for them
        self._copied_parts: dict[Node, Node] = {}
        for step in whole.steps:
            if any(map(self._varies, step.operands)):
                operands, sites = tuple(map(self._in_loop, step.operands)), tuple(map(self._site, step.sites))
                self._copies[step] = Node(step.op, step.dtype, operands, step.value, step.row, sites)
            else:
                self._fixed[step] = None
        outputs = tuple(output._replace(nodes=tuple(map(self._in_loop, output.nodes))) for output in whole.outputs)
        finite = tuple(self._in_loop(node) for node in whole.finite if self._varies(node))
        required = {self._in_loop(node): cause for node, cause in whole.required.items() if self._varies(node)}
        sizes = (*whole.input_sizes, *map(len, self._moved.values()))
        self.program = Program(sizes, tuple(self._copies.values()), outputs, finite, required)
        self.fixed = Program(
            whole.input_sizes,
            tuple(self._fixed),
            tuple(Output(dtype, (len(moved),), tuple(moved)) for dtype, moved in self._moved.items()),
            tuple(node for node in whole.finite if not self._varies(node)),
            {node: cause for node, cause in whole.required.items() if not self._varies(node)},
        )

    def _varies(self, node: Node) -> bool:
        if node.op == "input":
            return node.value.array in self._varying
        return (node.operands[0] if node.op == "part" else node) in self._copies

    def _in_loop(self, node: Node) -> Node:
        if node.op in ("input", "constant") or node in self._copies:
            return self._copies.get(node, node)
        if self._varies(node):
            part = Node("part", node.dtype, (self._copies[node.operands[0]],), node.value)
            return self._copied_parts.setdefault(node, part)
        moved = self._moved.setdefault(node.dtype, {})
        slot = Slot(self._first_new + list(self._moved).index(node.dtype), len(moved))
        return moved.setdefault(node, Node("input", node.dtype, (), slot))

    def _site(self, site: Site) -> Site:
        """A condition that comes after the step, which only a later site can have, is left out."""
        known = (
            taken for taken in site.path if self._varies(taken[0]) or taken[0] in self._fixed or not taken[0].sites
        )
        return site._replace(path=tuple((self._in_loop(condition), value) for condition, value in known))
