"""Options that several commands share."""

import os
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from sercomp.errors import SercompError

if TYPE_CHECKING:
    from sercomp.features.encoder import EncoderChoice


def names(text: str) -> list[str]:
    """A comma-separated list, or one existing file whose name holds a comma."""
    if "," in text and os.path.isfile(text):  # noqa: PTH113  (Path.is_file fails on a list too long for a name)
        return [text]
    return [name.strip() for name in text.split(",") if name.strip()]


def add_encoder_options(parser: ArgumentParser, default: str = "openai/whisper-large-v3-turbo") -> None:
    parser.add_argument(
        "--encoder", default=default, metavar="NAME", help=f"hub name, folder or A+B (default: {default})"
    )
    parser.add_argument(
        "--layers", type=names, metavar="N,M-P", help="layers, or ranges to average (default: its usual)"
    )
    parser.add_argument("--pooling", choices=("mean", "mean-std"), default="mean", help="default: mean")
    add_device_options(parser)


def add_device_options(parser: ArgumentParser) -> None:
    parser.add_argument("--device", help="torch device (default: cuda when there is one)")
    parser.add_argument("--precision", metavar="P", help="int8, bfloat16, float16, float32 or exact (default: fastest)")


def encoder_choice(arguments: Namespace) -> "EncoderChoice":
    from sercomp.features.encoder import EncoderChoice

    return EncoderChoice(arguments.encoder, arguments.layers, arguments.pooling, arguments.device, arguments.precision)


def add_scheduler_option(parser: ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler (default: local cores)")


def require_book_extra() -> None:
    if not all(map(find_spec, ("jupyter_book", "jupytext", "papermill"))):
        raise SercompError("This command needs the book's tools. Install sercomp with its extra, as sercomp[book].")
