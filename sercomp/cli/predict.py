"""Name the emotion in audio files. Long recordings come out as timed segments."""

import atexit
import gc
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sercomp.errors import SercompError

_HEADER = b"path,start,end,emotion,confidence,"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("audio", nargs="+", type=Path, metavar="AUDIO_OR_FOLDER")
    parser.add_argument("--model", type=Path, help="a folder from sercomp train (default: recommended, on the pack)")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="default: print a table")
    parser.add_argument("--min-confidence", type=float, metavar="P", help="abstain below P; guarantees nothing")
    parser.add_argument("--calibrate-on", metavar="CORPUS", help="your own labelled clips, for --risk")
    parser.add_argument("--risk", type=float, metavar="R", help="abstain so that under R of the answers are wrong")
    parser.add_argument(
        "--adapt", action="store_true", help="self-train on these files, if their emotions look evenly mixed"
    )
    parser.add_argument("--device", help="torch device (default: cuda when there is one)")


def run(arguments: Namespace) -> None:
    if (arguments.risk is None) != (arguments.calibrate_on is None):
        raise SercompError("A guarantee needs both --risk and --calibrate-on. Without labels, use --min-confidence.")
    if arguments.risk is not None and (arguments.adapt or arguments.min_confidence is not None):
        raise SercompError("--risk sets its own threshold and does not survive adapting. Use only one of them.")
    if arguments.out:
        _require_replaceable(arguments.out)
    # Torch and transformers load many lasting objects. Searching them for garbage is a sixth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from sercomp.model.prediction import audio_files, predict
    from sercomp.model.storage import load_model
    from sercomp.report.tables import write_csv

    files, model = audio_files(arguments.audio), load_model(arguments.model, arguments.device)
    if arguments.risk is not None:
        model = model.with_guarantee(arguments.calibrate_on, arguments.risk)
    table = predict(files, model, min_confidence=arguments.min_confidence, adapt=arguments.adapt)
    table = table.round({"start": 3, "end": 3})
    if model.guarantee:
        print(model.guarantee, file=sys.stderr)
    if arguments.out:
        write_csv(table, arguments.out)
        print(f"Wrote {arguments.out}: {table['emotion'].notna().sum()} of {len(table)} rows have an emotion.")
    else:
        shown = table if table["note"].any() else table.drop(columns="note")
        print(shown.to_string(index=False, na_rep="-", float_format="{:.2f}".format))


def _require_replaceable(path: Path) -> None:
    """Only earlier predictions are replaced, because a slip of the hand could name a recording or a manifest."""
    if path.exists() and not path.is_file():
        raise SercompError(f"{path} is not a file. Give --out a name such as emotions.csv.")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if _HEADER not in file.readline(200):
                raise SercompError(f"{path} exists and holds no earlier predictions. Choose another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.parent).close()
