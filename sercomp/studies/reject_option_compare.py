"""The reject option on ComParE features, as in the poster, beside Whisper's on the same clips: CREMA-D's benchmark
clips, with the listeners' plurality among four emotions as the truth and their vote shares as soft labels. Five folds
of speakers, each with its own seed. Intervals resample speakers.
"""

from collections.abc import Iterator

import pandas as pd

from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.features.encoder import DEFAULT_ENCODER
from sercomp.features.load import load_features
from sercomp.studies.reject_option import answer_folds, as_heard, coverage_curves


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    tables = []
    for name, encoder in (("Whisper", DEFAULT_ENCODER), ("ComParE", "compare")):
        heard = as_heard(load_features("cremad", encoder, benchmark_only=True), FOUR_EMOTIONS)
        tables.append(coverage_curves(answer_folds(heard, soft=True)).assign(features=name, clips=len(heard)))
    yield "reject-compare", pd.concat(tables).query("coverage in (1, 0.75, 0.5)")
