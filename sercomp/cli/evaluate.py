"""Train methods on source corpora and score them on unseen targets."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sercomp.cli._options import add_encoder_options, add_scheduler_option, encoder_choice, names
from sercomp.evaluation.scenarios import SCENARIOS
from sercomp.methods.registry import DEFAULT_METHODS, METHODS

_NOTES_SHOWN = 20


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--sources", type=names, metavar="A,B", help="names, NAME=FOLDER or manifests")
    parser.add_argument("--targets", type=names, metavar="C,D", help="names, NAME=FOLDER or manifests")
    parser.add_argument("--scenario", help=f"in place of sources and targets: {', '.join(SCENARIOS)}")
    parser.add_argument(
        "--methods",
        type=names,
        default=DEFAULT_METHODS,
        metavar="M,N",
        help=f"of {', '.join(METHODS)} (default: {','.join(DEFAULT_METHODS)})",
    )
    add_encoder_options(parser)
    parser.add_argument("--emotions", type=names, metavar="E,F", help="default: angry,happy,neutral,sad")
    parser.add_argument("--seeds", type=int, default=5, metavar="N", help="repeats of each trial (default: 5)")
    parser.add_argument("--budget", type=int, default=100, metavar="N", help="target labels (default: 100)")
    parser.add_argument("--benchmark-only", action="store_true", help="test on the benchmark clips alone")
    parser.add_argument("--jobs", type=int, default=-1, metavar="N", help="processes (default: one per core)")
    add_scheduler_option(parser)
    parser.add_argument("--fresh", action="store_true", help="run again what was finished before")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for tables and report")


def run(arguments: Namespace) -> None:
    from sercomp.corpora.table import FOUR_EMOTIONS
    from sercomp.evaluation.protocol import evaluate
    from sercomp.outputs import require_replaceable
    from sercomp.report.document import REPORT_FILES, write_report
    from sercomp.report.tables import readable

    require_replaceable(*(arguments.out.expanduser() / name for name in REPORT_FILES))
    evaluation = evaluate(
        arguments.sources,
        arguments.targets,
        arguments.methods,
        scenario=arguments.scenario,
        encoder=encoder_choice(arguments),
        seeds=arguments.seeds,
        budget=arguments.budget,
        benchmark_only=arguments.benchmark_only,
        emotions=arguments.emotions or FOUR_EMOTIONS,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
        resume=not arguments.fresh,
    )
    report = write_report(evaluation, arguments.out)
    notes = list(evaluation.notes)
    if len(notes) > _NOTES_SHOWN:
        notes[_NOTES_SHOWN:] = [f"The report has {len(notes) - _NOTES_SHOWN} more notes."]
    print(readable(evaluation.summary()).to_string(index=False), *notes, f"Wrote {report}", sep="\n")
