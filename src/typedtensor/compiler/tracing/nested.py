"""Arguments and results that are nested in containers."""

from collections.abc import Callable, Iterator
from typing import Any

_CONTAINERS = (dict, list, tuple)


def map_nested(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply `function` to whatever is inside lists, tuples and dicts."""
    if not issubclass(type(value), _CONTAINERS):
        return function(value)
    if isinstance(value, dict):
        return {key: map_nested(function, item) for key, item in value.items()}
    items = [map_nested(function, item) for item in value]
    return items if isinstance(value, list) else tuple.__new__(type(value), items)


def flattened(value: Any) -> Iterator[Any]:
    """Whatever is inside lists, tuples and dicts."""
    if type(value) is dict or issubclass(type(value), _CONTAINERS[1:]):
        for item in value.values() if type(value) is dict else value:
            yield from flattened(item)
    else:
        yield value
