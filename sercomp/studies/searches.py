"""Long searches on layer 6 of Whisper-small, from the English corpora to EmoDB and nEMO: 250 generations of 40 masks,
five seeds each. Along the way the best mask so far gets a least-squares SVM on all the sources, at the penalty tuned
for all features, and is scored on the targets. Those scores steer nothing.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import joblib
import numpy as np
import pandas as pd

from sercomp.evaluation.guards import require_separate
from sercomp.evaluation.metrics import stability
from sercomp.evaluation.scenarios import ENGLISH
from sercomp.evaluation.statistics import FEWEST_SEEDS
from sercomp.features.featureset import FeatureSet, concatenate
from sercomp.features.load import load_features
from sercomp.methods.contract import seeded
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.registry import make_method
from sercomp.methods.selection.fitness import GramScorer
from sercomp.methods.selection.selectors import GeneralizationSelector
from sercomp.methods.splits import Fold


def selector_of(method: str, **settings: object) -> GeneralizationSelector:
    """The selection step of a named method, with some settings changed."""
    return make_method(method)["select"].set_params(**settings)


def target_scorer(sources: FeatureSet, targets: FeatureSet) -> GramScorer:
    """Scores masks on each target after training on all the sources. For looking at a search, never for steering it."""
    require_separate(sources, targets)
    both = concatenate([sources, targets])
    corpus = both.column("corpus")
    fold = Fold(np.arange(len(sources)), tuple(np.flatnonzero(corpus == name) for name in targets.corpora))
    penalty = LeastSquaresSVM().fit(sources.X, sources.y, sources.column("corpus"), sources.column("person")).penalty_
    return GramScorer(both.X, both.y, [fold], corpus, penalty=penalty)


def search_curve(selector: GeneralizationSelector, on_targets: GramScorer) -> pd.DataFrame:
    """The fitness and the targets' UAR of the best mask so far, at up to 30 generations, closest at the start."""
    generations = np.unique(np.geomspace(1, selector.generations + 1, 30).round().astype(int)) - 1
    masks = np.array([selector.history_[generation].mask for generation in generations])
    return pd.DataFrame(
        {
            "evaluations": (generations + 1) * selector.population,
            "fitness": [selector.history_[generation].fitness for generation in generations],
            "target_uar": on_targets(masks).mean(axis=1),
            "all_features_uar": on_targets(np.ones_like(masks[:1])).mean(),
            "n_features": masks.sum(axis=1),
        }
    )


def trace_searches(
    selectors: Mapping[str, GeneralizationSelector], sources: FeatureSet, targets: FeatureSet, seeds: Sequence[int]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the course of each search by generation, and how far each method's final masks agree."""
    runs = list(product(selectors, seeds))
    side = (sources.X, sources.y, sources.column("corpus"), sources.column("person"))
    fitted = joblib.Parallel(-1)(joblib.delayed(seeded(selectors[name], seed).fit)(*side) for name, seed in runs)
    on_targets = target_scorer(sources, targets)
    courses = [
        search_curve(selector, on_targets).assign(method=name, seed=seed)
        for (name, seed), selector in zip(runs, fitted, strict=True)
    ]
    final = np.array([selector.support_ for selector in fitted]).reshape(len(selectors), len(seeds), -1)
    agreement = [stability(masks) if len(seeds) > 1 else np.nan for masks in final]
    return pd.concat(courses, ignore_index=True), pd.DataFrame({"method": list(selectors), "stability": agreement})


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    names = ("standard-ga", "generalization-ga", "generalization-pso")
    selectors = {name: selector_of(name, generations=250) for name in names}
    courses, agreement = trace_searches(
        selectors, load_features(ENGLISH), load_features(["emodb", "nemo"]), range(FEWEST_SEEDS)
    )
    yield "searches", courses
    yield "searches-stability", agreement
