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
from sercomp.methods.splits import Fold, PerClip, as_groups

#: From this penalty up, the Gram matrix is conditioned well enough for float32, which is twice as fast.
_SINGLE_PRECISION_PENALTY = 1e-3
#: Masks are scored in batches of this many, which bounds memory whatever the population.
_BATCH = 64


@dataclass(eq=False)
class MaskScorer(ABC):
    """Scores masks on each validation set of some folds, by UAR or, with ``balanced=False``, by accuracy.

    Every fold standardises and weights with its own training clips.
    """

    X: np.ndarray
    y: np.ndarray
    folds: Sequence[Fold]
    corpus: PerClip = None
    balanced: bool = True

    def __post_init__(self) -> None:
        self._codes, self._groups = as_groups(self.y, len(self.y)), as_groups(self.corpus, len(self.y))
        self._n_classes = self._codes.max() + 1
        self._held = [np.concatenate(fold.validation_sets) for fold in self.folds]
        self._credit = [self._credit_per_clip(fold) for fold in self.folds]
        self._prepared = list(map(self._prepare, self.folds, self._held))

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        """Return a masks-by-validation-sets array of scores from 0 to 1. An empty mask scores 0."""
        masks = np.asarray(masks, dtype=bool)
        scores = np.zeros((len(masks), sum(credit.shape[1] for credit in self._credit)))
        usable = np.flatnonzero(masks.any(axis=1))
        for start in range(0, len(usable), _BATCH):
            batch = usable[start : start + _BATCH]
            right = (self.predict(fold, masks[batch]) == self._codes[rows] for fold, rows in enumerate(self._held))
            scores[batch] = np.hstack(list(map(np.matmul, right, self._credit)))
        return scores

    @abstractmethod
    def _prepare(self, fold: Fold, validation_rows: np.ndarray) -> Sequence[np.ndarray]:
        """What `predict` needs of a fold, whatever the mask."""

    @abstractmethod
    def predict(self, fold: int, masks: np.ndarray) -> np.ndarray:
        """Return a masks-by-clips array of class numbers for the validation clips of one fold."""

    def _credit_per_clip(self, fold: Fold) -> np.ndarray:
        """What a right answer on each clip adds to each set's score, so that scoring is one product."""
        sets = [self._codes[rows] if self.balanced else np.zeros(len(rows)) for rows in fold.validation_sets]
        return block_diag(*(balanced_weights(codes)[:, None] for codes in sets))

    def _training_moments(self, fold: Fold) -> tuple[Moments, np.ndarray]:
        codes = self._codes[fold.train]
        weights = balanced_weights(codes, self._groups[fold.train])
        return Moments.of(self.X[fold.train], codes, self._n_classes, weights), weights


@dataclass(eq=False)
class GramScorer(MaskScorer):
    """The fast path. A mask's least-squares SVM is one Cholesky solve on a slice of the Gram matrix."""

    penalty: float = 1.0

    def _prepare(self, fold: Fold, validation_rows: np.ndarray) -> Sequence[np.ndarray]:
        moments, _ = self._training_moments(fold)
        validation = ((self.X[validation_rows] - moments.mean) / moments.scale).T
        arrays = (*moments.system(self.penalty), moments.target_mean, validation)
        precision = np.float32 if self.penalty >= _SINGLE_PRECISION_PENALTY else np.float64
        return [np.ascontiguousarray(array, precision) for array in arrays]

    def predict(self, fold: int, masks: np.ndarray) -> np.ndarray:
        gram, cross, intercept, validation = self._prepared[fold]
        solve = get_lapack_funcs("posv", dtype=gram.dtype)
        weights = np.zeros((self._n_classes, *masks.shape), gram.dtype)
        for row, mask in enumerate(masks):
            kept = np.flatnonzero(mask)
            # The slice is symmetric, so its transpose is the Fortran layout that LAPACK takes without a copy.
            square = gram.take(kept, axis=0).take(kept, axis=1, mode="clip").T
            _, solution, failed = solve(square, cross[kept], lower=True, overwrite_a=True)
            if failed:
                raise SercompError("The features are too collinear for this penalty. Raise the penalty.")
            weights[:, row, kept] = solution.T
        scores = (weights.reshape(-1, masks.shape[1]) @ validation).reshape(self._n_classes, len(masks), -1)
        scores += intercept[:, None, None]
        return scores.argmax(axis=0)


@dataclass(eq=False, kw_only=True)
class RefitScorer(MaskScorer):
    """The exact path: any scikit-learn classifier, fitted anew for every mask.

    A classifier that takes ``sample_weight`` gets the balancing weights, scaled to a mean of 1. One that tunes itself
    gets the corpora and speakers.
    """

    classifier: Any
    speaker: PerClip = None

    def _prepare(self, fold: Fold, validation_rows: np.ndarray) -> Sequence[np.ndarray]:
        moments, weights = self._training_moments(fold)
        standardised = np.asarray((self.X - moments.mean) / moments.scale, self.X.dtype)
        return standardised[fold.train], weights * len(weights), standardised[validation_rows]

    def predict(self, fold: int, masks: np.ndarray) -> np.ndarray:
        training, weights, validation = self._prepared[fold]
        rows = self.folds[fold].train
        codes, speaker = self._codes[rows], None if self.speaker is None else np.asarray(self.speaker)[rows]
        side = {"sample_weight": weights, "corpus": self._groups[rows], "speaker": speaker}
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
