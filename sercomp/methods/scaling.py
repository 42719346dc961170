"""Standardisation under clip weights."""

import numpy as np
from sklearn.preprocessing import StandardScaler


def weighted_scaler(X: np.ndarray, weights: np.ndarray) -> StandardScaler:
    """A scaler fitted with weights of any sum, which leaves the scale of a constant feature alone."""
    # scikit-learn judges what is constant by the sum of the weights, and rounding can make its variance negative.
    with np.errstate(invalid="ignore"):
        return StandardScaler().fit(X, sample_weight=weights / weights.mean())
