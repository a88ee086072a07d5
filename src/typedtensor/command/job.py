"""What mypy is to check, and how: the user's flags and configuration, with the plugin added."""

import io
import os
import sys
from argparse import Namespace
from typing import Final, NamedTuple

from mypy.config_parser import parse_config_file
from mypy.fscache import FileSystemCache
from mypy.main import define_options, fail, process_options
from mypy.modulefinder import BuildSource
from mypy.options import Options
from mypy.split_namespace import SplitNamespace

PLUGIN: Final = "typedtensor.command.hooks"
_PUBLIC_PLUGIN: Final = ("typedtensor.plugin", "typedtensor.plugin:plugin")
_INSTALL_FOLDERS: Final = ("site-packages", "dist-packages")


class Job(NamedTuple):
    sources: list[BuildSource]
    options: Options
    files: FileSystemCache


def read_job(program: str, arguments: list[str]) -> Job:
    """Read a mypy command line. A mistake in it ends the program with mypy's message and status."""
    header = f"{program} [mypy's flags] [-m MODULE] [-p PACKAGE] [PATH ...]"
    stated, files = _stated_options(program, header, arguments), FileSystemCache()
    # The flag lets `-p` find a package that has no py.typed. It stays on for the listed packages alone.
    sources, options = process_options(
        ["--follow-untyped-imports", *arguments], fscache=files, program=program, header=header
    )
    options.follow_untyped_imports = stated.follow_untyped_imports
    options.check_untyped_defs |= stated.check_untyped_defs
    _follow_listed_packages(sources, options)
    _add_plugin(options)
    if options.cache_dir != os.devnull:
        # Plain mypy has other options and plugins, so each would discard the other's entries.
        options.cache_dir = os.path.join(options.cache_dir, "typedtensor")
    if getattr(options, "num_workers", 0):
        _prepare_workers(options)
    options._per_module_cache = None  # Finding packages may have filled it.
    return Job(sources, options, files)


def _stated_options(program: str, header: str, arguments: list[str]) -> Options:
    """What the configuration and the flags say, over our defaults rather than mypy's."""
    parser, _, _ = define_options(program, header, sys.stdout, sys.stderr)
    options, unheard = Options(), io.StringIO()  # `process_options` makes the same complaints.
    options.check_untyped_defs = True
    parse_config_file(options, lambda: None, parser.parse_args(arguments).config_file, unheard, unheard)
    parser.parse_args(arguments, SplitNamespace(options, Namespace(), "special-opts:"))
    return options


def _follow_listed_packages(sources: list[BuildSource], options: Options) -> None:
    """Have mypy read a listed package that is installed as it reads a project, whether or not it has py.typed."""
    packages = set()
    for source in sources:
        if source.base_dir and os.path.basename(source.base_dir) in _INSTALL_FOLDERS:
            source.base_dir = None  # Or mypy takes all that is installed for the user's code, and refuses some of it.
        if source.base_dir is None and source.text is None:
            packages.add(source.module.partition(".")[0])
    for package in packages:
        options.per_module_options.setdefault(f"{package}.*", {}).setdefault("follow_untyped_imports", True)


def _add_plugin(options: Options) -> None:
    plugins = [PLUGIN if plugin in _PUBLIC_PLUGIN else plugin for plugin in options.plugins]
    options.plugins = list(dict.fromkeys([*plugins, PLUGIN]))
    if not options.config_file:
        options.config_file = os.devnull  # With none, mypy loads no plugin.
        # A project that has never used mypy imports SciPy and the like, which have no types.
        options.disable_error_code = [*options.disable_error_code, "import-untyped"]


def _prepare_workers(options: Options) -> None:
    """What mypy's own entry point does for `-n`, which mypy 1 does not have."""
    options.native_parser = True
    if options.num_workers < 0:
        fail("error: The number of workers cannot be negative", sys.stderr, options)
    if options.cache_dir == os.devnull or not options.local_partial_types or options.report_dirs:
        fail("error: Parallel checking needs a cache and --local-partial-types, and no reports", sys.stderr, options)
