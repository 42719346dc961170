"""Run parts of the full study again, and replace their recorded tables in book/results."""

from argparse import ArgumentParser, Namespace

from sercomp.errors import unknown_name
from sercomp.studies import STUDIES


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("studies", nargs="*", metavar="NAME", help=f"of {', '.join(STUDIES)} (default: all)")


def run(arguments: Namespace) -> None:
    if unknown := [name for name in arguments.studies if name not in STUDIES]:
        raise unknown_name("study", unknown[0], STUDIES)
    from sercomp.book.records import record_study

    for name in arguments.studies or STUDIES:
        for path in record_study(name):
            print(f"Wrote {path}", flush=True)
