"""The batches of the study adapting, in other settings: leaving one corpus out on layer 12 of Whisper-medium, and from
each single acted source to every other corpus on Whisper-small. The recipe was fixed before it was scored in either,
except that it declines sources with under four speakers. Each of five seeds draws four batches of each kind for the
first, and two for the second. Intervals are over the batches.
"""

from collections.abc import Iterator

import pandas as pd

from sercomp.evaluation.scenarios import ACTED
from sercomp.features.load import load_features
from sercomp.features.pack import LARGER_ENCODER
from sercomp.studies._runs import leaving_one_out, split_transfer
from sercomp.studies.adapting import batch_changes


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    names = [*ACTED, "urdu"]
    tables = {"Whisper-medium": batch_changes(leaving_one_out(load_features(names, LARGER_ENCODER)))}
    features = load_features(names)
    for source in ACTED:
        transfers = [split_transfer(features, [source], name) for name in names if name != source]
        tables[f"{source} alone"] = batch_changes(transfers, draws=2)
    table = pd.concat(tables, names=["setting"]).reset_index("setting")
    yield "adapting-elsewhere", table.drop(columns=["method", "baseline"]).round(4)
