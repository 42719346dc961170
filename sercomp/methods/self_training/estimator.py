"""The two recipes that the book recommends: one that needs nothing of the target, and one that hears it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sercomp.methods.linear.blas import one_thread
from sercomp.methods.linear.head import Head
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.self_training.gate import Declined
from sercomp.methods.self_training.label_shift import FEWEST_CLIPS
from sercomp.methods.self_training.pseudo_targets import Sources
from sercomp.methods.self_training.search import AdaptationPlan, choose_plan
from sercomp.methods.self_training.solver import SourceSummary, self_train

#: Rehearsed on lone voices, the gate takes the speakers of a single emotion for several emotions.
FEWEST_SPEAKERS = 4


@dataclass(frozen=True, eq=False)
class Adapter:
    """Turns unlabelled clips into a classifier for their corpus.

    Attributes:
        sources: What self-training needs of them.
        plan: None when the sources allow no rehearsal, or none showed a gain worth its risk.
    """

    sources: SourceSummary
    plan: AdaptationPlan | None

    @classmethod
    @one_thread()
    def of(cls, sources: Sources, assume_even: bool = False, seed: int | None = 0) -> "Adapter":
        if not assume_even and sources.speaker is not None and len(set(sources.speaker)) < FEWEST_SPEAKERS:
            return cls(sources.summary(), None)
        rng = np.random.default_rng(seed)
        return cls(sources.summary(), choose_plan(sources.pseudo_targets(rng), assume_even, rng))

    def adapt(self, X_target: np.ndarray) -> Head:
        """Return the classifier for these clips, or raise `Declined` with the reason."""
        # A copy of a clip is no further evidence, and would confirm its twin's guess.
        X_target = np.array(list({row.tobytes(): row for row in X_target}.values()))
        if len(X_target) < FEWEST_CLIPS:
            raise Declined(f"that needs {FEWEST_CLIPS} different clips, and there are {len(X_target)}")
        if self.plan is None:
            raise Declined("no rehearsal on the sources showed a safe gain; train on more corpora or speakers")
        if self.plan.gate:
            self.plan.gate.require_mixed(self.sources.judge.scores(X_target))
        return replace(self_train(self.sources, X_target, self.plan.settings), temperature=self.plan.temperature)


def recommended() -> LeastSquaresSVM:
    """All features, with the penalty tuned on left-out source corpora. No addition measured clearly better."""
    return LeastSquaresSVM()


class SelfTrainedSVM(ClassifierMixin, BaseEstimator):
    """Self-training on the unlabelled target when that looks safe, and otherwise `recommended`.

    Args:
        assume_even: You know that the target's emotions are about equally common. Skips the check of the mix, and
            chooses the settings for their gain alone.
        random_state: Seeds the rehearsals on the sources, which choose the settings.

    Attributes:
        adapter_: Its ``plan`` holds the chosen settings.
        note_: Why it declined to adapt, or an empty string.
    """

    access = "unlabelled"
    head_: Head | None

    def __init__(self, assume_even: bool = False, random_state: int | None = 0) -> None:
        self.assume_even = assume_even
        self.random_state = random_state

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        corpus: np.ndarray | None = None,
        speaker: np.ndarray | None = None,
        X_target: np.ndarray | None = None,
    ) -> Self:
        X, y = validate_data(self, X, y, dtype=(np.float64, np.float32))
        self.unadapted_ = recommended().set_params(random_state=self.random_state).fit(X, y, corpus, speaker)
        self.classes_ = self.unadapted_.classes_
        sources = Sources(X, y, corpus, speaker, self.unadapted_.penalty_)
        self.adapter_ = Adapter.of(sources, self.assume_even, self.random_state)
        return self.adapt(X[:0] if X_target is None else X_target)

    def adapt(self, X_target: np.ndarray) -> Self:
        """Adapt to these clips instead, without going through the sources again."""
        X_target = validate_data(self, X_target, reset=False, ensure_min_samples=0)
        try:
            self.head_, self.note_ = self.adapter_.adapt(X_target), ""
        except Declined as reason:
            self.head_, self.note_ = None, f"not adapted: {reason}"
        return self

    def class_scores(self, X: np.ndarray) -> np.ndarray:
        """A clips-by-classes array of scores for target clips."""
        check_is_fitted(self)
        return self.head_.scores(validate_data(self, X, reset=False)) if self.head_ else self.unadapted_.class_scores(X)

    def predict(self, X: np.ndarray, corpus: np.ndarray | None = None) -> np.ndarray:
        """Answer for target clips or, when their ``corpus`` is given, for source clips."""
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best] if corpus is None else self.unadapted_.predict(X)


def self_training() -> SelfTrainedSVM:
    """For a target whose emotions are known to be about equally common."""
    return SelfTrainedSVM(assume_even=True)
