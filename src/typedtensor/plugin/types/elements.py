"""Element types, between the engine's names for them and mypy's types."""

from typing import Final

from mypy.nodes import MypyFile, TypeAlias, TypeInfo
from mypy.types import AnyType, Instance, ProperType, Type, UninhabitedType, get_proper_type

from typedtensor.plugin import names
from typedtensor.plugin.types.sizes import ANY
from typedtensor.values.kinds import Element

_PYTHON_CLASSES: Final = {
    "bool": "builtins.bool",
    "int64": "builtins.int",
    "float64": "builtins.float",
    "complex128": "builtins.complex",
}
EXACT_ELEMENTS: Final = frozenset(
    (
        *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (64, 32, 16, 8)),
        *("bool", "float64", "float32", "float16", "complex128", "complex64"),
    )
)


class Elements:
    def __init__(self, modules: dict[str, MypyFile]) -> None:
        found = {name: _class_named(f"numpy.{name}", modules) for name in EXACT_ELEMENTS}
        self._numpy = {name: scalar for name, scalar in found.items() if scalar}
        found = {name: _class_named(fullname, modules) for name, fullname in _PYTHON_CLASSES.items()}
        self._handed_out = self._numpy | {name: scalar for name, scalar in found.items() if scalar}
        self._names = {
            _key(scalar): name for table in (self._numpy, self._handed_out) for name, scalar in table.items()
        }

    def read(self, typ: Type) -> Element:
        """A class that is no numeric dtype, or a type variable, stands for itself: rows only pass it along."""
        typ = get_proper_type(typ)
        if isinstance(typ, Instance):
            return self._names.get(_key(typ), typ)
        return None if isinstance(typ, (AnyType, UninhabitedType)) else typ

    def of_tensor(self, element: Element) -> ProperType | None:
        """The type that a tensor hands its elements out as: Python's own number, where there is one."""
        if isinstance(element, ProperType):
            return element
        return self._handed_out.get(element) if isinstance(element, str) else None

    def of_ndarray(self, element: Element) -> Instance | None:
        return self._numpy.get(element) if isinstance(element, str) else None


def _class_named(fullname: str, modules: dict[str, MypyFile]) -> Instance | None:
    """NumPy's stubs make a scalar type a class or an alias as they please."""
    node = names.lookup(fullname, modules)
    if isinstance(node, TypeInfo):
        return Instance(node, [ANY] * len(node.type_vars))
    target = get_proper_type(node.target) if isinstance(node, TypeAlias) else None
    return target if isinstance(target, Instance) else None


def _key(scalar: Instance) -> tuple[str, ...]:
    """A scalar type's class and precision. The parameter of `np.bool` is its truth, which does not matter."""
    arguments = [] if scalar.type.name == "bool" else [get_proper_type(argument) for argument in scalar.args]
    return scalar.type.fullname, *(each.type.name if isinstance(each, Instance) else "" for each in arguments)
