"""A layer's children as a dictionary."""

from typing import Any

from typedtensor.libraries.intrinsics import children, forget


class Children:
    """What `Module._modules` gives: a dictionary through which the layer can be changed."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner

    def __getitem__(self, key: str) -> Any:
        return getattr(self._owner, key)

    def __setitem__(self, key: str, module: Any) -> None:
        setattr(self._owner, key, module)

    def __delitem__(self, key: str) -> None:
        forget(self._owner)

    def __len__(self) -> int:
        return len(children(self._owner))

    def __contains__(self, key: str) -> bool:
        return key in self.keys()

    def __iter__(self) -> Any:
        return iter(self.keys())

    def keys(self) -> Any:
        return dict(self.items()).keys()

    def values(self) -> Any:
        return children(self._owner)

    def items(self) -> Any:
        return children(self._owner, named=True)
