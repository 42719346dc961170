"""Write the chapters as notebooks for students, without the solutions."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sercomp.cli._options import require_book_extra


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("chapters", nargs="*", metavar="CHAPTER", help="only these (default: all)")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the notebooks")


def run(arguments: Namespace) -> None:
    require_book_extra()
    from sercomp.book.handout import write_handouts

    for path in write_handouts(arguments.out, arguments.chapters):
        print(f"Wrote {path}")
