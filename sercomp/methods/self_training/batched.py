"""Self-train on many small batches at once. With fewer clips than features, clips-by-clips matrices are far cheaper."""

import numpy as np

from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.self_training.solver import Settings, SourceSummary, pseudo_label


class BatchStack:
    """Labelled batches of one size that share their sources. The labels only score the outcome."""

    def __init__(self, sources: SourceSummary, X: np.ndarray, codes: np.ndarray) -> None:
        self.codes, self._weights = codes, np.array([balanced_weights(own) for own in codes])
        self.unadapted = sources.judge.scores(X)
        centred = X - X.mean(axis=1, keepdims=True, dtype=float)
        deviation = centred.std(axis=1, keepdims=True)
        Z = (centred / np.where(deviation > 0, deviation, 1)).astype(np.float32)
        cross = sources.cross.T.astype(np.float32)
        self._variances = np.square(sources.directions).sum(axis=0)
        self._gram, self._along = Z @ Z.mT, Z @ sources.directions
        self._cross, self._cross_along = cross @ Z.mT, cross @ sources.directions
        self._factorised_for: tuple[float, float] | None = None

    def scores(self, settings: Settings) -> np.ndarray:
        """What `self_train` would score each batch's clips, as batches by clips by classes."""
        # The search often changes only other settings. Keeping every hat matrix would take hundreds of megabytes.
        if self._factorised_for != (settings.penalty, settings.target_share):
            self._factorise(settings.penalty, settings.target_share)
        start = self._solved(self._cross, self._cross_along, settings.penalty, 1)
        unadapted = np.ascontiguousarray(self.unadapted.mT, np.float32)

        def refit(labels: np.ndarray) -> np.ndarray:
            return self._from_sources + labels @ self._hat

        leverage = np.einsum("bii->bi", self._hat)[:, None].copy()
        labels, intercepts, anchor = pseudo_label(start, unadapted, refit, leverage, settings)
        return ((1 - anchor) * (refit(labels) + intercepts) + anchor * unadapted).mT

    def gains(self, settings: Settings) -> np.ndarray:
        """Each batch's change in UAR, over the classes that it has."""
        after, before = (scores.argmax(axis=2) == self.codes for scores in (self.scores(settings), self.unadapted))
        return (self._weights * (1.0 * after - before)).sum(axis=1)

    def _solved(self, products: np.ndarray, along: np.ndarray, penalty: float, share: float) -> np.ndarray:
        """``A (share * covariance + penalty I)^-1 Z'`` from ``A Z'`` and ``A directions``, by Woodbury's identity."""
        return (products - (along * (share / (share * self._variances + penalty))) @ self._along.mT) / penalty

    def _factorise(self, penalty: float, target_share: float) -> None:
        """Find the hat matrix, which turns pseudo-labels into scores, and the sources' part of those scores."""
        identity, source_share = np.eye(self.codes.shape[1], dtype=np.float32), 1 - target_share
        kernel = target_share / len(identity) * self._solved(self._gram, self._along, penalty, source_share)
        rest = np.linalg.inv(identity + kernel)
        self._from_sources = source_share * self._solved(self._cross, self._cross_along, penalty, source_share) @ rest
        self._hat, self._factorised_for = identity - rest, (penalty, target_share)
