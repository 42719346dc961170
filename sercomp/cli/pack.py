"""Rebuild the feature pack from the complete audio under SERCOMP_DATA."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("corpora", nargs="*", metavar="NAME", help="default: all")
    parser.add_argument("--encoder", metavar="NAME", help="openai/whisper-small (default: the large encoder)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: inside the package")
    parser.add_argument(
        "--benchmark",
        type=Path,
        metavar="CSV",
        help="corpus and clip of each benchmark clip (default: as now)",
    )


def run(arguments: Namespace) -> None:
    from sercomp.features.encoder import DEFAULT_ENCODER
    from sercomp.features.pack import PACK_FOLDER, PACKED_CORPORA
    from sercomp.features.packing import build_pack

    corpora, folder = arguments.corpora or PACKED_CORPORA, arguments.out or PACK_FOLDER
    for path in build_pack(corpora, folder, arguments.benchmark, arguments.encoder or DEFAULT_ENCODER):
        print(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB)", flush=True)
