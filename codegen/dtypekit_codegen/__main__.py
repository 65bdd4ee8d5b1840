"""The commands that `dtypekit` hands over to Python."""

import argparse
import sys
from collections.abc import Sequence

from .check.cli import (
    add_check_arguments,
    add_import_arguments,
    add_scan_arguments,
    run_check,
    run_import,
    run_scan,
)
from .console import guarded_console
from .errors import UsageError
from .generate import add_generate_arguments, run_generate

COMMANDS = [
    ("generate", "write enums and mirrors from a schema", add_generate_arguments, run_generate),
    ("check", "verify hand-written enums and generated files", add_check_arguments, run_check),
    ("scan", "find a repository's dtype enums and their drift", add_scan_arguments, run_scan),
    ("import", "draft an ecosystem's entries from an enum", add_import_arguments, run_import),
]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="dtypekit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary, add_arguments, run in COMMANDS:
        command = commands.add_parser(name, help=summary, description=summary)
        add_arguments(command)
        command.set_defaults(run=run)
    with guarded_console():
        try:
            args = parser.parse_args(argv)
            return int(args.run(args))
        except UsageError as error:
            print(error, file=sys.stderr)
        except OSError as error:
            print(f"{error.filename}: {error.strerror}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
