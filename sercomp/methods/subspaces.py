"""Linear projections that the book compares with FSTSL and with the recommended recipes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from sercomp.errors import SercompError
from sercomp.methods.base import FLOATS, Target
from sercomp.methods.linear.gram import balanced_weights, weighted_scaler
from sercomp.methods.linear.svm import LeastSquaresSVM, tune_projection
from sercomp.methods.splits import PerClip

DIMENSIONS = (4, 8, 16, 32, 64, 128, 256)
SHRINKAGES = (0.95, 0.9, 0.7, 0.5, 0.3, 0.1, 0.03)


@dataclass(frozen=True)
class _Projection:
    origin: np.ndarray
    axes: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return (X - self.origin) @ self.axes


@dataclass(eq=False, repr=False)
class _Subspace(ClassifierMixin, BaseEstimator, ABC):
    """Standardise with the sources, project under the best candidate, and classify with the self-tuning SVM.

    Attributes:
        choice_: The candidate in use.
    """

    access = "none"

    candidates: Sequence[float] = DIMENSIONS
    random_state: int | None = 0

    @abstractmethod
    def _learn(self, X: np.ndarray, y: np.ndarray, target: Any, candidates: Sequence[Any]) -> Iterator[Any]:
        """For each candidate, the projected sources and a function that projects target clips."""

    def fit(
        self, X: np.ndarray, y: np.ndarray, corpus: PerClip = None, speaker: PerClip = None, X_target: Target = None
    ) -> Self:
        if X_target is None and self.access == "unlabelled":
            raise SercompError("Subspace alignment adapts to a target. Pass its unlabelled clips to fit as X_target.")
        X, y = validate_data(self, X, y, dtype=FLOATS)
        self.scaler_ = weighted_scaler(X, balanced_weights(y, corpus))
        X, target = self.scaler_.transform(X), None if X_target is None else self.scaler_.transform(X_target)

        def project(train: np.ndarray, held: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            for known, projection in self._learn(X[train], y[train], X[held], self.candidates):
                yield known, projection(X[held])

        self.choice_, _ = tune_projection(self.candidates, project, y, speaker, corpus, self.random_state)
        ((known, self.project_),) = self._learn(X, y, target, [self.choice_])
        self.svm_ = LeastSquaresSVM(random_state=self.random_state).fit(known, y, corpus, speaker)
        self.classes_ = self.svm_.classes_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return self.svm_.predict(self.project_(self.scaler_.transform(X)))


class PrincipalSubspace(_Subspace):
    """scikit-learn's PCA of the sources. The candidates are numbers of dimensions."""

    def _learn(self, X: np.ndarray, y: np.ndarray, target: Any, candidates: Sequence[int]) -> Iterator[Any]:
        pca = PCA(min(max(candidates), *X.shape), svd_solver="covariance_eigh").fit(X)
        for n in candidates:
            project = _Projection(pca.mean_, pca.components_[:n].T)
            yield project(X), project


@dataclass(eq=False, repr=False)
class DiscriminantSubspace(_Subspace):
    """scikit-learn's LDA of the sources. The candidates shrink the covariance towards its diagonal's mean."""

    candidates: Sequence[float] = SHRINKAGES

    def _learn(self, X: np.ndarray, y: np.ndarray, target: Any, candidates: Sequence[float]) -> Iterator[Any]:
        n_dimensions = len(np.unique(y)) - 1
        for shrinkage in candidates:
            lda = LinearDiscriminantAnalysis("eigen", shrinkage).fit(X, y)
            project = _Projection(np.zeros(X.shape[1], X.dtype), lda.scalings_[:, :n_dimensions])
            yield project(X), project


class AlignedSubspace(_Subspace):
    """skada's subspace alignment, which turns the sources' principal axes onto the target's.

    The candidates are numbers of dimensions. Every clip that it predicts is taken to be from the target.
    """

    access = "unlabelled"

    def _learn(self, X: np.ndarray, y: np.ndarray, target: Any, candidates: Sequence[int]) -> Iterator[Any]:
        try:
            from skada import SubspaceAlignmentAdapter
        except ImportError as error:
            raise SercompError("Subspace alignment needs skada. Install it with 'pip install skada'.") from error
        adapter = SubspaceAlignmentAdapter(min(max(candidates), len(target), *X.shape), self.random_state)
        adapter.fit(np.vstack([X, target]), sample_domain=np.repeat([1, -1], [len(X), len(target)]))
        components, other = adapter.pca_source_.transform(X), adapter.pca_target_
        # Principal axes are nested, so the largest fit holds all the smaller ones.
        for n in candidates:
            yield components[:, :n] @ adapter.M_[:n, :n], _Projection(other.mean_, other.components_[:n].T)


@dataclass(eq=False, repr=False)
class NuisanceProjection(TransformerMixin, BaseEstimator):
    """Standardise, then remove the leading directions of the speakers' means. A corpus's shift is among them."""

    n_directions: int = 10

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
