"""The layers that hold others in order."""

from collections import OrderedDict
from typing import Any

from typedtensor.libraries.intrinsics import call_in_turn, children, forget, is_all_listed
from typedtensor.libraries.torch.models.module import Module


class _Ordered(Module):
    _listed: Any

    def __len__(self) -> int:
        return len(children(self))

    def __iter__(self) -> Any:
        return iter(children(self))

    def __getattr__(self, name: str) -> Any:
        if name.isdigit():
            return self._listed[int(name)]
        raise AttributeError(name)

    def __setitem__(self, idx: int, module: Any) -> None:
        if is_all_listed(self):
            self._listed[idx] = module
        else:
            setattr(self, children(self, named=True)[idx][0], module)

    def __delitem__(self, idx: Any) -> None:
        del self._editable()[idx]

    def _editable(self) -> Any:
        """The list of all the children. Once some have names of their own, they are no longer followed."""
        if not is_all_listed(self):
            forget(self)
        return self._listed

    def append(self, module: Any) -> Any:
        if is_all_listed(self):
            self._listed.append(module)
        else:
            self.add_module(str(len(self)), module)
        return self

    def extend(self, modules: Any) -> Any:
        self._editable().extend(modules)
        return self

    def insert(self, index: int, module: Any) -> Any:
        self._editable().insert(index, module)
        return self

    def pop(self, key: Any) -> Any:
        return self._editable().pop(key)

    __iadd__ = extend


class Sequential(_Ordered):
    def __init__(self, *args: Any) -> None:
        if len(args) == 1 and isinstance(args[0], dict):
            self._listed = []
            for name, module in args[0].items():
                self.add_module(name, module)
        else:
            self._listed = list(args)

    def __getitem__(self, idx: Any) -> Any:
        if isinstance(idx, slice):
            return self.__class__(OrderedDict(children(self, named=True)[idx]))
        return children(self)[idx]

    def __add__(self, other: Any) -> Any:
        return Sequential(*self, *other)

    def __mul__(self, other: int) -> Any:
        return Sequential(*(children(self) * other))

    def forward(self, input: Any) -> Any:
        return call_in_turn(self, input)

    __rmul__ = __mul__


class ModuleList(_Ordered):
    def __init__(self, modules: Any = None) -> None:
        self._listed = [] if modules is None else list(modules)

    def __getitem__(self, idx: Any) -> Any:
        return self.__class__(children(self)[idx]) if isinstance(idx, slice) else children(self)[idx]

    def __add__(self, other: Any) -> Any:
        return ModuleList([*self, *other])
