"""Run parts of the full study again, and replace their recorded tables in book/results."""

from argparse import ArgumentParser, Namespace

from sercomp.errors import unknown_name
from sercomp.studies import study_names


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("studies", nargs="*", metavar="NAME", help=f"of {', '.join(study_names())} (default: all)")


def run(arguments: Namespace) -> None:
    if unknown := [name for name in arguments.studies if name not in study_names()]:
        raise unknown_name("study", unknown[0], study_names())
    from sercomp.book.records import record_study

    for name in arguments.studies or study_names():
        for path in record_study(name):
            print(f"Wrote {path}", flush=True)
