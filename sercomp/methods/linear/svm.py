"""The final classifier: a linear least-squares SVM that tunes its own penalty on the sources."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sercomp.errors import SercompError
from sercomp.methods.linear.blas import one_thread
from sercomp.methods.linear.gram import Moments, balanced_weights
from sercomp.methods.splits import as_groups, hold_out_speakers

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_SPEAKER_DRAWS = 3


class LeastSquaresSVM(ClassifierMixin, BaseEstimator):
    """One-against-rest least-squares SVM on standardised features, with corpora and classes weighted equally.

    Args:
        penalty: The weight of ``|w|^2`` against the weighted mean squared error. Of several, the one with
            the best UAR on left-out source corpora is taken, or on held-out speakers when there is one corpus.
        random_state: Seeds the choice of held-out speakers.

    Attributes:
        penalty_: The penalty in use.
        validation_uar_: The score of each candidate penalty, when there was a choice.
    """

    def __init__(self, penalty: float | Sequence[float] = PENALTIES, random_state: int | None = 0) -> None:
        self.penalty = penalty
        self.random_state = random_state

    @one_thread()
    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        corpus: np.ndarray | None = None,
        speaker: np.ndarray | None = None,
    ) -> Self:
        X, y = validate_data(self, X, y, dtype=(np.float64, np.float32))
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise SercompError(f"The training clips are all of one class, {self.classes_[0]}.")
        penalties = np.sort(np.atleast_1d(self.penalty))
        if penalties[0] <= 0:
            raise SercompError(f"The penalty must be above 0, not {penalties[0]}.")
        corpus = as_groups(corpus, len(y))
        members = [corpus == group for group in range(corpus.max() + 1)]
        parts = [self._moments(X[rows], codes[rows]) for rows in members]

        trials = []
        if len(penalties) > 1 and len(parts) > 1:
            trials = [(Moments.mixture(parts[:i] + parts[i + 1 :]), rows) for i, rows in enumerate(members)]
        elif len(penalties) > 1:
            rng = np.random.default_rng(self.random_state)
            speaker = np.arange(len(y)) if speaker is None else np.asarray(speaker)
            draws = [hold_out_speakers(codes, speaker, corpus, 0.25, rng) for _ in range(_SPEAKER_DRAWS)]
            trials = [(self._moments(X[~held], codes[~held]), held) for held in draws if held.any()]
        self.penalty_ = float(penalties[len(penalties) // 2])
        if trials:
            scores = np.mean([_uar_by_penalty(part, X[rows], codes[rows], penalties) for part, rows in trials], 0)
            self.validation_uar_ = dict(zip(penalties.tolist(), scores.tolist(), strict=True))
            # Of equal scores the strongest penalty wins.
            self.penalty_ = float(penalties[::-1][scores[::-1].argmax()])

        weights, self.intercept_ = Moments.mixture(parts).solve(self.penalty_)
        self.coef_ = weights.T
        return self

    def _moments(self, X: np.ndarray, codes: np.ndarray) -> Moments:
        return Moments.of(X, codes, len(self.classes_), balanced_weights(codes))

    def class_scores(self, X: np.ndarray) -> np.ndarray:
        """A clips-by-classes array of scores, also for two classes."""
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        scores = self.class_scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]


def _uar_by_penalty(moments: Moments, X: np.ndarray, codes: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    weights, intercepts = zip(*(moments.solve(penalty) for penalty in penalties), strict=True)
    scores = (X @ np.hstack(weights) + np.hstack(intercepts)).reshape(len(X), len(penalties), -1)
    return balanced_weights(codes) @ (scores.argmax(axis=2) == codes[:, None])
