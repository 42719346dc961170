"""Fine-tune an encoder's own weights on source corpora. Run it again to resume."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sercomp.cli._options import add_encoder_options, encoder_choice, names
from sercomp.errors import SercompError
from sercomp.methods.neural.plan import ALIGNING_LOSSES, AUXILIARY_LOSSES, TrainingPlan

_PLAN_OPTIONS = {
    "steps": "the most updates",
    "batch_size": "labelled clips in an update",
    "learning_rate": "the encoder's peak rate",
    "check_every": "steps between checks and checkpoints",
    "patience": "checks without progress before stopping",
    "strength": "weight of the auxiliary loss",
    "seed": "seeds speakers' roles, batches and augmentation",
}


def configure(parser: ArgumentParser) -> None:
    corpora = "names, NAME=FOLDER or manifests"
    parser.add_argument("--sources", type=names, required=True, metavar="A,B", help=corpora)
    add_encoder_options(parser, "openai/whisper-small")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="a new folder for the encoder")
    for name, meaning in _PLAN_OPTIONS.items():
        default, option = getattr(TrainingPlan, name), f"--{name.replace('_', '-')}"
        parser.add_argument(option, type=type(default), default=default, metavar="N", help=f"{meaning} ({default})")
    parser.add_argument("--auxiliary", choices=AUXILIARY_LOSSES, help="a second loss (default: none)")
    parser.add_argument("--unlabelled", type=names, default=[], metavar="C,D", help="targets to hear without labels")
    parser.add_argument("--no-augment", action="store_true", help="train on the clips as they are")
    parser.add_argument("--noise", type=Path, metavar="FOLDER", help="recorded noises (default: generated)")
    parser.add_argument("--rooms", type=Path, metavar="FOLDER", help="room impulse responses (default: generated)")
    parser.add_argument("--snr", type=float, nargs=2, metavar=("LOW", "HIGH"), help="in dB (default: 5 20)")
    parser.add_argument("--no-mixed-precision", action="store_true", help="keep float32 on CUDA")
    parser.add_argument("--benchmark-only", action="store_true", help="use the benchmark clips alone")


def run(arguments: Namespace) -> None:
    if arguments.no_augment and (arguments.noise or arguments.rooms or arguments.snr):
        raise SercompError("--no-augment leaves no use for --noise, --rooms or --snr. Drop one or the other.")
    if arguments.unlabelled and arguments.auxiliary not in ALIGNING_LOSSES:
        raise SercompError(f"--unlabelled needs --auxiliary with one of: {', '.join(ALIGNING_LOSSES)}.")
    plan = TrainingPlan(
        auxiliary=arguments.auxiliary,
        mixed_precision=False if arguments.no_mixed_precision else None,
        **{name: getattr(arguments, name) for name in _PLAN_OPTIONS},
    )

    from sercomp.audio.augment import Augmenter, read_sounds
    from sercomp.tuning.finetune import finetune

    noises, rooms = (read_sounds(folder) if folder else [] for folder in (arguments.noise, arguments.rooms))
    record = finetune(
        arguments.sources,
        arguments.out,
        encoder_choice(arguments),
        plan,
        augmenter=None if arguments.no_augment else Augmenter(noises, rooms, arguments.snr or Augmenter.snr_db),
        unlabelled=arguments.unlabelled,
        benchmark_only=arguments.benchmark_only,
    )
    for role, members in record.roles.items():
        counts = f"{len(members['fingerprint'])} clips of {len(members['person'])} speakers"
        print(f"{role}: {counts} from {', '.join(members['corpus'])}")
    print(f"{arguments.out} holds the weights of step {record.kept_step}. Give that folder as --encoder.")
