"""A former package, which stored pickles still name."""

from typedtensor.former_modules import alias_former_modules

alias_former_modules(__name__)
