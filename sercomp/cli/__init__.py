"""The ``sercomp`` command. Each module here without a leading underscore is a subcommand.

A subcommand has a docstring, ``configure(parser)`` and ``run(arguments)``. It imports the package inside
``run``, which keeps ``--help`` instant.
"""

import argparse
import logging
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from sercomp.errors import SercompError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("sercomp", description="Speech emotion recognition across corpora.")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            command = import_module(f"{__name__}.{module.name}")
            subparser = commands.add_parser(module.name, help=command.__doc__, description=command.__doc__)
            command.configure(subparser)
            subparser.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    logging.basicConfig(format="%(message)s")
    try:
        return arguments.run(arguments) or 0
    except (SercompError, OSError) as error:
        print(f"sercomp: {_plain(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("sercomp: interrupted", file=sys.stderr)
        return 130


def _plain(error: Exception) -> str:
    """The message without the system's error number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
