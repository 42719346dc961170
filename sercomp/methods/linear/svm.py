"""The final classifier: a linear least-squares SVM that tunes its own penalty on the sources."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sercomp.errors import SercompError
from sercomp.methods.base import LinearClassifier, checked_clips, checked_sources
from sercomp.methods.linear.blas import one_thread
from sercomp.methods.linear.gram import CorpusMoments, Moments, balanced_weights
from sercomp.methods.splits import PerClip, as_groups, tune

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_SPEAKER_DRAWS = 3


def strongest_first(penalty: float | Sequence[float]) -> list[float]:
    """The penalties in the order to tune them in, so that of equal scores the strongest wins."""
    penalties = sorted(np.atleast_1d(penalty).astype(float).tolist(), reverse=True)
    if not penalties or not all(0 < value < np.inf for value in penalties):
        raise SercompError(f"The penalty must be above 0 and finite, not {penalty}.")
    return penalties


@dataclass(eq=False, repr=False)
class LeastSquaresSVM(LinearClassifier):
    """One-against-rest least-squares SVM on standardised features, with corpora and classes weighted equally.

    Args:
        penalty: The weight of ``|w|^2`` against the weighted mean squared error. Of several, the one with
            the best UAR on left-out source corpora is taken, or on held-out speakers when there is one corpus.
        random_state: Seeds the choice of held-out speakers.

    Attributes:
        penalty_: The penalty in use.
        validation_uar_: The score of each candidate penalty, when there was a choice.
    """

    penalty: float | Sequence[float] = PENALTIES
    random_state: int | None = 0

    @one_thread()
    def fit(self, X: np.ndarray, y: np.ndarray, corpus: PerClip = None, speaker: PerClip = None) -> Self:
        X, codes = checked_sources(self, X, y)
        penalties, moments = strongest_first(self.penalty), CorpusMoments(X, codes, corpus)

        def score(train: np.ndarray, held: np.ndarray) -> np.ndarray:
            return _uar_by_penalty(Moments.mixture(moments(train)), X[held], codes[held], penalties[::-1])[::-1]

        self.penalty_, self.validation_uar_ = tune(
            penalties, score, codes, speaker, corpus, self.random_state, _SPEAKER_DRAWS
        )
        weights, self.intercept_ = Moments.mixture(moments(np.arange(len(X)))).solve(self.penalty_)
        self.coef_ = weights.T
        return self

    def class_scores(self, X: np.ndarray) -> np.ndarray:
        return checked_clips(self, X) @ self.coef_.T + self.intercept_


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
