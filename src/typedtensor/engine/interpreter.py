"""The frame with all its operations."""

import ast

from typedtensor.engine import assignment, attributes, calls, comparisons, operators, rows, sequences, subscripts
from typedtensor.engine import stdlib as stdlib  # It registers its models.
from typedtensor.engine.expressions import EVALUATORS
from typedtensor.engine.frame import Frame
from typedtensor.engine.own_instances import blank_instance
from typedtensor.engine.statements import EXECUTORS
from typedtensor.values.kinds import LOST, Value


def _unknown(frame: Frame, node: ast.expr) -> Value:
    """An expression of a newer Python."""
    return LOST


class Interpreter(Frame):
    def evaluate(self, node: ast.expr) -> Value:
        observer = self.run.observer
        if observer is None:
            return EVALUATORS.get(type(node), _unknown)(self, node)
        return observer.evaluate(self, node, EVALUATORS.get(type(node), _unknown))

    def execute(self, statements: list[ast.stmt]) -> None:
        run = self.run
        for statement in statements:
            if not run.is_reachable:
                return
            run.steps += self.step_cost
            if not self.depth and not self.is_in_loop:
                run.limit += 1  # A function's own statements are run in any case.
            if run.steps > run.limit and self.may_be_abandoned:
                self.is_abandoned, run.is_reachable = True, False
                return
            self.statement = statement
            if self.is_in_loop:
                run.visits[statement] += 1
            if (executor := EXECUTORS.get(type(statement))) is not None:
                executor(self, statement)

    assign = assignment.assign
    call = calls.call_value
    call_unknown = calls.call_unknown
    call_method = attributes.call_method
    attribute = attributes.attribute
    find_attribute = attributes.find_attribute
    set_attribute = attributes.set_attribute
    subscript = subscripts.subscript
    set_item = subscripts.set_item
    iterate = sequences.iterate
    operate = operators.operate
    compare = comparisons.compare
    truth = comparisons.truth
    freeze = rows.freeze
    blank_instance = blank_instance
