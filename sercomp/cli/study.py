"""Run a part of the full study again, and replace its recorded tables in book/results."""

from argparse import ArgumentParser, Namespace

from sercomp.studies import study_names


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("studies", nargs="+", choices=study_names(), metavar="NAME", help=", ".join(study_names()))


def run(arguments: Namespace) -> None:
    from sercomp.book.records import record_study

    for name in arguments.studies:
        for path in record_study(name):
            print(f"Wrote {path}", flush=True)
