"""A linear SVM with the hinge loss that keeps its support vectors, so that it can be adapted later."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sercomp.errors import SercompError
from sercomp.methods.hinge.solvers import dual_descent
from sercomp.methods.linear.gram import balanced_weights, weighted_scaler
from sercomp.methods.linear.svm import PENALTIES
from sercomp.methods.splits import as_groups, hold_out_speakers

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

    def fit(
        self, X: np.ndarray, y: np.ndarray, corpus: np.ndarray | None = None, speaker: np.ndarray | None = None
    ) -> Self:
        X, y = validate_data(self, X, y, dtype=(np.float64, np.float32))
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise SercompError(f"The training clips are all of one class, {self.classes_[0]}.")
        penalties = np.sort(np.atleast_1d(self.penalty))[::-1]
        if penalties[-1] <= 0:
            raise SercompError(f"The penalty must be above 0, not {penalties[-1]}.")
        corpus = as_groups(corpus, len(y))
        self.penalty_ = float(penalties[len(penalties) // 2])
        if len(penalties) > 1 and (held_sets := self._held_out(codes, corpus, speaker)):
            scores = [list(self._rehearse(X, y, corpus, held, penalties)) for held in held_sets]
            # Of equal scores the strongest penalty wins.
            self.penalty_ = float(penalties[np.mean(scores, axis=0).argmax()])

        weights = balanced_weights(codes, corpus)
        self.scaler_ = weighted_scaler(X, weights)
        clips, signs = self.embed(X), self.signs_of(y)
        solved = [dual_descent(clips, side, weights / self.penalty_, tolerance=self.tolerance) for side in signs.T]
        self.boundaries_, alphas = map(np.array, zip(*solved, strict=True))
        self.support_ = Support(clips, signs, weights[:, None] * (alphas.T > 0)).without_idle()
        return self

    def _held_out(self, codes: np.ndarray, corpus: np.ndarray, speaker: np.ndarray | None) -> list[np.ndarray]:
        if corpus.max() > 0:
            return [corpus == group for group in range(corpus.max() + 1)]
        speaker = np.arange(len(codes)) if speaker is None else np.asarray(speaker)
        held = hold_out_speakers(codes, speaker, corpus, 0.25, np.random.default_rng(self.random_state))
        return [held] if held.any() else []

    def _rehearse(
        self, X: np.ndarray, y: np.ndarray, corpus: np.ndarray, held: np.ndarray, penalties: np.ndarray
    ) -> Iterator[float]:
        """The UAR on ``held`` of each penalty, from the strongest down. Each solution starts the next."""
        weights, signs = balanced_weights(y[~held], corpus[~held]), self.signs_of(y[~held]).T
        scaler = weighted_scaler(X[~held], weights)
        clips, tested = _embedded(scaler, X[~held]), _embedded(scaler, X[held])
        alphas = np.zeros(signs.shape)
        for penalty in penalties:
            solved = [
                dual_descent(clips, side, weights / penalty, tolerance=_TUNING_TOLERANCE, start=alpha)
                for side, alpha in zip(signs, alphas, strict=True)
            ]
            boundaries, alphas = map(np.array, zip(*solved, strict=True))
            yield balanced_weights(y[held]) @ (self._labels(tested @ boundaries.T) == y[held])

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
