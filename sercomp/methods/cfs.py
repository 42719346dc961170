"""Correlation ranking, then correlation-based feature selection (CFS), as in Abdelwahab and Busso (2015)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sercomp.errors import SercompError
from sercomp.methods.base import checked_sources
from sercomp.methods.linear.gram import balanced_weights
from sercomp.methods.selection.selectors import MaskSelector
from sercomp.methods.splits import PerClip


@dataclass(eq=False, repr=False)
class CorrelationSelector(MaskSelector):
    """Keep features that each follow the class, and that do not follow each other.

    The ``n_ranked`` features most correlated with the class go on to a greedy search, which adds the one that
    gives the best merit, ``k r_cf / sqrt(k + k (k - 1) r_ff)``, until it has ``n_features``. Corpora and classes are
    weighted equally. With over two classes, ``r_cf`` is the correlation ratio, which for two is Pearson's ``|r|``.

    Attributes:
        relevance_: Each feature's ``r_cf``.
        order_: The chosen features, first to last.
        merit_: The merit after each choice.
    """

    n_features: int = 50
    n_ranked: int = 500

    def fit(self, X: np.ndarray, y: np.ndarray, corpus: PerClip = None) -> Self:
        X, codes = checked_sources(self, X, y)
        varying = np.flatnonzero(np.ptp(X, axis=0) > 0)
        if not 1 <= self.n_features <= min(self.n_ranked, len(varying)):
            raise SercompError(
                f"Cannot keep {self.n_features} features when {len(varying)} vary and {self.n_ranked} are ranked. "
                "Change n_features."
            )
        weights = balanced_weights(codes, corpus)
        root = np.sqrt(weights)[:, None]
        # Columns of length 1, whose dot products are weighted correlations.
        units = X - weights @ X
        units *= root
        units /= np.maximum(np.sqrt(np.einsum("ij,ij->j", units, units)), np.finfo(float).tiny)
        members = (codes[:, None] == np.unique(codes)) * root
        ratios = np.linalg.norm((members / np.linalg.norm(members, axis=0)).T @ units, axis=0)
        self.relevance_ = np.zeros(X.shape[1])
        self.relevance_[varying] = ratios[varying]

        ranked = varying[np.argsort(-self.relevance_[varying], kind="stable")[: self.n_ranked]]
        chosen, self.merit_ = _greedy(self.relevance_[ranked], units[:, ranked], self.n_features)
        self.order_ = ranked[chosen]
        self.support_ = np.isin(np.arange(X.shape[1]), self.order_)
        return self


def _greedy(relevance: np.ndarray, units: np.ndarray, n_features: int) -> tuple[list[int], np.ndarray]:
    """Running sums score every candidate at once: the merit is ``sum(r_cf) / sqrt(k + 2 sum(r_ff))``."""
    chosen: list[int] = []
    merits, overlap, chosen_overlap = np.empty(n_features), np.zeros(len(relevance)), 0.0
    for step in range(n_features):
        merit = (relevance[chosen].sum() + relevance) / np.sqrt(step + 1 + 2 * (chosen_overlap + overlap))
        merit[chosen] = -1
        best = int(merit.argmax())
        chosen.append(best)
        merits[step], chosen_overlap = merit[best], chosen_overlap + overlap[best]
        overlap += np.abs(units[:, best] @ units)
    return chosen, merits
