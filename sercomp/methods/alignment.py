"""The cheap cures: move each corpus's features onto the target's, by means and deviations or by covariances too."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.preprocessing import StandardScaler
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

from sercomp.errors import SercompError, unknown_name
from sercomp.methods.base import FLOATS, Target, checked_clips, checked_target
from sercomp.methods.contract import fit_with
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.methods.splits import PerClip


@dataclass(eq=False, repr=False)
class CorpusAligner(ClassifierMixin, BaseEstimator):
    """Z-score each corpus on its own clips, optionally give the sources the target's correlations, then classify.

    It assumes that the class priors are about the same in every corpus. In a target that is mostly neutral, it
    takes neutral for the average emotion and so scatters those clips over all classes.

    Args:
        classifier: Fitted on the aligned sources. None is the self-tuning `LeastSquaresSVM`.
        shrinkage: None only z-scores. A number above 0 and up to 1 adds CORAL, with each correlation matrix
            moved that far towards the identity; 0.5 is CORAL's usual ``C + I``.
        random_state: Seeds the default classifier.
    """

    access = "unlabelled"

    classifier: Any = None
    shrinkage: float | None = None
    random_state: int | None = 0

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        corpus: PerClip = None,
        speaker: PerClip = None,
        tuned_on: PerClip = None,
        X_target: Target = None,
    ) -> Self:
        X, y = validate_data(self, X, y, dtype=FLOATS)
        X_target = checked_target(self, X_target, X.dtype)
        if self.shrinkage is not None and not 0 < self.shrinkage <= 1:
            raise SercompError(f"The shrinkage must be above 0 and at most 1, not {self.shrinkage}.")
        corpus = np.zeros(len(y), int) if corpus is None else np.asarray(corpus)
        self.target_scaler_ = StandardScaler().fit(X_target)
        self.scalers_ = {name: StandardScaler().fit(X[corpus == name]) for name in np.unique(corpus).tolist()}
        self.recolouring_: dict[Any, np.ndarray] = {}
        if self.shrinkage is not None:
            colour = _correlation_power(self.target_scaler_.transform(X_target), self.shrinkage, 0.5)
            for name, scaler in self.scalers_.items():
                whiten = _correlation_power(scaler.transform(X[corpus == name]), self.shrinkage, -0.5)
                self.recolouring_[name] = whiten @ colour
        side = {"corpus": corpus, "speaker": speaker, "tuned_on": tuned_on}
        self.classifier_ = fit_with(clone(self._classifier()), self._align(X, corpus), y, **side)
        self.classes_ = self.classifier_.classes_
        return self

    def _classifier(self) -> Any:
        return LeastSquaresSVM(random_state=self.random_state) if self.classifier is None else self.classifier

    def align(self, X: np.ndarray, corpus: PerClip = None) -> np.ndarray:
        """The features that the classifier sees: of target clips, or of clips from the named source corpora."""
        X = checked_clips(self, X, FLOATS)
        return self.target_scaler_.transform(X) if corpus is None else self._align(X, np.asarray(corpus))

    def _align(self, X: np.ndarray, corpus: np.ndarray) -> np.ndarray:
        aligned = np.empty_like(X)
        for name in np.unique(corpus).tolist():
            if name not in self.scalers_:
                raise unknown_name("source corpus", str(name), map(str, self.scalers_))
            scaled = self.scalers_[name].transform(X[corpus == name])
            aligned[corpus == name] = scaled @ self.recolouring_[name] if self.recolouring_ else scaled
        return aligned

    def predict(self, X: np.ndarray, corpus: PerClip = None) -> np.ndarray:
        aligned = self.align(X, corpus)
        return self.classifier_.predict(aligned)

    @available_if(lambda self: hasattr(self._classifier(), "decision_function"))
    def decision_function(self, X: np.ndarray, corpus: PerClip = None) -> np.ndarray:
        aligned = self.align(X, corpus)
        return self.classifier_.decision_function(aligned)


def _correlation_power(scaled: np.ndarray, shrinkage: float, exponent: float) -> np.ndarray:
    """A power of the shrunk correlation matrix of z-scored features."""
    variances, directions = np.linalg.eigh(scaled.T @ scaled / len(scaled))
    return (directions * ((1 - shrinkage) * variances.clip(0) + shrinkage) ** exponent) @ directions.T
