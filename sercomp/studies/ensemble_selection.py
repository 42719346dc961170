"""Ensembles of 40 SVMs with 40 features each, from layers 4 to 7 of Whisper-small, with five seeds. They train on all
of EmoDB, RAVDESS and TESS, and are tested on the benchmark clips of CREMA-D and nEMO. Each half of a target's speakers
is in turn the pool to label and the test set. The random subset is one SVM on 1,600 of the same features; `full` and
`retrained` are one SVM on layer 6, and the latter trains on the randomly labelled clips as one more corpus. The
`overlapping` ensemble lets members share features, which leaves one distinct member for each class.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from sercomp.evaluation.protocol import CONTROL, evaluate
from sercomp.evaluation.statistics import FEWEST_SEEDS
from sercomp.features.encoder import EncoderChoice
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import load_features
from sercomp.features.pack import PACKED_LAYERS
from sercomp.methods.ensemble.feature_pool import PAPER_SIZE
from sercomp.methods.ensemble.voting import labelling_order
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.selection.pipelines import random_subset
from sercomp.studies import _ensemble as shared
from sercomp.studies._runs import for_each_seed, run_table

BUDGETS = (20, 50, 100, 200)
ABLATION_BUDGET = 100


def retrained_runs(
    sources: FeatureSet, targets: Sequence[FeatureSet], budgets: Sequence[int], seeds: int
) -> Iterator[pd.DataFrame]:
    """The single SVM without labels, and trained again, at the same penalty, with those that `random` draws."""
    corpus = sources.column("corpus")
    full = LeastSquaresSVM().fit(sources.X, sources.y, corpus, sources.column("person"))

    def retrain(seed: int, budget: int, pool: FeatureSet, tested: FeatureSet) -> np.ndarray:
        new = pool.take(labelling_order("random", None, pool.X, seed)[:budget])
        both = np.vstack([sources.X, new.X]), np.r_[sources.y, new.y], np.r_[corpus, new.column("corpus")]
        return LeastSquaresSVM(full.penalty_).fit(*both).predict(tested.X)

    for target in targets:
        yield for_each_seed(run_table(target, full.predict(target.X), "full", "none", budget=0), seeds)
        for seed in range(seeds):
            for budget in budgets:
                yield shared.by_halves(partial(retrain, seed, budget), "retrained", target, seed, budget)


def control_runs(sources: FeatureSet, targets: Sequence[FeatureSet]) -> pd.DataFrame:
    control = {CONTROL: random_subset(PAPER_SIZE[0] * PAPER_SIZE[1])}
    return evaluate(sources, targets, control, measure_gap=False, jobs=1).predictions.assign(budget=0)


def overlapping_runs(sources: FeatureSet, targets: Sequence[FeatureSet]) -> Iterator[pd.DataFrame]:
    for seed in range(FEWEST_SEEDS):
        features = shared.pool_of(sources, seed, size=(len(set(sources.y)), PAPER_SIZE[1]), disjoint=False)
        learner = partial(shared.select_and_vote, features, "random", seed, ABLATION_BUDGET)
        yield from (shared.by_halves(learner, "overlapping", target, seed, ABLATION_BUDGET) for target in targets)


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    layers = EncoderChoice(layers=PACKED_LAYERS)
    sources = load_features(shared.SOURCES, layers)
    targets = [load_features(name, layers, benchmark_only=True) for name in shared.TARGETS]
    middle, *middle_targets = (side.with_blocks("layer6.mean") for side in (sources, *targets))
    predictions = pd.concat(
        [
            shared.budget_runs(sources, targets, BUDGETS, FEWEST_SEEDS),
            *overlapping_runs(sources, targets),
            *retrained_runs(middle, middle_targets, BUDGETS, FEWEST_SEEDS),
            control_runs(sources, targets),
        ]
    )
    yield "ensemble-selection", shared.budget_curves(predictions)
    rivals = ("unselected", CONTROL, "full", "retrained", "overlapping")
    yield "ensemble-selection-paired", shared.budget_leads(predictions, [("random", rival) for rival in rivals])
