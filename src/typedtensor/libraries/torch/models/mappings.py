"""The layers that hold others by name, and those that hold parameters."""

from typing import Any

from typedtensor.libraries.torch.models.module import Module


class _Named(Module):
    """Its entries are in a dictionary, so that one whose key is not known leaves the others alone."""

    def __init__(self, modules: Any = None) -> None:
        self._named: Any = {}
        self.update(modules)

    def update(self, modules: Any) -> None:
        if isinstance(modules, _Named):
            self._named.update(modules._named)
        elif modules is not None:
            self._named.update(modules)

    def __getattr__(self, name: str) -> Any:
        if name in self._named:
            return self._named[name]
        raise AttributeError(name)

    def __getitem__(self, key: str) -> Any:
        return self._named[key]

    def __setitem__(self, key: str, module: Any) -> None:
        self._named[key] = module

    def __delitem__(self, key: str) -> None:
        del self._named[key]

    def __len__(self) -> int:
        return len(self._named)

    def __contains__(self, key: str) -> bool:
        return key in self._named

    def __iter__(self) -> Any:
        return iter(self._named)

    def keys(self) -> Any:
        return self._named.keys()

    def values(self) -> Any:
        return self._named.values()

    def items(self) -> Any:
        return self._named.items()

    def pop(self, key: str) -> Any:
        return self._named.pop(key)

    def clear(self) -> None:
        self._named.clear()


class ModuleDict(_Named):
    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, Module):
            self._named[name] = value
        else:
            object.__setattr__(self, name, value)

    def add_module(self, name: str, module: Any) -> None:
        self._named[name] = module


class ParameterDict(_Named):
    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        # It sorts the keys of a plain dictionary.
        self.update(sorted(parameters.items(), key=lambda pair: pair[0]) if type(parameters) is dict else parameters)

    def get(self, key: str, default: Any = None) -> Any:
        return self._named.get(key, default)

    def register_parameter(self, name: str, param: Any) -> None:
        self._named[name] = param


class ParameterList(Module):
    def __init__(self, values: Any = None) -> None:
        self._values = [] if values is None else list(values)

    def __getitem__(self, idx: Any) -> Any:
        return ParameterList(self._values[idx]) if isinstance(idx, slice) else self._values[idx]

    def __setitem__(self, idx: int, param: Any) -> None:
        self._values[idx] = param

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Any:
        return iter(self._values)

    def append(self, value: Any) -> Any:
        self._values.append(value)
        return self

    def extend(self, values: Any) -> Any:
        self._values.extend(values)
        return self

    __iadd__ = extend
