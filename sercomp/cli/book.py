"""Execute the chapters with papermill and render the book as HTML."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sercomp.cli._options import require_book_extra
from sercomp.errors import SercompError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("chapters", nargs="*", metavar="CHAPTER", help="execute only these (default: all)")
    parser.add_argument("--profile", choices=("quick", "full"), default="quick", help="default: quick")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="a parameter, such as targets=[emodb,nemo]"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: the clone, or else sercomp-book")
    parser.add_argument("--repository", metavar="URL", help="on GitHub; turns on the Colab and Binder buttons")
    parser.add_argument("--branch", metavar="NAME", help="whose notebooks those buttons open (default: main)")
    parser.add_argument("--strict", action="store_true", help="fail on any warning")


def run(arguments: Namespace) -> None:
    require_book_extra()
    import yaml

    from sercomp.book.build import build_book

    try:
        parameters = {name: yaml.safe_load(value) for name, value in (pair.split("=", 1) for pair in arguments.set)}
    except (ValueError, yaml.YAMLError) as error:
        raise SercompError("Write each --set as NAME=VALUE, and a list as NAME=[A,B].") from error
    published = arguments.repository, arguments.branch
    first_page = build_book(
        arguments.chapters, arguments.profile, arguments.strict, arguments.out, parameters, *published
    )
    print(f"The book is at {first_page}")
