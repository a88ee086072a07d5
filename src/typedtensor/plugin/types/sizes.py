"""Types that stand for sizes and shapes, read as polynomials and written back in one canonical spelling."""

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Final

from mypy.nodes import MypyFile, TypeInfo
from mypy.types import (
    AnyType,
    Instance,
    LiteralType,
    ProperType,
    TupleType,
    Type,
    TypeOfAny,
    TypeVarLikeType,
    TypeVarTupleType,
    TypeVarType,
    UnionType,
    UnpackType,
    get_proper_type,
)

from typedtensor.plugin import names
from typedtensor.shapes.dims import (
    ANY_SHAPE,
    UNKNOWN,
    Atom,
    Dim,
    Irreducible,
    Monomial,
    Pattern,
    Variable,
    VariadicDim,
    product,
    symbol,
)

ANY: Final = AnyType(TypeOfAny.special_form)
MAX_RANK: Final = 64

_OPERATORS: Final[dict[str, Callable[[Dim, Dim], Dim]]] = {
    names.ADD: operator.add,
    names.SUB: operator.sub,
    names.MUL: operator.mul,
    names.FLOOR_DIV: operator.floordiv,
}


def is_instance(typ: Type | None, fullname: str) -> bool:
    typ = get_proper_type(typ)
    return isinstance(typ, Instance) and typ.type.fullname == fullname


def is_integer_variable(typ: Type) -> bool:
    """Whether this is a `TypeVar` bound to `int`, or to the `int | Any` that `make_sizes_joinable` leaves."""
    bound = get_proper_type(typ.upper_bound) if isinstance(typ, TypeVarType) else None
    if isinstance(bound, UnionType) and len(bound.items) == 2 and isinstance(get_proper_type(bound.items[1]), AnyType):
        bound = get_proper_type(bound.items[0])
    return is_instance(bound, "builtins.int")


def is_shape_variable(typ: Type) -> bool:
    """Whether this is a `TypeVar` for a whole shape, bound to `tuple[int, ...]` or `tuple[Any, ...]`."""
    bound = get_proper_type(typ.upper_bound) if isinstance(typ, TypeVarType) else None
    if not isinstance(bound, Instance) or bound.type.fullname != "builtins.tuple":
        return False
    return isinstance(get_proper_type(bound.args[0]), AnyType) or is_instance(bound.args[0], "builtins.int")


def is_size(typ: ProperType) -> bool:
    """Whether a type says more of an integer than `int` does."""
    if isinstance(typ, LiteralType):
        return typ.fallback.type.fullname == "builtins.int"
    return typ.type.fullname in names.ARITHMETIC if isinstance(typ, Instance) else is_integer_variable(typ)


def name_of(variable: TypeVarLikeType) -> str:
    """A type variable's own name, however the annotation reached it."""
    return (variable.fullname or variable.name).rpartition(".")[2].lstrip("*")


def read_size(typ: Type) -> Dim:
    typ = get_proper_type(typ)
    if isinstance(typ, LiteralType):
        return typ.value if type(typ.value) is int else UNKNOWN
    if isinstance(typ, TypeVarType):
        return symbol(Variable(name_of(typ)))
    if isinstance(typ, Instance):
        if typ.type.fullname in _OPERATORS and len(typ.args) == 2:
            return _OPERATORS[typ.type.fullname](read_size(typ.args[0]), read_size(typ.args[1]))
        if typ.type.fullname == names.SIZE and typ.args:
            return product(read_shape(typ.args[0]))
    return UNKNOWN


def read_shape(typ: Type) -> Pattern:
    typ = get_proper_type(typ)
    if isinstance(typ, (TypeVarType, TypeVarTupleType)):
        return (VariadicDim(name_of(typ)),)
    if not isinstance(typ, TupleType):
        return ANY_SHAPE
    shape: Pattern = ()
    for item in typ.items:
        shape += read_shape(item.type) if isinstance(item, UnpackType) else (read_size(item),)
    runs = sum(isinstance(dim, VariadicDim) for dim in shape)
    return shape if runs <= 1 and len(shape) <= MAX_RANK else ANY_SHAPE


class SizeWriter:
    """Spells sizes as types. What the annotations cannot spell, such as a minimum, is `Any`.

    A dimension variable is the one of `variables` that has its name.
    """

    def __init__(self, modules: dict[str, MypyFile], variables: Iterable[TypeVarLikeType] = ()) -> None:
        self._variables = {name_of(variable): variable for variable in variables}
        self.modules = modules
        self.int = self.instance("builtins.int")
        self._tuple = self.instance("builtins.tuple", ANY)

    def instance(self, fullname: str, *arguments: Type) -> Instance:
        info = names.lookup(fullname, self.modules)
        assert isinstance(info, TypeInfo), fullname
        return Instance(info, arguments)

    def tuple(self, items: list[Type]) -> TupleType:
        return TupleType(items, self._tuple)

    def size(self, dim: Dim) -> ProperType:
        if isinstance(dim, int):
            return LiteralType(dim, self.int)
        if dim is UNKNOWN:
            return ANY
        (monomial, factor), *others = dim.terms
        if not others and factor == len(monomial) == 1:
            return self._atom(monomial[0])
        added = [self._term(monomial, factor) for monomial, factor in dim.terms if factor > 0]
        total = self._fold(names.ADD, added or [self.size(0)])
        return self._fold(names.SUB, [total, *(self._term(m, -factor) for m, factor in dim.terms if factor < 0)])

    def shape(self, shape: Pattern) -> ProperType:
        runs = [dim for dim in shape if isinstance(dim, VariadicDim)]
        if len(shape) == len(runs) == 1 and not isinstance(self._variables.get(runs[0].name), TypeVarTupleType):
            return self._variables.get(runs[0].name, self._tuple)
        if len(runs) > 1:
            return self._tuple
        return self.tuple([self._run(dim) if isinstance(dim, VariadicDim) else self.size(dim) for dim in shape])

    def _run(self, axes: VariadicDim) -> UnpackType:
        variable = self._variables.get(axes.name)
        return UnpackType(variable if isinstance(variable, TypeVarTupleType) else self._tuple)

    def _term(self, monomial: Monomial, factor: int) -> ProperType:
        coefficient = [self.size(factor)] if factor != 1 or not monomial else []
        return self._fold(names.MUL, coefficient + [self._atom(atom) for atom in monomial])

    def _atom(self, atom: Atom) -> ProperType:
        if isinstance(atom, Irreducible):
            is_division = atom.operation == "//"
            return self._fold(names.FLOOR_DIV, [self.size(atom.left), self.size(atom.right)]) if is_division else ANY
        if isinstance(atom, VariadicDim):
            return self._apply(names.SIZE, self.shape((atom,)))
        return self._variables.get(atom.name, ANY)

    def _fold(self, operation: str, operands: list[ProperType]) -> ProperType:
        return functools.reduce(functools.partial(self._apply, operation), operands)

    def _apply(self, operation: str, *operands: ProperType) -> ProperType:
        # A program on plain NumPy may not import the annotations at all.
        if names.lookup(operation, self.modules) is None or any(isinstance(side, AnyType) for side in operands):
            return ANY
        return self.instance(operation, *operands)
