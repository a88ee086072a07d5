"""Models of Python's built-ins and standard library. Importing this package registers them."""

from typedtensor.engine.stdlib import (  # noqa: F401
    arithmetic,
    attributes,
    classes,
    copying,
    decimals,
    decorators,
    dicts,
    effects,
    enums,
    folds,
    intrinsics,
    iterator_tools,
    iterators,
    lists,
    namespaces,
    operator_module,
    options,
    records,
    regular_expressions,
    text,
)
