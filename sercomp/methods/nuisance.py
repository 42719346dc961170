"""Project out the directions along which speakers and corpora differ."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted


class NuisanceProjection(TransformerMixin, BaseEstimator):
    """Standardise, then remove the leading directions of the speakers' means. A corpus's shift is among them.

    Args:
        n_directions: How many to remove, at most.
    """

    def __init__(self, n_directions: int = 10) -> None:
        self.n_directions = n_directions

    def fit(self, X: np.ndarray, y: np.ndarray, speaker: np.ndarray) -> Self:
        self.scaler_ = StandardScaler().fit(X)
        scaled = pd.DataFrame(self.scaler_.transform(X))
        # Without the emotion's mean, or a speaker with more angry clips would make anger a nuisance.
        means = (scaled - scaled.groupby(y).transform("mean")).groupby(speaker).mean()
        self.directions_ = np.linalg.svd(means, full_matrices=False)[2][: self.n_directions]
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        scaled = self.scaler_.transform(X)
        return scaled - scaled @ self.directions_.T @ self.directions_
