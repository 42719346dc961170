"""Ensemble feature selection at several budgets of labels, against simpler uses of the same labels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sercomp.evaluation.results import Evaluation
from sercomp.evaluation.scenarios import Transfer
from sercomp.features.featureset import FeatureSet
from sercomp.methods.ensemble import EnsembleSelection
from sercomp.methods.ensemble.feature_pool import PAPER_SIZE, FeaturePool
from sercomp.methods.ensemble.voting import STRATEGIES, labelling_order
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.studies.runner import FOUR_LAYERS, Study
from sercomp.studies.tables import Tables, leads, scores

SOURCES = ("emodb", "ravdess", "tess")
BASELINE = "source-selected"
ABLATION_BUDGET = 100


class Unselected(BaseEstimator):
    """The same ensemble with features dealt to its members at random."""

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: np.ndarray, speaker: np.ndarray) -> Self:
        pool = FeaturePool(X, y, corpus, speaker, random_state=self.random_state)
        drawn = np.random.default_rng(self.random_state).choice(len(pool.columns), pool.size, replace=False)
        self.classes_, self.ensemble_ = pool.classes, pool.trained(drawn)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.ensemble_.decide(X)]


class Retrained(BaseEstimator):
    """The single SVM trained again, at the same penalty, with the clips that ``random`` labels as one more corpus."""

    access = "labelled"

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def fit(
        self, X: np.ndarray, y: np.ndarray, corpus: np.ndarray, X_target: np.ndarray, annotate: Callable, budget: int
    ) -> Self:
        rows = labelling_order("random", None, X_target, self.random_state)[:budget]
        both = np.vstack([X, X_target[rows]]), np.r_[y, annotate(rows)], np.r_[corpus, ["target"] * budget]
        self.svm_ = LeastSquaresSVM(LeastSquaresSVM().fit(X, y, corpus).penalty_).fit(*both)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.svm_.predict(X)


@dataclass(frozen=True, kw_only=True)
class BudgetStudy(Study):
    """The strategies run at every budget, and its ``methods`` at one. Single SVMs run on one block, if it is named."""

    budgets: tuple[int, ...]
    single_svm_block: str | None = None


def member_recalls(fitted: EnsembleSelection, clips: FeatureSet) -> pd.DataFrame:
    """The mean recall of each emotion by the members that favour each emotion."""
    classes = fitted.classes_
    right = pd.DataFrame(classes[fitted.committee_.scores(clips.X).argmax(axis=2)] == clips.y)
    by_member = right.T.groupby(clips.y).mean().T
    recalls = by_member.groupby(classes[by_member.index % len(classes)]).mean()
    return recalls.rename_axis(index="Members that favour", columns="Emotion of the clip")


def _tables(study: BudgetStudy) -> Tables:
    unlabelled = study.evaluate({BASELINE: EnsembleSelection("source"), "unselected": Unselected()})
    pairs = [(strategy, other) for other in (BASELINE, "random") for strategy in STRATEGIES if strategy != other]
    pairs.append((BASELINE, "unselected"))
    curves, paired = [], []
    for budget in study.budgets:
        methods = {strategy: EnsembleSelection(strategy) for strategy in STRATEGIES}
        if budget == ABLATION_BUDGET:
            methods |= study.estimators
        parts = [unlabelled, study.evaluate(methods, budget=budget).where(method=list(methods))]
        if study.single_svm_block:
            transfers = study.transfers(study.features.with_blocks(study.single_svm_block))
            parts.append(study.evaluate({"full": "full", "retrained": Retrained()}, transfers, budget=budget))
        evaluation = Evaluation.join(parts)
        rivals = [name for name in evaluation.methods if name not in (*STRATEGIES, BASELINE)]
        curves.append(scores(evaluation).assign(budget=budget))
        paired.append(leads(evaluation, [*pairs, *(("random", rival) for rival in rivals)]).assign(budget=budget))
    yield study.name, pd.concat(curves)
    yield f"{study.name}-paired", pd.concat(paired)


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
    methods={"overlapping": EnsembleSelection("random", size=(4, PAPER_SIZE[1]), disjoint=False)},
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
