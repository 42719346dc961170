"""A linear SVM with the hinge loss that keeps its support vectors, so that it can be adapted later."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from sercomp.methods.hinge.solvers import dual_descent
from sercomp.methods.linear.gram import balanced_weights, weighted_scaler
from sercomp.methods.linear.svm import PENALTIES, class_codes, strongest_first
from sercomp.methods.splits import PerClip, as_groups, tune

#: Choosing between penalties needs only rough solutions.
_TUNING_TOLERANCE = 0.2


class Support(NamedTuple):
    """Training clips as the SVM sees them. For each boundary a clip has a sign, and a weight if it supports it."""

    clips: np.ndarray
    signs: np.ndarray
    weights: np.ndarray

    def without_idle(self) -> "Support":
        used = self.weights.any(axis=1)
        return Support(self.clips[used], self.signs[used], self.weights[used])


class HingeSVM(ClassifierMixin, BaseEstimator):
    """Minimise ``penalty |w|^2 / 2`` plus the mean hinge loss, with corpora and classes weighted equally.

    Two classes have one boundary; more have one each, against the rest.

    Args:
        penalty: Of several, the one with the best UAR on left-out source corpora is taken, or on held-out
            speakers when there is one corpus.
        tolerance: How far a margin may be from its optimal value when the solver stops.
        random_state: Seeds the choice of held-out speakers.

    Attributes:
        penalty_: The penalty in use.
        boundaries_: A row of weights for each boundary, on the features as `embed` gives them.
        support_: The support vectors.
    """

    def __init__(
        self, penalty: float | Sequence[float] = PENALTIES, tolerance: float = 0.01, random_state: int | None = 0
    ) -> None:
        self.penalty = penalty
        self.tolerance = tolerance
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: PerClip = None, speaker: PerClip = None) -> Self:
        X, y = validate_data(self, X, y, dtype=(np.float64, np.float32))
        self.classes_, codes = class_codes(y)
        penalties, groups = strongest_first(self.penalty), as_groups(corpus, len(y))

        def score(train: np.ndarray, held: np.ndarray) -> Iterator[float]:
            for predicted in self._predict_by_penalty(X[train], y[train], groups[train], X[held], penalties):
                yield balanced_weights(y[held]) @ (predicted == y[held])

        self.penalty_, _ = tune(penalties, score, codes, speaker, groups, self.random_state)
        weights = balanced_weights(codes, groups)
        self.scaler_ = weighted_scaler(X, weights)
        clips, signs = self.embed(X), self.signs_of(y)
        solved = [dual_descent(clips, side, weights / self.penalty_, tolerance=self.tolerance) for side in signs.T]
        self.boundaries_, alphas = map(np.array, zip(*solved, strict=True))
        self.support_ = Support(clips, signs, weights[:, None] * (alphas.T > 0)).without_idle()
        return self

    def _predict_by_penalty(
        self, X: np.ndarray, y: np.ndarray, corpus: np.ndarray, X_held: np.ndarray, penalties: list[float]
    ) -> Iterator[np.ndarray]:
        """The held-out clips' labels under each penalty. Each solution starts the next."""
        weights, signs = balanced_weights(y, corpus), self.signs_of(y).T
        scaler = weighted_scaler(X, weights)
        clips, tested = _embedded(scaler, X), _embedded(scaler, X_held)
        alphas = np.zeros(signs.shape)
        for penalty in penalties:
            solved = [
                dual_descent(clips, side, weights / penalty, tolerance=_TUNING_TOLERANCE, start=alpha)
                for side, alpha in zip(signs, alphas, strict=True)
            ]
            boundaries, alphas = map(np.array, zip(*solved, strict=True))
            yield self._labels(tested @ boundaries.T)

    def embed(self, X: np.ndarray) -> np.ndarray:
        """Features standardised as on the sources, and a constant for the intercept."""
        return _embedded(self.scaler_, X)

    def signs_of(self, y: np.ndarray) -> np.ndarray:
        """Each clip's side of each boundary, +1 or -1."""
        positive = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        return np.where(np.asarray(y)[:, None] == positive, 1.0, -1.0)

    def _labels(self, scores: np.ndarray) -> np.ndarray:
        return self.classes_[scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] > 0).astype(int)]

    def _scores(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return self.embed(validate_data(self, X, reset=False)) @ self.boundaries_.T

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        scores = self._scores(X)
        return scores if scores.shape[1] > 1 else scores[:, 0]

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._labels(self._scores(X))


def _embedded(scaler: StandardScaler, X: np.ndarray) -> np.ndarray:
    # The constant is as long as a typical clip, so the intercept is hardly penalised.
    clips = np.full((len(X), X.shape[1] + 1), np.sqrt(X.shape[1]), np.float32)
    clips[:, :-1] = scaler.transform(X)
    return clips
