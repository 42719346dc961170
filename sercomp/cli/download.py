"""Download open corpora from their publishers into SERCOMP_DATA."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("corpora", nargs="+", metavar="NAME", help="'sercomp corpora' lists the names")


def run(arguments: Namespace) -> None:
    from sercomp.corpora.download import download

    download(arguments.corpora)
