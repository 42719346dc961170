"""The final classifier: a linear least-squares SVM that tunes its own penalty on the sources."""

from collections.abc import Callable, Iterable, Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sercomp.errors import SercompError
from sercomp.methods.linear.blas import one_thread
from sercomp.methods.linear.gram import CorpusMoments, Moments, balanced_weights
from sercomp.methods.splits import PerClip, as_groups, tune

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_SPEAKER_DRAWS = 3


def class_codes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, of which training needs two, and each clip's class number."""
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise SercompError(f"The training clips are all of one class, {classes[0]}.")
    return classes, codes


def strongest_first(penalty: float | Sequence[float]) -> list[float]:
    """The penalties in the order to tune them in, so that of equal scores the strongest wins."""
    penalties = sorted(np.atleast_1d(penalty).astype(float).tolist(), reverse=True)
    if not penalties or penalties[-1] <= 0:
        raise SercompError(f"The penalty must be above 0, not {penalty}.")
    return penalties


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
    def fit(self, X: np.ndarray, y: np.ndarray, corpus: PerClip = None, speaker: PerClip = None) -> Self:
        X, y = validate_data(self, X, y, dtype=(np.float64, np.float32))
        self.classes_, codes = class_codes(y)
        penalties, moments = strongest_first(self.penalty), CorpusMoments(X, codes, corpus)

        def score(train: np.ndarray, held: np.ndarray) -> np.ndarray:
            return _uar_by_penalty(Moments.mixture(moments(train)), X[held], codes[held], penalties[::-1])[::-1]

        self.penalty_, self.validation_uar_ = tune(
            penalties, score, codes, speaker, corpus, self.random_state, _SPEAKER_DRAWS
        )
        weights, self.intercept_ = Moments.mixture(moments(np.arange(len(y)))).solve(self.penalty_)
        self.coef_ = weights.T
        return self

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


def _uar_by_penalty(moments: Moments, X: np.ndarray, codes: np.ndarray, penalties: list[float]) -> np.ndarray:
    weights, intercepts = zip(*(moments.solve(penalty) for penalty in penalties), strict=True)
    scores = (X @ np.hstack(weights) + np.hstack(intercepts)).reshape(len(X), len(penalties), -1)
    return balanced_weights(codes) @ (scores.argmax(axis=2) == codes[:, None])


def tune_projection(
    candidates: Sequence[float],
    project: Callable[[np.ndarray, np.ndarray], Iterable[tuple[np.ndarray, np.ndarray]]],
    y: np.ndarray,
    speaker: PerClip,
    corpus: PerClip,
    random_state: int | None,
) -> tuple[float, dict[float, float]]:
    """`tune` a projection. ``project(train, held)`` gives the new features of both sides, under each candidate."""
    # The SVM keeps the middle penalty, so that only one thing is tuned.
    svm, groups = LeastSquaresSVM(PENALTIES[len(PENALTIES) // 2]), as_groups(corpus, len(y))

    def score(train: np.ndarray, held: np.ndarray) -> np.ndarray:
        predicted = [svm.fit(known, y[train], groups[train]).predict(new) for known, new in project(train, held)]
        return (np.array(predicted) == y[held]) @ balanced_weights(y[held])

    return tune(candidates, score, y, speaker, corpus, random_state)
