"""Fit a method on source corpora, calibrate its probabilities, and save it as a model folder."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sercomp.cli._options import add_encoder_options, add_scheduler_option, encoder_choice, names


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--sources", type=names, metavar="A,B", help="names, NAME=FOLDER or manifests (default: the whole pack)"
    )
    parser.add_argument(
        "--method", default="recommended", metavar="M", help="a linear method with access none (default: recommended)"
    )
    add_encoder_options(parser)
    parser.add_argument("--emotions", type=names, metavar="E,F", help="default: angry,happy,neutral,sad")
    parser.add_argument("--no-degrade", action="store_true", help="leave out the copies in noise, rooms and codecs")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    add_scheduler_option(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="a new folder")
    parser.add_argument("--overwrite", action="store_true", help="replace the model that is in that folder")


def run(arguments: Namespace) -> None:
    from sercomp.corpora.table import FOUR_EMOTIONS
    from sercomp.features.pack import PACKED_CORPORA
    from sercomp.model.training import train

    model = train(
        PACKED_CORPORA if arguments.sources is None else arguments.sources,
        arguments.method,
        encoder=encoder_choice(arguments),
        emotions=arguments.emotions or FOUR_EMOTIONS,
        degrade=not arguments.no_degrade,
        seed=arguments.seed,
        scheduler=arguments.scheduler,
        out=arguments.out,
        overwrite=arguments.overwrite,
    )
    for source in model.about["sources"]:
        licence = f"; {source['licence']}" if "licence" in source else ""
        print(f"{source['name']}: {source['clips']} clips, {source['speakers']} speakers{licence}")
    calibration = model.about["calibration"]
    print(f"Classes: {', '.join(model.classes)}")
    print(f"Degraded copies: {model.about['degraded_copies']}")
    print(f"Calibrated on {calibration['on']}, where UAR was {calibration['uar']:.1%}.")
    print(*model.about["notes"], f"Wrote {arguments.out}", sep="\n")
