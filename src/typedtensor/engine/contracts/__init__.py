"""Annotations as contracts: what they say of values that are not known, and the checking of those that are.

`typedtensor.notation` reads an annotation into a declared type, and this package applies it.
"""

from typedtensor.engine.contracts import batches, scans
from typedtensor.engine.contracts.calls import awaited, call_function
from typedtensor.engine.contracts.checks import parameter_reason
from typedtensor.engine.contracts.construction import check_class_defaults, construct
from typedtensor.engine.contracts.overriding import declaration_of
from typedtensor.engine.contracts.own_runs import (
    assumed_values,
    batch_ranks,
    check_return,
    check_yield,
    own_arguments,
    parameter_values,
)
from typedtensor.engine.contracts.typing_forms import declared_array, tested_array, type_alias, type_parameters
from typedtensor.engine.contracts.variables import assign_variable, check_item, read_attribute, store_attribute

__all__ = [
    "assign_variable",
    "assumed_values",
    "awaited",
    "batch_ranks",
    "batches",
    "call_function",
    "check_class_defaults",
    "check_item",
    "check_return",
    "check_yield",
    "construct",
    "declaration_of",
    "declared_array",
    "own_arguments",
    "parameter_reason",
    "parameter_values",
    "read_attribute",
    "scans",
    "store_attribute",
    "tested_array",
    "type_alias",
    "type_parameters",
]
