"""Writing a call and its shapes as text, to see what the table says of it."""

import ast

from tests.rules.prediction import Prediction
from typedtensor.shapes.dims import ANY_AXES, UNKNOWN, VariadicDim, show, variable
from typedtensor.shapes.errors import ShapeError
from typedtensor.values.kinds import Array

K, M, N = variable("K"), variable("M"), variable("N")
BATCH, OTHER = VariadicDim("Batch"), VariadicDim("Other")
ANY, SOME = ANY_AXES, UNKNOWN


def outcome(source, **arguments):
    """The value of an expression, or its error. A tuple stands for an array of floats of that shape."""
    values = {name: Array(value, "float64") if type(value) is tuple else value for name, value in arguments.items()}
    try:
        return Prediction(values).visit(ast.parse(source).body[0])
    except ShapeError as error:
        return error


def said(source, **arguments):
    """The same as text: a shape, "?" or a message."""
    result = outcome(source, **arguments)
    return show(result.shape) if isinstance(result, Array) else str(result)
