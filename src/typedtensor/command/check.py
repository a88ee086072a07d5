"""`typedtensor check`: mypy with the plugin on.

mypy has no flag that adds a plugin, so this takes the steps of its entry point with options of our making.
"""

import sys
import time

from mypy.main import install_types, run_build, show_messages
from mypy.util import FancyFormatter, count_stats

from typedtensor.command.job import read_job


def run(arguments: list[str]) -> int:
    started = time.time()
    sources, options, files = read_job("typedtensor check", arguments)
    formatter = FancyFormatter(sys.stdout, sys.stderr, options.hide_error_codes, hide_success=bool(options.output))
    if options.install_types and not sources:
        install_types(formatter, options, non_interactive=options.non_interactive)
        return 0

    _build, messages, is_blocked = run_build(sources, options, files, started, sys.stdout, sys.stderr)
    if options.non_interactive:
        if options.install_types and install_types(formatter, options, after_run=True, non_interactive=True):
            files.flush()
            _build, messages, is_blocked = run_build(sources, options, files, started, sys.stdout, sys.stderr)
        show_messages(messages, sys.stderr, formatter, options)

    errors, notes, faulty_files = count_stats(messages)
    has_failed = notes < len(messages)
    if options.error_summary and errors:
        colour = options.color_output
        print(formatter.format_error(errors, faulty_files, len(sources), blockers=is_blocked, use_color=colour))
    elif options.error_summary and not has_failed:
        print(formatter.format_success(len(sources), options.color_output))

    if options.install_types and not options.non_interactive and install_types(formatter, options, after_run=True):
        print("note: Run the check again to use the types that were installed")
        return 2
    return (2 if is_blocked else 1) if has_failed else 0
