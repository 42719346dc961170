"""Supervised adaptation with the poster's selection, on ComParE and on Whisper features of the benchmark clips, leaving
one corpus out. Correlation ranking keeps 500 features and CFS 50, both on the sources; 50 random features are the
control. Eighty clips from half of the target's speakers are labelled and the other half is tested, then the halves
swap. Five seeds; intervals resample speakers and seeds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from sercomp.evaluation.results import MEAN
from sercomp.evaluation.scenarios import ACTED, transfers_of
from sercomp.evaluation.statistics import FEWEST_SEEDS
from sercomp.features.encoder import DEFAULT_ENCODER
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import load_features
from sercomp.methods.cfs import CorrelationSelector
from sercomp.methods.contract import fit_with
from sercomp.methods.selection.selectors import RandomSelector
from sercomp.studies._runs import leads, scores
from sercomp.studies.supervised_adaptation import POSTER_BUDGET, SCHEME_PAIRS, TASKS, Adaptation, as_task


def _predictions(features: FeatureSet, selector: Any, seeds: Sequence[int]) -> Iterator[pd.DataFrame]:
    for names in transfers_of("leave-one-out"):
        sources, target = (features.where(corpus=side) for side in names)
        kept = fit_with(selector, sources.X, sources.y, corpus=sources.column("corpus")).get_support()
        sources, target = (replace(side, blocks={"kept": side.X[:, kept]}) for side in (sources, target))
        adaptation = Adaptation(sources, target, seeds)
        yield from (adaptation.unadapted(), adaptation.adapted(POSTER_BUDGET))


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    seeds, plain, paired = range(FEWEST_SEEDS), [], []
    for name, encoder in (("ComParE", "compare"), ("Whisper", DEFAULT_ENCODER)):
        features = load_features([*ACTED, "urdu"], encoder, benchmark_only=True)
        runs = {
            (task, "CFS"): list(_predictions(as_task(features, task), CorrelationSelector(), seeds)) for task in TASKS
        }
        runs["four emotions", "random"] = [
            table for seed in seeds for table in _predictions(features, RandomSelector(50, seed), [seed])
        ]
        for (task, selection), predictions in runs.items():
            labels = {"features": name, "selection": selection, "task": task, "budget": POSTER_BUDGET}
            plain.append(scores(pd.concat(predictions)).assign(**labels))
            paired.append(leads(pd.concat(predictions), SCHEME_PAIRS).assign(**labels))
    for name, tables in (("supervised-features", plain), ("supervised-features-paired", paired)):
        table = pd.concat(tables)
        yield name, table[table["target"] == MEAN]
