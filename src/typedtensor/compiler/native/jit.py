"""From LLVM's text to machine code in this process. Callers hold `LOCK`."""

import ctypes
import functools
import itertools
import re
from collections.abc import Iterable, Mapping

import llvmlite.binding as llvm

from typedtensor.compiler.native import layout

_LIBRARIES_PER_LINKER = 32
_DECLARATION = re.compile(r"\ndeclare [^@]*@(?!llvm\.)([\w.]+).*")
_PROCESS = ctypes.CDLL(None)
_serial_numbers = itertools.count()
# Loaded code is owned from here, never by an object in a cycle, whose finalizer could run while the code is reachable.
_loaded: dict[int, tuple[llvm.ResourceTracker, llvm.LLJIT]] = {}
_released: list[int] = []


@functools.cache
def _machine(level: int = 1) -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features().flatten()
    # Programs arrive optimised. Level 1 allocates registers well; level 2 takes longer and gains nothing.
    return llvm.Target.from_default_triple().create_target_machine(
        llvm.get_host_cpu_name(), features, opt=level, jit=True
    )


@functools.lru_cache(maxsize=1)
def _linker(generation: int) -> llvm.LLJIT:
    """A linker keeps a few kilobytes for each library even after unloading it, so each serves only so many."""
    return llvm.create_lljit_compiler()


def _run_passes(module: llvm.ModuleRef, *names: str) -> None:
    passes = llvm.create_new_module_pass_manager()
    for name in names:
        getattr(passes, f"add_{name}_pass")()
    passes.run(module, llvm.create_pass_builder(_machine(), llvm.create_pipeline_tuning_options()))


def simplified(source: str) -> str:
    """With variables in registers. LLVM's whole pipeline would take several times as long, for little gain."""
    with llvm.create_context() as context, llvm.parse_assembly(source, context) as module:
        module.verify()
        _run_passes(
            module, "sroa", "simplify_cfg", "always_inliner", "instruction_combine", "jump_threading", "simplify_cfg"
        )
        return str(module).replace("alwaysinline", "")


def _optimise(module: llvm.ModuleRef, machine: llvm.TargetMachine) -> None:
    """LLVM's usual passes. Loops are short, so unrolling them would only cost compile time."""
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_unrolling = options.loop_interleaving = False
    options.loop_vectorization = True
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)


def _unload(code: llvm.ResourceTracker, _linker: llvm.LLJIT) -> None:
    """The linker has to outlive the code, and goes when nothing refers to it."""
    code.close()


class LinkError(RuntimeError):
    """Machine code could not be put in memory, as where the system refuses to make memory executable."""


def process_address(name: str) -> int:
    """The address of a function of CPython or the C library."""
    return ctypes.cast(_PROCESS[name], ctypes.c_void_p).value or 0


def _with_addresses(source: str, symbols: Mapping[str, int]) -> str:
    """Addresses in place of declared functions. LLVM's quick code generator cannot call a far function by name."""
    source = "\n" + source
    pointers = {
        f"@{name}": layout.pointer(symbols.get(name) or process_address(name.removeprefix("c.")))
        for name in _DECLARATION.findall(source)
    }
    return re.sub(r"@[\w.]+", lambda name: pointers.get(name[0], name[0]), _DECLARATION.sub("", source))


class Library:
    """Compiled functions, which stay in memory until `release`.

    A declared function is found in `symbols`, or else in the process. The prefix `c.` hides a function of the C
    library from LLVM, which would otherwise fold or rewrite calls to it and change their rounding.

    `optimise` is for loops. In a `hurry` a long function is compiled many times faster, to slower code.
    """

    def __init__(
        self,
        source: str,
        exports: Iterable[str],
        symbols: Mapping[str, int],
        *,
        optimise: bool = False,
        hurry: bool = False,
    ) -> None:
        while _released:
            _unload(*_loaded.pop(_released.pop()))
        machine = _machine(0) if hurry else _machine()
        source = _with_addresses(source, symbols)
        with llvm.create_context() as context, llvm.parse_assembly(source, context) as module:
            module.verify()
            if optimise:
                _optimise(module, machine)
            elif "alwaysinline" in source:
                _run_passes(module, "always_inliner")
            builder = llvm.JITLibraryBuilder().add_object_img(machine.emit_object(module)).add_current_process()
        for name in exports:
            builder.export_symbol(name)
        number = next(_serial_numbers)
        linker = _linker(number // _LIBRARIES_PER_LINKER)
        try:
            code = builder.link(linker, f"typedtensor{number}")
        except RuntimeError as error:
            raise LinkError(f"cannot make executable memory ({error})") from error
        _loaded[number] = code, linker
        self.addresses = {name: code[name] for name in exports}
        # Finalizers call this, at any moment and in any thread, so the next compilation does the unloading.
        self.release = functools.partial(_released.append, number)
