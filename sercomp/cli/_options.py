"""Options that several commands share."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sercomp.features.encoder import EncoderChoice


def names(text: str) -> list[str]:
    """A comma-separated list."""
    return [name.strip() for name in text.split(",") if name.strip()]


def layer_numbers(text: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(int(number) for number in names(text)))


def add_encoder_options(parser: ArgumentParser) -> None:
    parser.add_argument("--encoder", metavar="NAME", help="hub name or folder (default: openai/whisper-small)")
    parser.add_argument("--layers", type=layer_numbers, metavar="N,M", help="default: the middle layer")
    parser.add_argument("--pooling", choices=("mean", "mean-std"), default="mean", help="default: mean")
    parser.add_argument("--device", help="torch device (default: cuda when there is one)")


def encoder_choice(arguments: Namespace) -> "EncoderChoice":
    from sercomp.features.encoder import DEFAULT_ENCODER, EncoderChoice

    return EncoderChoice(arguments.encoder or DEFAULT_ENCODER, arguments.layers, arguments.pooling, arguments.device)
