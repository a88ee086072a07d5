"""A tensor type as a pydantic field. Only pydantic calls this, so its core is there to import."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic_core import core_schema as schemas

from typedtensor.runtime.tensors.constructors import from_nested
from typedtensor.runtime.tensors.declarations import read_declaration


def core_schema(annotation: Any, schema_of: Callable[[type], Any]) -> Any:
    """Validate as calling the type does. In JSON a tensor is nested lists."""
    declared = read_declaration(annotation)
    assert declared is not None
    element = _element_schema(declared.element, schema_of)
    is_fixed = declared.rank is not None
    nested: Any = element if is_fixed else schemas.any_schema()
    for size in reversed(declared.shape if is_fixed else ()):
        length = size if isinstance(size, int) else None
        nested = schemas.list_schema(nested, min_length=length, max_length=length)

    def validate(data: object) -> Any:
        try:
            return from_nested(annotation, data)
        except TypeError as error:  # pydantic reports only a ValueError as a fault in the data.
            raise ValueError(str(error)) from None

    return schemas.json_or_python_schema(
        json_schema=schemas.no_info_after_validator_function(validate, nested),
        python_schema=schemas.no_info_plain_validator_function(validate),
        serialization=schemas.plain_serializer_function_ser_schema(
            lambda tensor: tensor.tolist(), return_schema=nested, when_used="json"
        ),
    )


def _element_schema(element: type | None, schema_of: Callable[[type], Any]) -> Any:
    if element is None or element is object:
        return schemas.any_schema()
    if issubclass(element, np.generic):
        element = _JSON_CLASSES.get(np.dtype(element).kind, float) if element.__name__ in np.sctypeDict else float
    if element is bool:
        return schemas.bool_schema(strict=True)
    if element is int or element is float:
        # Strict, so that text is refused; and an integer stays one until the tensor has checked that it fits.
        integer = schemas.int_schema(strict=True)
        return integer if element is int else schemas.union_schema([integer, schemas.float_schema(strict=True)])
    # What JSON writes as text, such as a fraction or a complex number, is read back as pydantic reads it.
    return schema_of(element)


_JSON_CLASSES = {"b": bool, "i": int, "u": int, "c": complex}
