"""Name the emotion in audio files. Long recordings come out as timed segments."""

import atexit
import gc
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sercomp.cli._options import add_device_options
from sercomp.errors import SercompError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("audio", nargs="+", type=Path, metavar="AUDIO_OR_FOLDER")
    parser.add_argument("--model", type=Path, help="a folder from sercomp train (default: recommended, on the pack)")
    parser.add_argument("--out", type=Path, metavar="FILE", help="a .csv, .tsv or .xlsx file (default: print a table)")
    parser.add_argument("--min-confidence", type=float, metavar="P", help="abstain below P; guarantees nothing")
    parser.add_argument("--calibrate-on", metavar="CORPUS", help="your own labelled clips, for --risk")
    parser.add_argument("--risk", type=float, metavar="R", help="abstain so that under R of the answers are wrong")
    parser.add_argument(
        "--adapt", action="store_true", help="self-train on these files, if their emotions look evenly mixed"
    )
    add_device_options(parser)


def run(arguments: Namespace) -> None:
    if (arguments.risk is None) != (arguments.calibrate_on is None):
        raise SercompError("A guarantee needs both --risk and --calibrate-on. Without labels, use --min-confidence.")
    if arguments.risk is not None and (arguments.adapt or arguments.min_confidence is not None):
        raise SercompError("--risk sets its own threshold and does not survive adapting. Use only one of them.")
    # Torch and pandas load many lasting objects. Searching them for garbage is a sixth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from sercomp.model.prediction import audio_files, predict
    from sercomp.model.storage import load_model
    from sercomp.report.spreadsheets import require_table_file, write_table

    if arguments.out:
        require_table_file(arguments.out)
    files, model = audio_files(arguments.audio), load_model(arguments.model, arguments.device, arguments.precision)
    if arguments.risk is not None:
        model = model.with_guarantee(arguments.calibrate_on, arguments.risk)
    table = predict(files, model, min_confidence=arguments.min_confidence, adapt=arguments.adapt)
    table = table.round({"start": 3, "end": 3})
    if model.guarantee:
        print(model.guarantee, file=sys.stderr)
    if arguments.out:
        write_table(table, arguments.out)
        print(f"Wrote {arguments.out}: {table['emotion'].notna().sum()} of {len(table)} rows have an emotion.")
    else:
        shown = table.assign(channel=table["channel"].astype("string").fillna(""))
        shown = shown.drop(columns=[name for name in ("note", "channel") if not shown[name].str.len().any()])
        print(shown.to_string(index=False, na_rep="-", float_format="{:.2f}".format))
