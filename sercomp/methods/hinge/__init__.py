"""A linear SVM with the hinge loss that keeps its support vectors, so that it can be adapted later."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, Self

import numpy as np

from sercomp.methods.base import LinearClassifier, checked_clips, checked_sources
from sercomp.methods.hinge.solvers import dual_descent
from sercomp.methods.linear.gram import balanced_weights, weighted_scaler
from sercomp.methods.linear.svm import PENALTIES, strongest_first
from sercomp.methods.splits import PerClip, as_groups, tune

#: Choosing between penalties needs only rough solutions.
_TUNING_TOLERANCE = 0.2


class Support(NamedTuple):
    """Training clips as the SVM sees them. For each boundary a clip has a sign, and a weight if it supports it."""

    clips: np.ndarray
    signs: np.ndarray
    weights: np.ndarray


@dataclass(eq=False, repr=False)
class HingeSVM(LinearClassifier):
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

    penalty: float | Sequence[float] = PENALTIES
    _: KW_ONLY
    tolerance: float = 0.01
    random_state: int | None = 0

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: PerClip = None, speaker: PerClip = None) -> Self:
        X, codes = checked_sources(self, X, y)
        penalties, groups = strongest_first(self.penalty), as_groups(corpus, len(X))

        def prepare(rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            weights = balanced_weights(codes[rows], groups[rows])
            self.scaler_ = weighted_scaler(X[rows], weights)
            return self.embed(X[rows]), self.signs_of(self.classes_[codes[rows]]), weights

        def score(train: np.ndarray, held: np.ndarray) -> Iterator[float]:
            (clips, signs, weights), tested, alphas = prepare(train), self.embed(X[held]), None
            for penalty in penalties:
                boundaries, alphas = _solve(clips, signs, weights / penalty, _TUNING_TOLERANCE, alphas)
                yield balanced_weights(codes[held]) @ (_by_class(tested @ boundaries.T).argmax(axis=1) == codes[held])

        self.penalty_, _ = tune(penalties, score, codes, speaker, groups, self.random_state)
        clips, signs, weights = prepare(slice(None))
        self.boundaries_, alphas = _solve(clips, signs, weights / self.penalty_, self.tolerance)
        used = alphas.any(axis=0)
        self.support_ = Support(clips[used], signs[used], (weights * (alphas > 0)).T[used])
        return self

    def embed(self, X: np.ndarray) -> np.ndarray:
        """Features standardised as on the sources, and a constant for the intercept."""
        # The constant is as long as a typical clip, so the intercept is hardly penalised.
        clips = np.full((len(X), X.shape[1] + 1), np.sqrt(X.shape[1]), np.float32)
        clips[:, :-1] = self.scaler_.transform(X)
        return clips

    def signs_of(self, y: np.ndarray) -> np.ndarray:
        """Each clip's side of each boundary, +1 or -1."""
        positive = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        return np.where(np.asarray(y)[:, None] == positive, 1.0, -1.0)

    def class_scores(self, X: np.ndarray) -> np.ndarray:
        return _by_class(self.embed(checked_clips(self, X)) @ self.boundaries_.T)


def _solve(
    clips: np.ndarray, signs: np.ndarray, costs: np.ndarray, tolerance: float, alphas: np.ndarray | None = None
) -> tuple[np.ndarray, ...]:
    """A row of weights and one of dual weights for each boundary. ``alphas`` are those of a similar problem."""
    starts = np.zeros(signs.T.shape) if alphas is None else alphas
    solved = [dual_descent(clips, side, costs, tolerance=tolerance, start=starts[k]) for k, side in enumerate(signs.T)]
    return tuple(map(np.array, zip(*solved, strict=True)))


def _by_class(scores: np.ndarray) -> np.ndarray:
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores
