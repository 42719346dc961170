"""The recommended way to adapt: self-train on the unlabelled target, and decline when that looks unsafe."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import validate_data

from sercomp.methods.base import FLOATS, Target, checked_clips
from sercomp.methods.linear.blas import one_thread
from sercomp.methods.linear.head import Head
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.self_training.gate import Declined
from sercomp.methods.self_training.label_shift import FEWEST_CLIPS
from sercomp.methods.self_training.pseudo_targets import Sources
from sercomp.methods.self_training.search import AdaptationPlan, choose_plan
from sercomp.methods.self_training.solver import SourceSummary, self_train
from sercomp.methods.splits import PerClip

#: Validated on lone voices, the gate takes the speakers of a single emotion for several emotions.
FEWEST_SPEAKERS = 4


@dataclass(frozen=True, eq=False)
class Adapter:
    """Turns unlabelled clips into a classifier for their corpus.

    Attributes:
        sources: What self-training needs of them.
        plan: None when the sources allow no validation, or it showed no gain worth its risk.
    """

    sources: SourceSummary
    plan: AdaptationPlan | None

    def adapt(self, X_target: np.ndarray) -> Head:
        """Return the classifier for these clips, or raise `Declined` with the reason."""
        # A copy of a clip is no further evidence, and would confirm its twin's pseudo-label.
        X_target = np.array(list({row.tobytes(): row for row in X_target}.values()))
        if len(X_target) < FEWEST_CLIPS:
            raise Declined(f"that needs {FEWEST_CLIPS} different clips, and there are {len(X_target)}")
        if self.plan is None:
            raise Declined("no validation on the sources showed a safe gain; train on more corpora or speakers")
        if self.plan.gate is not None:
            self.plan.gate.require_mixed(self.sources.judge.scores(X_target))
        return replace(self_train(self.sources, X_target, self.plan.settings), temperature=self.plan.temperature)


@dataclass(eq=False, repr=False)
class SelfTrainedSVM(ClassifierMixin, BaseEstimator):
    """Self-training on the unlabelled target when that looks safe, and otherwise the unadapted `LeastSquaresSVM`.

    Args:
        assume_even: You know that the target's emotions are about equally common. Skips the label-shift gate,
            and chooses the settings for their gain alone.
        random_state: Seeds the validation on the sources, which chooses the settings.

    Attributes:
        adapter_: Its ``plan`` holds the chosen settings.
        note_: Why it declined to adapt, or an empty string.
    """

    access = "unlabelled"

    assume_even: bool = False
    random_state: int | None = 0

    @one_thread()
    def fit(
        self, X: np.ndarray, y: np.ndarray, corpus: PerClip = None, speaker: PerClip = None, X_target: Target = None
    ) -> Self:
        X, y = validate_data(self, X, y, dtype=FLOATS)
        self.unadapted_ = svm = LeastSquaresSVM(random_state=self.random_state).fit(X, y, corpus, speaker)
        self.classes_ = svm.classes_
        sources, plan = Sources(X, y, corpus, speaker, svm.penalty_), None
        if self.assume_even or speaker is None or len(set(speaker)) >= FEWEST_SPEAKERS:
            rng = np.random.default_rng(self.random_state)
            plan = choose_plan(sources.pseudo_targets(rng), self.assume_even, rng)
        summary = SourceSummary.of(sources.moments(np.arange(len(y))), Head(svm.coef_.T, svm.intercept_))
        self.adapter_ = Adapter(summary, plan)
        return self.adapt(X[:0] if X_target is None else X_target)

    def adapt(self, X_target: np.ndarray) -> Self:
        """Adapt to these clips instead, without going through the sources again."""
        X_target = validate_data(self, X_target, reset=False, ensure_min_samples=0)
        try:
            self.head_, self.note_ = self.adapter_.adapt(X_target), ""
        except Declined as reason:
            self.head_, self.note_ = self.adapter_.sources.judge, f"not adapted: {reason}"
        return self

    def class_scores(self, X: np.ndarray) -> np.ndarray:
        """A clips-by-classes array of scores for target clips."""
        X = checked_clips(self, X)
        return self.head_.scores(X)

    def predict(self, X: np.ndarray, corpus: PerClip = None) -> np.ndarray:
        """Answer for target clips or, when their ``corpus`` is given, for source clips."""
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best] if corpus is None else self.unadapted_.predict(X)
