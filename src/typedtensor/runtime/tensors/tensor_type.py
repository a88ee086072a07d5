"""`Tensor[Shape[...], E]` as an object: calling it, or its constructors, checks data against the subscript."""

import functools
import types
from typing import Any

_CONSTRUCTORS = frozenset({"from_flat", "unzip"})
_forwarded = types.GenericAlias.__getattribute__


class TensorType(types.GenericAlias):
    """Python's own aliases forget their subscript when called. This one passes itself on as the class."""

    def __hash__(self) -> int:
        """Worked out once: every construction looks its type up in a table, and hashing `L[3]` runs Python code."""
        own = object.__getattribute__(self, "__dict__")
        if "hash" not in own:
            own["hash"] = types.GenericAlias.__hash__(self)
        known: int = own["hash"]
        return known

    def __call__(self, data: object) -> Any:
        return _forwarded(self, "__origin__").__new__(self, data)

    def __getattribute__(self, name: str) -> Any:
        found = _forwarded(self, name)
        return types.MethodType(found.__func__, self) if name in _CONSTRUCTORS else found

    def __getitem__(self, arguments: Any, /) -> "TensorType":
        try:
            return _substituted(self, arguments)
        except TypeError:  # Perhaps only because an argument cannot be hashed.
            return _substituted.__wrapped__(self, arguments)


@functools.lru_cache(maxsize=512)
def _substituted(alias: TensorType, arguments: Any) -> TensorType:
    plain: Any = types.GenericAlias.__getitem__(alias, arguments)
    return TensorType(plain.__origin__, plain.__args__)
