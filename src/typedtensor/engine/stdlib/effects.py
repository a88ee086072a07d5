"""Functions that matter only for what they do or leave undone: ending the program, reaching variables, or nothing."""

import ast
import builtins

from typedtensor.engine.frame import Call, Frame
from typedtensor.engine.registry import CONSTANTS, HARMLESS, models
from typedtensor.engine.scope_data import data_in, forget_data
from typedtensor.engine.stdlib.signatures import function
from typedtensor.values.kinds import LOST, Untracked, Value
from typedtensor.values.objects import Entries, Module, Scope

HARMLESS.update(
    """
    base64 binascii builtins.bytearray builtins.bytes builtins.dir builtins.help builtins.input builtins.memoryview
    builtins.open calendar cmath codecs collections.Counter colorsys csv datetime decimal difflib errno fnmatch
    fractions gc.collect getpass glob gzip hashlib inspect.getdoc inspect.getfile inspect.getfullargspec
    inspect.getsource inspect.isabstract inspect.isbuiltin inspect.isclass inspect.iscoroutinefunction
    inspect.isfunction inspect.isgenerator inspect.isgeneratorfunction inspect.ismethod inspect.ismodule
    inspect.signature io json keyword locale logging math os pathlib pickle.dump pickle.dumps pickle.load pickle.loads
    platform pprint random.getstate random.seed random.setstate re reprlib shlex shutil statistics string struct
    subprocess sys.getsizeof sys.stderr sys.stdout sysconfig tarfile tempfile textwrap time tomllib traceback
    unicodedata urllib.parse uuid warnings zipfile zlib
    """.split()  # noqa: SIM905
)
HARMLESS.update(
    f"builtins.{name}"
    for name, cls in vars(builtins).items()
    if isinstance(cls, type) and issubclass(cls, BaseException)
)
# Which arm is for the Python at hand is not known, and the other need not work.
CONSTANTS["sys.version_info"] = Untracked(guards=frozenset())


@models("builtins.print")
def _print(frame: Frame, call: Call) -> Value:
    if "file" in call.keywords:
        frame.run.escape(call.keywords["file"], is_kept=False)
    return None


@models(
    "builtins.exit",
    "builtins.quit",
    "os._exit",
    "os.abort",
    "pytest.exit",
    "pytest.fail",
    "pytest.skip",
    "pytest.xfail",
    "sys.exit",
    "typing.assert_never",
)
def _never_returns(frame: Frame, call: Call) -> Value:
    frame.run.is_reachable = False
    return LOST


@function("builtins.globals")
def _globals(frame: Frame, node: ast.AST, /) -> Value:
    forget_data(frame.run, frame.scope.module)
    return LOST


@function("builtins.locals")
def local_variables(frame: Frame, node: ast.AST, /) -> Value:
    """In a function this is a copy, to which nothing can be assigned."""
    if frame.function is None:
        forget_data(frame.run, frame.scope)
        return LOST
    known: dict[Value, Value] = dict(data_in(frame.scope).items())
    names = [name for name in frame.scope.slots if type(name) is str and name.isidentifier()]
    if type(frame.function.scope) is not Module or not names or not frame.given.keys() >= set(names):
        return frame.run.new_dict(Entries(known, LOST))
    # Before any variable is set, it holds just the parameters, and the class that `super()` needs.
    names += ["__class__"] * bool(frame.function.cls and {"super", "__class__"} & set(frame.info.mentioned))
    return frame.run.new_dict(Entries({name: known.get(name, LOST) for name in names}))


def _runs_text(name: str, may_rebind: bool) -> None:
    @models(name)
    def model(frame: Frame, call: Call) -> Value:
        scope: Scope | None = frame.scope
        while scope is not None and (len(call.args) < 2 or call.args[1] is None):
            forget_data(frame.run, scope, may_rebind and (type(scope) is Module or frame.function is None))
            scope = scope.parent
        return frame.call_unknown(LOST, call)


_runs_text("builtins.exec", may_rebind=True)
_runs_text("builtins.eval", may_rebind=False)
