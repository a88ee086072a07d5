"""`argparse`. An integer option is an inferred size, as the command line may always override its default."""

import ast
from typing import Final

from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.registry import models
from typedtensor.engine.stdlib.namespaces import new_object
from typedtensor.engine.stdlib.signatures import UNREAD, function
from typedtensor.values.joins import one_of
from typedtensor.values.kinds import (
    FALSE,
    LOST,
    SOME_BOOL,
    SOME_FLOAT,
    SOME_INT,
    SOME_TEXT,
    TRUE,
    External,
    Items,
    Number,
    Value,
)
from typedtensor.values.objects import ESCAPED, Instance
from typedtensor.values.sequences import as_size

_PARSER: Final = "argparse.ArgumentParser"
_OPTION: Final = "--"
"""In front of an option's name, the slot of a parser that holds what is known of the option."""
_METHODS: Final = """
    add_argument add_argument_group add_mutually_exclusive_group error exit parse_args parse_known_args print_help
    print_usage set_defaults
"""


@models(_PARSER)
def _parser(frame: Frame, call: Call) -> Value:
    if not call.is_plain or call.keywords.keys() & {"parents", "argument_default", "prefix_chars"}:
        return frame.call_unknown(LOST, call)
    parser = new_object(frame, call.node, _PARSER, {})
    parser.cls.foreign_bases, parser.cls.is_open = (_PARSER,), True
    parser.cls.slots.update({method: External(f"{_PARSER}.{method}") for method in _METHODS.split()})
    return parser


@function(f"{_PARSER}.add_argument_group", f"{_PARSER}.add_mutually_exclusive_group", receiver=Instance)
def _group(frame: Frame, node: ast.AST, parser: Instance, /, *texts: Value, **named: Value) -> Value:
    return parser


@function(f"{_PARSER}.print_help", f"{_PARSER}.print_usage")
def _print(frame: Frame, node: ast.AST, parser: Value, /) -> None:
    return None


@models(f"{_PARSER}.error", f"{_PARSER}.exit")
def _exit(frame: Frame, call: Call) -> Value:
    return frame.call(External("sys.exit"), call)


@function(f"{_PARSER}.add_argument", receiver=Instance)
def _add_argument(frame: Frame, node: ast.AST, parser: Instance, /, *given: Value, **settings: Value) -> Value:
    flags = [flag for flag in given if type(flag) is str]
    action = settings.get("action", "store")
    if not flags or len(flags) < len(given) or not isinstance(action, (str, External)):
        return UNREAD  # An action of the program's own may set any option.
    first = next((flag for flag in flags if flag.startswith("--")), flags[0])
    is_positional = not first.startswith("-")
    name = settings.get("dest", first if is_positional else first.lstrip("-").replace("-", "_"))
    if type(name) is not str:
        return UNREAD
    frame.run.escape(Items(tuple(settings.values())))
    value = _value_of(action, settings, is_positional or settings.get("required") == TRUE)
    frame.run.update(parser, _OPTION + name, frame.run.join(parser.slots.get(_OPTION + name, value), value))
    return LOST


def _value_of(action: Value, settings: dict[str, Value], is_required: bool) -> Value:
    default, convert = settings.get("default"), settings.get("type")
    if action in ("store_true", "store_false") and settings.get("default", FALSE) in (TRUE, FALSE):
        return SOME_BOOL
    if action != "store" or "nargs" in settings:
        return LOST
    value: Value
    if convert == External("builtins.int") or (convert is None and type(default) is int):
        value, fits = SOME_INT, as_size(default) is not None
    elif convert == External("builtins.float"):
        value, fits = SOME_FLOAT, isinstance(default, (int, Number))
    elif convert in (None, External("builtins.str")):
        value, fits = SOME_TEXT, default == SOME_TEXT
    else:
        return LOST
    # A default that is a string is converted as if it had been typed.
    return value if is_required or fits or type(default) is str else one_of((None, value)) if default is None else LOST


@function(f"{_PARSER}.set_defaults", receiver=Instance)
def _set_defaults(frame: Frame, node: ast.AST, parser: Instance, /, **defaults: Value) -> None:
    for name, default in defaults.items():
        frame.run.escape(default)
        is_like = parser.slots.get(_OPTION + name) == SOME_INT and as_size(default) is not None
        frame.run.update(parser, _OPTION + name, SOME_INT if is_like else LOST)


@function(f"{_PARSER}.parse_args", receiver=Instance)
def _parse_args(frame: Frame, node: ast.AST, parser: Instance, /, args: Value = None) -> Value:
    if ESCAPED in parser.slots:
        return LOST
    keys = [key for key in parser.slots if type(key) is str and key.startswith(_OPTION)]
    options = {key.removeprefix(_OPTION): parser.slots[key] for key in keys}
    sizes = {name: frame.run.new_size(name) for name, value in options.items() if value == SOME_INT}
    return new_object(frame, node, "argparse.Namespace", options | sizes)


@function(f"{_PARSER}.parse_known_args", receiver=Instance)
def _parse_known_args(frame: Frame, node: ast.AST, parser: Instance, /, args: Value = None) -> Value:
    return Items((_parse_args(frame, node, parser), LOST))
