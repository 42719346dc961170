"""Standardisation under clip weights."""

import numpy as np
from sklearn.preprocessing import StandardScaler


def weighted_scaler(X: np.ndarray, weights: np.ndarray) -> StandardScaler:
    """A fitted scaler, without the warning that constant features cause."""
    # Rounding can make their weighted variance negative; scikit-learn then rightly leaves their scale at 1.
    with np.errstate(invalid="ignore"):
        return StandardScaler().fit(X, sample_weight=weights)
