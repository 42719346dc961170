"""Forward selection for a least-squares SVM, scoring every candidate at once by a rank-one update."""

import numpy as np
from numba import njit


class ForwardSelection:
    """One classifier that gains a feature at a time, judged by the F-score of one class on some labelled clips.

    The Cholesky factor of the chosen features' system grows by a row at each step. With the chosen features
    projected out, candidate ``j`` adds ``residual_j(clip) * cross_j / variance_j`` to a clip's class scores.

    Args:
        gram: ``X'WX + penalty I`` of the standardised training clips.
        cross: ``X'WY``, classes by features.
        intercept: Each class's score with no features.
        X: The standardised clips to judge on.
        codes: Their class numbers; -1 is a class that the training clips lack.
        favoured: The number of the class whose F-score counts.
        beta: How many times more its recall matters than its precision.
        capacity: The most features that will be added.
    """

    def __init__(
        self,
        gram: np.ndarray,
        cross: np.ndarray,
        intercept: np.ndarray,
        X: np.ndarray,
        codes: np.ndarray,
        favoured: int,
        beta: float,
        capacity: int,
    ) -> None:
        self.features: list[int] = []
        self._gram, self._X, self._favoured, self._beta = gram, X, favoured, beta
        self._cross, self._variance = cross.astype(gram.dtype), gram.diagonal().copy()
        self._factor = np.empty((capacity, len(gram)), gram.dtype)
        self._whitened = np.empty((capacity, len(X)), gram.dtype)
        self._scores = np.tile(intercept.astype(gram.dtype), (len(X), 1))
        self._targets = np.where(codes[:, None] == np.arange(len(intercept)), 1, -1).astype(gram.dtype)
        self._positive = codes == favoured

    def candidates(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each feature, were it added: the F-score, what the chosen features predict of it, and its weights."""
        n_chosen = len(self.features)
        explained, weights = self._whitened[:n_chosen].T @ self._factor[:n_chosen], self._cross / self._variance
        false_alarms, hits = _count_wins(self._X, explained, weights, self._scores, self._favoured, self._positive)
        scores = (1 + self._beta**2) * hits / (self._beta**2 * self._positive.sum() + hits + false_alarms)
        return scores, explained, weights

    def best(self, available: np.ndarray) -> int:
        """The available feature with the best F-score. Few clips make many ties; the least squared error wins."""
        scores, explained, weights = self.candidates()
        scores = (scores + 1) * available
        scores[self.features] = 0
        tied = np.flatnonzero(scores == scores.max())
        residual, weights = self._X.take(tied, axis=1) - explained.take(tied, axis=1), weights.take(tied, axis=1)
        lengths = np.einsum("ij,ij->j", residual, residual)
        change = weights * (weights * lengths - 2 * (self._targets - self._scores).T @ residual)
        return int(tied[change.sum(axis=0).argmin()])

    def add(self, feature: int) -> None:
        n_chosen, root = len(self.features), np.sqrt(self._variance[feature])
        overlap = self._factor[:n_chosen, feature]
        row = (self._gram[feature] - overlap @ self._factor[:n_chosen]) / root
        whitened = (self._X[:, feature] - overlap @ self._whitened[:n_chosen]) / root
        weights = self._cross[:, feature] / root
        self._factor[n_chosen], self._whitened[n_chosen] = row, whitened
        self._scores += whitened[:, None] * weights
        self._cross -= weights[:, None] * row
        self._variance -= row**2
        # Nothing of a chosen feature is left, and 0 / 0 would be its weight.
        self._variance[feature] = np.inf
        self.features.append(feature)


@njit(cache=True)
def _count_wins(
    X: np.ndarray, explained: np.ndarray, weights: np.ndarray, scores: np.ndarray, favoured: int, positive: np.ndarray
) -> np.ndarray:
    """For each candidate, in how many negative and positive clips the favoured class would beat every other."""
    n_classes, n_candidates = weights.shape
    gains = weights[favoured] - weights
    counts, wins = np.zeros((2, n_candidates), np.int32), np.empty(n_candidates, np.int32)
    residual = np.empty(n_candidates, X.dtype)
    for clip in range(len(X)):
        own, known, count = X[clip], explained[clip], counts[int(positive[clip])]
        for j in range(n_candidates):
            residual[j] = own[j] - known[j]
            wins[j] = 1
        for rival in range(n_classes):
            if rival != favoured:
                gain, deficit = gains[rival], scores[clip, rival] - scores[clip, favoured]
                for j in range(n_candidates):
                    wins[j] &= residual[j] * gain[j] > deficit
        for j in range(n_candidates):
            count[j] += wins[j]
    return counts
