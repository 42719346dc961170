"""Self-train on many small batches at once. With fewer clips than features, clips-by-clips matrices are far cheaper."""

import numpy as np

from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.self_training.solver import Settings, SourceSummary, anchor_share, pseudo_label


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
        self._hats: dict[tuple[float, float], tuple[np.ndarray, np.ndarray]] = {}

    def scores(self, settings: Settings) -> np.ndarray:
        """What `self_train` would score each batch's clips, as batches by clips by classes."""
        hat, from_sources = self._hat(settings.penalty, settings.target_share)
        start = self._solved(self._cross, self._cross_along, settings.penalty, 1)
        unadapted = np.ascontiguousarray(self.unadapted.mT, np.float32)

        def refit(labels: np.ndarray) -> np.ndarray:
            return from_sources + labels @ hat

        labels, intercepts = pseudo_label(start, unadapted, refit, np.einsum("bii->bi", hat)[:, None].copy(), settings)
        anchor = anchor_share(unadapted, settings.anchor)
        return ((1 - anchor) * (refit(labels) + intercepts) + anchor * unadapted).mT

    def gains(self, settings: Settings) -> np.ndarray:
        """Each batch's change in UAR, over the classes that it has."""
        after, before = (scores.argmax(axis=2) == self.codes for scores in (self.scores(settings), self.unadapted))
        return (self._weights * (1.0 * after - before)).sum(axis=1)

    def _solved(self, products: np.ndarray, along: np.ndarray, penalty: float, share: float) -> np.ndarray:
        """``A (share * covariance + penalty I)^-1 Z'`` from ``A Z'`` and ``A directions``, by Woodbury's identity."""
        return (products - (along * (share / (share * self._variances + penalty))) @ self._along.mT) / penalty

    def _hat(self, penalty: float, target_share: float) -> tuple[np.ndarray, np.ndarray]:
        """The matrix that turns guessed labels into scores, and the sources' part of those scores."""
        if (penalty, target_share) not in self._hats:
            identity, source_share = np.eye(self.codes.shape[1], dtype=np.float32), 1 - target_share
            kernel = target_share / len(identity) * self._solved(self._gram, self._along, penalty, source_share)
            rest = np.linalg.inv(identity + kernel)
            from_sources = source_share * self._solved(self._cross, self._cross_along, penalty, source_share) @ rest
            # Only the latest is kept, since together they would take hundreds of megabytes.
            self._hats = {(penalty, target_share): (identity - rest, from_sources)}
        return self._hats[penalty, target_share]
