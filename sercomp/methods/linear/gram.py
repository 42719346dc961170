"""Weighted statistics of the training clips. A least-squares SVM needs nothing else of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from sklearn.preprocessing import StandardScaler

from sercomp.methods.splits import PerClip, as_groups


def balanced_weights(y: np.ndarray, corpus: PerClip = None) -> np.ndarray:
    """Clip weights that sum to 1, equal for each corpus and, within a corpus, for each class."""
    corpus, classes = as_groups(corpus, len(y)), as_groups(y, len(y))
    counts = np.zeros((corpus.max() + 1, classes.max() + 1))
    np.add.at(counts, (corpus, classes), 1)
    return 1 / (counts[corpus, classes] * (counts > 0).sum(axis=1)[corpus] * len(counts))


def weighted_scaler(X: np.ndarray, weights: np.ndarray) -> StandardScaler:
    """A fitted scaler, without the warning that constant features cause."""
    # Rounding can make their weighted variance negative; scikit-learn then rightly leaves their scale at 1.
    with np.errstate(invalid="ignore"):
        return StandardScaler().fit(X, sample_weight=weights)


@dataclass(frozen=True)
class Moments:
    """Weighted means and covariances of features and of targets coded +1 for the class and -1 otherwise."""

    mean: np.ndarray
    target_mean: np.ndarray
    covariance: np.ndarray
    cross_covariance: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, codes: np.ndarray, n_classes: int, weights: np.ndarray) -> "Moments":
        """The moments of clips with class numbers ``codes`` and weights that sum to 1."""
        targets = np.where(codes[:, None] == np.arange(n_classes), 1.0, -1.0)
        mean, root = weights @ X, np.sqrt(weights)[:, None]
        centred = X - mean
        centred *= root
        return cls(mean, weights @ targets, centred.T @ centred, centred.T @ (targets * root))

    @classmethod
    def mixture(cls, parts: Sequence["Moments"]) -> "Moments":
        """The moments of several corpora that count equally, without a second pass over their clips."""
        means, target_means = np.array([p.mean for p in parts]), np.array([p.target_mean for p in parts])
        offsets = means - means.mean(axis=0)
        return cls(
            means.mean(axis=0),
            target_means.mean(axis=0),
            (sum(part.covariance for part in parts) + offsets.T @ offsets) / len(parts),
            (sum(part.cross_covariance for part in parts) + offsets.T @ target_means) / len(parts),
        )

    @property
    def scale(self) -> np.ndarray:
        """Each feature's deviation, and 1 for a feature that is constant up to rounding."""
        deviation = np.sqrt(self.covariance.diagonal())
        return np.where(deviation > 1e-12 * np.abs(self.mean), deviation, 1.0)

    def system(self, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        """``G = X'WX + penalty I`` and ``B = X'WY`` for standardised features."""
        scale = self.scale
        gram = self.covariance / scale / scale[:, None]
        gram[np.diag_indices_from(gram)] += penalty
        return gram, self.cross_covariance / scale[:, None]

    def solve(self, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        """The features-by-classes weights and the intercepts, in the features' own units."""
        gram, cross = self.system(penalty)
        factor = scipy.linalg.cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
        weights = scipy.linalg.cho_solve(factor, cross, check_finite=False) / self.scale[:, None]
        return weights, self.target_mean - self.mean @ weights


class CorpusMoments:
    """Gives the moments of each corpus among some rows, with classes weighted equally. None is computed twice."""

    def __init__(self, X: np.ndarray, codes: np.ndarray, corpus: PerClip) -> None:
        self._X, self._codes, self._corpus = X, codes, as_groups(corpus, len(X))
        self._known: dict[bytes, Moments] = {}

    def __call__(self, rows: np.ndarray) -> list[Moments]:
        return [self._of(rows[self._corpus[rows] == group]) for group in np.unique(self._corpus[rows])]

    def _of(self, rows: np.ndarray) -> Moments:
        if (key := rows.tobytes()) not in self._known:
            codes = self._codes[rows]
            self._known[key] = Moments.of(self._X[rows], codes, self._codes.max() + 1, balanced_weights(codes))
        return self._known[key]
