"""`@checked`: a function's declared shapes, enforced on every call."""

from __future__ import annotations

import functools
import inspect
import re
import sys
import types
import typing
import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from typedtensor.runtime.dispatch.entry import FunctionEntry
from typedtensor.runtime.validation.expectations import Each, Expectation, Sighting, Source, agree, expectation_of

Function = TypeVar("Function", bound=Callable[..., Any])

_ABSENT = inspect.Parameter.empty


def checked(function: Function, /) -> Function:
    """Check the tensors, ndarrays and sizes that go in and come out against the annotations.

    A dimension variable must have one value throughout a call. On a class, this checks its constructor.
    """
    # String annotations may name what is local to the place of definition.
    frame = sys._getframe(1)
    return cast(Function, _checked(function, {} if frame.f_locals is frame.f_globals else frame.f_locals))


def _checked(target: Any, scope: Mapping[str, Any]) -> Any:
    if isinstance(target, classmethod | staticmethod):
        return type(target)(_checked(target.__func__, scope))
    if isinstance(target, type):
        name = "__new__" if inspect.getattr_static(target, "__init__") is object.__init__ else "__init__"
        setattr(target, name, _checked(inspect.getattr_static(target, name), {**scope, **_type_parameters(target)}))
        return target
    return _enforcing(Contract(target, scope), target)


def _enforcing(contract: Contract, target: Callable[..., Any]) -> Callable[..., Any]:
    """A wrapper of the same kind as `target`: pytest, web frameworks and `contextlib` ask `inspect` which it is."""

    @functools.wraps(target)
    def call(*args: Any, **kwargs: Any) -> Any:
        seen = contract.enter(args, kwargs)
        return contract.leave(target(*args, **kwargs), seen)

    @functools.wraps(target)
    async def call_later(*args: Any, **kwargs: Any) -> Any:
        seen = contract.enter(args, kwargs)
        return contract.leave(await target(*args, **kwargs), seen)

    if hasattr(target, "__code__") and (inspect.isgeneratorfunction(target) or inspect.isasyncgenfunction(target)):
        return _CheckedGenerator(call, target)
    return call_later if inspect.iscoroutinefunction(target) else call


class _CheckedGenerator(FunctionEntry):
    """A real generator function could not check its arguments until the generator's first step.

    This checks them at the call. It has the attributes by which `inspect` knows a compiled generator function.
    """

    def __init__(self, call: Callable[..., Any], target: Any) -> None:
        super().__init__(call)
        vars(self).update(vars(call))
        for name in ("__code__", "__defaults__", "__kwdefaults__"):
            setattr(self, name, getattr(target, name))

    def miss(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.definition(*args, **kwargs)


class Contract:
    """A function's expectations. They are read at the first call, when the names in its annotations all exist."""

    def __init__(self, function: Callable[..., Any], scope: Mapping[str, Any]) -> None:
        self._function = function
        self._name = getattr(function, "__qualname__", repr(function)).rpartition("<locals>.")[2]
        # Only the locals that the annotations mention are kept, so that the others can be freed.
        signature = signature_of(function)
        parameters = signature.parameters.values()
        mentioned = re.findall(r"\w+", repr([p.annotation for p in parameters] + [signature.return_annotation]))
        self._scope = {name: scope[name] for name in mentioned if name in scope} | _type_parameters(scope)

    def enter(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Sighting]:
        seen: list[Sighting] = []
        for position, keyword, default, expectation, source in self._single:
            value = args[position] if position < len(args) else kwargs.get(keyword, default)
            if value is not _ABSENT:
                expectation.observe(value, source, seen)
        for gather, expectation, source in self._gathering:
            expectation.observe(gather(args, kwargs), source, seen)
        agree(tuple(seen))
        return seen

    def leave(self, result: Any, seen: list[Sighting]) -> Any:
        if self._result is not None and result is not NotImplemented:
            self._result.observe(result, self._result_source, seen)
            agree(tuple(seen))
        return result

    @functools.cached_property
    def _signature(self) -> inspect.Signature:
        return signature_of(self._function)

    @functools.cached_property
    def _single(self) -> list[tuple[int, str, Any, Expectation, Source]]:
        found = []
        for position, parameter in enumerate(self._signature.parameters.values()):
            gathers = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            if not gathers and (expectation := self._expect(parameter.annotation, parameter.name)):
                place = sys.maxsize if parameter.kind is parameter.KEYWORD_ONLY else position
                keyword = "" if parameter.kind is parameter.POSITIONAL_ONLY else parameter.name
                # A default such as `None` or a sentinel is the function's own business, unless it has a shape.
                has_shape = hasattr(parameter.default, "shape") or isinstance(parameter.default, int | tuple)
                default = parameter.default if has_shape else _ABSENT
                found.append((place, keyword, default, expectation, self._source(parameter)))
        return found

    @functools.cached_property
    def _gathering(self) -> list[tuple[Callable[[Any, Any], Any], Expectation, Source]]:
        """The same for `*args` and `**kwargs`."""
        parameters = list(self._signature.parameters.values())
        named = {p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
        start = sum(p.kind < p.VAR_POSITIONAL for p in parameters)
        gatherers: dict[object, Callable[[Any, Any], Any]] = {
            inspect.Parameter.VAR_POSITIONAL: lambda args, _: args[start:],
            inspect.Parameter.VAR_KEYWORD: lambda _, kwargs: {k: v for k, v in kwargs.items() if k not in named},
        }
        return [
            (gatherers[parameter.kind], Each(expectation), self._source(parameter))
            for parameter in parameters
            if parameter.kind in gatherers and (expectation := self._expect(parameter.annotation, parameter.name))
        ]

    @functools.cached_property
    def _result(self) -> Expectation | None:
        return self._expect(self._signature.return_annotation, "return")

    @functools.cached_property
    def _result_source(self) -> Source:
        return "The result", f' of "{self._name}"'

    def _source(self, parameter: inspect.Parameter) -> Source:
        return f'Argument "{parameter.name}', f'" of "{self._name}"'

    def _expect(self, annotation: Any, name: str) -> Expectation | None:
        original = inspect.unwrap(self._function)
        scope = self._scope | _type_parameters(original)
        # One annotation at a time, so that one which cannot be evaluated does not hide the others.
        holder = types.SimpleNamespace(__annotations__={name: annotation})
        try:
            resolved = typing.get_type_hints(holder, getattr(original, "__globals__", {}), scope)[name]
        except NameError as error:
            warnings.warn(f'@checked cannot check "{name}" of "{self._name}": {error}', RuntimeWarning, stacklevel=2)
            return None
        return expectation_of(resolved)


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Python 3.14 evaluates annotations only when asked. A name that is still undefined becomes a `ForwardRef`."""
    if sys.version_info >= (3, 14):
        import annotationlib

        return inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)
    return inspect.signature(function)


def _type_parameters(owner: Any) -> dict[str, Any]:
    """Those of `def f[N]`, of `class C[N]`, or of the class whose body has this namespace."""
    found = owner.get("__type_params__", ()) if isinstance(owner, Mapping) else getattr(owner, "__type_params__", ())
    return {parameter.__name__: parameter for parameter in found}
