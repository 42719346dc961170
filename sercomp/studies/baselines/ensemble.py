"""Ensemble feature selection at several budgets of labels, against simpler uses of the same labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from sercomp.evaluation.protocol import CONTROL
from sercomp.evaluation.results import Evaluation
from sercomp.evaluation.scenarios import Transfer
from sercomp.evaluation.trial import fit_method
from sercomp.features.featureset import FeatureSet, concatenate
from sercomp.methods.ensemble import EnsembleSelection
from sercomp.methods.ensemble.feature_pool import FeaturePool
from sercomp.methods.ensemble.voting import STRATEGIES, labelling_order
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.selection.pipelines import random_subset
from sercomp.studies.runner import FOUR_LAYERS, Study, halves, on_each_core
from sercomp.studies.tables import Tables, compared, gathered, prediction_rows

SOURCES = ("emodb", "ravdess", "tess")
BASELINE = "source-selected"
ABLATION_BUDGET = 100
#: The method, the clips that it was tested on, its answers, and how many labels it had.
Run = tuple[str, FeatureSet, np.ndarray, int]


@dataclass(frozen=True, kw_only=True)
class BudgetStudy(Study):
    """The strategies run at every budget. If a block is named, so do the ablation and single SVMs on that block."""

    budgets: tuple[int, ...]
    single_svm_block: str | None = None


def member_recalls(fitted: EnsembleSelection, clips: FeatureSet) -> pd.DataFrame:
    """The mean recall of each emotion by the members that favour each emotion."""
    classes = fitted.classes_
    right = pd.DataFrame(classes[fitted.committee_.scores(clips.X).argmax(axis=2)] == clips.y)
    by_member = right.T.groupby(clips.y).mean().T
    recalls = by_member.groupby(classes[by_member.index % len(classes)]).mean()
    return recalls.rename_axis(index="Members that favour", columns="Emotion of the clip")


def _selected(features: FeaturePool, how: str, target: FeatureSet, budgets: Sequence[int], seed: int) -> Iterator[Run]:
    judge = None if how == "random" else features.source_ensemble
    for (pool, tested), budget in product(halves(target, seed, max(budgets)), budgets):
        labelled = pool.take(labelling_order(how, judge, pool.X, seed)[:budget])
        yield how, tested, features.classes[features.ensemble(labelled.X, labelled.y).decide(tested.X)], budget


def _single_svms(sources: FeatureSet, target: FeatureSet, budgets: Sequence[int], seed: int) -> Iterator[Run]:
    """The SVM without labels, and trained again at the same penalty with those that ``random`` draws."""
    full = fit_method(LeastSquaresSVM(), sources, seed)
    yield "full", target, full.predict(target.X), 0
    for (pool, tested), budget in product(halves(target, seed, max(budgets)), budgets):
        both = concatenate([sources, pool.take(labelling_order("random", None, pool.X, seed)[:budget])])
        yield "retrained", tested, fit_method(LeastSquaresSVM(full.penalty_), both, seed).predict(tested.X), budget


def _predictions(study: BudgetStudy, sources: FeatureSet, targets: FeatureSet, seed: int) -> pd.DataFrame:
    """A seed's runs. They are made beside `evaluate`, which would prepare the sources anew for each ensemble."""
    known = sources.X, sources.y, sources.column("corpus"), sources.column("person")
    features, runs = FeaturePool(*known, random_state=seed), list[Run]()
    drawn = np.random.default_rng(seed).choice(len(features.columns), features.size, replace=False)
    control = fit_method(random_subset(drawn.size), sources, seed)
    if block := study.single_svm_block:
        shared = FeaturePool(*known, size=(len(features.classes), features.size[1]), disjoint=False, random_state=seed)
    for target in (targets.where(corpus=name) for name in targets.corpora):
        for name, ensemble in ((BASELINE, features.source_ensemble), ("unselected", features.trained(drawn))):
            runs.append((name, target, features.classes[ensemble.decide(target.X)], 0))
        for strategy in STRATEGIES:
            runs += _selected(features, strategy, target, study.budgets, seed)
        if block:
            runs += [("overlapping", *run[1:]) for run in _selected(shared, "random", target, [ABLATION_BUDGET], seed)]
            runs += _single_svms(sources.with_blocks(block), target.with_blocks(block), study.budgets, seed)
        runs.append((CONTROL, target, control.predict(target.X), 0))
    return pd.concat(
        prediction_rows(tested, predicted, name, "labelled" if budget else "none", seed).assign(budget=budget)
        for name, tested, predicted, budget in runs
    )


def _tables(study: BudgetStudy) -> Tables:
    sides = next(study.transfers())
    predictions = pd.concat(on_each_core(_predictions, ((study, *sides, seed) for seed in range(study.seeds))))
    pairs = [(strategy, other) for other in (BASELINE, "random") for strategy in STRATEGIES if strategy != other]
    parts: list = []
    for budget in study.budgets:
        evaluation = Evaluation.from_predictions(predictions[predictions["budget"].isin([0, budget])])
        rivals = [("random", name) for name in evaluation.methods if name not in (*STRATEGIES, BASELINE)]
        parts += compared(study.name, evaluation, [*pairs, (BASELINE, "unselected"), *rivals], budget=budget)
    return gathered(parts)


ON_WHISPER = BudgetStudy(
    "ensemble-selection",
    """Ensembles of 40 SVMs with 40 features each, from layers 4 to 7 of Whisper-small, with five seeds. They train on
    all of EmoDB, RAVDESS and TESS, and are tested on the benchmark clips of CREMA-D and nEMO. Each half of a target's
    speakers is in turn the pool to label and the test set. The random subset is one SVM on 1,600 of the same features;
    `full` and `retrained` are one SVM on layer 6, and the latter trains on the randomly labelled clips as one more
    corpus. The `overlapping` ensemble lets members share features, which leaves one distinct member for each class.""",
    _tables,
    scenario=[Transfer(SOURCES, ("cremad", "nemo"))],
    encoder=FOUR_LAYERS,
    benchmark="targets",
    budgets=(20, 50, 100, 200),
    single_svm_block="layer6.mean",
)
ON_COMPARE = BudgetStudy(
    "ensemble-selection-compare",
    """Ensembles of 40 SVMs with 40 features each, from openSMILE's 6,373 ComParE features filtered to 3,000, with five
    seeds. They train on the benchmark clips of EmoDB, RAVDESS and TESS, and are tested on those of CREMA-D. Each half
    of its speakers is in turn the pool to label and the test set. The random subset is one SVM on 1,600 of the
    6,373.""",
    _tables,
    scenario=[Transfer(SOURCES, ("cremad",))],
    encoder="compare",
    benchmark="both",
    budgets=(20, 200),
)
