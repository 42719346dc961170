"""What the methods share as scikit-learn estimators: checks of their input, and answers from class scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sercomp.errors import SercompError

FLOATS = (np.float64, np.float32)
#: Target clips without labels, and the function that gives the labels of some of their rows. None when not offered.
Target = np.ndarray | None
Annotate = Callable[[np.ndarray], np.ndarray] | None
#: With fewer clips, a corpus's mean says more about which emotions were drawn than about its studio.
FEWEST_TARGET_CLIPS = 20


def checked_sources(estimator: Any, X: Any, y: Any, dtype: Any = FLOATS) -> tuple[np.ndarray, np.ndarray]:
    """The clips to fit on, and their class numbers. It sets ``classes_``, of which training needs two."""
    X, y = validate_data(estimator, X, y, dtype=dtype)
    check_classification_targets(y)
    estimator.classes_, codes = np.unique(y, return_inverse=True)
    if len(estimator.classes_) < 2:
        raise SercompError(f"The training clips are all of one class, {y[0]}.")
    return X, codes


def checked_clips(estimator: Any, X: Any, dtype: Any = "numeric") -> np.ndarray:
    """Clips for a fitted estimator to answer for."""
    check_is_fitted(estimator)
    return validate_data(estimator, X, reset=False, dtype=dtype)


def checked_target(estimator: Any, X_target: Target, dtype: Any = "numeric") -> np.ndarray:
    """The unlabelled clips whose mean a method will align the sources with."""
    if X_target is None or len(X_target) < FEWEST_TARGET_CLIPS:
        raise SercompError(
            f"{type(estimator).__name__} needs at least {FEWEST_TARGET_CLIPS} unlabelled target clips as X_target. "
            "With fewer, use a method whose access is none."
        )
    return checked_clips(estimator, X_target, dtype)


def checked_pool(X_target: Target, annotate: Annotate, budget: int) -> tuple[np.ndarray, Callable]:
    """The clips of which a method will label ``budget``, and the function that labels them."""
    if X_target is None or annotate is None:
        raise SercompError("Labelling target clips needs both X_target and annotate, which gives its rows' labels.")
    if budget < 1:
        raise SercompError(f"The budget must be at least 1 label, not {budget}.")
    if budget > len(X_target):
        raise SercompError(
            f"The budget of {budget} labels is larger than the pool of {len(X_target)} clips. Lower the budget."
        )
    return X_target, annotate


class LinearClassifier(ClassifierMixin, BaseEstimator, ABC):
    @abstractmethod
    def class_scores(self, X: np.ndarray) -> np.ndarray:
        """A clips-by-classes array of scores, also for two classes."""

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        scores = self.class_scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]
