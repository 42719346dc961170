"""Execute the chapters with papermill and render the book as HTML."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("chapters", nargs="*", metavar="CHAPTER", help="execute only these (default: all)")
    parser.add_argument("--profile", choices=("quick", "full"), default="quick", help="default: quick")
    parser.add_argument("--strict", action="store_true", help="fail on any warning")


def run(arguments: Namespace) -> None:
    from sercomp.book.build import build_book

    print(f"The book is at {build_book(arguments.chapters, arguments.profile, arguments.strict)}")
