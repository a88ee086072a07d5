"""How a program notices what NumPy or Python would report: an overflow, a division by zero, an invalid operation.

A quick check tests that a few values are finite. Where it fails, a thorough one looks at every step, and lets pass an
infinity that was already there. Both programs compute the same outputs.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import groupby

from typedtensor.compiler.builder import Builder
from typedtensor.compiler.program import BOOL, EVERYWHERE, Cause, Node, Output, Program, Site, ancestors
from typedtensor.compiler.scalar_ops import OPS


def assemble(
    builder: Builder,
    input_sizes: Sequence[int],
    outputs: Sequence[Output],
    kept: Sequence[Node],
    required: Mapping[Node, Cause],
) -> Program:
    """The program with the quick check, without the steps that nothing needs. `kept` are computed even if unused."""
    results = [node for output in outputs for node in output.nodes]
    needed = ancestors([*results, *kept, *required], with_paths=True)
    live = [step for step in builder.steps.values() if step in needed]
    suspects = dict.fromkeys(_hidden(live))
    suspects.update(((node, node.sites), None) for node in (*kept, *results) if node.sites)
    finite: dict[Node, None] = {}
    known: dict[Node, Node] = {}
    for step in live:  # in order, so that each needs to look only at its operands
        _without_infinities(builder, step, known)
    for (sites, dtype), group in groupby(suspects, lambda suspect: (suspect[1], suspect[0].dtype)):
        if dtype.kind == "f":
            reached, zero = builder.is_reached(sites), builder.constant(dtype, 0.0)
            choices = [(reached, _without_infinities(builder, node, known), zero) for node, _ in group]
            finite.update(dict.fromkeys(builder.row("choose", dtype, choices, EVERYWHERE)))
    finite = {node: None for node in finite if node.op != "constant" or node.value != node.value}
    needed |= ancestors(finite)
    steps = tuple(step for step in builder.steps.values() if step in needed)
    return Program(tuple(input_sizes), steps, tuple(outputs), tuple(finite), required)


def _without_infinities(builder: Builder, node: Node, known: dict[Node, Node]) -> Node:
    """A value with zero in place of an infinite constant that is merely chosen, such as the start of a minimum."""
    if node.op == "constant" and abs(node.value) == math.inf:
        return builder.constant(node.dtype, 0.0)
    if node.op in ("choose", "select") and node not in known:
        condition, *choices = node.operands
        others = [_without_infinities(builder, choice, known) for choice in choices]
        known[node] = (
            node if others == choices else builder.row("choose", node.dtype, [(condition, *others)], node.sites)[0]
        )
    return known.get(node, node)


def _hidden(steps: Iterable[Node]) -> Iterator[tuple[Node, tuple[Site, ...]]]:
    """The values that would not travel on to an output if they were infinite or NaN, and where that would matter."""
    for step in steps:
        if step.op == "call":  # A subroutine sees NaN for itself, but cannot tell an infinity from an overflow.
            operands = [operand for operand in step.operands if operand.sites]
        elif step.op == "convert" and step.dtype.kind != "f":
            operands = list(step.operands)
        else:
            start = OPS[step.op].hides_from
            operands = [] if start is None else list(step.operands[start:])
        yield from ((node, step.sites) for node in operands)


def thorough(program: Program) -> Program:
    """The same program with the thorough check in place of the quick one."""
    builder, required = Builder(), dict(program.required)
    needed = ancestors([*(node for output in program.outputs for node in output.nodes), *program.finite, *required])
    for (_, sites), group in groupby(program.steps, lambda step: (step.row, step.sites)):
        row = [step for step in group if step in needed]
        for ignored in dict.fromkeys(site.ignored for site in sites) if row and row[0].op != "call" else ():
            alike = [site for site in sites if site.ignored == ignored]
            for verdicts, text in _verdicts(builder, row, ignored):
                is_elsewhere = builder.negation(builder.is_reached(alike))
                passed = builder.row("or", BOOL, [(is_elsewhere, verdict) for verdict in verdicts], EVERYWHERE)
                required.update(dict.fromkeys(passed, Cause(text, alike[0].place)))
    checking = ancestors(required)
    steps = (*program.steps, *(step for step in builder.steps.values() if step in checking))
    return program._replace(steps=steps, finite=(), required=required)


def _verdicts(builder: Builder, row: list[Node], ignored: frozenset[str]) -> Iterator[tuple[list[Node], str]]:
    """For each way in which the steps of a row can go wrong: for each step, that it has not."""

    def each(op: str, *columns: Sequence[Node]) -> list[Node]:
        return builder.row(op, BOOL, zip(*columns, strict=True), EVERYWHERE)

    def negation(column: Sequence[Node]) -> list[Node]:
        return each("xor", column, [builder.true] * len(row))

    def combined(op: str, columns: Iterable[list[Node]]) -> list[Node]:
        return reduce(lambda left, right: each(op, left, right), columns)

    name, op = row[0].op, OPS[row[0].op]
    columns = [column for column in zip(*(step.operands for step in row), strict=True) if column[0].dtype.kind == "f"]
    if not columns or name in ("isnan", "isfinite"):
        return
    has_nan = combined("or", (each("isnan", column) for column in columns))
    if op.compares or name == "copysign":  # `maximum`, `sign` and others are built of these, and treat NaN otherwise.
        yield negation(has_nan), "it compares NaN"
    if not op.ieee or row[0].dtype.kind != "f":
        return
    is_nan = each("isnan", row)
    if "invalid" not in ignored:
        yield each("or", has_nan, negation(is_nan)), "it computes NaN, which NumPy has to report"
    excuses = [each("isfinite", row), is_nan, negation(combined("and", (each("isfinite", c) for c in columns)))]
    if name in ("div", "pow"):  # These have a pole, and can overflow too.
        zero = builder.constant(row[0].dtype, 0.0)
        at_pole = each("eq", columns[name == "div"], [zero] * len(row))
        excuses += [at_pole] * ("divide" in ignored) + [negation(at_pole)] * ("over" in ignored)
    elif ("divide" if op.has_pole else "over") in ignored:
        return
    yield combined("or", excuses), "it divides by zero or overflows, which NumPy has to report"
