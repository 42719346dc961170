"""Each selection method at its defaults, with five seeds, on layer 6 of Whisper-small: every corpus in turn is the
target of the other acted corpora, all complete. The cross-studio and cross-condition scenarios are rows of this one.
"""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from sercomp.corpora.locate import read_corpus
from sercomp.evaluation.scenarios import SCENARIOS
from sercomp.features.load import is_benchmark
from sercomp.studies._selection import compare_selections, only, tables_of


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    read_corpus("urdu")  # Without it the scenario would run on five corpora and replace a table of six.
    evaluation = compare_selections("leave-one-out")
    yield from tables_of("leave-one-out", evaluation)
    for scenario in ("cross-studio", "cross-condition"):
        targets = [target for transfer in SCENARIOS[scenario] for target in transfer.targets]
        yield from tables_of(scenario, only(evaluation, "target", targets))

    predictions = evaluation.predictions
    benchmark = predictions[is_benchmark(predictions.assign(corpus=predictions["target"]))]
    columns = ["target", "method", "access", "uar", "low", "high", "speakers", "seeds", "note"]
    yield "leave-one-out-benchmark", replace(evaluation, predictions=benchmark).summary()[columns]
