"""Score feature masks on validation sets, and turn the scores into the paper's fitness."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import block_diag, get_lapack_funcs
from sklearn.base import clone

from sercomp.errors import SercompError
from sercomp.methods.contract import fit_with
from sercomp.methods.linear.gram import Moments, balanced_weights
from sercomp.methods.splits import Fold, as_groups

#: From this penalty up, the Gram matrix is conditioned well enough for float32, which is twice as fast.
_SINGLE_PRECISION_PENALTY = 1e-3
#: Masks are scored in batches of this many, which bounds memory whatever the population.
_BATCH = 64


class MaskScorer(ABC):
    """Scores masks on each validation set of some folds, by UAR or, with ``balanced=False``, by accuracy.

    Every fold standardises and weights with its own training clips.
    """

    def __init__(
        self, X: np.ndarray, y: np.ndarray, folds: Sequence[Fold], corpus: np.ndarray | None, balanced: bool
    ) -> None:
        self.X, self.folds = X, folds
        self.codes, self.corpus = as_groups(y, len(y)), as_groups(corpus, len(y))
        self.n_classes = self.codes.max() + 1
        self._validation_rows = [np.concatenate(fold.validation_sets) for fold in folds]
        self._credit = [self._credit_per_clip(fold, balanced) for fold in folds]

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        """Return a masks-by-validation-sets array of scores from 0 to 1. An empty mask scores 0."""
        masks = np.asarray(masks, dtype=bool)
        scores = np.zeros((len(masks), sum(credit.shape[1] for credit in self._credit)))
        usable = np.flatnonzero(masks.any(axis=1))
        for start in range(0, len(usable), _BATCH):
            batch = usable[start : start + _BATCH]
            scores[batch] = np.hstack(
                [
                    (self.predict(fold, masks[batch]) == self.codes[rows]) @ self._credit[fold]
                    for fold, rows in enumerate(self._validation_rows)
                ]
            )
        return scores

    @abstractmethod
    def predict(self, fold: int, masks: np.ndarray) -> np.ndarray:
        """Return a masks-by-clips array of class numbers for the validation clips of one fold."""

    def _credit_per_clip(self, fold: Fold, balanced: bool) -> np.ndarray:
        """What a right answer on each clip adds to each set's score, so that scoring is one product."""
        sets = [self.codes[rows] for rows in fold.validation_sets]
        credits = (balanced_weights(codes) if balanced else np.full(len(codes), 1 / len(codes)) for codes in sets)
        return block_diag(*(credit[:, None] for credit in credits))

    def _training_moments(self, fold: Fold) -> tuple[Moments, np.ndarray]:
        codes = self.codes[fold.train]
        weights = balanced_weights(codes, self.corpus[fold.train])
        return Moments.of(self.X[fold.train], codes, self.n_classes, weights), weights


class GramScorer(MaskScorer):
    """The fast path. A mask's least-squares SVM is one Cholesky solve on a slice of the Gram matrix."""

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        folds: Sequence[Fold],
        corpus: np.ndarray | None = None,
        balanced: bool = True,
        penalty: float = 1.0,
    ) -> None:
        super().__init__(X, y, folds, corpus, balanced)
        precision = np.float32 if penalty >= _SINGLE_PRECISION_PENALTY else np.float64
        self._systems = []
        for fold, rows in zip(folds, self._validation_rows, strict=True):
            moments, _ = self._training_moments(fold)
            validation = ((X[rows] - moments.mean) / moments.scale).T
            arrays = (*moments.system(penalty), moments.target_mean, validation)
            self._systems.append([np.ascontiguousarray(array, precision) for array in arrays])
        self._solve = get_lapack_funcs("posv", dtype=precision)

    def predict(self, fold: int, masks: np.ndarray) -> np.ndarray:
        gram, cross, intercept, validation = self._systems[fold]
        weights = np.zeros((self.n_classes, *masks.shape), gram.dtype)
        for row, mask in enumerate(masks):
            kept = np.flatnonzero(mask)
            # The slice is symmetric, so its transpose is the Fortran layout that LAPACK takes without a copy.
            square = gram.take(kept, axis=0).take(kept, axis=1, mode="clip").T
            _, solution, failed = self._solve(square, cross[kept], lower=True, overwrite_a=True)
            if failed:
                raise SercompError("The features are too collinear for this penalty. Raise the penalty.")
            weights[:, row, kept] = solution.T
        scores = (weights.reshape(-1, masks.shape[1]) @ validation).reshape(self.n_classes, len(masks), -1)
        scores += intercept[:, None, None]
        return scores.argmax(axis=0)


class RefitScorer(MaskScorer):
    """The exact path: any scikit-learn classifier, fitted anew for every mask.

    A classifier that takes ``sample_weight`` gets the balancing weights, scaled to a mean of 1. One that tunes itself
    gets the corpora and speakers.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        folds: Sequence[Fold],
        corpus: np.ndarray | None = None,
        balanced: bool = True,
        *,
        classifier: Any,
        speaker: np.ndarray | None = None,
    ) -> None:
        super().__init__(X, y, folds, corpus, balanced)
        self.classifier, self.speaker = classifier, speaker
        self._splits = []
        for fold, rows in zip(folds, self._validation_rows, strict=True):
            moments, weights = self._training_moments(fold)
            standardised = np.asarray((X - moments.mean) / moments.scale, X.dtype)
            self._splits.append((standardised[fold.train], weights * len(weights), standardised[rows]))

    def predict(self, fold: int, masks: np.ndarray) -> np.ndarray:
        training, weights, validation = self._splits[fold]
        rows = self.folds[fold].train
        codes, speaker = self.codes[rows], None if self.speaker is None else np.asarray(self.speaker)[rows]
        side = {"sample_weight": weights, "corpus": self.corpus[rows], "speaker": speaker}
        fits = (fit_with(clone(self.classifier), training.compress(mask, 1), codes, **side) for mask in masks)
        return np.array([fit.predict(validation.compress(mask, 1)) for fit, mask in zip(fits, masks, strict=True)])


@dataclass(frozen=True)
class Fitness:
    """``w1 * mean(score) - w2 * var(score) - w3 * |S| / N``, over the scorer's validation sets."""

    scorer: MaskScorer
    weights: tuple[float, float, float] = (1.0, 1.0, 0.02)

    def terms(self, masks: np.ndarray) -> np.ndarray:
        """Return a masks-by-3 array: the mean score, its variance and the share of features kept."""
        scores = self.scorer(masks)
        return np.column_stack([scores.mean(axis=1), scores.var(axis=1), np.mean(masks, axis=1)])

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        values = self.terms(masks) @ (np.array(self.weights) * [1, -1, -1])
        return np.where(np.any(masks, axis=1), values, -np.inf)
