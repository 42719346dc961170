"""What a long search gains on the sources, beside what it gains on the targets."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sercomp.evaluation.guards import require_separate
from sercomp.evaluation.metrics import stability
from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.results import Evaluation
from sercomp.features.featureset import FeatureSet, concatenate
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.registry import make_method
from sercomp.methods.selection.fitness import GramScorer
from sercomp.methods.selection.pipelines import select_then_classify
from sercomp.methods.selection.selectors import GeneralizationSelector
from sercomp.methods.splits import Fold
from sercomp.studies.runner import FROM_ENGLISH, Study
from sercomp.studies.tables import Tables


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


def _search_curve(selector: GeneralizationSelector, on_targets: GramScorer) -> pd.DataFrame:
    """The fitness and the targets' UAR of the best mask so far, at up to 30 generations, closest at the start."""
    generations = np.unique(np.geomspace(1, selector.generations + 1, 30).round().astype(int)) - 1
    masks = np.array([selector.history_[generation].mask for generation in generations])
    return pd.DataFrame({"evaluations": (generations + 1) * selector.population}).assign(
        fitness=[selector.history_[generation].fitness for generation in generations],
        target_uar=on_targets(masks).mean(axis=1),
        all_features_uar=on_targets(np.ones_like(masks[:1])).mean(),
        n_features=masks.sum(axis=1),
    )


def search_curves(fitted: Mapping[str, Sequence[Any]], sources: FeatureSet, targets: FeatureSet) -> pd.DataFrame:
    """The curves of each method's searches, of which there is one for each seed."""
    on_targets = target_scorer(sources, targets)
    curves = [
        _search_curve(selector, on_targets).assign(method=name, seed=seed)
        for name, selectors in fitted.items()
        for seed, selector in enumerate(selectors)
    ]
    return pd.concat(curves, ignore_index=True)


def fitted_selectors(evaluation: Evaluation, method: str) -> list[Any]:
    """A method's selector for each seed, from one transfer whose models were kept."""
    by_seed = {seed: model for (_, _, seed), model in evaluation.where(method=method).models.items()}
    return [model["select"] for model in by_seed.values()]


def trace_searches(
    selectors: Mapping[str, GeneralizationSelector], sources: FeatureSet, targets: FeatureSet, seeds: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the curve of each search, and how far each method's final masks agree."""
    methods = {name: select_then_classify(selector) for name, selector in selectors.items()}
    evaluation = evaluate(sources, targets, methods, seeds=seeds, measure_gap=False, keep_models=True)
    fitted = {name: fitted_selectors(evaluation, name) for name in selectors}
    masks = (np.array([selector.support_ for selector in own]) for own in fitted.values())
    agreement = [stability(own) if len(own) > 1 else np.nan for own in masks]
    return search_curves(fitted, sources, targets), pd.DataFrame({"method": list(selectors), "stability": agreement})


def _tables(study: Study) -> Tables:
    selectors = {name: selector_of(name, generations=250) for name in study.methods}
    tables = trace_searches(selectors, *next(study.transfers()), study.seeds)
    return zip(("searches", "searches-stability"), tables, strict=True)


SEARCHES = Study(
    "searches",
    """Long searches on layer 6 of Whisper-small, from the English corpora to EmoDB and nEMO: 250 generations of 40
    masks, five seeds each. Along the way the best mask so far gets a least-squares SVM on all the sources, at the
    penalty tuned for all features, and is scored on the targets. Those scores steer nothing.""",
    _tables,
    methods=("standard-ga", "generalization-ga", "generalization-pso"),
    scenario=FROM_ENGLISH,
)
