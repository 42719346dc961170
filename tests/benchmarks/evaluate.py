"""The evaluate command from a cold process, on the pack."""

import subprocess
import sys
import tempfile

import pandas as pd

from tests.benchmarks._timing import timed

COMMAND = "evaluate --sources ravdess,cremad,tess --targets emodb --methods full,generalization-ga --seeds 1"


def run():
    with tempfile.TemporaryDirectory() as out:
        arguments = [sys.executable, "-m", "sercomp", *COMMAND.split(), "--fresh", "--out", out]
        seconds, _ = timed(lambda: subprocess.run(arguments, check=True, capture_output=True))
        scores = pd.read_csv(f"{out}/results.csv").set_index("method")["uar"]
    print(f"sercomp {COMMAND}: {seconds:.1f} s; UAR {scores.round(3).to_dict()}")
