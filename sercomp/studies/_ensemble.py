"""What the ensemble studies and their chapter share. A seed's runs all draw on one `FeaturePool`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

import joblib
import numpy as np
import pandas as pd

from sercomp.evaluation.guards import require_separate
from sercomp.evaluation.trial import labelling_halves
from sercomp.features.featureset import FeatureSet
from sercomp.methods.ensemble import EnsembleSelection
from sercomp.methods.ensemble.feature_pool import FeaturePool
from sercomp.methods.ensemble.voting import STRATEGIES, labelling_order
from sercomp.studies._runs import leads, run_table, scores

SOURCES, TARGETS = ("emodb", "ravdess", "tess"), ("cremad", "nemo")
BASELINE = "source-selected"
#: Takes a half's pool and its clips to test, and gives the latter's labels.
Learner = Callable[[FeatureSet, FeatureSet], np.ndarray]


def pool_of(sources: FeatureSet, seed: int, **settings: Any) -> FeaturePool:
    groups = sources.column("corpus"), sources.column("person")
    return FeaturePool(sources.X, sources.y, *groups, random_state=seed, **settings)


def by_halves(learner: Learner, method: str, target: FeatureSet, seed: int, budget: int) -> pd.DataFrame:
    """Label within each half of the target's speakers and test on the other, as `evaluate` does."""
    predicted = np.empty(len(target), object)
    for pool, tested in labelling_halves(target, seed, budget):
        predicted[tested] = learner(target.take(pool), target.take(tested))
    return run_table(target, predicted, method, "labelled", seed=seed, budget=budget)


def select_and_vote(
    features: FeaturePool, strategy: str, seed: int, budget: int, pool: FeatureSet, tested: FeatureSet
) -> np.ndarray:
    judge = None if strategy == "random" else features.source_ensemble
    rows = labelling_order(strategy, judge, pool.X, seed)[:budget]
    return features.classes[features.committee(pool.X[rows], pool.y[rows]).decide(tested.X)]


def budget_runs(sources: FeatureSet, targets: Sequence[FeatureSet], budgets: Sequence[int], seeds: int) -> pd.DataFrame:
    """The predictions of the three strategies at each budget, and of two ensembles that take no labels."""
    for target in targets:
        require_separate(sources, target)
    parallel = joblib.Parallel(min(joblib.cpu_count(), seeds))
    return pd.concat(parallel(joblib.delayed(_runs_of_seed)(sources, targets, budgets, seed) for seed in range(seeds)))


def _runs_of_seed(
    sources: FeatureSet, targets: Sequence[FeatureSet], budgets: Sequence[int], seed: int
) -> pd.DataFrame:
    features, tables = pool_of(sources, seed), []
    drawn = np.random.default_rng(seed).choice(len(features.columns), features.size, replace=False)
    unlabelled = {BASELINE: features.source_ensemble, "unselected": features.trained(drawn)}
    for target in targets:
        for name, committee in unlabelled.items():
            predicted = features.classes[committee.decide(target.X)]
            tables.append(run_table(target, predicted, name, "none", seed=seed, budget=0))
        for budget, strategy in product(budgets, STRATEGIES):
            learner = partial(select_and_vote, features, strategy, seed, budget)
            tables.append(by_halves(learner, strategy, target, seed, budget))
    return pd.concat(tables)


def member_recalls(fitted: EnsembleSelection, clips: FeatureSet) -> pd.DataFrame:
    """The mean recall of each emotion by the members that favour each emotion."""
    classes = fitted.classes_
    right = pd.DataFrame(classes[fitted.committee_.scores(clips.X).argmax(axis=2)] == clips.y)
    by_member = right.T.groupby(clips.y).mean().T
    recalls = by_member.groupby(classes[by_member.index % len(classes)]).mean()
    return recalls.rename_axis(index="Members that favour", columns="Emotion of the clip")


def _by_budget(predictions: pd.DataFrame) -> Iterator[tuple[int, pd.DataFrame]]:
    """The runs at each budget, beside those that take no labels."""
    for budget in sorted(set(predictions["budget"]) - {0}):
        yield budget, predictions[predictions["budget"].isin([0, budget])]


def budget_curves(predictions: pd.DataFrame) -> pd.DataFrame:
    """UAR and its interval by target, method and budget. A method without labels is the same at every budget."""
    return pd.concat([scores(runs).assign(budget=budget) for budget, runs in _by_budget(predictions)])


def budget_leads(predictions: pd.DataFrame, more: Iterable[tuple[str, str]] = ()) -> pd.DataFrame:
    """At each budget, every strategy's paired lead over the baseline and over random labelling, and more pairs."""
    pairs = [(strategy, other) for other in (BASELINE, "random") for strategy in STRATEGIES if strategy != other]
    pairs += [(BASELINE, "unselected"), *more]
    return pd.concat(
        leads(runs, [pair for pair in pairs if set(pair) <= set(runs["method"].unique())]).assign(budget=budget)
        for budget, runs in _by_budget(predictions)
    )
