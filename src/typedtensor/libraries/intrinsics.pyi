"""What a model may ask of the engine beyond plain Python. `engine/stdlib/intrinsics.py` gives these their meaning.

A *layer* is an instance of a class that has the member `_is_layer`. Its *children* are the items of its list `_listed`,
which are named by their positions, those in its dictionary `_named`, and then the layers among its attributes.
"""

from typing import Any, TypeVar

_T = TypeVar("_T")

ANYTHING: Any
ANY_FLAG: bool
ANY_INT: int

class Unlisted:
    """The base of a model that lists only some of its members. Any other is unknown, and may change the object."""

    def __getattr__(self, name: str) -> Any: ...

def is_of_model_class(value: Any) -> bool:
    """Whether an object is known to be of a model class itself, and not of a user's subclass."""

def loaded(array: _T, source: str) -> _T:
    """The array, whose unknown sizes are put down to the data that `source` has read."""

def new_size(name: str) -> int:
    """An inferred size, which is shown by this name."""

def repeated(item: _T, count: int) -> tuple[_T, ...]:
    """A tuple whose items are all described by one."""

def surely(condition: bool) -> bool:
    """Whether a condition is known to hold."""

def forget(*values: Any) -> None:
    """Hand values to code that is not followed."""

def returns_nothing(function: Any) -> bool:
    """Whether a function is sure to return `None`."""

def count_parameters(function: Any) -> int:
    """How many positional parameters a function has left, if that is known."""

def keep_arguments() -> None:
    """Store each named parameter of the calling method as the attribute of that name."""

def children(layer: Any, *, named: bool = False, distinct: bool = False) -> tuple[Any, ...]:
    """A layer's children in order, or pairs of their names and them."""

def is_all_listed(layer: Any) -> bool:
    """Whether no attribute of a layer is known to hold a child."""

def descendants(layer: Any, *, named: bool = False, upwards: bool = False) -> tuple[Any, ...]:
    """A layer and all below it, each once. Parents come before their children, unless it goes `upwards`."""

def call_in_turn(layer: Any, value: Any) -> Any:
    """Call each of a layer's children with what the one before has returned."""

def pass_down(layer: Any, method: str, attribute: str, value: Any) -> None:
    """Set an attribute of a layer and all below it. A child that overrides the method is called with the value."""
