"""What the ensemble studies and their chapter share. A seed's runs all draw on one `FeaturePool`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from sercomp.evaluation.guards import require_separate
from sercomp.evaluation.trial import labelling_halves
from sercomp.features.featureset import FeatureSet
from sercomp.methods.committee import STRATEGIES, labelling_order
from sercomp.methods.feature_pool import FeaturePool
from sercomp.studies._runs import leads, run_table, scores

SOURCES, TARGETS = ("emodb", "ravdess", "tess"), ("cremad", "nemo")
BASELINE = "source-selected"
#: Takes a half's pool and its clips to test, and gives the latter's labels.
Learner = Callable[[FeatureSet, FeatureSet], np.ndarray]


def pool_of(sources: FeatureSet, seed: int, **settings: object) -> FeaturePool:
    groups = sources.column("corpus"), sources.column("person")
    return FeaturePool(sources.X, sources.y, *groups, random_state=seed, **settings)  # type: ignore[arg-type]


def by_halves(learner: Learner, method: str, target: FeatureSet, seed: int, budget: int) -> pd.DataFrame:
    """Label within each half of the target's speakers and test on the other, as `evaluate` does."""
    predicted = np.empty(len(target), object)
    for pool, tested in labelling_halves(target, seed, budget):
        predicted[tested] = learner(target.take(pool), target.take(tested))
    return run_table(target, predicted, method, "labelled", seed=seed, budget=budget)


def select_and_vote(
    features: FeaturePool, strategy: str, seed: int, budget: int, pool: FeatureSet, tested: FeatureSet
) -> np.ndarray:
    judge = None if strategy == "random" else features.source_committee
    rows = labelling_order(strategy, judge, pool.X, seed)[:budget]
    return features.classes[features.committee(pool.X[rows], pool.y[rows]).decide(tested.X)]


def budget_runs(
    sources: FeatureSet, targets: Sequence[FeatureSet], budgets: Sequence[int], seeds: int
) -> Iterator[pd.DataFrame]:
    """The predictions of the three strategies at each budget, and of two ensembles that take no labels."""
    for target in targets:
        require_separate(sources, target)
    for seed in range(seeds):
        features = pool_of(sources, seed)
        drawn = np.random.default_rng(seed).choice(len(features.columns), features.size, replace=False)
        unlabelled = {BASELINE: features.source_committee, "unselected": features.trained(drawn)}
        for target in targets:
            for name, committee in unlabelled.items():
                predicted = features.classes[committee.decide(target.X)]
                yield run_table(target, predicted, name, "none", seed=seed, budget=0)
            for budget in budgets:
                for strategy in STRATEGIES:
                    learner = partial(select_and_vote, features, strategy, seed, budget)
                    yield by_halves(learner, strategy, target, seed, budget)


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
